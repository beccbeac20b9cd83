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

PTOBounds pto_bounds_of_words(const PTOKernels *kernels, const int32_t *words,
                              size_t stride, size_t rows, size_t columns)
{
#define ENTRY(name, path) [path] = pto_bounds_of_vectors_##name,
    static PTOBoundsFn *const by_path[PTO_PATH_COUNT] = {
        PTO_VECTOR_PATHS(ENTRY)
    };
    PTOBoundsFn *of_vectors = by_path[pto_kernels_path(kernels)];
    PTOBounds bounds = { INT32_MAX, INT32_MIN };
    size_t done;

    if (stride == columns) {
        columns *= rows;
        rows = 1;
    }
    done = of_vectors ? of_vectors(&bounds, words, stride, rows, columns) : 0;
    for (; done < columns && rows--; words += stride) {
        for (size_t i = done; i < columns; i++) {
            bounds.least = MIN(bounds.least, words[i]);
            bounds.greatest = MAX(bounds.greatest, words[i]);
            bounds.bits |= words[i];
        }
    }
    return bounds;
}
