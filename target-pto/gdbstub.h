/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Registers for the debugger
 */
#ifndef PTO_GDBSTUB_H
#define PTO_GDBSTUB_H

#include "cpu.h"

void pto_gdb_register(CPUState *cs);
int pto_gdb_read_register(CPUState *cs, GByteArray *buf, int n);
int pto_gdb_write_register(CPUState *cs, uint8_t *buf, int n);
const char *pto_gdb_arch_name(CPUState *cs);
bool pto_register_by_name(CPUPTOState *env, const char *name, uint64_t *value);

#endif
