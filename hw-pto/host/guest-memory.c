/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest's memory, as host calls reach it
 */
#include "qemu/osdep.h"
#include "pe/memory.h"
#include "guest-memory.h"

bool pto_guest_buffer_valid(CPUPTOState *env, uint64_t address, uint64_t size,
                            bool is_write)
{
    return pto_memory_is_ram(env, address, size,
                             is_write ? MMU_DATA_STORE : MMU_DATA_LOAD);
}

int pto_guest_read(CPUPTOState *env, uint64_t address, void *data, size_t size)
{
    return pto_memory_get(env, address, data, size);
}

int pto_guest_write(CPUPTOState *env, uint64_t address, const void *data,
                    size_t size)
{
    return pto_memory_put(env, address, data, size);
}
