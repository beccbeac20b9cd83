/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CPU model, as the parts of a PE see it
 */
#ifndef PTO_PE_CONFIG_H
#define PTO_PE_CONFIG_H

#include "isa/isa.h"
#include "pe/pe.h"

typedef struct PTOKernels PTOKernels;

/* The CPU model and its properties. The same for all PEs of a machine. */
typedef struct PTOConfig {
    PTOIsa isa; /* the board sets it */
    bool compat;
    bool handoff;
    bool mmu; /* so contexts are whole, and instructions start again */
    bool live_accounting;
    int kernel_path; /* PTOKernelPath */
    const PTOKernels *kernels;
    int32_t *blocks_in_turn; /* counts down, if the PEs are in lockstep */

    /* If there is a @stop, it takes the place of the code at this address. */
    uint64_t stop_address;
    void (*stop)(CPUPTOState *env) G_GNUC_NORETURN;

    /* If there is an @arrive, it is called before the code at this one. */
    uint64_t arrive_address;
    void (*arrive)(void);
} PTOConfig;

#endif
