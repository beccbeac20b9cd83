/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Committing a block at run time
 */
#ifndef PTO_TCG_BLOCK_HELPER_H
#define PTO_TCG_BLOCK_HELPER_H

#include "cpu.h"

void pto_commit(CPUPTOState *env, uint64_t next, uintptr_t ra);

#endif
