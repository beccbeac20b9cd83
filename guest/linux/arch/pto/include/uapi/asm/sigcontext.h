/* SPDX-License-Identifier: GPL-2.0-or-later WITH Linux-syscall-note */
#ifndef _UAPI_ASM_PTO_SIGCONTEXT_H
#define _UAPI_ASM_PTO_SIGCONTEXT_H

#include <linux/types.h>

/* The GPRs, and the context that a trap leaves in a ring's registers. */
struct sigcontext {
    __u64 gpr[24];
    __u64 ecstate;
    __u64 ebarg[18]; /* EBARG0 to EBARG_TPLFLAGS */
    __u64 reserved[21];
    __u64 header[64]; /* if EBARG0 says that there is one */
} __attribute__((__aligned__(16)));

#endif
