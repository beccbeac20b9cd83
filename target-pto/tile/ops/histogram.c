/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * THISTOGRAM: one step of a radix selection.  For each row it counts, and adds
 * up, the values of one byte among the elements whose higher bytes are those in
 * column 0 of a filter.
 */
#include "qemu/osdep.h"
#include "ops.h"

#define BINS 256
#define TYPES_KEYS (PTO_TYPE(U16) | PTO_TYPE(U32))

/* B.DATR's PadValue field is ByteId here. */
static unsigned counted_byte(const PTORun *run)
{
    return run->bundle->header.data.pad;
}

static unsigned top_byte(const PTORun *run)
{
    return pto_type_bits(run->src[0]->shape.type) / 8 - 1;
}

/* The filter has a byte for each row of U16, and one prefix for all of U32. */
static unsigned filter_row(const PTORun *run, unsigned row, unsigned byte)
{
    return run->src[0]->shape.type == PTO_U16 ? row : top_byte(run) - byte;
}

static bool decode_histogram(PTOBundle *bundle, const PTOConfig *config,
                             PTOFault *fault)
{
    bundle->pad = PTO_PAD_NULL;
    if (!(bundle->header.seen & PTO_SEEN_DATR)) {
        return pto_refuse(fault, PTO_RULE_RESULT_TYPE,
                          "it needs a B.DATR that says U32");
    }
    return bundle->second_type == PTO_U32 ||
           pto_refuse_type_pair(bundle, fault);
}

static bool check_filter(PTORun *run)
{
    const PTOTile *filter = run->src[1];
    unsigned last = filter_row(run, run->shape.valid_rows - 1,
                               counted_byte(run) + 1);

    for (unsigned row = 0; row <= last; row++) {
        uint64_t value;

        if (row >= filter->shape.valid_rows ||
            !pto_tile_peek(filter, row, 0, &value)) {
            return pto_refuse(&run->fault, PTO_RULE_FILTER,
                              "%s is %s and has no value at row %u",
                              pto_source_name(run, 1),
                              pto_shape_text(&filter->shape).text, row);
        }
    }
    return true;
}

static bool check_histogram(PTORun *run)
{
    const PTOShape *source = &run->src[0]->shape, *filter = &run->src[1]->shape;

    /* The block start may name either type, whichever the source has. */
    if (!(TYPES_KEYS & BIT(source->type)) || filter->type != PTO_U8) {
        return pto_refuse(&run->fault, PTO_RULE_SOURCE_TYPE,
                          "%s is %s and %s is %s, not U16 or U32, and U8",
                          pto_source_name(run, 0), pto_type_name(source->type),
                          pto_source_name(run, 1), pto_type_name(filter->type));
    }
    if (counted_byte(run) > top_byte(run)) {
        return pto_refuse(&run->fault, PTO_RULE_ATTRIBUTE,
                          "ByteId is %u but %s is %s", counted_byte(run),
                          pto_source_name(run, 0), pto_type_name(source->type));
    }
    run->shape.columns = run->shape.valid_columns = BINS;
    return (counted_byte(run) == top_byte(run) || check_filter(run)) &&
           pto_result(run, 0, run->shape);
}

static inline QEMU_ALWAYS_INLINE void
count_keys(uint32_t *counts, const void *keys, unsigned bits, unsigned count,
           unsigned shift, uint32_t prefix)
{
    for (unsigned n = 0; n < count; n++) {
        uint32_t key = (uint32_t)pto_load_element(keys, bits, n) >> shift;

        counts[key % BINS] += key / BINS == prefix;
    }
}

static void count_row(const PTORun *run, unsigned row)
{
    const PTOTile *source = run->src[0];
    const void *keys = pto_tile_at(source, row, 0);
    uint32_t *counts = pto_tile_at(&run->dst[0], row, 0);
    unsigned columns = source->shape.valid_columns;
    unsigned shift = counted_byte(run) * 8;
    uint32_t prefix = 0, total = 0;

    for (unsigned byte = top_byte(run); byte > counted_byte(run); byte--) {
        prefix = prefix << 8 |
                 pto_tile_get(run->src[1], filter_row(run, row, byte), 0);
    }
    memset(counts, 0, BINS * sizeof(*counts));
    if (source->shape.type == PTO_U16) {
        count_keys(counts, keys, 16, columns, shift, prefix);
    } else {
        count_keys(counts, keys, 32, columns, shift, prefix);
    }
    for (unsigned bin = 0; bin < BINS; bin++) {
        total += counts[bin];
        counts[bin] = total;
    }
}

static void run_histogram(PTORun *run)
{
    for (unsigned row = 0; row < run->shape.valid_rows; row++) {
        count_row(run, row);
    }
}

const PTOSchema pto_histogram_schemas[] = {
    { .op = PTO_OP_THISTOGRAM, .types = TYPES_KEYS, .sources = 2, .results = 1,
      .attributes = PTO_ATTR_TYPE | PTO_ATTR_PAD, .flags = PTO_OWN_RESULT,
      .dimensions = PTO_DIMS_NONE,
      .source = { PTO_SRC_ROW_MAJOR, PTO_SRC_OR_UNDEFINED },
      .decode = decode_histogram, .check = check_histogram,
      .run = run_histogram },
    { }
};
