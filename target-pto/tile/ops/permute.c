/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * TGATHER and TSCATTER: elements move within their columns, from or to the
 * rows that a tile of indices names
 */
#include "qemu/osdep.h"
#include "ops.h"

/* Refuses the index at @row and @column, with @why after its value. */
static bool refuse_index(PTORun *run, PTORule rule, unsigned row,
                         unsigned column, const char *why)
{
    const PTOTile *indices = run->src[1];
    int64_t index = pto_tile_get_integer(indices, row, column);
    bool negative = index < 0 &&
                    pto_type_kind(indices->shape.type) == PTO_KIND_SIGNED;

    return pto_refuse(&run->fault, rule,
                      "%s has %s%" PRIu64 " at row %u, column %u, %s",
                      pto_source_name(run, 1), negative ? "-" : "",
                      negative ? -(uint64_t)index : index, row, column, why);
}

static const uint32_t *row_of_indices(const PTORun *run, unsigned row)
{
    return (const uint32_t *)run->view[1].data +
           row * run->src[1]->shape.valid_columns;
}

/*
 * Brings the indices to 32 bits, for row_of_indices(), and holds them below
 * @limit.  Saturation leaves a wrong one wrong.
 */
static bool check_indices(PTORun *run, unsigned limit)
{
    const PTOShape *shape = &run->src[1]->shape;
    unsigned count = shape->valid_rows * shape->valid_columns;
    const PTOKernels *kernels = run->config->kernels;
    uint32_t *indices = run->src[1]->data, greatest;
    PTOKernelArgs args = {
        .a = run->src[1]->data,
        .dst_stride = shape->valid_columns,
        .a_stride = shape->columns,
        .rows = shape->valid_rows,
        .columns = shape->valid_columns,
        .saturate = true,
    };

    if (pto_type_bits(shape->type) < 16) {
        return pto_refuse(&run->fault, PTO_RULE_SOURCE_TYPE,
                          "%s is %s but indices have at least 16 bits",
                          pto_source_name(run, 1), pto_shape_text(shape).text);
    }
    if (pto_type_bits(shape->type) != 32 ||
        shape->columns != shape->valid_columns) {
        args.dst = indices = pto_scratch(run, count * sizeof(*indices));
        pto_kernel_run(pto_convert_kernel(kernels, PTO_S32, shape->type), &args);
    }
    run->view[1].data = indices;
    pto_kernel_run(pto_kernel(kernels, PTO_K_ROW_MAX, PTO_U32),
                   &(PTOKernelArgs) {
        .dst = &greatest, .dst_stride = 1,
        .a = indices, .a_stride = count, .rows = 1, .columns = count,
    });
    for (unsigned i = 0; unlikely(greatest >= limit); i++) {
        if (indices[i] >= limit) {
            char why[32];

            snprintf(why, sizeof(why), "but there are %u rows", limit);
            return refuse_index(run, PTO_RULE_INDEX, i / shape->valid_columns,
                                i % shape->valid_columns, why);
        }
    }
    return true;
}

/* A source with quarters missing will do, if no index names one of them. */
static bool check_gathered_defined(PTORun *run)
{
    for (unsigned row = 0; row < run->shape.valid_rows; row++) {
        const uint32_t *indices = row_of_indices(run, row);

        for (unsigned column = 0; column < run->shape.valid_columns; column++) {
            uint64_t value;

            if (!pto_tile_peek(run->src[0], indices[column], column, &value)) {
                return refuse_index(run, PTO_RULE_DEFINED, row, column,
                                    "which names an undefined element");
            }
        }
    }
    return true;
}

static bool check_gather(PTORun *run)
{
    const PTOTile *source = run->src[0];

    if (source->shape.valid_columns < run->shape.valid_columns ||
        !pto_same_valid_region(&run->src[1]->shape, &run->shape)) {
        return pto_refuse_operands(run, PTO_RULE_INDEX_SHAPE);
    }
    return check_indices(run, source->shape.valid_rows) &&
           (source->defined == PTO_MASK_ALL || check_gathered_defined(run));
}

/* The first row from the top to name the same target as one above it. */
static bool refuse_second_writer(PTORun *run, bool *taken)
{
    size_t columns = run->src[1]->shape.valid_columns;

    memset(taken, 0, run->shape.valid_rows * columns);
    for (size_t row = 0;; row++) {
        for (size_t column = 0; column < columns; column++) {
            bool *target =
                &taken[row_of_indices(run, row)[column] * columns + column];

            if (*target) {
                return refuse_index(run, PTO_RULE_ONE_WRITER, row, column,
                                    "and also in a row above");
            }
            *target = true;
        }
    }
}

/* To mark the targets and count them is faster than to test each. */
static bool check_distinct_targets(PTORun *run)
{
    size_t rows = run->src[1]->shape.valid_rows;
    size_t columns = run->src[1]->shape.valid_columns;
    size_t targets = ROUND_UP(run->shape.valid_rows * columns, sizeof(uint64_t));
    bool *taken = memset(pto_scratch(run, targets), 0, targets);
    size_t count = 0;

    for (size_t row = 0; row < rows; row++) {
        const uint32_t *indices = row_of_indices(run, row);

#pragma GCC unroll 4
        for (size_t column = 0; column < columns; column++) {
            taken[indices[column] * columns + column] = true;
        }
    }
    for (size_t i = 0; i < targets; i += sizeof(uint64_t)) {
        count += ldq_he_p(taken + i) * 0x0101010101010101 >> 56;
    }
    return count == rows * columns || refuse_second_writer(run, taken);
}

static bool check_scatter(PTORun *run)
{
    const PTOShape *source = &run->src[0]->shape;

    if (source->valid_columns != run->shape.valid_columns ||
        !pto_same_valid_region(&run->src[1]->shape, source)) {
        return pto_refuse_operands(run, PTO_RULE_INDEX_SHAPE);
    }
    return check_indices(run, run->shape.valid_rows) &&
           check_distinct_targets(run);
}

static inline QEMU_ALWAYS_INLINE void
move_elements(const PTORun *run, bool gather, size_t size)
{
    size_t rows = run->src[1]->shape.valid_rows;
    size_t columns = run->src[1]->shape.valid_columns;
    size_t from_stride = run->src[0]->shape.columns;
    size_t to_stride = run->dst[0].shape.columns;
    const uint8_t *from = run->src[0]->data;
    uint8_t *to = run->dst[0].data;

    for (size_t row = 0; row < rows; row++) {
        const uint32_t *indices = row_of_indices(run, row);

#pragma GCC unroll 4
        for (size_t column = 0; column < columns; column++) {
            size_t from_row = gather ? indices[column] : row;
            size_t to_row = gather ? row : indices[column];

            memcpy(to + (to_row * to_stride + column) * size,
                   from + (from_row * from_stride + column) * size, size);
        }
    }
}

/* With a constant size, each copy is one load and one store. */
static inline QEMU_ALWAYS_INLINE void move(const PTORun *run, bool gather)
{
    switch (pto_type_bits(run->bundle->type)) {
    case 8:
        move_elements(run, gather, 1);
        break;
    case 16:
        move_elements(run, gather, 2);
        break;
    case 32:
        move_elements(run, gather, 4);
        break;
    default:
        move_elements(run, gather, 8);
        break;
    }
}

static void run_gather(PTORun *run)
{
    move(run, true);
}

static void run_scatter(PTORun *run)
{
    run->dst[0].pad = PTO_PAD_ZERO;
    if (run->src[0]->shape.valid_rows < run->shape.valid_rows) {
        pto_fill(run, pto_valid_rect(&run->shape), 0);
    }
    move(run, false);
}

#define PERMUTE(name, values)                                             \
    .op = PTO_OP_##name,                                                  \
    .types = (PTO_TYPES_ALL | PTO_TYPES_E6M2) & ~PTO_TYPES_4_BIT,         \
    .attributes = PTO_ATTR_LAYOUT, .flags = PTO_ANY_GROUPING,             \
    .dimensions = PTO_DIMS_INHERIT, .sources = 2, .results = 1,           \
    .source = { PTO_SRC_TYPE | (values), PTO_SRC_INTEGER }

const PTOSchema pto_permute_schemas[] = {
    { PERMUTE(TGATHER, PTO_SRC_OR_PARTIAL), .check = check_gather,
      .run = run_gather },
    { PERMUTE(TSCATTER, 0), .check = check_scatter, .run = run_scatter },
    { }
};
