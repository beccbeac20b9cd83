/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PTO's part of linux-user/elfload.c
 */

/* pto_open_program() has checked it, and says more about a wrong one. */
#define elf_check_arch(machine) true
#define ELF_ARCH EM_NONE
#define ELF_CLASS ELFCLASS64
#define ELF_PLATFORM "pto"
#define ELF_EXEC_PAGESIZE 4096

/* The LLVM fork's link for bare metal has a heap segment of 64 GiB. */
#define ELF_BSS_FLAGS MAP_NORESERVE

static void init_thread(struct target_pt_regs *regs, struct image_info *info)
{
    regs->tpc = info->entry;
    regs->sp = info->start_stack;
}
