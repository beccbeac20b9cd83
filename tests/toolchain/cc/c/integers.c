/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each expression is a function, called with all triples of awkward values. */
#include "check.h"

typedef uint64_t u64;
typedef uint32_t u32;
typedef int64_t s64;
typedef int32_t s32;

#define ROTATE(x, n, bits) ((x) << ((n) & (bits - 1)) | (x) >> (-(n) & (bits - 1)))
#define BRANCH(test) ({ u64 r = 3; if (test) { asm volatile(""); r = c; } r; })
#define LIMITS(X, name, op)                                                  \
    X(name##_s, BRANCH((s64)a op (s64)b)) X(name##_u, BRANCH(a op b))        \
    X(name##_w, BRANCH((s32)a op (s32)b)) X(name##_uw, BRANCH(a op (u32)b))  \
    X(name##_0, BRANCH((s64)a op 0)) X(name##_5, BRANCH((s64)a op 5))        \
    X(name##_u4095, BRANCH(a op 4095)) X(name##_m2048, BRANCH((s64)a op -2048)) \
    X(name##_um2, BRANCH(a op (u64)-2)) X(name##_big, BRANCH((s64)a op 0x7fffff)) \
    X(name##_set, (s64)a op (s64)b) X(name##_setu, (u32)a op (u32)b)         \
    X(name##_set5, (s64)a op 5) X(name##_setbig, a op 0xffffff)              \
    X(name##_setm2, a op (u64)-2)

#define CASES(X)                                                             \
    LIMITS(X, lt, <) LIMITS(X, le, <=) LIMITS(X, gt, >) LIMITS(X, ge, >=)    \
    LIMITS(X, eq, ==) LIMITS(X, ne, !=)                                      \
    X(test, BRANCH(a & b)) X(test_bit, BRANCH(!(a & 0x40)) + BRANCH(b & 6))  \
    X(scaled, a + (b << 3) - (c << 17)) X(word, a + (s32)b + (u32)c)         \
    X(uword, (u64)(u32)a << 9) X(uword_far, (u64)(u32)a << 31)               \
    X(addw, (s32)((u32)a + 0x12345)) X(subw, (s32)((u32)a - 0x800000))       \
    X(immediates, ((a + 0x7fffff) ^ -0x800000) | (b & 0x123456))             \
    X(wide, a + 0x123456789abcdef) X(mask, a & 0xffff0000ffff)               \
    X(high, a ^ 0xfff0000000000000) X(from, 77 - a)                          \
    X(inverted, (a & ~b) + (a | ~c) + (b ^ ~c))                              \
    X(shifts, (a << (b & 63)) + (a >> (c & 63)) + ((s64)a >> (b & 63)))      \
    X(shiftsw, (s32)(((u32)a << (b & 31)) + ((s32)a >> (c & 31))))           \
    X(rotate, ROTATE(a, b, 64)) X(rotatew, (s32)ROTATE((u32)a, b, 32))       \
    X(right, ROTATE(a, -b, 64)) X(rightw, (s32)ROTATE((u32)a, -b, 32))       \
    X(rotate9, ROTATE(a, 9, 64)) X(rotatew9, (s32)ROTATE((u32)a, 9, 32))     \
    X(field, a >> 7 & 0x1fff) X(signed_field, (s64)(a << 9) >> 40)           \
    X(narrow, (int8_t)a + (int16_t)b + (uint8_t)c + (uint16_t)a)             \
    X(bits, (a | 1ul << (b & 63)) + (a & ~(1ul << (c & 63))))                \
    X(flip, (a ^ 1ul << (b & 63)) + (a >> (c & 63) & 1))                     \
    X(far_bits, (a | 1ul << 40) + (b & ~(1ul << 31)) + (c ^ 1ul << 63))      \
    X(zeros, __builtin_clzl(a | 1) + 64 * __builtin_ctzl(b | 1ul << 63))     \
    X(zerosw, __builtin_clz(a | 1) + 64 * __builtin_ctz(b | 1u << 31))       \
    X(ones, __builtin_popcountl(a) + 64 * __builtin_popcount(b))             \
    X(leading_ones, __builtin_clzl(~(a & ~1ul)))                             \
    X(swap, __builtin_bswap64(a) + (s32)__builtin_bswap32(b) +               \
            __builtin_bswap16(c))                                            \
    X(spread, (a & 0x0101010101010101) * 255)                                \
    X(select, a < b ? c : a) X(select0, a ? b : c)                           \
    X(extremes, (a < b ? a : b) + ((s64)a > (s64)c ? a : c))                 \
    X(madd, a * b + c) X(msub, c - a * b) X(maddw, (s32)(a * b + c))         \
    X(msubw, (s32)(c - a * b)) X(maddh, (s32)(c + (int16_t)a * (int16_t)b))  \
    X(msubh, (s32)(c - (int16_t)a * (int16_t)b))                             \
    X(mulhu, (unsigned __int128)a * b >> 64)                                 \
    X(mulh, (__int128)(s64)a * (s64)b >> 64)                                 \
    X(mulhsu, (__int128)(s64)a * b >> 64)                                    \
    X(divide, a / (b | 1) + a % (c | 1)) X(by_ten, (s64)a / 10 + (u32)b % 7) \
    X(divides, (s64)a / (s64)(b << 2 | 2) + (s64)a % (s64)(c << 2 | 2))      \
    X(dividew, (u32)a / (u32)(b | 1) + (s32)a % (s32)(c << 2 | 2))

#define DEFINE(name, expression) \
    static NOINLINE u64 case_##name(u64 a, u64 b, u64 c) { return expression; }
CASES(DEFINE)

#define LIST(name, expression) { #name, case_##name },
static const struct {
    const char *name;
    u64 (*function)(u64, u64, u64);
} cases[] = { CASES(LIST) };

static const u64 values[] = {
    0, 1, 4, 5, 6, 4095, 4096, -1, -2, -3, -2048, -2049, 0x7fffff, 0x800000,
    0xffffff, 0x7fffffff, 0x80000000, 0xffffffff, 0x100000005,
    0x8000000000000000, 0x0123456789abcdef,
};

int main(void)
{
    for (size_t n = 0; n < COUNT(cases); n++) {
        u64 hash = 0;

        for (size_t i = 0; i < COUNT(values); i++) {
            for (size_t j = 0; j < COUNT(values); j++) {
                for (size_t k = 0; k < COUNT(values); k++) {
                    hash = mix(hash, cases[n].function(values[i], values[j],
                                                       values[k]));
                }
            }
        }
        show(cases[n].name, hash);
    }
    return 0;
}
