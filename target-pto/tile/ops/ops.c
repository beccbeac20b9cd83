/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the classes of operations have in common
 */
#include "qemu/osdep.h"
#include "ops.h"

void pto_run_call(PTORun *run)
{
    PTOCall call = run->bundle->schema->call(run);

    pto_call_bind(&call, run->dst[0].data, run->src,
                  run->bundle->schema->sources, run->scalar);
    if (call.args.want_flags) {
        pto_run_raising(run, call.kernel, &call.args);
    } else {
        pto_kernel_run(call.kernel, &call.args);
    }
}

void pto_fill(PTORun *run, PTORect rect, uint64_t value)
{
    const PTOTile *tile = &run->dst[0];
    PTOKernelArgs args = {
        .dst = pto_tile_at(tile, rect.row, rect.column),
        .dst_stride = tile->shape.columns,
        .rows = rect.rows,
        .columns = rect.columns,
    };
    uint64_t element;

    if (rect.rows && rect.columns) {
        pto_args_scalar(&args, &element, value);
        pto_kernel_run(pto_kernel(run->config->kernels, PTO_K_BROADCAST,
                                  tile->shape.type), &args);
    }
}

bool pto_refuse_shapes(PTORun *run, PTORule rule, unsigned n, const char *other,
                       const PTOShape *shape)
{
    return pto_refuse(&run->fault, rule, "%s is %s but %s is %s",
                      pto_source_name(run, n),
                      pto_shape_text(&run->src[n]->shape).text, other,
                      pto_shape_text(shape).text);
}

bool pto_refuse_operands(PTORun *run, PTORule rule)
{
    return pto_refuse(&run->fault, rule, "%s is %s, %s is %s and the result %s",
                      pto_source_name(run, 0),
                      pto_shape_text(&run->src[0]->shape).text,
                      pto_source_name(run, 1),
                      pto_shape_text(&run->src[1]->shape).text,
                      pto_shape_text(&run->dst[0].shape).text);
}

bool pto_refuse_type_pair(const PTOBundle *bundle, PTOFault *fault)
{
    return pto_refuse(fault, PTO_RULE_RESULT_TYPE, "it makes no %s from %s",
                      pto_type_name(bundle->second_type),
                      pto_type_name(bundle->type));
}

bool pto_check_same_extent(PTORun *run, unsigned result)
{
    const PTOShape *from = &run->src[0]->shape, *to = &run->dst[result].shape;

    return (from->rows == to->rows && from->columns == to->columns &&
            pto_same_valid_region(from, to)) ||
           pto_refuse_shapes(run, PTO_RULE_EXTENT, 0, "the result", to);
}

bool pto_check_fits(PTORun *run, unsigned n, unsigned row, unsigned column)
{
    const PTOShape *part = &run->src[n]->shape, *whole = &run->dst[0].shape;

    return (row + part->valid_rows <= whole->valid_rows &&
            column + part->valid_columns <= whole->valid_columns) ||
           pto_refuse(&run->fault, PTO_RULE_REGION,
                      "%s is %s and starts at row %u, column %u, but the "
                      "result is %s", pto_source_name(run, n),
                      pto_shape_text(part).text, row, column,
                      pto_shape_text(whole).text);
}

bool pto_check_scalar_encoding(PTORun *run)
{
    PTODataType type = run->bundle->type;

    return !(run->scalar[0] & pto_reserved_bits(type)) ||
           pto_refuse(&run->fault, PTO_RULE_ENCODING,
                      "the scalar 0x%" PRIx64 " has bits set that %s keeps "
                      "zero", run->scalar[0], pto_type_name(type));
}

bool pto_check_switch(PTORun *run, unsigned n, const char *what)
{
    return run->scalar[n] <= 1 ||
           pto_refuse(&run->fault, PTO_RULE_SCALAR,
                      "RegSrc%u (%s) holds %" PRId64 ", not 0 or 1", n, what,
                      run->scalar[n]);
}

bool pto_decode_widening(PTOBundle *bundle, const PTOConfig *config,
                         PTOFault *fault)
{
    return bundle->second_type == bundle->type ||
           bundle->second_type == PTO_FP32 ||
           pto_refuse_type_pair(bundle, fault);
}
