/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest's memory, as host calls reach it
 */
#ifndef PTO_GUEST_MEMORY_H
#define PTO_GUEST_MEMORY_H

#include "cpu.h"

/* Whether a buffer of this PE is all memory, and no device. */
bool pto_guest_buffer_valid(CPUPTOState *env, uint64_t address, uint64_t size,
                            bool is_write);

/* These give 0, or -EFAULT with nothing copied. */
int pto_guest_read(CPUPTOState *env, uint64_t address, void *data, size_t size);
int pto_guest_write(CPUPTOState *env, uint64_t address, const void *data,
                    size_t size);

#endif
