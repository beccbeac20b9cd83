/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE's address space in a process
 *
 * QEMU takes the right to write from a page that holds translated code, and
 * gives it back at the first store, also one through a host pointer. So no
 * store needs to be followed.
 */
#include "qemu/osdep.h"
#include "qemu.h"
#include "pe/space.h"
#include "tcg/memory.h"

#define RIGHTS (PAGE_READ | PAGE_WRITE_ORG | PAGE_EXEC)

static bool has_flags(uint64_t address, uint64_t length, int flags)
{
    return guest_range_valid_untagged(address, length) &&
           page_check_range(address, length, flags);
}

PTOExtent pto_space_find(CPUPTOState *env, uint64_t address, uint64_t length)
{
    int flags = guest_addr_valid_untagged(address) ? page_get_flags(address) : 0;
    uint64_t in_page = TARGET_PAGE_SIZE - address % TARGET_PAGE_SIZE;
    PTOExtent extent = {
        .length = length,
        .prot = (flags & (PAGE_READ | PAGE_EXEC)) |
                (flags & PAGE_WRITE_ORG ? PAGE_WRITE : 0),
        .page.absent = !(flags & PAGE_VALID),
    };

    extent.page.forbidden = PAGE_RWX & ~extent.prot;
    extent.host = extent.prot ? g2h_untagged(address) : NULL;
    if (length > in_page &&
        !(extent.prot && has_flags(address, length, flags & RIGHTS))) {
        extent.length = in_page;
    }
    return extent;
}

uint8_t *pto_memory_plain(CPUPTOState *env, uint64_t address, uint64_t length)
{
    return likely(!pto_is_traced(env)) &&
           has_flags(address, length, PAGE_READ | PAGE_WRITE_ORG)
               ? g2h_untagged(address) : NULL;
}

void pto_space_dirty(CPUPTOState *env, uint64_t address, uint64_t length)
{
}

void pto_memory_written(CPUPTOState *env, uint64_t address, uint64_t length)
{
    pto_note_store(env, address, length);
}

bool pto_memory_tracked(CPUPTOState *env, uint64_t address, uint64_t length)
{
    return pto_is_reserved(env, address, length);
}

/* Every extent with any rights is memory. */

bool pto_space_device_accepts(CPUPTOState *env, uint64_t address, unsigned size,
                              MMUAccessType type)
{
    g_assert_not_reached();
}

void pto_space_device_access(CPUPTOState *env, uint64_t address, void *data,
                             unsigned size, MMUAccessType type)
{
    g_assert_not_reached();
}
