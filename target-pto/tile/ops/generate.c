/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Operations that make a tile from scalars alone: TEXPANDS, TCI and TTRI
 */
#include "qemu/osdep.h"
#include "ops.h"

#define TYPES_COUNTED \
    (PTO_TYPE(S32) | PTO_TYPE(U32) | PTO_TYPE(S16) | PTO_TYPE(U16))
#define MAX_DIAGONAL 65535

static void run_constant(PTORun *run)
{
    pto_fill(run, pto_valid_rect(&run->shape), run->scalar[0]);
}

static bool check_sequence(PTORun *run)
{
    if (run->shape.valid_rows != 1) {
        return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                          "it makes one row, but LB1 is %u",
                          run->shape.valid_rows);
    }
    return pto_check_switch(run, 1, "descending");
}

static void run_sequence(PTORun *run)
{
    uint32_t start = run->scalar[0], step = run->scalar[1] ? -1 : 1;
    unsigned count = run->shape.valid_columns;
    void *elements = run->dst[0].data;

    if (pto_type_bits(run->shape.type) == 16) {
        for (unsigned i = 0; i < count; i++) {
            ((uint16_t *)elements)[i] = start + i * step;
        }
    } else {
        for (unsigned i = 0; i < count; i++) {
            ((uint32_t *)elements)[i] = start + i * step;
        }
    }
}

static bool check_triangle(PTORun *run)
{
    int64_t diagonal = run->scalar[0];

    if (diagonal < -MAX_DIAGONAL || diagonal > MAX_DIAGONAL) {
        return pto_refuse(&run->fault, PTO_RULE_SCALAR,
                          "the diagonal is %" PRId64 ", not -%u to %u",
                          diagonal, MAX_DIAGONAL, MAX_DIAGONAL);
    }
    return pto_check_switch(run, 1, "upper");
}

static void run_triangle(PTORun *run)
{
    int columns = run->shape.valid_columns, diagonal = run->scalar[0];
    bool upper = run->scalar[1];
    unsigned exact = 0;
    uint64_t one = pto_convert(run->shape.type, PTO_U8, 1, PTO_ROUND_RNE, false,
                               &exact);

    /* The diagonal itself is ones in either triangle. */
    pto_fill(run, pto_valid_rect(&run->shape), upper ? one : 0);
    for (int row = 0; row < run->shape.valid_rows; row++) {
        int left = CLAMP(row + diagonal + !upper, 0, columns);

        pto_fill(run, (PTORect) { row, 0, 1, left }, upper ? 0 : one);
    }
}

const PTOSchema pto_generate_schemas[] = {
    { .op = PTO_OP_TEXPANDS, .types = PTO_TYPES_ARITHMETIC, .results = 1,
      .scalars = 1, .attributes = PTO_ATTR_PAD, .run = run_constant },
    { .op = PTO_OP_TCI, .types = TYPES_COUNTED, .results = 1, .scalars = 2,
      .check = check_sequence, .run = run_sequence },
    { .op = PTO_OP_TTRI, .results = 1, .scalars = 2,
      .types = TYPES_COUNTED | PTO_TYPE(FP32) | PTO_TYPE(FP16),
      .check = check_triangle, .run = run_triangle },
    { }
};
