/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the tile headers of C and of C++ share: the number that describes a
 * tile to pto-cc, and numbers as elements. Programs do not include this file.
 */
#ifndef PTO_TILE_DESCRIPTION_H
#define PTO_TILE_DESCRIPTION_H

/* A program may have a use of its own for this name. */
#pragma push_macro("DATA_TYPE")
#undef DATA_TYPE

enum {
#define DATA_TYPE(name, code, bits, ...) PTO_##name = (code),
#include "../../../../target-pto/isa/data-types.def"
#undef DATA_TYPE
};

#ifdef __cplusplus
#define PTO__CONSTANT constexpr
#else
#define PTO__CONSTANT __attribute__((always_inline))
#endif

static __inline__ PTO__CONSTANT int pto__bits_of(int type)
{
    int width = 0;

#define DATA_TYPE(name, code, bits, ...) width += type == (code) ? (bits) : 0;
#include "../../../../target-pto/isa/data-types.def"
#undef DATA_TYPE
    return width;
}

#pragma pop_macro("DATA_TYPE")

/* For a variable of a macro, which a debugger should not list. */
#define PTO__HIDDEN __attribute__((nodebug))

/* Where each field of a description starts. */
enum {
    PTO__ROWS = 0,
    PTO__COLUMNS = 16,
    PTO__TYPE = 32,
    PTO__LAYOUT = 37,
    PTO__PHYSICAL = 40, /* a logarithm, as is the size; zero if not given */
    PTO__SIZE = 44,
    PTO__ABSENT = 48,   /* the PEs that are not in the mask */
    PTO__SHARED = 52,   /* one more than its number */
};

#define PTO__FIELD(field, value) ((unsigned long)(value) << PTO__##field)

/* Of a C++ tile whose valid region is known only at run time. */
#define PTO__VARIES PTO__FIELD(SHARED, 511)

/* A layout other than row-major. Matrix operations need the last three. */
#define PTO_DN PTO__FIELD(LAYOUT, 1)
#define PTO_ZN PTO__FIELD(LAYOUT, 2)
#define PTO_NZ PTO__FIELD(LAYOUT, 3)
#define PTO_M16 PTO__FIELD(LAYOUT, 4)
#define PTO_M32 PTO__FIELD(LAYOUT, 5)
#define PTO_N8 PTO__FIELD(LAYOUT, 6)
#define PTO__PREDICATE PTO__FIELD(LAYOUT, 7)

static __inline__ __attribute__((always_inline)) unsigned long
pto__single(float value, unsigned unused_bits)
{
    unsigned long unit = 1UL << unused_bits;
    unsigned bits;

    __builtin_memcpy(&bits, &value, sizeof(bits));
    if (!unused_bits || value != value) {
        return bits & -unit;
    }
    return (bits + unit / 2 - 1 + (bits / unit & 1)) & -unit;
}

#if __PTO_RELEASE__ >= 5901
#include "tile-formats.h"
#else
#define PTO__NARROW(bits, type, value) \
    __asm__("fcvt.fd2dt%2 %1, ->%0" : "=r"(bits) : "r"(value), "i"(type))
#endif

/* A number as an element of a type, which is a constant. */
#define PTO__AS_ELEMENT(type, value) __extension__({                           \
    PTO__HIDDEN union { double number; unsigned long bits; } pto__element;     \
                                                                               \
    if ((type) >= (int)PTO_S64) {                                              \
        pto__element.bits = (long)(value);                                     \
    } else if ((type) == (int)PTO_FP64) {                                      \
        pto__element.number = (double)(value);                                 \
    } else if ((type) == (int)PTO_FP32 || (type) == (int)PTO_TF32) {           \
        pto__element.bits = pto__single((float)(value),                        \
                                        (type) == (int)PTO_TF32 ? 13 : 0);     \
    } else {                                                                   \
        PTO__NARROW(pto__element.bits, type, (double)(value));                 \
    }                                                                          \
    pto__element.bits;                                                         \
})

#endif
