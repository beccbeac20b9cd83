/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The buffers of one PE's tiles
 */
#include "qemu/osdep.h"
#include "qemu/memalign.h"
#include "qemu/units.h"
#include "pool.h"

/*
 * Large buffers all start a page.  At other offsets a kernel's loads seem to
 * the host to depend on its stores, and its operands crowd the same cache sets.
 */
static size_t data_alignment(unsigned order)
{
    return (size_t)1 << order > 4 * KiB ? 4 * KiB : PTO_BUFFER_ALIGN;
}

PTOBuffer *pto_buffer_new(unsigned order)
{
    size_t size = sizeof(PTOBuffer) + ((size_t)1 << order);
    size_t alignment = data_alignment(order);
    uint8_t *block = qemu_memalign(alignment, alignment + ((size_t)1 << order));
    PTOBuffer *buffer = pto_buffer_of(block + alignment);

    /* Snapshots save whole buffers: keep the host's old data out of them. */
    memset(buffer, 0, size);
    buffer->order = order;
    return buffer;
}

void pto_buffer_free(PTOBuffer *buffer)
{
    qemu_vfree(buffer->data - data_alignment(buffer->order));
}

void pto_pool_drain(PTOPool *pool)
{
    for (size_t order = 0; order < ARRAY_SIZE(pool->free); order++) {
        while (pool->free[order]) {
            PTOBuffer *buffer = pool->free[order];

            pool->free[order] = buffer->next;
            pto_buffer_free(buffer);
        }
    }
}
