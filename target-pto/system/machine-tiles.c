/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saved tile state
 *
 * Descriptors are loaded into a copy, and take effect only if a guest could
 * have made them all.  The elements follow, into buffers of the sizes that
 * were checked, so that even a state that breaks off leaves sound tiles.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "cpu.h"
#include "migration/qemu-file-types.h"
#include "migration/vmstate.h"
#include "tile/state.h"

static bool predicate_valid(const PTOShape *shape, uint32_t size)
{
    return shape->type == PTO_U8 && shape->layout == PTO_LAYOUT_ND &&
           is_power_of_2(shape->rows) && is_power_of_2(shape->columns) &&
           shape->valid_rows && shape->valid_rows <= shape->rows &&
           shape->valid_columns && shape->valid_columns <= shape->columns &&
           (uint32_t)shape->rows * shape->columns <= size * 8;
}

static bool shape_valid(const PTOTile *tile)
{
    static const PTOShape none = { .type = PTO_U8 };
    PTOShape derived = tile->shape;

    if (!pto_type_valid(derived.type) || derived.layout >= PTO_LAYOUT_COUNT) {
        return false;
    }
    if (derived.predicate) {
        return predicate_valid(&derived, tile->size);
    }
    if (!tile->defined && pto_same_shape(&derived, &none)) {
        return true; /* see pto_describe_undefined() */
    }
    return !pto_shape_complete(&derived, tile->size) &&
           pto_same_shape(&derived, &tile->shape);
}

static bool tile_valid(const PTOTile *tile, unsigned size_code)
{
    return is_power_of_2(tile->size) && tile->size >= PTO_TILE_MIN_SIZE &&
           tile->size <= pto_size_of_code(size_code) && tile->mask &&
           (tile->mask | tile->defined) <= PTO_MASK_ALL &&
           tile->pad <= PTO_PAD_NULL && shape_valid(tile);
}

static bool allocated(void *opaque, int version)
{
    return ((const PTOTile *)opaque)->size;
}

static const VMStateDescription vmstate_descriptor = {
    .name = "pto-tile",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(size, PTOTile),
        VMSTATE_UINT16_TEST(shape.rows, PTOTile, allocated),
        VMSTATE_UINT16_TEST(shape.columns, PTOTile, allocated),
        VMSTATE_UINT16_TEST(shape.valid_rows, PTOTile, allocated),
        VMSTATE_UINT16_TEST(shape.valid_columns, PTOTile, allocated),
        VMSTATE_UINT8_TEST(shape.type, PTOTile, allocated),
        VMSTATE_UINT8_TEST(shape.layout, PTOTile, allocated),
        VMSTATE_BOOL_TEST(shape.predicate, PTOTile, allocated),
        VMSTATE_UINT8_TEST(mask, PTOTile, allocated),
        VMSTATE_UINT8_TEST(defined, PTOTile, allocated),
        VMSTATE_UINT8_TEST(pad, PTOTile, allocated),
        VMSTATE_BOOL_TEST(slot, PTOTile, allocated),
        VMSTATE_UINT8_TEST(counted, PTOTile, allocated),
        VMSTATE_END_OF_LIST()
    },
};

static size_t stored_bytes(const PTOTile *tile)
{
    size_t elements = (size_t)tile->shape.rows * tile->shape.columns;

    return tile->defined
               ? DIV_ROUND_UP(elements * pto_element_bits(&tile->shape), 8) : 0;
}

static int get_elements(QEMUFile *f, void *opaque, size_t size,
                        const VMStateField *field)
{
    PTOTile *tile = opaque;

    qemu_get_buffer(f, tile->data, stored_bytes(tile));
    return 0;
}

static int put_elements(QEMUFile *f, void *opaque, size_t size,
                        const VMStateField *field, JSONWriter *vmdesc)
{
    const PTOTile *tile = opaque;

    qemu_put_buffer(f, tile->data, stored_bytes(tile));
    return 0;
}

static const VMStateInfo vmstate_elements = {
    .name = "buffer",
    .get = get_elements,
    .put = put_elements,
};

/* A PE's tiles */

typedef struct SavedFile {
    PTOTileFile *parent;
    PTOTile tiles[PTO_LOCAL_TILES];
    uint8_t newest[PTO_HANDS];
    uint8_t peak_count;
    uint32_t peaks[PTO_MAX_PEAKS];
    uint8_t meeting;
    PTOHeader header; /* if the PE is waiting */
    PTOFault fault;   /* if it has yet to take a collective's fault */
} SavedFile;

static bool is_waiting(void *opaque, int version)
{
    return ((const SavedFile *)opaque)->meeting == PTO_MEETING_WAITING;
}

static bool has_faulted(void *opaque, int version)
{
    return ((const SavedFile *)opaque)->meeting == PTO_MEETING_FAULTED;
}

static int file_pre_save(void *opaque)
{
    SavedFile *saved = opaque;
    const PTOTileFile *file = saved->parent;

    memcpy(saved->tiles, file->tiles, sizeof(saved->tiles));
    memcpy(saved->newest, file->newest, sizeof(saved->newest));
    memcpy(saved->peaks, file->peaks, sizeof(saved->peaks));
    saved->peak_count = file->peak_count;
    saved->meeting = file->meeting;
    saved->header = file->waiting_for.header;
    saved->fault = file->run.fault;
    return 0;
}

static int file_pre_load(void *opaque)
{
    SavedFile *saved = opaque;

    *saved = (SavedFile) { .parent = saved->parent };
    pto_tiles_reset(saved->parent);
    return 0;
}

static const char *file_defect(const SavedFile *saved)
{
    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        const PTOTile *tile = &saved->tiles[n];

        if (tile->size && (!tile_valid(tile, PTO_LOCAL_SIZE_MAX) ||
                           tile->counted > saved->peak_count)) {
            return "a Local tile that cannot exist";
        }
        if (saved->newest[n / PTO_HAND_DEPTH] >= PTO_HAND_DEPTH) {
            return "a hand that begins outside its window";
        }
    }
    if (saved->peak_count >= PTO_MAX_PEAKS) {
        return "too many peaks of live capacity";
    }
    if (saved->fault.rule >= PTO_RULE_COUNT ||
        !memchr(saved->fault.values, '\0', sizeof(saved->fault.values))) {
        return "an unknown fault";
    }
    return NULL;
}

/* Other PEs work on the tiles of one that waits, so that one must be asleep. */
static bool restore_meeting(const SavedFile *saved)
{
    PTOTileFile *file = saved->parent;
    CPUPTOState *env = file->run.env;
    bool waiting = saved->meeting == PTO_MEETING_WAITING;

    if (saved->meeting > PTO_MEETING_FAULTED ||
        waiting != (env->wait == PTO_WAIT_COLLECTIVE) ||
        !pto_header_valid(&saved->header)) {
        return false;
    }
    if (waiting) {
        file->waiting_for.header = saved->header;
        pto_bundle_check(&file->waiting_for, pto_config(env));
        if (!(file->waiting_for.party & file->self)) {
            return false;
        }
        env_cpu(env)->halted = 1;
    }
    file->meeting = saved->meeting;
    file->run.fault = saved->fault;
    return true;
}

static int file_post_load(void *opaque, int version)
{
    SavedFile *saved = opaque;
    PTOTileFile *file = saved->parent;
    const char *defect = file_defect(saved);

    if (!defect && !restore_meeting(saved)) {
        defect = "a collective that cannot exist";
    }
    if (defect) {
        error_report("the saved state gives PE%d %s",
                     env_cpu(file->run.env)->cpu_index, defect);
        return -EINVAL;
    }
    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        PTOTile *tile = &saved->tiles[n];

        if (tile->defined) {
            tile->data = pto_pool_take(&file->pool, tile->size);
        }
        file->tiles[n] = *tile;
        file->charge += pto_tile_charge(tile);
        file->slot_charge += tile->slot ? pto_tile_charge(tile) : 0;
    }
    memcpy(file->newest, saved->newest, sizeof(file->newest));
    memcpy(file->peaks, saved->peaks, sizeof(file->peaks));
    file->peak_count = saved->peak_count;
    for (unsigned n = 0; n < file->peak_count; n++) {
        file->profile.peak = MAX(file->profile.peak, file->peaks[n]);
    }
    return 0;
}

static const VMStateDescription vmstate_fault = {
    .name = "pto-tile-fault",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(rule, PTOFault),
        VMSTATE_BOOL(illegal, PTOFault),
        VMSTATE_UINT64(address, PTOFault),
        VMSTATE_BUFFER_UNSAFE(values, PTOFault, 1,
                              sizeof_field(PTOFault, values)),
        VMSTATE_END_OF_LIST()
    },
};

/* VMSTATE_WITH_TMP loads only version 0. */
static const VMStateDescription vmstate_saved_file = {
    .name = "pto-tiles/descriptors",
    .pre_save = file_pre_save,
    .pre_load = file_pre_load,
    .post_load = file_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_ARRAY(tiles, SavedFile, PTO_LOCAL_TILES, 0,
                             vmstate_descriptor, PTOTile),
        VMSTATE_UINT8_ARRAY(newest, SavedFile, PTO_HANDS),
        VMSTATE_UINT8(peak_count, SavedFile),
        VMSTATE_UINT32_ARRAY(peaks, SavedFile, PTO_MAX_PEAKS),
        VMSTATE_UINT8(meeting, SavedFile),
        VMSTATE_BUFFER_UNSAFE_INFO_TEST(header, SavedFile, is_waiting, 0,
                                        vmstate_info_buffer, sizeof(PTOHeader)),
        VMSTATE_STRUCT_TEST(fault, SavedFile, has_faulted, 0, vmstate_fault,
                            PTOFault),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pto_tiles = {
    .name = "pto-tiles",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_WITH_TMP(PTOTileFile, SavedFile, vmstate_saved_file),
        VMSTATE_ARRAY(tiles, PTOTileFile, PTO_LOCAL_TILES, 1, vmstate_elements,
                      PTOTile),
        VMSTATE_END_OF_LIST()
    },
};

/* A core's tiles */

typedef struct SavedCore {
    PTOCoreTiles *parent;
    PTOSharedTile shared[PTO_SHARED_TILES];
} SavedCore;

static int core_pre_save(void *opaque)
{
    SavedCore *saved = opaque;

    memcpy(saved->shared, saved->parent->shared, sizeof(saved->shared));
    return 0;
}

static int core_pre_load(void *opaque)
{
    SavedCore *saved = opaque;

    memset(saved->shared, 0, sizeof(saved->shared));
    pto_core_tiles_reset(saved->parent);
    return 0;
}

static bool shared_valid(const PTOSharedTile *shared)
{
    const PTOTile *tile = &shared->tile;

    if (!tile->size) {
        return !shared->published;
    }
    return tile_valid(tile, PTO_SHARED_SIZE_MAX) &&
           tile->defined == PTO_MASK_ALL && !tile->shape.predicate &&
           !pto_layout_is_matrix(tile->shape.layout);
}

static int core_post_load(void *opaque, int version)
{
    const SavedCore *saved = opaque;
    PTOCoreTiles *core = saved->parent;

    for (unsigned n = 0; n < PTO_SHARED_TILES; n++) {
        const PTOSharedTile *shared = &saved->shared[n];

        if (!shared_valid(shared) ||
            pto_tile_charge(&shared->tile) > core->capacity - core->charge) {
            error_report("the saved state has an S%u that cannot exist", n);
            return -EINVAL;
        }
        if (shared->tile.size) {
            pto_shared_allocate(core, &core->shared[n], &shared->tile);
            core->shared[n].published = shared->published;
        }
    }
    return 0;
}

static const VMStateDescription vmstate_shared = {
    .name = "pto-shared-tile",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(tile, PTOSharedTile, 1, vmstate_descriptor, PTOTile),
        VMSTATE_BOOL(published, PTOSharedTile),
        VMSTATE_END_OF_LIST()
    },
};

/* VMSTATE_WITH_TMP loads only version 0. */
static const VMStateDescription vmstate_saved_core = {
    .name = "pto-core-tiles/descriptors",
    .pre_save = core_pre_save,
    .pre_load = core_pre_load,
    .post_load = core_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_ARRAY(shared, SavedCore, PTO_SHARED_TILES, 0,
                             vmstate_shared, PTOSharedTile),
        VMSTATE_END_OF_LIST()
    },
};

QEMU_BUILD_BUG_ON(offsetof(PTOSharedTile, tile)); /* for vmstate_elements */

const VMStateDescription vmstate_pto_core_tiles = {
    .name = "pto-core-tiles",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32_EQUAL(capacity, PTOCoreTiles,
                             "The state was saved with another tile-capacity"),
        VMSTATE_WITH_TMP(PTOCoreTiles, SavedCore, vmstate_saved_core),
        VMSTATE_ARRAY(shared, PTOCoreTiles, PTO_SHARED_TILES, 1,
                      vmstate_elements, PTOSharedTile),
        VMSTATE_END_OF_LIST()
    },
};
