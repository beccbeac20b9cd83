/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Exact operations on one element of any data type: the reference that every
 * kernel must match.  Integer arithmetic only, so the host's FPU plays no part.
 *
 * An element travels in the low bits of a uint64_t.  Higher bits are ignored
 * in operands and zero in results.  Exceptions are ORed into *flags.
 */
#ifndef PTO_NUMERIC_ELEMENT_H
#define PTO_NUMERIC_ELEMENT_H

#include "../isa/tile.h"

/* In the order of CORE_STATE[36:32]. */
enum {
    PTO_FLAG_NV = 1,
    PTO_FLAG_DZ = 2,
    PTO_FLAG_OF = 4,
    PTO_FLAG_UF = 8,
    PTO_FLAG_NX = 16,
    PTO_FLAG_ALL = 31,
};

/* The first four are in the order of CORE_STATE[39:37]. */
typedef enum PTORounding {
    PTO_ROUND_RNE, /* nearest, ties to even */
    PTO_ROUND_RDN, /* down */
    PTO_ROUND_RUP, /* up */
    PTO_ROUND_RTZ, /* toward zero */
    PTO_ROUND_RNA, /* nearest, ties away from zero */
    PTO_ROUND_RTO, /* to odd */
    PTO_ROUND_RHB, /* nearest, ties up */
    PTO_ROUND_COUNT
} PTORounding;

/* Decodes the RMode field of B.DATR, where 0 means @operation_default. */
static inline PTORounding pto_rounding_decode(unsigned rmode,
                                              PTORounding operation_default)
{
    static const uint8_t modes[8] = {
        [1] = PTO_ROUND_RNE, PTO_ROUND_RTZ, PTO_ROUND_RDN, PTO_ROUND_RUP,
        PTO_ROUND_RNA, PTO_ROUND_RTO, PTO_ROUND_RHB,
    };
    return rmode ? (PTORounding)modes[rmode] : operation_default;
}

typedef enum PTOClass {
    PTO_CLASS_ZERO,
    PTO_CLASS_SUBNORMAL,
    PTO_CLASS_NORMAL, /* also any integer but zero */
    PTO_CLASS_INFINITY,
    PTO_CLASS_QUIET_NAN,
    PTO_CLASS_SIGNALING_NAN,
    PTO_CLASS_INVALID, /* a bit that the format keeps zero is set */
} PTOClass;

typedef enum PTORelation {
    PTO_LESS,
    PTO_EQUAL,
    PTO_GREATER,
    PTO_UNORDERED,
} PTORelation;

/* Operations on elements of one type, for pto_compute(). */
typedef enum PTOArithmetic {
    PTO_ADD,
    PTO_SUB,
    PTO_MUL,
    PTO_DIV,    /* integers: x / 0 is all ones */
    PTO_REM,    /* floor modulo; integers: x mod 0 is x */
    PTO_FMOD,   /* with the dividend's sign; integers: as PTO_REM */
    PTO_MIN,
    PTO_MAX,
    PTO_AND,    /* the three work on the bits of any type */
    PTO_OR,
    PTO_XOR,
    PTO_SHL,
    PTO_SHR,
    PTO_EXPDIF, /* exp(a - b), rounded twice */
    PTO_FMA,    /* a * b + c, rounded once */
    PTO_ABS,
    PTO_NEG,
    PTO_NOT,
    PTO_RELU,
    PTO_SQRT,
    PTO_RECIP,
    PTO_RSQRT,
    PTO_EXP,
    PTO_LOG,
    PTO_ARITHMETIC_COUNT
} PTOArithmetic;

PTOClass pto_classify(PTODataType type, uint64_t bits);
bool pto_is_nan(PTODataType type, uint64_t bits);

/* The bits that a valid encoding keeps zero (TF32, HF32, E3M2, E2M3). */
uint64_t pto_reserved_bits(PTODataType type);

/* Zero in a type that has no NaN. */
uint64_t pto_canonical_nan(PTODataType type);

/* The greatest and the least finite element. */
uint64_t pto_type_max(PTODataType type);
uint64_t pto_type_min(PTODataType type);

/* Operands that @op does not take are ignored. */
uint64_t pto_compute(PTOArithmetic op, PTODataType type, uint64_t a, uint64_t b,
                     uint64_t c, PTORounding rounding, unsigned *flags);

/* Quiet: only a signaling NaN is invalid. */
PTORelation pto_compare(PTODataType type, uint64_t a, uint64_t b,
                        unsigned *flags);

uint64_t pto_convert(PTODataType to, PTODataType from, uint64_t bits,
                     PTORounding rounding, bool saturate, unsigned *flags);

/* The nearest whole number, in floating @type itself. */
uint64_t pto_round_to_whole(PTODataType type, uint64_t bits,
                            PTORounding rounding, bool saturate,
                            unsigned *flags);

/* TQUANT and TDEQUANT, between FP32 and @type.  @scale is finite FP32. */
uint64_t pto_quantize(PTODataType type, uint32_t bits, uint32_t scale,
                      int zero_point, PTORounding rounding, bool saturate,
                      unsigned *flags);
uint32_t pto_dequantize(PTODataType type, uint64_t bits, uint32_t scale,
                        int zero_point, PTORounding rounding, unsigned *flags);

#endif
