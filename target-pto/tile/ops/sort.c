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

/* Keys are worked on four at a time, which every host's vectors hold. */
#define LANES 4
typedef int32_t Keys __attribute__((vector_size(LANES * sizeof(int32_t))));
typedef uint16_t Halves __attribute__((vector_size(LANES * sizeof(uint16_t))));

/* Above every number's, with room for one more. */
#define NAN_KEY (INT32_MAX - 1)

/* How to read the FP32 or FP16 elements of one bundle. */
typedef struct Order {
    bool narrow;
    int32_t sign, infinity, quiet_nan;
    int32_t reversed; /* the sign bit, if descending */
    unsigned flags;   /* raised by the elements seen so far */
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

/* Zeros stand for those from @count on. */
static Keys load_lanes(const Order *order, const void *row, unsigned first,
                       unsigned count)
{
    Keys bits = { 0 };
    Halves halves;

    if (unlikely(first + LANES > count)) {
        int32_t words[LANES] = { 0 };

        for (unsigned i = first; i < count; i++) {
            words[i - first] = load(order, row, i);
        }
        memcpy(&bits, words, sizeof(bits));
    } else if (order->narrow) {
        memcpy(&halves, (const uint16_t *)row + first, sizeof(halves));
        bits = __builtin_convertvector(halves, Keys);
    } else {
        memcpy(&bits, (const uint32_t *)row + first, sizeof(bits));
    }
    return bits;
}

/* An element with a lesser key comes earlier.  Fills whole vectors. */
static void find_keys(Order *order, int32_t *keys, const void *row,
                      unsigned count)
{
    const Order o = *order;
    Keys signaling = { 0 };

    for (unsigned first = 0; first < count; first += LANES) {
        Keys bits = load_lanes(&o, row, first, count) ^ o.reversed;
        Keys magnitude = bits & ~o.sign, negative = bits != magnitude;
        Keys nan = magnitude > o.infinity;
        Keys found = (((magnitude ^ negative) - negative) & ~nan) |
                     (nan & NAN_KEY);

        signaling |= nan & (magnitude < o.quiet_nan);
        memcpy(keys + first, &found, sizeof(found));
    }
    if (signaling[0] | signaling[1] | signaling[2] | signaling[3]) {
        order->flags |= PTO_FLAG_NV;
    }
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

    find_keys(order, keys, source, count);
    for (unsigned first = 0; first < count; first += LANES) {
        Keys distance = (Keys) { 0, 1, 2, 3 } + (int32_t)first;
        Keys own, places = { 0 };

        /* An equal key goes first if it lies before; true is -1. */
        memcpy(&own, keys + first, sizeof(own));
        for (unsigned j = 0; j < count; j++, distance -= 1) {
            places -= keys[j] < own - (distance > 0);
        }
        for (unsigned i = first; i < MIN(first + LANES, count); i++) {
            store(order, values, places[i - first], load(order, source, i));
            indices[places[i - first]] = i;
        }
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

/* Leaves the keys in run->view[@n], between two that no element has. */
static bool check_sorted_row(PTORun *run, unsigned n)
{
    const PTOTile *tile = run->src[n];
    unsigned count = tile->shape.valid_columns;
    Order order = order_of(run);
    int32_t *keys;

    if (tile->shape.valid_rows != 1) {
        return pto_refuse(&run->fault, PTO_RULE_SORTED, "%s is %s",
                          pto_source_name(run, n),
                          pto_shape_text(&tile->shape).text);
    }
    keys = (int32_t *)pto_scratch(run, (count + 2 * LANES) * sizeof(*keys)) +
           LANES;
    find_keys(&order, keys, tile->data, count);
    keys[-1] = INT32_MIN;
    keys[count] = INT32_MAX;
    run->view[n].data = keys;

#pragma GCC unroll 4
    for (size_t column = 1; column < count; column++) {
        if (unlikely(keys[column - 1] > keys[column])) {
            return pto_refuse(&run->fault, PTO_RULE_SORTED,
                              "%s is not %s at column %zu",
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

/* The compiler would branch, on what no host can predict. */
static ptrdiff_t choose(bool condition, ptrdiff_t if_true, ptrdiff_t if_false)
{
    return if_false ^ ((if_true ^ if_false) & -(ptrdiff_t)condition);
}

/* From both ends at once, as each step must wait for the one before it. */
static inline QEMU_ALWAYS_INLINE void merge(const PTORun *run, bool narrow)
{
    const Order order = { .narrow = narrow };
    const int32_t *left = run->view[0].data, *right = run->view[1].data;
    const void *rows[] = { run->src[0]->data, run->src[1]->data };
    ptrdiff_t last_left = run->src[0]->shape.valid_columns - 1;
    ptrdiff_t last_right = run->src[1]->shape.valid_columns - 1;
    ptrdiff_t first_left = 0, first_right = 0;
    ptrdiff_t front = 0, back = last_left + last_right + 1;
    void *merged = run->dst[0].data;

    for (; front <= back; front++, back--) {
        bool early = right[first_right] < left[first_left];
        bool late = right[last_right] >= left[last_left];

        store(&order, merged, front,
              load(&order, rows[early], choose(early, first_right, first_left)));
        store(&order, merged, back,
              load(&order, rows[late], choose(late, last_right, last_left)));
        first_right += early;
        first_left += !early;
        last_right -= late;
        last_left -= !late;
    }
}

static void run_merge(PTORun *run)
{
    Order order = order_of(run);

    if (order.narrow) {
        merge(run, true);
    } else {
        merge(run, false);
    }

    /* Only NaNs raise anything, and they come last. */
    for (unsigned n = 0; n < 2; n++) {
        int32_t *keys = run->view[n].data;
        unsigned count = run->src[n]->shape.valid_columns;

        if (keys[count - 1] == NAN_KEY) {
            find_keys(&order, keys, run->src[n]->data, count);
        }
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
