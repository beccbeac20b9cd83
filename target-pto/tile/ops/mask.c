/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Execution masks
 *
 * An operation computes all its elements, and the inactive ones are replaced
 * afterwards.  So only what could be seen of them has to know of the mask:
 * checks of values, sticky flags and accesses to memory.
 */
#include "qemu/osdep.h"
#include "../state.h"
#include "ops.h"

static bool masks_words(const PTOBundle *bundle)
{
    return bundle->op == PTO_OP_TPACK || bundle->op == PTO_OP_TUNPACK;
}

static bool merges(const PTOBundle *bundle)
{
    return bundle->result_count && !bundle->header.data.zero;
}

bool pto_mask_decode(PTOBundle *bundle, PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;
    const PTOSchema *schema = bundle->schema;
    bool in_registers = pto_header_has_mask_registers(header);

    if (!(schema->flags & PTO_MASKABLE)) {
        return !in_registers ||
               pto_refuse(fault, PTO_RULE_EXECUTION_MASK,
                          "it takes none, but B.IOR has ExecMaskPresent");
    }
    if (in_registers) {
        bundle->mask_scalars =
            masks_words(bundle) ? 2 : pto_truth_registers(bundle->type);
    } else if (bundle->source_count == schema->sources + 1) {
        bundle->mask_sources = 1;
    } else {
        return true;
    }
    bundle->masked = true;
    if (header->data.zero && !schema->results &&
        !(schema->flags & PTO_WRITES_GPR)) {
        return pto_refuse(fault, PTO_RULE_ATTRIBUTE,
                          "Zero is set, but it has no result");
    }

    /* The tile to merge with is read like any other source. */
    if (merges(bundle) && bundle->source_count < PTO_MAX_SOURCES) {
        bundle->source[bundle->source_count++] =
            bundle->result[0].hand * PTO_HAND_DEPTH;
        bundle->mask_sources++;
    }
    return true;
}

static bool check_fits_registers(PTORun *run, unsigned columns)
{
    return run->shape.valid_columns <= columns ||
           pto_refuse(&run->fault, PTO_RULE_TRUTH_REGISTERS,
                      "they hold %u columns of %s in %s, but there are %u",
                      columns, pto_type_name(run->bundle->type),
                      pto_layout_name(run->shape.layout),
                      run->shape.valid_columns);
}

static bool check_cell_layout(PTORun *run, PTORule rule)
{
    const PTOShape *shape = &run->shape;

    return (pto_layout_has_cell_columns(shape->layout) &&
            shape->valid_rows <= pto_cell_rows(shape->layout)) ||
           pto_refuse(&run->fault, rule, "it works on %ux%u in %s",
                      shape->valid_rows, shape->valid_columns,
                      pto_layout_name(shape->layout));
}

bool pto_check_truth_registers(PTORun *run)
{
    PTODataType type = run->bundle->type;

    if (!(PTO_TYPES_ARITHMETIC & BIT(type))) {
        return pto_refuse(&run->fault, PTO_RULE_TRUTH_REGISTERS,
                          "they hold none for %s", pto_type_name(type));
    }
    return check_cell_layout(run, PTO_RULE_TRUTH_REGISTERS) &&
           check_fits_registers(run, pto_truth_registers(type) *
                                pto_truth_columns(type, run->shape.layout));
}

/* Words take a second register only if they need it. */
static bool check_word_registers(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    unsigned columns = 64 / pto_cell_rows(run->shape.layout);
    unsigned second = bundle->scalar[bundle->scalar_count + 1];

    if (run->shape.valid_columns <= columns && second) {
        return pto_refuse(&run->fault, PTO_RULE_REGISTERS,
                          "one register holds its mask, but R%u follows",
                          second);
    }
    return check_fits_registers(run, 2 * columns);
}

bool pto_check_predicate_cell(PTORun *run, unsigned n)
{
    const PTOShape *shape = &run->src[n]->shape;

    if (!shape->predicate_cell) {
        return pto_refuse(&run->fault, PTO_RULE_KIND,
                          "%s is %s, not a predicate cell",
                          pto_source_name(run, n), pto_shape_text(shape).text);
    }
    return (shape->layout == run->shape.layout &&
            pto_same_valid_region(shape, &run->shape)) ||
           pto_refuse(&run->fault, PTO_RULE_SHAPE,
                      "%s is %s but the operation works on %ux%u in %s",
                      pto_source_name(run, n), pto_shape_text(shape).text,
                      run->shape.valid_rows, run->shape.valid_columns,
                      pto_layout_name(run->shape.layout));
}

static unsigned valid_elements(const PTOShape *shape)
{
    return shape->valid_rows * shape->valid_columns;
}

uint8_t *pto_truths_of_registers(PTORun *run, const uint64_t *words)
{
    const PTOShape *shape = &run->shape;
    uint8_t *truths = pto_scratch(run, valid_elements(shape)), *next = truths;

    for (unsigned row = 0; row < shape->valid_rows; row++) {
        for (unsigned column = 0; column < shape->valid_columns; column++) {
            unsigned bit = pto_truth_bit(shape->layout, row, column);

            *next++ = words[bit / 64] >> bit % 64 & 1;
        }
    }
    return truths;
}

/* Runs a kernel from bytes, with one byte as b, into packed scratch rows. */
static void *map_bytes(PTORun *run, PTOKernelOp op, const uint8_t *bytes,
                       unsigned stride, uint8_t b)
{
    PTOKernelArgs args = {
        .dst = pto_scratch(run, valid_elements(&run->shape)),
        .a = bytes,
        .dst_stride = run->shape.valid_columns,
        .a_stride = stride,
        .rows = run->shape.valid_rows,
        .columns = run->shape.valid_columns,
    };
    uint64_t element;

    pto_args_scalar(&args, &element, b);
    pto_kernel_run(pto_kernel(run->config->kernels, op, PTO_U8), &args);
    return args.dst;
}

const void *pto_truths_as_bits(PTORun *run, const uint8_t *bytes,
                               unsigned stride)
{
    return map_bytes(run, PTO_K_NE, bytes, stride, 0);
}

static unsigned merge_source(const PTORun *run)
{
    return run->bundle->source_count - 1;
}

static bool check_merge(PTORun *run)
{
    const PTOShape *old = &run->src[merge_source(run)]->shape;
    const PTOShape *result = &run->dst[0].shape;

    return (old->type == result->type && old->layout == result->layout &&
            old->predicate_cell == result->predicate_cell &&
            pto_same_valid_region(old, result)) ||
           pto_refuse_shapes(run, PTO_RULE_MERGE, merge_source(run),
                             "the result", result);
}

bool pto_mask_check(PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    unsigned n = bundle->source_count - bundle->mask_sources;
    unsigned stride = run->shape.valid_columns;
    const uint8_t *truths;

    if (!check_cell_layout(run, PTO_RULE_EXECUTION_MASK)) {
        return false;
    }
    if (bundle->mask_scalars) {
        if (masks_words(bundle) ? !check_word_registers(run)
                                : !pto_check_truth_registers(run)) {
            return false;
        }
        truths = pto_truths_of_registers(run,
                                         &run->scalar[bundle->scalar_count]);
    } else {
        if (!pto_check_predicate_cell(run, n)) {
            return false;
        }
        truths = run->src[n]->data;
        stride = run->src[n]->shape.columns;
    }
    if (bundle->header.data.pred_inv) {
        truths = map_bytes(run, PTO_K_XOR, truths, stride, 1);
        stride = run->shape.valid_columns;
    }
    run->active = truths;
    run->active_columns = stride;
    return !merges(bundle) || check_merge(run);
}

/* What one truth value stands for in the result. */
static PTODataType masked_unit(const PTORun *run)
{
    const PTOShape *result = &run->dst[0].shape;

    if (masks_words(run->bundle)) {
        return PTO_U32;
    }
    /* A gather takes four-bit elements in pairs. */
    return result->valid_columns > run->shape.valid_columns ? PTO_U8
                                                            : result->type;
}

void pto_mask_finish(PTORun *run)
{
    const PTOTile *result = &run->dst[0];
    PTODataType type;
    PTOKernelArgs args;
    uint64_t zero;

    if (!run->bundle->result_count) {
        return;
    }
    type = masked_unit(run);
    args = (PTOKernelArgs) {
        .dst = result->data,
        .a = result->data,
        .c = pto_truths_as_bits(run, run->active, run->active_columns),
        .dst_stride = pto_stride_as(result, type),
        .a_stride = pto_stride_as(result, type),
        .c_stride = run->shape.valid_columns,
        .rows = run->shape.valid_rows,
        .columns = run->shape.valid_columns,
    };
    if (merges(run->bundle)) {
        args.b = run->src[merge_source(run)]->data;
        args.b_stride = pto_stride_as(run->src[merge_source(run)], type);
    } else {
        pto_args_scalar(&args, &zero, 0);
    }
    pto_kernel_run(pto_kernel(run->config->kernels, PTO_K_SELECT, type), &args);
}
