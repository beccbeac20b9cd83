/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading a flattened device tree. This keeps no state, so firmware can use it.
 */
#ifndef PTO_FDT_H
#define PTO_FDT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A property of the index-th node that has this name before any "@", or NULL.
 * Its length in bytes goes to *size, unless size is NULL.
 */
const void *pto_fdt_property(const void *tree, const char *node,
                             unsigned index, const char *name, size_t *size);

/* The index-th 32-bit number of a property. */
static __inline__ uint32_t pto_fdt_cell(const void *value, size_t index)
{
    return __builtin_bswap32(((const uint32_t *)value)[index]);
}

/* The index-th 64-bit number, such as an address or a size. */
static __inline__ uint64_t pto_fdt_u64(const void *value, size_t index)
{
    return (uint64_t)pto_fdt_cell(value, 2 * index) << 32 |
           pto_fdt_cell(value, 2 * index + 1);
}

#ifdef __cplusplus
}
#endif

#endif
