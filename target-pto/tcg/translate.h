/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The translator, and the unwind data that it leaves
 */
#ifndef PTO_TCG_TRANSLATE_H
#define PTO_TCG_TRANSLATE_H

#include "cpu.h"

#define PTO_DMA_BYTES 64

/*
 * The second word of an instruction's unwind data. The first is TPC, and the
 * third the target of a block that was OPENED_HERE.
 */
FIELD(UNWIND, STATE, 0, 32)
FIELD(UNWIND, T_HEAD, 32, 2) /* which slot holds t#1 */
FIELD(UNWIND, U_HEAD, 34, 2)
FIELD(UNWIND, OPENED_HERE, 36, 1) /* so bpc and bpcn are not in env yet */
FIELD(UNWIND, BUNDLE, 37, 1)      /* the header is running_bundle's */
FIELD(UNWIND, KIND, 38, 2)
FIELD(UNWIND, FROM_START, 40, 16) /* TPC - BPC */

/* Instructions for which a fault needs more than the state before them. */
enum { PTO_UNWIND_PLAIN, PTO_UNWIND_FRAME, PTO_UNWIND_SC };

void pto_translate_init(void);
void pto_translate_code(CPUState *cs, TranslationBlock *tb, int *max_insns,
                        vaddr pc, void *host_pc);
void pto_restore_state_to_opc(CPUState *cs, const TranslationBlock *tb,
                              const uint64_t *data);

#endif
