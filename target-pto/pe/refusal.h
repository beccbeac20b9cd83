/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Why a PE refuses an instruction
 */
#ifndef PTO_PE_REFUSAL_H
#define PTO_PE_REFUSAL_H

typedef enum PTORefusal {
    PTO_ACCEPTED,
#define REFUSAL(name, trap, sentence) PTO_REFUSE_##name,
#include "isa/refusals.def"
#undef REFUSAL
} PTORefusal;

#endif
