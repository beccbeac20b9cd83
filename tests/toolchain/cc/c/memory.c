/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Addressing modes and atomics, at every width. */
#include <stdatomic.h>
#include "check.h"

/* C knows nothing of the assembler's register names. */
long a0 = 1, sp = 2, x1 = 3, t = 4, u = 5;
char zero[3] = { 1, 2, 3 };

NOINLINE long ra(void)
{
    return a0++ + sp++ + x1++ + t++ + u++ + zero[0]++ + zero[2]--;
}

#define WIDTH(T)                                                             \
    T T##_values[5000], T##_single = -3;                                     \
    _Atomic T T##_shared[4];                                                 \
                                                                             \
    NOINLINE uint64_t T##_modes(T *p, int i, unsigned j, long k)             \
    {                                                                        \
        uint64_t hash = p[i] + p[j] + p[k] + p[4000] + p[-7] + T##_single--; \
                                                                             \
        p[j] = hash;                                                         \
        p[k * 2] = hash >> 3;                                                \
        p[i] = T##_values[77]++;                                             \
        *(T *)((char *)p + k * sizeof(T) * 3) = *(T *)((char *)p + j * 8);   \
        for (T *from = p, *to = p + 100; (*to++ = *from++) % 16;) {          \
            hash = mix(hash, *from);                                         \
        }                                                                    \
        for (T *at = p + 900; *--at % 32;) {                                 \
            *at += 2;                                                        \
        }                                                                    \
        return hash;                                                         \
    }                                                                        \
                                                                             \
    NOINLINE uint64_t T##_atomics(_Atomic T *p, T value)                     \
    {                                                                        \
        uint64_t hash = atomic_exchange(p, value);                           \
        T expected = 1;                                                      \
                                                                             \
        hash = mix(hash, atomic_fetch_add(p, 100));                          \
        hash = mix(hash, atomic_fetch_sub(p, 3));                            \
        hash = mix(hash, atomic_fetch_or(p, 0x41));                          \
        hash = mix(hash, atomic_fetch_and(p, -5));                           \
        hash = mix(hash, atomic_fetch_xor_explicit(p, value,                 \
                                                   memory_order_relaxed));   \
        hash = mix(hash, atomic_compare_exchange_strong(p, &expected, 9));   \
        hash = mix(hash, atomic_compare_exchange_strong(p, &expected, -9));  \
        atomic_store(p + 1, expected);                                       \
        atomic_thread_fence(memory_order_seq_cst);                           \
        return mix(hash, atomic_load(p)) + p[1] + p[-1];                     \
    }                                                                        \
                                                                             \
    static void T##_check(void)                                              \
    {                                                                        \
        uint64_t hash = 0;                                                   \
                                                                             \
        for (size_t i = 0; i < COUNT(T##_values); i++) {                     \
            T##_values[i] = mix(i, 12345) >> 7;                              \
        }                                                                    \
        SHOW(T##_modes(T##_values + 50, -9, 11, 13));                        \
        for (size_t i = 0; i < COUNT(T##_values); i++) {                     \
            hash = mix(hash, T##_values[i]);                                 \
        }                                                                    \
        show(#T, hash + T##_single);                                         \
        SHOW(T##_atomics(T##_shared + 1, -77));                              \
    }

#define WIDTHS(X) X(int8_t) X(uint8_t) X(int16_t) X(uint16_t) X(int32_t) \
    X(uint32_t) X(int64_t)
WIDTHS(WIDTH)

struct __attribute__((packed)) Packed {
    char tag;
    long value;
    unsigned low : 5, high : 19;
} packed = { 1, 0x1122334455667788, 3, 70000 };

/* The base is odd, and so is the offset. */
NOINLINE long odd_offset(char *base)
{
    *(int *)(base + 11) += 3;
    return *(long *)(base + 3) + *(short *)(base - 5);
}

int main(void)
{
#define CHECK(T) T##_check();
    WIDTHS(CHECK)
    SHOW(ra());
    SHOW(ra());
    SHOW(packed.value += packed.high++ + packed.low);
    SHOW(odd_offset((char *)int64_t_values + 5));
    return 0;
}
