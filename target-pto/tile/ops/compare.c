/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * TCMP and TCMPS make a predicate: a packed one of row-major sources, and of
 * those in M16 or M32 a predicate cell or the bits of a register
 */
#include "qemu/osdep.h"
#include "ops.h"

static bool describe_packed(PTORun *run)
{
    return pto_result_predicate(run, 0, &run->src[0]->shape);
}

static bool check_sources(PTORun *run)
{
    const PTOShape *first = &run->src[0]->shape;

    pto_follow_layout(run, 0);
    if (!pto_check_operand(run, 0)) {
        return false;
    }
    return run->bundle->schema->sources == 1 ||
           (pto_check_operand(run, 1) &&
            (run->src[1]->shape.rows == first->rows ||
             pto_refuse_shapes(run, PTO_RULE_SHAPE, 1, pto_source_name(run, 0),
                               first)));
}

static bool describe_predicate(PTORun *run)
{
    PTOShape cell;

    if (!check_sources(run)) {
        return false;
    }
    if (run->shape.layout == PTO_LAYOUT_ND) {
        return describe_packed(run);
    }
    cell = run->shape;
    cell.columns = cell.valid_columns;
    cell.type = PTO_U8;
    cell.predicate_cell = true;
    return pto_result(run, 0, cell);
}

/* Sat asks for the second of the two registers that bytes need. */
static bool decode_compare(PTOBundle *bundle, const PTOConfig *config,
                           PTOFault *fault)
{
    if (bundle->header.data.cmode > PTO_K_GE - PTO_K_EQ) {
        return pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                          "CMode %u is no comparison",
                          bundle->header.data.cmode);
    }
    return bundle->header.data.sat < pto_truth_registers(bundle->type) ||
           pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                      "Sat is set, but %s has no second register",
                      pto_type_name(bundle->type));
}

static bool check_register(PTORun *run)
{
    return check_sources(run) && pto_check_truth_registers(run);
}

static bool check_values(PTORun *run)
{
    return !pto_has_reserved_bits(run->bundle->type) ||
           (pto_check_all_encodings(run) &&
            (run->bundle->schema->sources == 2 ||
             pto_check_scalar_encoding(run)));
}

/* Compares @count columns from @first on, into rows of @stride bits. */
static void compare(PTORun *run, unsigned first, unsigned count, void *bits,
                    unsigned stride)
{
    const PTOBundle *bundle = run->bundle;
    PTOKernelOp relation = PTO_K_EQ + bundle->header.data.cmode;
    PTOKernelArgs args = {
        .dst = bits,
        .a = pto_tile_at(run->src[0], 0, first),
        .dst_stride = stride,
        .a_stride = run->src[0]->shape.columns,
        .rows = run->shape.valid_rows,
        .columns = count,
    };
    uint64_t element;

    if (bundle->schema->sources == 2) {
        args.b = pto_tile_at(run->src[1], 0, first);
        args.b_stride = run->src[1]->shape.columns;
    } else {
        pto_args_scalar(&args, &element, run->scalar[0]);
    }
    pto_run_raising_from(run, pto_kernel(run->config->kernels, relation,
                                         bundle->type), &args, first);
}

static void make_cell(PTORun *run)
{
    unsigned rows = run->shape.valid_rows, columns = run->shape.valid_columns;
    void *bits = pto_scratch(run, rows * columns);
    PTOKernelArgs args = {
        .dst = run->dst[0].data,
        .a = memset(pto_scratch(run, columns), 1, columns),
        .c = bits,
        .dst_stride = run->dst[0].shape.columns,
        .c_stride = columns,
        .rows = rows,
        .columns = columns,
    };
    uint64_t zero;

    compare(run, 0, columns, bits, columns);
    pto_args_scalar(&args, &zero, 0);
    pto_kernel_run(pto_kernel(run->config->kernels, PTO_K_SELECT, PTO_U8),
                   &args);
}

static void run_compare(PTORun *run)
{
    const PTOTile *result = &run->dst[0];

    if (result->shape.predicate_cell) {
        make_cell(run);
    } else {
        compare(run, 0, run->shape.valid_columns, result->data,
                result->shape.columns);
    }
}

static void run_to_register(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    const PTOShape *shape = &run->shape;
    unsigned width = pto_truth_columns(bundle->type, shape->layout);
    unsigned first = MIN(bundle->header.data.sat * width, shape->valid_columns);
    unsigned count = MIN(width, shape->valid_columns - first);
    uint64_t inactive = bundle->header.data.zero
                            ? 0 : run->registers.gpr[bundle->destination];
    uint64_t value = bundle->pad == PTO_PAD_MAX ? UINT64_MAX : 0;
    uint8_t rows[32] = { 0 };

    if (count) {
        compare(run, first, count, rows, 8);
    }
    for (unsigned row = 0; row < shape->valid_rows; row++) {
        for (unsigned i = 0; i < count; i++) {
            unsigned bit = pto_truth_bit(shape->layout, row, i);
            bool active = pto_is_active(run, row, first + i);

            value = deposit64(value, bit, 1,
                              active ? rows[row] >> i : inactive >> bit);
        }
    }
    pto_run_set_gpr(run, value);
}

#define ROW(name, count)                                                  \
    .op = PTO_OP_##name, .types = PTO_TYPES_ARITHMETIC, .sources = count, \
    .scalars = 2 - (count), .decode = decode_compare, .check = check_values
#define ATTRIBUTES (PTO_ATTR_PAD | PTO_ATTR_COMPARE)
#define COMPARE(name, count, more)                                         \
    PTO_ROW(ROW(name, count), PTO_UNTIL_0_58_3, .results = 1,              \
            .attributes = ATTRIBUTES, .flags = PTO_OWN_RESULT | (more),    \
            .source = { PTO_SRC_AS_HEADER, PTO_SRC_LIKE_FIRST },           \
            .check_shapes = describe_packed, .run = run_compare)           \
    PTO_ROW(ROW(name, count), PTO_SINCE_0_59_1, .results = 1,              \
            .attributes = ATTRIBUTES, .every_source = PTO_SRC_OR_MATRIX,   \
            .flags = PTO_OWN_RESULT | PTO_MASKABLE | (more),               \
            .check_shapes = describe_predicate, .run = run_compare)        \
    PTO_ROW(ROW(name, count), PTO_SINCE_0_59_1, .form = PTO_FORM_REGISTER, \
            .attributes = ATTRIBUTES | PTO_ATTR_SATURATE,                  \
            .every_source = PTO_SRC_OR_MATRIX,                             \
            .flags = PTO_WRITES_GPR | PTO_MASKABLE,                        \
            .check_shapes = check_register, .run = run_to_register)

const PTOSchema pto_compare_schemas[] = {
    COMPARE(TCMP, 2, PTO_NO_IOR)
    COMPARE(TCMPS, 1, 0)
    { }
};
