/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * TSORT and TMRGSORT.  Both are stable, take the two zeros as equal, and put
 * NaNs last in either direction.
 */
#include "qemu/osdep.h"
#include "numeric/formats.h"
#include "ops.h"

#define DEFAULT_GROUP 32
#define MAX_GROUP 64
#define MAX_MERGED 32768

/* How to read the FP32 or FP16 elements of one bundle. */
typedef struct Order {
    bool narrow;
    uint32_t sign, infinity, quiet_nan;
    uint32_t reversed; /* the sign bit, if descending */
    unsigned flags;    /* raised by the elements seen so far */
} Order;

static Order order_of(const PTORun *run)
{
    PTOFormat format = pto_format(run->bundle->type);

    return (Order) {
        .narrow = run->bundle->type == PTO_FP16,
        .sign = pto_format_sign(format),
        .infinity = pto_format_last_number(format),
        .quiet_nan = pto_format_nan(format),
        .reversed = run->scalar[0] ? pto_format_sign(format) : 0,
    };
}

static uint32_t load(const Order *order, const void *row, unsigned column)
{
    return order->narrow ? ((const uint16_t *)row)[column]
                         : ((const uint32_t *)row)[column];
}

static void store(const Order *order, void *row, unsigned column, uint32_t bits)
{
    if (order->narrow) {
        ((uint16_t *)row)[column] = bits;
    } else {
        ((uint32_t *)row)[column] = bits;
    }
}

/* An element with a lesser key comes earlier. */
static int32_t key_of(Order *order, const void *row, unsigned column)
{
    uint32_t bits = load(order, row, column) ^ order->reversed;
    uint32_t magnitude = bits & ~order->sign;

    if (unlikely(magnitude > order->infinity)) {
        order->flags |= magnitude < order->quiet_nan ? PTO_FLAG_NV : 0;
        return INT32_MAX;
    }
    return bits & order->sign ? -magnitude : magnitude;
}

static bool decode_sort(PTOBundle *bundle, const PTOConfig *config,
                        PTOFault *fault)
{
    unsigned others = bundle->header.dimensions & ~1;

    return !others || pto_refuse(fault, PTO_RULE_DIMENSIONS,
                                 "it takes only LB0, but LB%u is given",
                                 ctz32(others));
}

static unsigned group_width(const PTORun *run)
{
    unsigned given = run->bundle->header.dimensions ? run->shape.valid_columns
                                                    : 0;

    return given ?: DEFAULT_GROUP;
}

static bool check_sort(PTORun *run)
{
    PTOShape values = run->src[0]->shape, indices = values;

    if (group_width(run) > MAX_GROUP) {
        return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                          "it sorts groups of up to %u, but LB0 is %u",
                          MAX_GROUP, group_width(run));
    }
    indices.type = PTO_U32;
    return pto_check_switch(run, 0, "descending") &&
           pto_result(run, 0, values) && pto_check_same_extent(run, 0) &&
           pto_result(run, 1, indices) && pto_check_same_extent(run, 1);
}

/*
 * An element's place is the number of those that go before it.  For so few,
 * counting them without branches beats a sort.
 */
static void sort_group(Order *order, void *values, uint32_t *indices,
                       const void *source, unsigned count)
{
    int32_t keys[MAX_GROUP];

    for (unsigned i = 0; i < count; i++) {
        keys[i] = key_of(order, source, i);
    }
    for (unsigned i = 0; i < count; i++) {
        unsigned place = 0;

        for (unsigned j = 0; j < i; j++) {
            place += keys[j] <= keys[i];
        }
        for (unsigned j = i + 1; j < count; j++) {
            place += keys[j] < keys[i];
        }
        store(order, values, place, load(order, source, i));
        indices[place] = i;
    }
}

static void run_sort(PTORun *run)
{
    const PTOTile *source = run->src[0];
    unsigned columns = source->shape.valid_columns, width = group_width(run);
    Order order = order_of(run);

    for (unsigned row = 0; row < source->shape.valid_rows; row++) {
        for (unsigned column = 0; column < columns; column += width) {
            sort_group(&order, pto_tile_at(&run->dst[0], row, column),
                       pto_tile_at(&run->dst[1], row, column),
                       pto_tile_at(source, row, column),
                       MIN(width, columns - column));
        }
    }
    pto_run_set_flags(run, order.flags);
}

static bool check_sorted_row(PTORun *run, unsigned n)
{
    const PTOTile *tile = run->src[n];
    Order order = order_of(run);

    if (tile->shape.valid_rows != 1) {
        return pto_refuse(&run->fault, PTO_RULE_SORTED, "%s is %s",
                          pto_source_name(run, n),
                          pto_shape_text(&tile->shape).text);
    }
    for (unsigned column = 1; column < tile->shape.valid_columns; column++) {
        if (key_of(&order, tile->data, column - 1) >
            key_of(&order, tile->data, column)) {
            return pto_refuse(&run->fault, PTO_RULE_SORTED,
                              "%s is not %s at column %u",
                              pto_source_name(run, n),
                              order.reversed ? "descending" : "ascending",
                              column);
        }
    }
    return true;
}

static bool check_merge(PTORun *run)
{
    unsigned count = run->src[0]->shape.valid_columns +
                     run->src[1]->shape.valid_columns;

    if (count > MAX_MERGED) {
        return pto_refuse(&run->fault, PTO_RULE_SIZE,
                          "it merges up to %u elements, not %u", MAX_MERGED,
                          count);
    }
    run->shape.valid_columns = count;
    run->shape.columns = pow2ceil(count);
    return pto_check_switch(run, 0, "descending") &&
           check_sorted_row(run, 0) && check_sorted_row(run, 1) &&
           pto_result(run, 0, run->shape);
}

/* Past the end of a row, a key that loses to every element's. */
static int64_t next_key(Order *order, const PTOTile *tile, unsigned column)
{
    return column < tile->shape.valid_columns
               ? key_of(order, tile->data, column) : INT64_MAX;
}

static void run_merge(PTORun *run)
{
    Order order = order_of(run);
    unsigned taken[2] = { 0, 0 };

    for (unsigned column = 0; column < run->shape.valid_columns; column++) {
        int64_t left = next_key(&order, run->src[0], taken[0]);
        unsigned n = next_key(&order, run->src[1], taken[1]) < left;

        store(&order, run->dst[0].data, column,
              load(&order, run->src[n]->data, taken[n]++));
    }
    pto_run_set_flags(run, order.flags);
}

#define SORT(name)                                                        \
    .op = PTO_OP_##name, .types = PTO_TYPE(FP32) | PTO_TYPE(FP16),        \
    .flags = PTO_ANY_GROUPING | PTO_OWN_RESULT, .scalars = 1,             \
    .every_source = PTO_SRC_TYPE | PTO_SRC_ROW_MAJOR

const PTOSchema pto_sort_schemas[] = {
    { SORT(TSORT), .sources = 1, .results = 2, .dimensions = PTO_DIMS_OWN,
      .decode = decode_sort, .check = check_sort, .run = run_sort },
    { SORT(TMRGSORT), .sources = 2, .results = 1, .dimensions = PTO_DIMS_NONE,
      .check = check_merge, .run = run_merge },
    { }
};
