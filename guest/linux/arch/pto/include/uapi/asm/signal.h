/* SPDX-License-Identifier: GPL-2.0-or-later WITH Linux-syscall-note */
#ifndef _UAPI_ASM_PTO_SIGNAL_H
#define _UAPI_ASM_PTO_SIGNAL_H

/* A handler returns to code of the program's own. */
#define SA_RESTORER 0x04000000

#include <asm-generic/signal.h>

#endif
