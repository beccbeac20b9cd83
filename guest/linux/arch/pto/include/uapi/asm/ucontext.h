/* SPDX-License-Identifier: GPL-2.0-or-later WITH Linux-syscall-note */
#ifndef _UAPI_ASM_PTO_UCONTEXT_H
#define _UAPI_ASM_PTO_UCONTEXT_H

#include <asm/sigcontext.h>
#include <asm/signal.h>

struct ucontext {
    unsigned long uc_flags;
    struct ucontext *uc_link;
    stack_t uc_stack;
    sigset_t uc_sigmask;
    /* A C library's sigset_t has 128 bytes. */
    __u8 uc_unused[128 - sizeof(sigset_t)];
    struct sigcontext uc_mcontext;
};

#endif
