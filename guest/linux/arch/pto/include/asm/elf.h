/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_ELF_H
#define _ASM_PTO_ELF_H

#include <asm/ptrace.h>
#include <asm/sigcontext.h>

#define EM_PTO			0xe9

#define ELF_ARCH		EM_PTO
#define ELF_CLASS		ELFCLASS64
#define ELF_DATA		ELFDATA2LSB
#define ELF_EXEC_PAGESIZE	PAGE_SIZE
#define ELF_ET_DYN_BASE		(TASK_SIZE / 3 * 2)
#define ELF_HWCAP		0
#define ELF_PLATFORM		"pto"
#define CORE_DUMP_USE_REGSET

#define elf_check_arch(header)	((header)->e_machine == EM_PTO)

typedef unsigned long elf_greg_t;

#define ELF_NGREG (sizeof(struct sigcontext) / sizeof(elf_greg_t))

typedef elf_greg_t elf_gregset_t[ELF_NGREG];

/* Floating-point values are in the GPRs. */
typedef struct { } elf_fpregset_t;

#endif
