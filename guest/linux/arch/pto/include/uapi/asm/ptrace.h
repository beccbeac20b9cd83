/* SPDX-License-Identifier: GPL-2.0-or-later WITH Linux-syscall-note */
#ifndef _UAPI_ASM_PTO_PTRACE_H
#define _UAPI_ASM_PTO_PTRACE_H

/* The register set NT_PRSTATUS is a struct sigcontext. */

#define PTRACE_SYSEMU 31
#define PTRACE_SYSEMU_SINGLESTEP 32

#endif
