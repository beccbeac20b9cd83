/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PTO_TARGET_ELF_H
#define PTO_TARGET_ELF_H

static inline const char *cpu_get_model(uint32_t eflags)
{
    return "max";
}

#endif
