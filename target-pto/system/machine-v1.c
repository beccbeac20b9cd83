/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Loading version 1 of the saved state
 *
 * It held row numbers of the tables of its day, and the translator's own
 * flags.  The maps and numbers here are frozen: they follow no later table.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "migration/qemu-file-types.h"
#include "system/saved.h"

/* SavedHeader's unit << 8 | selector */
static const uint16_t operations[] = {
    0x000, 0x500, 0x501, 0x502, 0x503, 0x504, 0x506, 0x507, 0x508, 0x509, 0x50a,
    0x50b, 0x50c, 0x50d, 0x50f, 0x510, 0x511, 0x512, 0x513, 0x514, 0x515, 0x516,
    0x517, 0x51a, 0x51b, 0x51c, 0x520, 0x521, 0x522, 0x523, 0x524, 0x526, 0x527,
    0x528, 0x529, 0x52a, 0x52b, 0x52c, 0x52d, 0x53a, 0x53b, 0x540, 0x541, 0x542,
    0x543, 0x544, 0x545, 0x546, 0x547, 0x548, 0x549, 0x54a, 0x54b, 0x54c, 0x54d,
    0x550, 0x551, 0x552, 0x553, 0x554, 0x555, 0x556, 0x557, 0x558, 0x559, 0x55a,
    0x55b, 0x55c, 0x55d, 0x560, 0x562, 0x563, 0x564, 0x565, 0x566, 0x567, 0x568,
    0x56a, 0x56b, 0x56c, 0x56d, 0x56e, 0x56f, 0x570, 0x571, 0x572, 0x573, 0x574,
    0x57a, 0x57b, 0x57d, 0x600, 0x601, 0x602, 0x603, 0x604, 0x605, 0x606, 0x607,
    0x608, 0x609, 0x60a, 0x60b, 0x60c, 0x60d, 0x60e, 0x700, 0x701, 0x702, 0x704,
    0x705, 0x706, 0x710, 0x711, 0x712, 0x714, 0x715, 0x716,
};

static const char *const rules[] = {
    "aligned", "mapped", "lanes", "type", "attribute", "operands", "grouping",
    "last", "registers", "masks", "dimensions", "scalar", "allocated",
    "defined", "kind", "source-type", "layout", "shape", "region", "encoding",
    "size", "capacity", "live-capacity", "all-pes", "shared-fixed", "published",
    "same-bundle", "handoff-header", "slot-free", "distinct", "result-type",
    "extent", "divisor", "broadcast", "cover", "transposed", "side-by-side",
    "grows", "index-shape", "index", "one-writer", "filter", "sorted",
    "unreachable", "fpatr", "matrix-types", "matrix-shape", "matrix-rows",
    "matrix-shared", "transpose", "accumulator", "accumulator-name",
    "quant-mode", "parameter",
};

/* ND, DN, ZN, NZ, M16, M32 and N8 */
static const uint8_t layouts[] = { 0, 1, 3, 4, 22, 21, 23 };

static const char *const waits[] = {
    "", "interrupt", "collective", "host", "reset",
};

static const char *const meetings[] = { "", "waiting", "done", "faulted" };

FIELD(V1_STATE, ADDRESSES, 0, 1)
FIELD(V1_STATE, CONDITION_SET, 2, 1)
FIELD(V1_STATE, TARGET_SET, 3, 1)
FIELD(V1_STATE, REQUEST, 4, 1)
FIELD(V1_STATE, CONTROL, 5, 10) /* as in EBARG0 */
FIELD(V1_STATE, TAKEN, 14, 1)
FIELD(V1_STATE, HEADER, 15, 1)
FIELD(V1_STATE, T_PUSHED, 17, 3)
FIELD(V1_STATE, U_PUSHED, 20, 3)
FIELD(V1_STATE, COMMITTED, 24, 1)
FIELD(V1_STATE, JUMPED, 25, 1)
FIELD(V1_STATE, UNUSED, 26, 6)

#define FIRST_RING_REGISTER 0xf00
#define RING_REGISTERS 184
#define SHARED_BINDINGS 4
#define TILE_BINDINGS 16
#define PEAKS 192
#define FAULT_TEXT 200

/* A field that @function reads into the structure that is being loaded. */
#define READ_BY(function) \
    { .name = #function, .info = &(const VMStateInfo) { .get = (function) } }

static int unknown(const char *what, unsigned number)
{
    error_report("the saved state has an unknown %s, number %u", what, number);
    return -EINVAL;
}

static int map_name(SavedText *name, unsigned row, const char *const *names,
                    size_t count, const char *what)
{
    if (row >= count) {
        return unknown(what, row);
    }
    pto_save_text(name, names[row]);
    return 0;
}

/* Blocks */

static int get_start(QEMUFile *f, void *opaque, size_t size,
                     const VMStateField *field)
{
    SavedHeader *header = opaque;
    bool *const seen[] = {
        &header->has_catr, &header->has_datr, &header->has_fpatr,
        &header->has_ior, &header->has_hint, &header->has_zero_mask,
        &header->has_last, &header->trace,
    };
    bool *const control[] = {
        &header->atomic, &header->acquire, &header->release, &header->far,
        &header->dr, &header->trap,
    };
    unsigned row = qemu_get_byte(f), bits;

    if (row >= ARRAY_SIZE(operations)) {
        return unknown("operation", row);
    }
    header->unit = operations[row] >> 8;
    header->selector = operations[row];
    header->dtype = qemu_get_byte(f);
    bits = qemu_get_byte(f);
    for (unsigned n = 0; n < ARRAY_SIZE(seen); n++) {
        *seen[n] = bits & BIT(n);
    }
    bits = qemu_get_byte(f);
    for (unsigned n = 0; n < 3; n++) {
        header->has_dimension[n] = bits & BIT(n);
    }
    bits = qemu_get_byte(f);
    for (unsigned n = 0; n < ARRAY_SIZE(control); n++) {
        *control[n] = bits & BIT(n);
    }
    return 0;
}

static const VMStateDescription vmstate_header = {
    .name = "pto-header",
    .fields = (const VMStateField[]) {
        READ_BY(get_start),
        VMSTATE_PTO_PART(vmstate_pto_header_commands, SavedHeader),
        VMSTATE_STRUCT_SUB_ARRAY(shared, SavedHeader, 0, SHARED_BINDINGS, 0,
                                 vmstate_pto_shared_binding, PTOSharedBinding),
        VMSTATE_STRUCT_SUB_ARRAY(tiles, SavedHeader, 0, TILE_BINDINGS, 0,
                                 vmstate_pto_tile_binding, PTOTileBinding),
        VMSTATE_END_OF_LIST()
    },
};

static int get_state(QEMUFile *f, void *opaque, size_t size,
                     const VMStateField *field)
{
    SavedBlock *block = opaque;
    uint32_t state = qemu_get_be32(f);
    uint64_t bpc = qemu_get_be64(f);
    uint64_t bpcn = qemu_get_be64(f);
    bool taken = qemu_get_be64(f);

    if (FIELD_EX32(state, V1_STATE, UNUSED)) {
        return unknown("state of a block", state);
    }
    if (FIELD_EX32(state, V1_STATE, CONDITION_SET)) {
        state = FIELD_DP32(state, V1_STATE, TAKEN, taken);
    }
    *block = (SavedBlock) {
        .control = state & R_V1_STATE_CONTROL_MASK,
        .condition_set = FIELD_EX32(state, V1_STATE, CONDITION_SET),
        .target_set = FIELD_EX32(state, V1_STATE, TARGET_SET),
        .request = FIELD_EX32(state, V1_STATE, REQUEST),
        .committed = FIELD_EX32(state, V1_STATE, COMMITTED),
        .jumped = FIELD_EX32(state, V1_STATE, JUMPED),
        .pushed[PTO_QUEUE_T] = FIELD_EX32(state, V1_STATE, T_PUSHED),
        .pushed[PTO_QUEUE_U] = FIELD_EX32(state, V1_STATE, U_PUSHED),
        .bpc = FIELD_EX32(state, V1_STATE, ADDRESSES) ? bpc : 0,
        .bpcn = state & (R_V1_STATE_ADDRESSES_MASK | R_V1_STATE_COMMITTED_MASK)
                    ? bpcn : 0,
        .has_header = FIELD_EX32(state, V1_STATE, HEADER),
    };
    return 0;
}

static const VMStateDescription vmstate_block = {
    .name = "cpu/block",
    .fields = (const VMStateField[]) {
        READ_BY(get_state),
        VMSTATE_UINT16_SUB_ARRAY(dimension, SavedBlock, 0, 3),
        VMSTATE_STRUCT(header, SavedBlock, 0, vmstate_header, SavedHeader),
        VMSTATE_STRUCT(frame, SavedBlock, 0, vmstate_pto_frame, PTOFrame),
        VMSTATE_STRUCT(copy, SavedBlock, 0, vmstate_pto_copy, PTOCopy),
        VMSTATE_STRUCT(fill, SavedBlock, 0, vmstate_pto_copy, PTOCopy),
        VMSTATE_END_OF_LIST()
    },
};

/* The PE */

static int get_registers(QEMUFile *f, void *opaque, size_t size,
                         const VMStateField *field)
{
    SavedRing *ring = opaque;

    for (unsigned n = 0; n < RING_REGISTERS; n++) {
        uint64_t value = qemu_get_be64(f);

        if (value) {
            ring->registers[ring->count++] =
                (SavedRegister) { FIRST_RING_REGISTER + n, value };
        }
    }
    return 0;
}

static const VMStateDescription vmstate_ring = {
    .name = "cpu/ring",
    .fields = (const VMStateField[]) {
        READ_BY(get_registers),
        VMSTATE_BOOL(saved, SavedRing),
        VMSTATE_BOOL(made, SavedRing),
        VMSTATE_STRUCT(block, SavedRing, 0, vmstate_block, SavedBlock),
        VMSTATE_END_OF_LIST()
    },
};

static int get_wait(QEMUFile *f, void *opaque, size_t size,
                    const VMStateField *field)
{
    return map_name(&((SavedPE *)opaque)->wait, qemu_get_be32(f), waits,
                    ARRAY_SIZE(waits), "reason to wait");
}

const VMStateDescription vmstate_pto_pe_v1 = {
    .name = "cpu/pe",
    .pre_load = pto_pe_pre_load,
    .post_load = pto_pe_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(block, SavedPE, 0, vmstate_block, SavedBlock),
        VMSTATE_STRUCT_POINTER(parent, SavedPE, vmstate_pto_system_registers,
                               PTOCPU),
        READ_BY(get_wait),
        VMSTATE_STRUCT_ARRAY(rings, SavedPE, 16, 0, vmstate_ring, SavedRing),
        VMSTATE_END_OF_LIST()
    },
};

/* Tiles */

/* An unknown row becomes a code that is refused. */
static void map_layout(PTOTile *tile)
{
    unsigned row = tile->shape.layout;

    tile->shape.layout = row < ARRAY_SIZE(layouts) ? layouts[row] : UINT8_MAX;
}

static int get_peak_count(QEMUFile *f, void *opaque, size_t size,
                          const VMStateField *field)
{
    ((SavedFile *)opaque)->peak_count = qemu_get_byte(f);
    return 0;
}

static int get_meeting(QEMUFile *f, void *opaque, size_t size,
                       const VMStateField *field)
{
    return map_name(&((SavedFile *)opaque)->meeting, qemu_get_byte(f), meetings,
                    ARRAY_SIZE(meetings), "state of a collective");
}

static int get_rule(QEMUFile *f, void *opaque, size_t size,
                    const VMStateField *field)
{
    return map_name(&((SavedFault *)opaque)->rule, qemu_get_byte(f), rules,
                    ARRAY_SIZE(rules), "rule");
}

static const VMStateDescription vmstate_fault = {
    .name = "pto-tile-fault",
    .fields = (const VMStateField[]) {
        READ_BY(get_rule),
        VMSTATE_BOOL(illegal, SavedFault),
        VMSTATE_UINT64(address, SavedFault),
        VMSTATE_BUFFER_UNSAFE(values, SavedFault, 0, FAULT_TEXT),
        VMSTATE_END_OF_LIST()
    },
};

static int file_post_load(void *opaque, int version)
{
    SavedFile *saved = opaque;

    for (unsigned n = 0; n < ARRAY_SIZE(saved->tiles); n++) {
        map_layout(&saved->tiles[n]);
    }
    return pto_file_post_load(saved, version);
}

static const VMStateDescription vmstate_saved_file = {
    .name = "pto-tiles/descriptors",
    .pre_load = pto_file_pre_load,
    .post_load = file_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_ARRAY(tiles, SavedFile, 64, 0, vmstate_pto_descriptor,
                             PTOTile),
        VMSTATE_UINT8_ARRAY(newest, SavedFile, 4),
        READ_BY(get_peak_count),
        VMSTATE_UINT32_ARRAY(peaks, SavedFile, PEAKS),
        READ_BY(get_meeting),
        VMSTATE_STRUCT_TEST(header, SavedFile, pto_file_is_waiting, 0,
                            vmstate_header, SavedHeader),
        VMSTATE_STRUCT_TEST(fault, SavedFile, pto_file_has_faulted, 0,
                            vmstate_fault, SavedFault),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pto_tiles_v1 = {
    .name = "pto-tiles",
    .fields = (const VMStateField[]) {
        VMSTATE_WITH_TMP(PTOTileFile, SavedFile, vmstate_saved_file),
        VMSTATE_PTO_LOCAL_ELEMENTS(),
        VMSTATE_END_OF_LIST()
    },
};

static int core_post_load(void *opaque, int version)
{
    SavedCore *saved = opaque;

    for (unsigned n = 0; n < ARRAY_SIZE(saved->shared); n++) {
        map_layout(&saved->shared[n].tile);
    }
    return pto_core_post_load(saved, version);
}

static const VMStateDescription vmstate_saved_core = {
    .name = "pto-core-tiles/descriptors",
    .pre_load = pto_core_pre_load,
    .post_load = core_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_ARRAY(shared, SavedCore, 256, 0, vmstate_pto_shared,
                             PTOSharedTile),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pto_core_tiles_v1 = {
    .name = "pto-core-tiles",
    .fields = (const VMStateField[]) {
        VMSTATE_PTO_CAPACITY(),
        VMSTATE_WITH_TMP(PTOCoreTiles, SavedCore, vmstate_saved_core),
        VMSTATE_PTO_SHARED_ELEMENTS(),
        VMSTATE_END_OF_LIST()
    },
};
