/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * TSORT and TMRGSORT.  Both are stable, take the two zeros as equal, and put
 * NaNs last in either direction.
 */
#include "qemu/osdep.h"
#include "numeric/formats.h"
#include "numeric/paths.h"
#include "ops.h"

#define DEFAULT_GROUP 32
#define MAX_GROUP 64
#define MAX_MERGED 32768
#define MERGED_PARTS 4

/* Keys are worked on four at a time, which every host's vectors hold. */
#define LANES 4
typedef int32_t Keys __attribute__((vector_size(LANES * sizeof(int32_t))));
typedef uint16_t Halves __attribute__((vector_size(LANES * sizeof(uint16_t))));

/* The vectors of keys that are compared with each key while it is at hand. */
#define RANKED 4
#define FOR_EACH_RANKED(v)  \
    _Pragma("GCC unroll 4") \
    for (int v = 0; v < RANKED; v++)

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
static Keys load_lanes(const Order *order, const void *row, size_t first,
                       unsigned count)
{
    Keys bits = { 0 };
    Halves halves;

    if (unlikely(first + LANES > count)) {
        int32_t words[LANES] = { 0 };

        for (size_t i = first; i < count; i++) {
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

/* Leaves out those from @count on. */
static void store_lanes(const Order *order, void *row, size_t first,
                        unsigned count, Keys bits)
{
    if (unlikely(first + LANES > count)) {
        for (size_t i = first; i < count; i++) {
            store(order, row, i, bits[i - first]);
        }
    } else if (order->narrow) {
        Halves halves = __builtin_convertvector(bits, Halves);

        memcpy((uint16_t *)row + first, &halves, sizeof(halves));
    } else {
        memcpy((uint32_t *)row + first, &bits, sizeof(bits));
    }
}

static bool any_lane(Keys mask)
{
    return mask[0] | mask[1] | mask[2] | mask[3];
}

static Keys negated_where(Keys mask, Keys values)
{
    return (values ^ mask) - mask;
}

static void mark_nans(Order *order, int32_t *keys, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (abs(keys[i]) > order->infinity) {
            order->flags |= abs(keys[i]) < order->quiet_nan ? PTO_FLAG_NV : 0;
            keys[i] = NAN_KEY;
        }
    }
}

/* An element with a lesser key comes earlier.  Fills whole vectors. */
static void find_keys(Order *order, int32_t *keys, const void *row,
                      unsigned count)
{
    const Order o = *order;
    Keys nans = { 0 };

    for (size_t first = 0; first < count; first += LANES) {
        Keys bits = load_lanes(&o, row, first, count) ^ o.reversed;
        Keys magnitude = bits & ~o.sign;
        Keys found = negated_where(bits != magnitude, magnitude);

        nans |= magnitude > o.infinity;
        memcpy(keys + first, &found, sizeof(found));
    }
    if (any_lane(nans)) {
        mark_nans(order, keys, count);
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

static inline QEMU_ALWAYS_INLINE void
count_lesser(Keys counts[RANKED], const Keys limits[RANKED],
             const int32_t *keys, unsigned first, unsigned end)
{
    for (unsigned j = first; j < end; j++) {
        FOR_EACH_RANKED(v) {
            counts[v] -= keys[j] < limits[v]; /* true is -1 */
        }
    }
}

/*
 * Finds the places of RANKED vectors of keys from @first on: how many go before
 * each.  For so few, counting them without branches beats a sort.
 */
static void rank(int32_t *places, const int32_t *keys, unsigned first,
                 unsigned count)
{
    Keys limits[RANKED], lesser[RANKED] = {};

    /* An equal key goes first if it lies before. */
    FOR_EACH_RANKED(v) {
        memcpy(&limits[v], keys + first + v * LANES, sizeof(Keys));
        limits[v] += 1;
    }
    count_lesser(lesser, limits, keys, 0, first);
    FOR_EACH_RANKED(v) {
#pragma GCC unroll 4
        for (int lane = 0; lane < LANES; lane++) {
            unsigned own = first + v * LANES + lane;

            limits[v] += (Keys) { 0, 1, 2, 3 } == lane;
            count_lesser(lesser, limits, keys, own, own + 1);
        }
    }
    count_lesser(lesser, limits, keys, first + RANKED * LANES, count);
    memcpy(places + first, lesser, sizeof(lesser));
}

static void sort_group(Order *order, void *values, uint32_t *indices,
                       const void *source, unsigned count)
{
    PTO_UNINITIALIZED int32_t keys[MAX_GROUP], places[MAX_GROUP];

    find_keys(order, keys, source, count);
    for (unsigned i = count; i % (RANKED * LANES); i++) {
        keys[i] = NAN_KEY;
    }
    for (unsigned first = 0; first < count; first += RANKED * LANES) {
        rank(places, keys, first, count);
    }
    for (unsigned i = 0; i < count; i++) {
        store(order, values, places[i], load(order, source, i));
        indices[places[i]] = i;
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

/* A vector of the greatest key must follow them. */
static bool are_sorted(const int32_t *keys, unsigned count)
{
    Keys falls = { 0 }, these, next;

    for (size_t first = 0; first < count; first += LANES) {
        memcpy(&these, keys + first, sizeof(these));
        memcpy(&next, keys + first + 1, sizeof(next));
        falls |= these > next;
    }
    return !any_lane(falls);
}

/* Leaves the keys in run->view[@n], before one that no element has. */
static bool check_sorted_row(PTORun *run, unsigned n)
{
    const PTOTile *tile = run->src[n];
    unsigned count = tile->shape.valid_columns, column = 1;
    Order order = order_of(run);
    int32_t *keys;

    if (tile->shape.valid_rows != 1) {
        return pto_refuse(&run->fault, PTO_RULE_SORTED, "%s is %s",
                          pto_source_name(run, n),
                          pto_shape_text(&tile->shape).text);
    }
    keys = pto_scratch(run, (count + LANES) * sizeof(*keys));
    find_keys(&order, keys, tile->data, count);
    for (unsigned lane = 0; lane < LANES; lane++) {
        keys[count + lane] = INT32_MAX;
    }
    run->view[n].data = keys;
    if (are_sorted(keys, count)) {
        return true;
    }
    while (keys[column - 1] <= keys[column]) {
        column++;
    }
    return pto_refuse(&run->fault, PTO_RULE_SORTED, "%s is not %s at column %u",
                      pto_source_name(run, n),
                      order.reversed ? "descending" : "ascending", column);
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

/* How many of the first @count merged elements come from the left. */
static size_t share_of_left(const PTORun *run, size_t count)
{
    const int32_t *left = run->view[0].data, *right = run->view[1].data;
    size_t least = count - MIN(count, run->src[1]->shape.valid_columns);
    size_t most = MIN(count, run->src[0]->shape.valid_columns);

    while (least < most) {
        size_t middle = (least + most) / 2;

        if (left[middle] <= right[count - middle - 1]) {
            least = middle + 1;
        } else {
            most = middle;
        }
    }
    return least;
}

/*
 * In several parts at once, as each step must wait for the one before it.
 * Where parts overlap they write the same.
 */
static void merge_keys(const PTORun *run, int32_t *merged)
{
    size_t count = run->shape.valid_columns;
    size_t steps = DIV_ROUND_UP(count, MERGED_PARTS);
    const int32_t *left[MERGED_PARTS], *right[MERGED_PARTS];
    size_t starts[MERGED_PARTS];

#pragma GCC unroll 4
    for (int n = 0; n < MERGED_PARTS; n++) {
        size_t start = MIN(n * steps, count - steps);
        size_t share = share_of_left(run, start);

        left[n] = (const int32_t *)run->view[0].data + share;
        right[n] = (const int32_t *)run->view[1].data + start - share;
        starts[n] = start;
    }
    for (int32_t *end = merged + steps; merged < end; merged++) {
#pragma GCC unroll 4
        for (int n = 0; n < MERGED_PARTS; n++) {
            int32_t l = *left[n], r = *right[n];

            merged[starts[n]] = MIN(l, r);
            left[n] += l <= r;
            right[n] += l > r;
        }
    }
}

/* Undoes find_keys(), for all that are neither zeros nor NaNs. */
static void restore_numbers(Order order, void *row, const int32_t *keys,
                            unsigned count)
{
    for (size_t first = 0; first < count; first += LANES) {
        Keys key, negative;

        memcpy(&key, keys + first, sizeof(key));
        negative = key < 0;
        store_lanes(&order, row, first, count,
                    (negated_where(negative, key) | (negative & order.sign)) ^
                    order.reversed);
    }
}

static size_t count_below(const PTORun *run, unsigned n, int32_t key)
{
    const int32_t *keys = run->view[n].data;
    size_t least = 0, most = run->src[n]->shape.valid_columns;

    while (least < most) {
        size_t middle = (least + most) / 2;

        if (keys[middle] < key) {
            least = middle + 1;
        } else {
            most = middle;
        }
    }
    return least;
}

/*
 * Elements with this key may differ, so they come from the sources.  Returns
 * the column at which they begin.
 */
static unsigned copy_ties(const PTORun *run, int32_t key)
{
    size_t size = pto_type_bits(run->bundle->type) / 8;
    size_t firsts[] = { count_below(run, 0, key), count_below(run, 1, key) };
    unsigned column = firsts[0] + firsts[1];
    uint8_t *to = pto_tile_at(&run->dst[0], 0, column);

    for (unsigned n = 0; n < 2; n++) {
        size_t bytes = (count_below(run, n, key + 1) - firsts[n]) * size;

        memcpy(to, pto_tile_at(run->src[n], 0, firsts[n]), bytes);
        to += bytes;
    }
    return column;
}

static void run_merge(PTORun *run)
{
    unsigned total = run->shape.valid_columns, first_nan;
    int32_t *merged = pto_scratch(run, (total + LANES) * sizeof(*merged));
    Order order = order_of(run);

    merge_keys(run, merged);
    restore_numbers(order, run->dst[0].data, merged, total);
    copy_ties(run, 0);
    first_nan = copy_ties(run, NAN_KEY);

    /* Only NaNs raise anything, and they come last. */
    find_keys(&order, merged, pto_tile_at(&run->dst[0], 0, first_nan),
              total - first_nan);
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
