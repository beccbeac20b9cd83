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
#include "system/saved.h"

static void save_tile(PTOTile *saved, const PTOTile *tile)
{
    *saved = *tile;
    for (unsigned code = 0; code < PTO_LAYOUT_CODES; code++) {
        const PTOLayoutConversion *conversion = pto_layout_conversion(code);

        if (conversion->name && conversion->from == PTO_LAYOUT_ND &&
            conversion->to == tile->shape.layout) {
            saved->shape.layout = code;
            return;
        }
    }
    g_assert_not_reached();
}

static bool decode_layout(PTOShape *shape)
{
    const PTOLayoutConversion *conversion;

    if (shape->layout >= PTO_LAYOUT_CODES) {
        return false;
    }
    conversion = pto_layout_conversion(shape->layout);
    shape->layout = conversion->to;
    return conversion->name && conversion->from == PTO_LAYOUT_ND;
}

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

    if (!pto_type_valid(derived.type)) {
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

/* Makes a saved descriptor a tile's.  False if there can be no such tile. */
static bool restore_tile(PTOTile *tile, unsigned size_code)
{
    return decode_layout(&tile->shape) && is_power_of_2(tile->size) &&
           tile->size >= PTO_TILE_MIN_SIZE &&
           tile->size <= pto_size_of_code(size_code) && tile->mask &&
           (tile->mask | tile->defined) <= PTO_MASK_ALL &&
           tile->pad <= PTO_PAD_NULL && shape_valid(tile);
}

static bool allocated(void *opaque, int version)
{
    return ((const PTOTile *)opaque)->size;
}

const VMStateDescription vmstate_pto_descriptor = {
    .name = "pto-tile",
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

/* A PE's tiles */

/* In the order of the descriptors: as loaded, or by selector. */
static int get_local_elements(QEMUFile *f, void *opaque, size_t size,
                              const VMStateField *field)
{
    PTOTile *tiles = opaque;

    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        qemu_get_buffer(f, tiles[n].data, stored_bytes(&tiles[n]));
    }
    return 0;
}

static int put_local_elements(QEMUFile *f, void *opaque, size_t size,
                              const VMStateField *field, JSONWriter *vmdesc)
{
    PTOTileFile *file = container_of(opaque, PTOTileFile, tiles);

    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        const PTOTile *tile = pto_entry(file, n);

        qemu_put_buffer(f, tile->data, stored_bytes(tile));
    }
    return 0;
}

const VMStateInfo vmstate_info_pto_local_elements = {
    .name = "buffer",
    .get = get_local_elements,
    .put = put_local_elements,
};

static const char *meeting_name(unsigned meeting)
{
    switch ((PTOMeeting)meeting) {
    case PTO_MEETING_NONE:
        return "";
    case PTO_MEETING_WAITING:
        return "waiting";
    case PTO_MEETING_DONE:
        return "done";
    case PTO_MEETING_FAULTED:
        return "faulted";
    case PTO_MEETING_BARRIER:
        return "barrier";
    }
    return NULL;
}

static const char *rule_name(unsigned rule)
{
    static const char *const names[PTO_RULE_COUNT + 1] = {
#define RULE(identifier, name, sentence) [PTO_RULE_##identifier] = (name),
#include "tile/rules.def"
#undef RULE
    };
    return names[rule];
}

static int saved_meeting(const SavedFile *saved)
{
    return pto_saved_number(&saved->meeting, meeting_name);
}

bool pto_file_is_waiting(void *opaque, int version)
{
    return saved_meeting(opaque) == PTO_MEETING_WAITING;
}

bool pto_file_has_faulted(void *opaque, int version)
{
    return saved_meeting(opaque) == PTO_MEETING_FAULTED;
}

static int file_pre_save(void *opaque)
{
    SavedFile *saved = opaque;
    PTOTileFile *file = saved->parent;
    const PTOFault *fault = &file->run.fault;

    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        save_tile(&saved->tiles[n], pto_entry(file, n));
    }
    memcpy(saved->peaks, file->peaks, sizeof(saved->peaks));
    saved->peak_count = file->peak_count;
    pto_save_text(&saved->meeting, meeting_name(file->meeting));
    pto_save_header(&saved->header, &file->waiting_for.header);
    pto_save_text(&saved->fault.rule, rule_name(fault->rule));
    pto_save_text(&saved->fault.values, fault->values);
    saved->fault.illegal = fault->illegal;
    saved->fault.address = fault->address;
    return 0;
}

int pto_file_pre_load(void *opaque)
{
    SavedFile *saved = opaque;

    *saved = (SavedFile) { .parent = saved->parent };
    pto_tiles_reset(saved->parent);
    return 0;
}

static bool peak_count_valid(void *opaque, int version)
{
    return ((const SavedFile *)opaque)->peak_count < PTO_MAX_PEAKS;
}

static const char *restore_descriptors(SavedFile *saved)
{
    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        PTOTile *tile = &saved->tiles[n];

        if (tile->size && (!restore_tile(tile, PTO_LOCAL_SIZE_MAX) ||
                           tile->counted > saved->peak_count)) {
            return "a Local tile that cannot exist";
        }
        if (saved->newest[n / PTO_HAND_DEPTH] >= PTO_HAND_DEPTH) {
            return "a hand that begins outside its window";
        }
    }
    return peak_count_valid(saved, 0) ? NULL
                                      : "too many peaks of live capacity";
}

static bool restore_fault(PTOFault *fault, const SavedFault *saved)
{
    int rule = pto_saved_number(&saved->rule, rule_name);

    if (rule < 0) {
        return false;
    }
    *fault = (PTOFault) {
        .rule = rule, .illegal = saved->illegal, .address = saved->address,
    };
    g_strlcpy(fault->values, saved->values.text, sizeof(fault->values));
    return true;
}

/* Other PEs work on the tiles of one that waits, so that one must be asleep. */
static bool restore_meeting(const SavedFile *saved)
{
    PTOTileFile *file = saved->parent;
    CPUPTOState *env = file->run.env;
    int meeting = saved_meeting(saved);
    bool waiting = meeting == PTO_MEETING_WAITING;
    PTOHeader header;

    if (meeting < 0 ||
        pto_meeting_waits(meeting) != (env->wait == PTO_WAIT_COLLECTIVE) ||
        (meeting == PTO_MEETING_FAULTED &&
         !restore_fault(&file->run.fault, &saved->fault))) {
        return false;
    }
    if (waiting) {
        if (!pto_restore_header(&header, &saved->header, pto_config(env)) ||
            header.op == PTO_OP_NONE) {
            return false;
        }
        file->waiting_for.header = header;
        pto_bundle_check(&file->waiting_for, pto_config(env));
        if (!(file->waiting_for.party & file->self)) {
            return false;
        }
    }
    if (pto_meeting_waits(meeting)) {
        env_cpu(env)->halted = 1;
    }
    file->barrier = env->pc;
    file->meeting = meeting;
    return true;
}

int pto_file_post_load(void *opaque, int version)
{
    SavedFile *saved = opaque;
    PTOTileFile *file = saved->parent;
    const char *defect = restore_descriptors(saved);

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
    .fields = (const VMStateField[]) {
        VMSTATE_PTO_TEXT(rule, SavedFault),
        VMSTATE_BOOL(illegal, SavedFault),
        VMSTATE_UINT64(address, SavedFault),
        VMSTATE_PTO_TEXT(values, SavedFault),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_saved_file = {
    .name = "pto-tiles/descriptors",
    .pre_save = file_pre_save,
    .pre_load = pto_file_pre_load,
    .post_load = pto_file_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_ARRAY(tiles, SavedFile, PTO_LOCAL_TILES, 0,
                             vmstate_pto_descriptor, PTOTile),
        VMSTATE_UINT16(peak_count, SavedFile),
        VMSTATE_VALIDATE("number of peaks", peak_count_valid),
        VMSTATE_VARRAY_UINT16_UNSAFE(peaks, SavedFile, peak_count, 0,
                                     vmstate_info_uint32, uint32_t),
        VMSTATE_PTO_TEXT(meeting, SavedFile),
        VMSTATE_STRUCT_TEST(header, SavedFile, pto_file_is_waiting, 0,
                            vmstate_pto_header, SavedHeader),
        VMSTATE_STRUCT_TEST(fault, SavedFile, pto_file_has_faulted, 0,
                            vmstate_fault, SavedFault),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pto_tiles = {
    .name = "pto-tiles",
    .fields = (const VMStateField[]) {
        VMSTATE_WITH_TMP(PTOTileFile, SavedFile, vmstate_saved_file),
        VMSTATE_PTO_LOCAL_ELEMENTS(),
        VMSTATE_END_OF_LIST()
    },
};

/* A core's tiles */

static int get_shared_elements(QEMUFile *f, void *opaque, size_t size,
                               const VMStateField *field)
{
    PTOSharedTile *shared = opaque;

    for (unsigned n = 0; n < PTO_SHARED_TILES; n++) {
        qemu_get_buffer(f, shared[n].tile.data, stored_bytes(&shared[n].tile));
    }
    return 0;
}

static int put_shared_elements(QEMUFile *f, void *opaque, size_t size,
                               const VMStateField *field, JSONWriter *vmdesc)
{
    const PTOSharedTile *shared = opaque;

    for (unsigned n = 0; n < PTO_SHARED_TILES; n++) {
        qemu_put_buffer(f, shared[n].tile.data, stored_bytes(&shared[n].tile));
    }
    return 0;
}

const VMStateInfo vmstate_info_pto_shared_elements = {
    .name = "buffer",
    .get = get_shared_elements,
    .put = put_shared_elements,
};

static int core_pre_save(void *opaque)
{
    SavedCore *saved = opaque;

    for (unsigned n = 0; n < PTO_SHARED_TILES; n++) {
        const PTOSharedTile *shared = &saved->parent->shared[n];

        save_tile(&saved->shared[n].tile, &shared->tile);
        saved->shared[n].published = shared->published;
    }
    return 0;
}

int pto_core_pre_load(void *opaque)
{
    SavedCore *saved = opaque;

    memset(saved->shared, 0, sizeof(saved->shared));
    pto_core_tiles_reset(saved->parent);
    return 0;
}

static bool restore_shared(PTOSharedTile *shared)
{
    PTOTile *tile = &shared->tile;

    if (!tile->size) {
        return !shared->published;
    }
    return restore_tile(tile, PTO_SHARED_SIZE_MAX) &&
           tile->defined == PTO_MASK_ALL && !tile->shape.predicate &&
           !pto_layout_is_matrix(tile->shape.layout);
}

int pto_core_post_load(void *opaque, int version)
{
    SavedCore *saved = opaque;
    PTOCoreTiles *core = saved->parent;

    for (unsigned n = 0; n < PTO_SHARED_TILES; n++) {
        PTOSharedTile *shared = &saved->shared[n];

        if (!restore_shared(shared) ||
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

const VMStateDescription vmstate_pto_shared = {
    .name = "pto-shared-tile",
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(tile, PTOSharedTile, 0, vmstate_pto_descriptor, PTOTile),
        VMSTATE_BOOL(published, PTOSharedTile),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_saved_core = {
    .name = "pto-core-tiles/descriptors",
    .pre_save = core_pre_save,
    .pre_load = pto_core_pre_load,
    .post_load = pto_core_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_ARRAY(shared, SavedCore, PTO_SHARED_TILES, 0,
                             vmstate_pto_shared, PTOSharedTile),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pto_core_tiles = {
    .name = "pto-core-tiles",
    .fields = (const VMStateField[]) {
        VMSTATE_PTO_CAPACITY(),
        VMSTATE_WITH_TMP(PTOCoreTiles, SavedCore, vmstate_saved_core),
        VMSTATE_PTO_SHARED_ELEMENTS(),
        VMSTATE_END_OF_LIST()
    },
};
