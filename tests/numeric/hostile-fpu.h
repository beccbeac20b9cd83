/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The worst state that a library could leave the host's FPU in.
 */
#ifndef PTO_TESTS_HOSTILE_FPU_H
#define PTO_TESTS_HOSTILE_FPU_H

#include "numeric/host-fpu.h"

#ifdef __x86_64__
/* Round up, flush subnormals both ways, and trap on every exception. */
#define HOSTILE_CONTROL (0x4000 | 0x8000 | 0x0040 | MXCSR_DEFAULT)
#elif defined(__aarch64__)
/* Round up, flush subnormals, default NaN, and the other half format. */
#define HOSTILE_CONTROL (1 << 22 | 1 << 24 | 1 << 25 | 1 << 26)
#else
#define HOSTILE_CONTROL 0
#endif

#endif
