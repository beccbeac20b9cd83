/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PTO_TARGET_SYSCALL_H
#define PTO_TARGET_SYSCALL_H

struct target_pt_regs {
    abi_ulong tpc, sp;
};

#define UNAME_MACHINE "pto"
#define UNAME_MINIMUM_RELEASE "6.12.0"

#define TARGET_CLONE_BACKWARDS

#define TARGET_MCL_CURRENT 1
#define TARGET_MCL_FUTURE 2
#define TARGET_MCL_ONFAULT 4

/* Of a thread of the host's: the system emulator's have as much. */
#define NEW_STACK_SIZE 0x800000

#endif
