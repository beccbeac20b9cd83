/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The buffers of one PE's tiles
 */
#include "qemu/osdep.h"
#include "qemu/memalign.h"
#include "pool.h"

PTOBuffer *pto_buffer_new(unsigned order)
{
    size_t size = sizeof(PTOBuffer) + ((size_t)1 << order);
    PTOBuffer *buffer = qemu_memalign(PTO_BUFFER_ALIGN, size);

    /* Snapshots save whole buffers: keep the host's old data out of them. */
    memset(buffer, 0, size);
    buffer->order = order;
    return buffer;
}

void pto_pool_drain(PTOPool *pool)
{
    for (size_t order = 0; order < ARRAY_SIZE(pool->free); order++) {
        while (pool->free[order]) {
            PTOBuffer *buffer = pool->free[order];

            pool->free[order] = buffer->next;
            qemu_vfree(buffer);
        }
    }
}
