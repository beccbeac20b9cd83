/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Searches of a rectangle for elements that an operation refuses.
 */
#include "qemu/osdep.h"
#include "internal.h"

/* A word that is all copies of @element. */
static uint64_t replicate(uint64_t element, unsigned bits)
{
    return element * (UINT64_MAX / MAKE_64BIT_MASK(0, bits));
}

/* Whether any element is zero, or else whether any has a bit of @mask. */
static inline QEMU_ALWAYS_INLINE bool
scan(bool for_zero, uint64_t mask, unsigned bits, const void *base,
     size_t stride, size_t rows, size_t columns)
{
    size_t words = stride * bits % 8 ? 0 : columns * bits / 64;
    uint64_t ones = replicate(1, bits);
    uint64_t found = 0;

    for (size_t row = 0; row < rows; row++) {
        const uint8_t *start = pto_element_address(base, bits, row * stride);

        for (size_t i = 0; i < words; i++) {
            uint64_t word = ldq_he_p(start + 8 * i);

            /* Taking one sets a clear top bit only if an element was zero. */
            found |= for_zero ? (word - ones) & ~word : word;
        }
        for (size_t i = words * 64 / bits; i < columns; i++) {
            uint64_t element = pto_load_element(base, bits, row * stride + i);

            found |= for_zero ? -(uint64_t)(element == 0) : element;
        }
    }
    return found & replicate(mask, bits);
}

bool pto_any_zero_integer(PTODataType type, const void *base, size_t stride,
                          size_t rows, size_t columns)
{
    unsigned bits = pto_type_bits(type);

    return scan(true, BIT_ULL(bits - 1), bits, base, stride, rows, columns);
}

bool pto_any_invalid_encoding(PTODataType type, const void *base, size_t stride,
                              size_t rows, size_t columns)
{
    uint64_t reserved = pto_reserved_bits(type);

    return reserved && scan(false, reserved, pto_type_bits(type), base, stride,
                            rows, columns);
}

uint32_t pto_or_of_words(const uint32_t *base, size_t stride, size_t rows,
                         size_t columns)
{
    /* The compiler makes whole vectors of a loop of a constant length. */
    uint32_t found[16] = { 0 };

    for (size_t row = 0; row < rows; row++, base += stride) {
        size_t i = 0;

        for (; i + ARRAY_SIZE(found) <= columns; i += ARRAY_SIZE(found)) {
#pragma GCC unroll 16
            for (size_t j = 0; j < ARRAY_SIZE(found); j++) {
                found[j] |= base[i + j];
            }
        }
        for (; i < columns; i++) {
            found[0] |= base[i];
        }
    }
    for (size_t j = 1; j < ARRAY_SIZE(found); j++) {
        found[0] |= found[j];
    }
    return found[0];
}
