/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saved Local tiles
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
#include "tile/range.h"

/* In the order of the descriptors: as loaded, or by selector. */
static int get_local_elements(QEMUFile *f, void *opaque, size_t size,
                              const VMStateField *field)
{
    PTOTile *tiles = opaque;

    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        qemu_get_buffer(f, tiles[n].data, pto_saved_bytes(&tiles[n]));
    }
    return 0;
}

static int put_local_elements(QEMUFile *f, void *opaque, size_t size,
                              const VMStateField *field, JSONWriter *vmdesc)
{
    PTOTileFile *file = container_of(opaque, PTOTileFile, tiles);

    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        const PTOTile *tile = pto_entry(file, n);

        qemu_put_buffer(f, tile->data, pto_saved_bytes(tile));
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
    case PTO_MEETING_UNREADY:
        return "unready";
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
    return saved_meeting(opaque) == PTO_MEETING_WAITING ||
           saved_meeting(opaque) == PTO_MEETING_UNREADY;
}

bool pto_file_has_faulted(void *opaque, int version)
{
    return saved_meeting(opaque) == PTO_MEETING_FAULTED;
}

static void save_assembly(SavedAssembly *saved, const PTOAssembly *assembly)
{
    for (unsigned n = 0; n < PTO_LOCAL_CELLS; n++) {
        saved->cells[n / 8] |= test_bit(n, assembly->cells) << n % 8;
    }
    saved->lines = assembly->lines;
}

static void restore_assembly(PTOAssembly *assembly, const SavedAssembly *saved)
{
    *assembly = (PTOAssembly) { .lines = saved->lines };
    for (unsigned n = 0; n < PTO_LOCAL_CELLS; n++) {
        if (saved->cells[n / 8] & BIT(n % 8)) {
            set_bit(n, assembly->cells);
        }
    }
}

static int file_pre_save(void *opaque)
{
    SavedFile *saved = opaque;
    PTOTileFile *file = saved->parent;
    const PTOFault *fault = &file->run.fault;

    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        const PTOTile *tile = pto_entry(file, n);

        pto_save_tile(&saved->tiles[n], tile);
        saved->assemblies[n] = (SavedAssembly) { 0 };
        if (tile->stage == PTO_TILE_OPEN) {
            save_assembly(&saved->assemblies[n], pto_assembly_of(file, tile));
        }
    }
    memcpy(saved->peaks, file->peaks, sizeof(saved->peaks));
    saved->peak_count = file->peak_count;
    pto_save_text(&saved->meeting, meeting_name(file->meeting));
    pto_save_header(&saved->header, &file->waiting_for.header,
                    file->run.registers.offset);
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
    const PTOTileRelease *release = pto_tile_release(saved->parent->run.config);

    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        PTOTile *tile = &saved->tiles[n];

        if (!tile->size) {
            *tile = (PTOTile) { 0 };
        } else if (!pto_restore_tile(release, tile, PTO_LOCAL_SIZE_MAX) ||
                   (tile->stage == PTO_TILE_OPEN &&
                    !pto_shape_can_be_open(&tile->shape, tile->size)) ||
                   tile->counted > saved->peak_count) {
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
    bool unready = meeting == PTO_MEETING_UNREADY;
    uint16_t offset[PTO_RANGES]; /* the block's are the ones that count */
    PTOHeader header;

    if (meeting < 0 ||
        pto_meeting_waits(meeting) != (env->wait == PTO_WAIT_COLLECTIVE) ||
        (meeting == PTO_MEETING_FAULTED &&
         !restore_fault(&file->run.fault, &saved->fault))) {
        return false;
    }
    if (unready || meeting == PTO_MEETING_WAITING) {
        if (!pto_restore_header(&header, offset, &saved->header,
                                pto_config(env)) ||
            header.op == PTO_OP_NONE) {
            return false;
        }
        file->waiting_for.header = header;
        pto_bundle_check(&file->waiting_for, pto_config(env), 0);
        if (unready ? !file->waiting_for.exchanges
                    : !(file->waiting_for.party & file->self)) {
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

        if (pto_saved_bytes(tile)) {
            tile->data = pto_pool_take(&file->pool, tile->size);
        }
        if (tile->stage == PTO_TILE_OPEN) {
            restore_assembly(pto_assembly_of(file, &file->tiles[n]),
                             &saved->assemblies[n]);
        }
        file->tiles[n] = *tile;
        file->charge += pto_tile_charge(tile);
        file->slot_charge += tile->slot ? pto_tile_charge(tile) : 0;
    }
    pto_hands_straighten(file);
    for (unsigned hand = 0; hand < PTO_HANDS; hand++) {
        while (file->places[hand * PTO_HAND_DEPTH] % PTO_HAND_DEPTH !=
               saved->newest[hand]) {
            pto_hand_turn(file, hand);
        }
    }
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

static bool has_open_tile(void *opaque)
{
    SavedFile *saved = opaque;

    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        if (saved->tiles[n].stage == PTO_TILE_OPEN) {
            return true;
        }
    }
    return false;
}

static const VMStateDescription vmstate_assembly = {
    .name = "pto-assembly",
    .fields = (const VMStateField[]) {
        VMSTATE_BUFFER(cells, SavedAssembly),
        VMSTATE_UINT16(lines, SavedAssembly),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_assemblies = {
    .name = "pto-tiles/descriptors/assemblies",
    .needed = has_open_tile,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_ARRAY(assemblies, SavedFile, PTO_LOCAL_TILES, 0,
                             vmstate_assembly, SavedAssembly),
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
    .subsections = (const VMStateDescription * const []) {
        &vmstate_assemblies,
        NULL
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
