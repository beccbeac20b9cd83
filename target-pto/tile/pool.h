/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The buffers of one PE's tiles.  A tile never changes once it is written, so
 * its copies share a counted buffer.  Free buffers wait in lists by size, and
 * a loop stops asking the host for memory after its first few turns.
 */
#ifndef PTO_TILE_POOL_H
#define PTO_TILE_POOL_H

#include "qemu/host-utils.h"

#define PTO_BUFFER_ALIGN 64

typedef struct PTOBuffer {
    struct PTOBuffer *next;
    unsigned users;
    unsigned order;
    uint8_t data[] QEMU_ALIGNED(PTO_BUFFER_ALIGN);
} PTOBuffer;

typedef struct PTOPool {
    PTOBuffer *free[33]; /* by the logarithm of their size */
} PTOPool;

PTOBuffer *pto_buffer_new(unsigned order);
void pto_buffer_free(PTOBuffer *buffer);

/* Gives the free buffers back to the host. */
void pto_pool_drain(PTOPool *pool);

static inline PTOBuffer *pto_buffer_of(void *data)
{
    return (PTOBuffer *)data - 1;
}

/* Two to the power of @order bytes, of no particular value. */
static inline void *pto_pool_take_order(PTOPool *pool, unsigned order)
{
    PTOBuffer *buffer = pool->free[order];

    if (likely(buffer)) {
        pool->free[order] = buffer->next;
    } else {
        buffer = pto_buffer_new(order);
    }
    buffer->users = 1;
    return buffer->data;
}

/* At least @size bytes. */
static inline void *pto_pool_take(PTOPool *pool, uint32_t size)
{
    return pto_pool_take_order(pool,
                               32 - clz32((size - 1) | (PTO_BUFFER_ALIGN - 1)));
}

/* Both accept NULL. */
static inline void pto_pool_share(void *data)
{
    if (data) {
        pto_buffer_of(data)->users++;
    }
}

static inline void pto_pool_drop(PTOPool *pool, void *data)
{
    if (data && !--pto_buffer_of(data)->users) {
        PTOBuffer *buffer = pto_buffer_of(data);

        buffer->next = pool->free[buffer->order];
        pool->free[buffer->order] = buffer;
    }
}

#endif
