/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * TPERMUTE, TSHUF, TPACK and TUNPACK see each row of an M16 or M32 tile as
 * bytes, or as words of 32 bits.  Source 0 gives the shape; LB0 to LB2 do not.
 */
#include "qemu/osdep.h"
#include "ops.h"

#define WORD 4

static unsigned valid_bytes(const PTOTile *tile)
{
    return DIV_ROUND_UP(tile->shape.valid_columns *
                        pto_type_bits(tile->shape.type), 8);
}

static unsigned valid_words(const PTOTile *tile)
{
    return DIV_ROUND_UP(valid_bytes(tile), WORD);
}

/* Byte @n of the register that says what to do. */
static unsigned control(const PTORun *run, unsigned n)
{
    return extract64(run->scalar[0], 8 * n, 8);
}

static bool check_control(PTORun *run, bool legal, const char *meaning)
{
    return (legal && !(run->scalar[0] >> 32)) ||
           pto_refuse(&run->fault, PTO_RULE_SCALAR,
                      "RegSrc0 holds 0x%" PRIx64 ", but its bytes are %s",
                      run->scalar[0], meaning);
}

/* All sources hold numbers, in one of the two layouts and the same rows. */
static bool take_shape(PTORun *run)
{
    run->shape = run->src[0]->shape;
    if (!pto_layout_has_cell_columns(run->shape.layout)) {
        return pto_refuse(&run->fault, PTO_RULE_LAYOUT,
                          "%s is %s but the operation needs M16 or M32",
                          pto_source_name(run, 0),
                          pto_shape_text(&run->shape).text);
    }
    for (unsigned n = 0; n < run->bundle->schema->sources; n++) {
        if (!pto_check_numbers(run, n) || !pto_check_layout(run, n)) {
            return false;
        }
        if (run->src[n]->shape.valid_rows != run->shape.valid_rows) {
            return pto_refuse_shapes(run, PTO_RULE_SHAPE, n,
                                     pto_source_name(run, 0), &run->shape);
        }
    }
    run->shape.columns = run->shape.valid_columns;
    run->shape.rows = 0;
    return true;
}

/* Source @n steers, with @count elements of @type a row. */
static bool check_steering(PTORun *run, unsigned n, PTODataType type,
                           unsigned count)
{
    const PTOShape *shape = &run->src[n]->shape;

    return (shape->type == type && shape->valid_columns == count) ||
           pto_refuse(&run->fault, PTO_RULE_STEERING,
                      "%s is %s but must be %s %ux%u", pto_source_name(run, n),
                      pto_shape_text(shape).text, pto_type_name(type),
                      shape->valid_rows, count);
}

/* TPERMUTE */

static bool describe_permuted(PTORun *run)
{
    const PTOShape *second = &run->src[1]->shape;
    const uint8_t *names = run->bundle->source;

    if (!take_shape(run)) {
        return false;
    }
    if (second->type != run->shape.type ||
        !pto_same_valid_region(second, &run->shape)) {
        return pto_refuse_shapes(run, PTO_RULE_SHAPE, 1,
                                 pto_source_name(run, 0), &run->src[0]->shape);
    }
    if (names[2] == names[0] || names[2] == names[1]) {
        return pto_refuse(&run->fault, PTO_RULE_STEERING,
                          "%s holds both values and indices",
                          pto_source_name(run, 2));
    }
    return check_steering(run, 2, PTO_U8, valid_bytes(run->src[0])) &&
           pto_result(run, 0, run->shape);
}

static bool byte_is_active(const PTORun *run, unsigned row, unsigned byte)
{
    unsigned bits = pto_type_bits(run->shape.type);
    unsigned last = MIN((byte * 8 + 7) / bits, run->shape.valid_columns - 1);

    return pto_is_active(run, row, byte * 8 / bits) ||
           pto_is_active(run, row, last);
}

/* An index counts the bytes of a cell's row in source 0, then in source 1. */
static unsigned chosen_byte(unsigned width, unsigned byte, unsigned index)
{
    return (byte & -width) | (index & (width - 1));
}

static bool check_indices(PTORun *run)
{
    unsigned width = pto_cell_row_bytes(run->shape.layout);
    unsigned count = valid_bytes(run->src[0]);

    for (unsigned row = 0; row < run->shape.valid_rows; row++) {
        const uint8_t *indices = pto_tile_at(run->src[2], row, 0);

        for (unsigned i = 0; i < count; i++) {
            if (unlikely(indices[i] >= 2 * width ||
                         chosen_byte(width, i, indices[i]) >= count) &&
                byte_is_active(run, row, i)) {
                return pto_refuse(&run->fault, PTO_RULE_BYTE_INDEX,
                                  "%s has %u at row %u, column %u",
                                  pto_source_name(run, 2), indices[i], row, i);
            }
        }
    }
    return true;
}

static void run_permute(PTORun *run)
{
    unsigned width = pto_cell_row_bytes(run->shape.layout);
    unsigned count = valid_bytes(run->src[0]);
    bool ends_in_half = pto_type_bits(run->shape.type) == 4 &&
                        run->shape.valid_columns % 2;

    for (unsigned row = 0; row < run->shape.valid_rows; row++) {
        const uint8_t *from[2] = {
            pto_tile_at(run->src[0], row, 0), pto_tile_at(run->src[1], row, 0),
        };
        const uint8_t *indices = pto_tile_at(run->src[2], row, 0);
        uint8_t *to = pto_tile_at(&run->dst[0], row, 0);

        for (unsigned i = 0; i < count; i++) {
            unsigned byte = chosen_byte(width, i, indices[i]);

            to[i] = from[!!(indices[i] & width)][byte] &
                    (ends_in_half && byte == count - 1 ? 0xf : 0xff);
        }
    }
}

/* TSHUF */

enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX };

static bool describe_shuffled(PTORun *run)
{
    return take_shape(run) &&
           check_steering(run, 1, PTO_U32, valid_words(run->src[0])) &&
           pto_result(run, 0, run->shape);
}

static bool check_shuffle(PTORun *run)
{
    return check_control(run, control(run, 0) <= SHUFFLE_INDEX &&
                         control(run, 1) < ctz32(pto_cell_rows(
                                               run->shape.layout)) &&
                         control(run, 2) <= 1,
                         "a mode to 3, a segment within a cell, and 0 or 1");
}

/* The place in a segment of @length rows to take from; beyond it, none. */
static unsigned chosen_lane(unsigned mode, unsigned length, unsigned lane,
                            unsigned distance)
{
    switch (mode) {
    case SHUFFLE_UP:
        return lane - distance;
    case SHUFFLE_DOWN:
        return lane + distance;
    case SHUFFLE_BUTTERFLY:
        return lane ^ distance;
    default:
        return distance & (length - 1);
    }
}

static void run_shuffle(PTORun *run)
{
    unsigned mode = control(run, 0), length = 2 << control(run, 1);
    unsigned rows = run->shape.valid_rows, count = valid_words(run->src[0]);
    unsigned stride = pto_stride_as(run->src[0], PTO_U32);
    const uint32_t *from = run->src[0]->data;
    bool fills_with_zero = control(run, 2);

    for (unsigned row = 0; row < rows; row++) {
        const uint32_t *distances = pto_tile_at(run->src[1], row, 0);
        uint32_t *to = pto_tile_at(&run->dst[0], row, 0);
        unsigned first = row & -length, lanes = MIN(length, rows - first);

        for (unsigned i = 0; i < count; i++) {
            unsigned lane = chosen_lane(mode, length, row - first,
                                        distances[i] % 32);

            to[i] = lane < lanes ? from[(first + lane) * stride + i] :
                    fills_with_zero ? 0 : from[row * stride + i];
        }
    }
}

/* TPACK and TUNPACK, whose run->shape counts words */

static bool describe_words(PTORun *run)
{
    unsigned words = valid_words(run->src[0]);
    unsigned bits = pto_type_bits(run->bundle->type);
    PTOShape result;

    if (!take_shape(run)) {
        return false;
    }
    for (unsigned n = 0; n < run->bundle->schema->sources; n++) {
        const PTOShape *shape = &run->src[n]->shape;

        if (pto_type_bits(shape->type) < 8) {
            return pto_refuse(&run->fault, PTO_RULE_SOURCE_TYPE,
                              "%s is %s but the operation needs whole bytes",
                              pto_source_name(run, n),
                              pto_shape_text(shape).text);
        }
        if (valid_words(run->src[n]) != words || words * 32 % bits) {
            return pto_refuse(&run->fault, PTO_RULE_WORDS,
                              "%s has %u a row, %s has %u, and it makes %s",
                              pto_source_name(run, 0), words,
                              pto_source_name(run, n), valid_words(run->src[n]),
                              pto_type_name(run->bundle->type));
        }
    }
    result = run->shape;
    result.type = run->bundle->type;
    result.columns = result.valid_columns = words * 32 / bits;
    run->shape.valid_columns = words;
    return pto_result(run, 0, result);
}

/* A row's last word, which may be short, must have @count bytes. */
static bool check_last_word(PTORun *run, unsigned n, unsigned count)
{
    unsigned bytes = (valid_bytes(run->src[n]) - 1) % WORD + 1;

    return count <= bytes ||
           pto_refuse(&run->fault, PTO_RULE_REGION,
                      "it reads %u bytes of a word, but the last of %s has %u",
                      count, pto_source_name(run, n), bytes);
}

static bool check_pack(PTORun *run)
{
    unsigned low = control(run, 0), high = control(run, 1);
    unsigned last = run->shape.valid_columns - 1;

    if (!check_control(run, low && high && low + high <= WORD,
                       "two counts of bytes that fit a word")) {
        return false;
    }
    for (unsigned row = 0; row < run->shape.valid_rows; row++) {
        if (pto_is_active(run, row, last)) {
            return check_last_word(run, 0, low) &&
                   check_last_word(run, 1, high);
        }
    }
    return true;
}

static void run_pack(PTORun *run)
{
    unsigned low = 8 * control(run, 0), high = 8 * control(run, 1);
    uint32_t low_bits = MAKE_64BIT_MASK(0, low);
    uint32_t high_bits = MAKE_64BIT_MASK(0, high);
    unsigned count = run->shape.valid_columns;

    for (unsigned row = 0; row < run->shape.valid_rows; row++) {
        const uint32_t *a = pto_tile_at(run->src[0], row, 0);
        const uint32_t *b = pto_tile_at(run->src[1], row, 0);
        uint32_t *restrict to = pto_tile_at(&run->dst[0], row, 0);

        for (unsigned i = 0; i < count; i++) {
            to[i] = (a[i] & low_bits) | (b[i] & high_bits) << low;
        }
    }
}

static bool check_unpack(PTORun *run)
{
    unsigned end = control(run, 0) + control(run, 1);

    return check_control(run, control(run, 1) && end <= WORD,
                         "an offset and a count of bytes within a word") &&
           check_last_word(run, 0, end);
}

static void run_unpack(PTORun *run)
{
    unsigned offset = 8 * control(run, 0), count = run->shape.valid_columns;
    uint32_t bits = MAKE_64BIT_MASK(0, 8 * control(run, 1));

    for (unsigned row = 0; row < run->shape.valid_rows; row++) {
        const uint32_t *from = pto_tile_at(run->src[0], row, 0);
        uint32_t *restrict to = pto_tile_at(&run->dst[0], row, 0);

        for (unsigned i = 0; i < count; i++) {
            to[i] = from[i] >> offset & bits;
        }
    }
}

#define TYPES_ANY (PTO_TYPES_ALL | PTO_TYPES_E6M2)
#define TYPES_RAW (PTO_TYPE(U8) | PTO_TYPE(U16) | PTO_TYPE(U32) | PTO_TYPE(U64))

#define REARRANGE(name, type_set, tiles, registers)                       \
    .op = PTO_OP_##name, .types = TYPES_##type_set,                       \
    .attributes = PTO_ATTR_CELLS, .dimensions = PTO_DIMS_OWN,             \
    .flags = PTO_OWN_RESULT | PTO_MASKABLE |                              \
             ((registers) ? PTO_NEEDS_IOR : PTO_NO_IOR),                  \
    .sources = tiles, .results = 1, .scalars = registers,                 \
    .every_source = PTO_SRC_OR_MATRIX

const PTOSchema pto_rearrange_schemas[] = {
    { REARRANGE(TPERMUTE, ANY, 3, 0), .check_shapes = describe_permuted,
      .check = check_indices, .run = run_permute },
    { REARRANGE(TSHUF, ANY, 2, 1), .check_shapes = describe_shuffled,
      .check = check_shuffle, .run = run_shuffle },
    { REARRANGE(TPACK, RAW, 2, 1), .check_shapes = describe_words,
      .check = check_pack, .run = run_pack },
    { REARRANGE(TUNPACK, RAW, 1, 1), .check_shapes = describe_words,
      .check = check_unpack, .run = run_unpack },
    { }
};
