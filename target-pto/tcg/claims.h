/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reservations that other PEs' writes break
 */
#ifndef PTO_TCG_CLAIMS_H
#define PTO_TCG_CLAIMS_H

#include "isa/scope.h"
#include "pe/pe.h"

/* In env->claim: a write has broken it. */
#define PTO_CLAIM_LOST ((uintptr_t)PTO_SCOPES)

/* Whether writes look for claims. The first LR that makes one sets it. */
extern bool pto_claims_watched;

/* For tile stores, which are all within the core. */
bool pto_claims_overlap(CPUPTOState *env, uint64_t address, uint64_t length);
void pto_claims_break(CPUPTOState *env, uint64_t address, uint64_t length);

/* When an instruction ends early. */
void pto_claims_unlock(void);

/* Make the claim of a reservation that has been loaded. */
void pto_claim_again(CPUPTOState *env);

#endif
