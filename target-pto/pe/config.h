/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CPU model, as the parts of a PE see it
 */
#ifndef PTO_PE_CONFIG_H
#define PTO_PE_CONFIG_H

typedef struct PTOKernels PTOKernels;

/* The CPU model and its properties. The same for all PEs of a machine. */
typedef struct PTOConfig {
    bool compat;
    bool handoff;
    bool live_accounting;
    int kernel_path; /* PTOKernelPath */
    const PTOKernels *kernels;
} PTOConfig;

#endif
