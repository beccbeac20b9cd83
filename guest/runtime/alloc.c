/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What newlib's allocator lacks
 */
#include <malloc.h>
#include <string.h>
#include "runtime.h"

/* newlib's own lets the product overflow. */
REPLACEABLE void *_calloc_r(struct _reent *state, size_t count, size_t size)
{
    size_t total;
    void *block;

    if (__builtin_mul_overflow(count, size, &total)) {
        state->_errno = ENOMEM;
        return NULL;
    }
    block = _malloc_r(state, total);
    return block ? memset(block, 0, total) : NULL;
}

REPLACEABLE int posix_memalign(void **result, size_t alignment, size_t size)
{
    void *block;

    if (alignment < sizeof(void *) || alignment & (alignment - 1)) {
        return EINVAL;
    }
    block = memalign(alignment, size);
    if (!block) {
        return ENOMEM;
    }
    *result = block;
    return 0;
}
