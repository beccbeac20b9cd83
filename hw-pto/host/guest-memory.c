/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest's memory, as host calls reach it
 */
#include "qemu/osdep.h"
#include "exec/address-spaces.h"
#include "guest-memory.h"

bool pto_guest_buffer_valid(CPUPTOState *env, uint64_t address, uint64_t size,
                            bool is_write)
{
    MemoryRegionSection section;
    bool valid;

    if (!size) {
        return true;
    }
    section = memory_region_find(get_system_memory(), address, size);
    if (!section.mr) {
        return false;
    }
    valid = int128_eq(section.size, int128_make64(size)) &&
            memory_access_is_direct(section.mr, is_write,
                                    MEMTXATTRS_UNSPECIFIED);
    memory_region_unref(section.mr);
    return valid;
}

int pto_guest_read(CPUPTOState *env, uint64_t address, void *data, size_t size)
{
    if (!pto_guest_buffer_valid(env, address, size, false)) {
        return -EFAULT;
    }
    address_space_read(&address_space_memory, address, MEMTXATTRS_UNSPECIFIED,
                       data, size);
    return 0;
}

int pto_guest_write(CPUPTOState *env, uint64_t address, const void *data,
                    size_t size)
{
    if (!pto_guest_buffer_valid(env, address, size, true)) {
        return -EFAULT;
    }
    address_space_write(&address_space_memory, address, MEMTXATTRS_UNSPECIFIED,
                        data, size);
    return 0;
}
