/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How <pto/tile.h> speaks to pto-cc. Programs do not include this file.
 *
 * To clang, a tile is a pointer that is never followed, and the size of what
 * it points to describes the tile. An operation is an asm statement that lists
 * the value and the description of each operand. pto-cc follows the
 * values to find which tile is meant, and writes the bundle
 * (toolchain/cc/lower/tiles).
 */
#ifndef PTO_TILE_BUNDLE_H
#define PTO_TILE_BUNDLE_H

#include "tile-description.h"

/* An operation's options may be left out, which -pedantic would remark on. */
#pragma clang diagnostic ignored "-Wc23-extensions"

#define PTO__GET(tile, field, next) \
    (sizeof(*(tile)) % PTO__FIELD(next, 1) >> PTO__##field)
#define PTO__IS_SHARED(tile) (sizeof(*(tile)) >> PTO__SHARED != 0)

#define PTO__ONLY_IF(condition, message) \
    (0 * sizeof(struct { _Static_assert(condition, message); char c; }))
#define PTO__LOGARITHM(value, least, most)                                     \
    (__builtin_ctzl(value) +                                                   \
     PTO__ONLY_IF((value) >= (least) && (value) <= (most) &&                   \
                  __builtin_popcountl(value) == 1,                             \
                  "this must be a power of two from " #least " to " #most))

#define PTO__POINTER_TO(size) __typeof__(char (*)[size])
#define PTO__DESCRIBED(type, rows, columns, rest)                              \
    PTO__POINTER_TO(                                                           \
        PTO__FIELD(ROWS, rows) | PTO__FIELD(COLUMNS, columns) |                \
        PTO__FIELD(TYPE, type) | (rest) |                                      \
        PTO__ONLY_IF((rows) >= 1 && (rows) <= 65535 && (columns) >= 1 &&       \
                     (columns) <= 32768,                                       \
                     "a tile has 1 to 65535 rows and 1 to 32768 columns"))

/* F(name, item) for each of a list in parentheses; FIRST for the first. */
#define PTO__EACH(FIRST, F, name, list) PTO__CALL(FIRST, F, name, PTO__ALL list)
#define PTO__ALL(...) __VA_ARGS__
#define PTO__CALL(FIRST, F, n, ...) __VA_OPT__(PTO__1(FIRST, F, n, __VA_ARGS__))
#define PTO__1(G, F, n, x, ...) G(n##1, x) __VA_OPT__(PTO__2(F, n, __VA_ARGS__))
#define PTO__2(F, n, x, ...) F(n##2, x) __VA_OPT__(PTO__3(F, n, __VA_ARGS__))
#define PTO__3(F, n, x, ...) F(n##3, x) __VA_OPT__(PTO__4(F, n, __VA_ARGS__))
#define PTO__4(F, n, x, ...) F(n##4, x) __VA_OPT__(PTO__5(F, n, __VA_ARGS__))
#define PTO__5(F, n, x, ...) F(n##5, x) __VA_OPT__(PTO__6(F, n, __VA_ARGS__))
#define PTO__6(F, n, x, ...) F(n##6, x) __VA_OPT__(PTO__7(F, n, __VA_ARGS__))
#define PTO__7(F, n, x, ...) F(n##7, x) __VA_OPT__(PTO__8(F, n, __VA_ARGS__))
#define PTO__8(F, n, x, ...) F(n##8, x) __VA_OPT__(F(n##9, __VA_ARGS__))

#define PTO__TILE_TEXT(name, tile) " %[" #name "]:%[" #name "_is]"
#define PTO__SCALAR_TEXT(name, value) " %[" #name "]"
#define PTO__RESULT(name, tile) [name] "=r"(tile)
#define PTO__NEXT_RESULT(name, tile) , PTO__RESULT(name, tile)
#define PTO__DESCRIPTION(name, tile) , [name##_is] "i"(sizeof(*(tile)))
/* The variable of a Shared tile holds nothing. */
#define PTO__SOURCE(name, tile) \
    , [name] "r"(__builtin_choose_expr(PTO__IS_SHARED(tile), 0L, (tile)))
#define PTO__OPTIONAL(name, tile) PTO__DESCRIPTION(name, tile) \
    , [name] "r"(__builtin_choose_expr(!sizeof(*(tile)), 0L, (tile)))
#define PTO__SCALAR(name, value) , [name] "r"((long)(value))

#define PTO__BUNDLE(operation, results, sources, scalars, options)             \
    __asm__ volatile(                                                          \
        ".pto.tile " operation " /"                                            \
        PTO__EACH(PTO__TILE_TEXT, PTO__TILE_TEXT, pto_r, results) " /"         \
        PTO__EACH(PTO__TILE_TEXT, PTO__TILE_TEXT, pto_s, sources)              \
        PTO__TILE_TEXT(pto_where, 0) PTO__TILE_TEXT(pto_else, 0) " /"          \
        PTO__EACH(PTO__SCALAR_TEXT, PTO__SCALAR_TEXT, pto_x, scalars)          \
        " / %[pto_rows] %[pto_columns] %[pto_depth]"                           \
        " / ragged=%[pto_ragged], masks=%[pto_masks],"                         \
        " inverted=%[pto_inverted], " options                                  \
        : PTO__EACH(PTO__RESULT, PTO__NEXT_RESULT, pto_r, results)             \
        : [pto_rows] "ri"((long)pto__valid_rows),                              \
          [pto_columns] "ri"((long)pto__valid_columns),                        \
          [pto_depth] "ri"((long)pto__valid_depth),                            \
          [pto_ragged] "i"(pto__ragged), [pto_inverted] "i"(pto__inverted),    \
          [pto_masks] "i"(!!sizeof(*pto__where) + !!sizeof(*pto__else))        \
          PTO__OPTIONAL(pto_where, pto__where)                                 \
          PTO__OPTIONAL(pto_else, pto__else)                                   \
          PTO__EACH(PTO__DESCRIPTION, PTO__DESCRIPTION, pto_r, results)        \
          PTO__EACH(PTO__DESCRIPTION, PTO__DESCRIPTION, pto_s, sources)        \
          PTO__EACH(PTO__SOURCE, PTO__SOURCE, pto_s, sources)                  \
          PTO__EACH(PTO__SCALAR, PTO__SCALAR, pto_x, scalars)                  \
        : "memory")

/* PTO_VALID hides these behind variables. */
enum { pto__valid_rows = -1, pto__valid_columns = -1, pto__valid_depth = -1 };
enum { pto__ragged };

/* And PTO_WHERE these, whose description says that they are no tiles. */
__extension__ typedef char (*pto__no_tile)[0];
extern pto__no_tile pto__nothing, pto__where, pto__else;
enum { pto__inverted };

#define PTO__MASKED(p, other, inverted, ...)                                  \
    do {                                                                      \
        enum { pto__inverted = inverted };                                    \
        PTO__HIDDEN __typeof__(p) pto__where = (p);                           \
        PTO__HIDDEN __typeof__(other) pto__else =                             \
            __builtin_choose_expr(!sizeof(*(other)), 0, (other));             \
                                                                              \
        __VA_ARGS__;                                                          \
    } while (0)

#define PTO__MARK(what) __asm__ volatile(".pto.tile " what)

static __inline__ __attribute__((always_inline, nodebug)) void
pto__end(char *scope __attribute__((unused)))
{
    PTO__MARK("END");
}

/* pto-cc is told of every way in and out, to find operations that it misses. */
#define PTO__WITHIN(ragged, ...)                                             \
    {                                                                        \
        enum { pto__ragged = ragged };                                       \
        char pto__scope __attribute__((cleanup(pto__end), unused, nodebug)); \
                                                                             \
        PTO__MARK("BEGIN");                                                  \
        __VA_ARGS__;                                                         \
    }
#define PTO__UNLESS_EMPTY(has_elements, ...)   \
    if (__builtin_expect(has_elements, 1))     \
        PTO__WITHIN(0, __VA_ARGS__)            \
    else                                       \
        PTO__MARK("EMPTY")

#define PTO__ASK(question, tile) __extension__({                             \
    PTO__HIDDEN long pto__answer;                                            \
                                                                             \
    __asm__ volatile(".pto.tile " question " / / %1:%2"                      \
                     : "=r"(pto__answer) : "r"(tile), "i"(sizeof(*(tile)))); \
    pto__answer;                                                             \
})

/* A slot's name is part of the instruction, so each has code of its own. */
#define PTO__SLOT(n, ...)                         \
    case n:                                       \
        PTO__BUNDLE(__VA_ARGS__, (), "slot=" #n); \
        break;
#define PTO__SLOTS(a, b, c, d, ...)                     \
    PTO__SLOT(a, __VA_ARGS__) PTO__SLOT(b, __VA_ARGS__) \
    PTO__SLOT(c, __VA_ARGS__) PTO__SLOT(d, __VA_ARGS__)
#define PTO__AT_SLOT(slot, ...)                     \
    do {                                            \
        switch (slot) {                             \
        PTO__SLOTS(0, 1, 2, 3, __VA_ARGS__)         \
        PTO__SLOTS(4, 5, 6, 7, __VA_ARGS__)         \
        PTO__SLOTS(8, 9, 10, 11, __VA_ARGS__)       \
        PTO__SLOTS(12, 13, 14, 15, __VA_ARGS__)     \
        default :                                   \
            __builtin_trap();                       \
        }                                           \
    } while (0)

/* A C number as an element of a tile's type. */
#define PTO__ELEMENT(tile, value) __extension__({ \
    enum { pto__type = PTO_TYPE_OF(tile) };       \
                                                  \
    PTO__AS_ELEMENT(pto__type, value);            \
})

#endif
