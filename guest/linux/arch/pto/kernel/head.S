/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the firmware starts each PE: in ring 1, at a physical address, with
 * the PE's number in a0. The board has cleared the BSS.
 */
#include <linux/init.h>
#include <linux/linkage.h>
#include <generated/asm-offsets.h>
#include <asm/pgtable.h>
#include <asm/sysreg.h>
#include <asm/thread_info.h>
#include <asm/unistd.h>

#define FEATURE_MMU_BIT	32
#define TCR_ENABLE	0x821

/*
 * Go on at the virtual address of \label, with the kernel's tables at \root.
 * Until a process runs, the first GiB is also where it physically is.
 */
	.macro	translate root, label
	lla	early_pg_dir, ->x0
	hl.ssrset x0, TTBR0_ACR1
	lla	\root, ->x0
	hl.ssrset x0, TTBR1_ACR1
	li	TCR_ENABLE, ->t
	hl.ssrset t#1, TCR_ACR1
	C.BSTART.STD IND
	lla	\label, ->x0
	li	PAGE_OFFSET, ->x1
	add	x0, x1, ->t
	setc.tgt t#1
	.endm

/* Become the task in \task, with its stack. */
	.macro	become task
	hl.ssrset zero, ECONFIG_ACR1
	hl.ssrset \task, CURRENT_TASK
	hl.ssrset zero, PER_CPU_OFFSET
	ldi	[\task, TASK_STACK], ->t
	hl.addi	t#1, THREAD_SIZE - PT_SIZE, ->sp
	lla	trap_entry, ->x0
	hl.ssrset x0, EVBASE_ACR1
	.endm

	__HEAD
/* a1 is the device tree. */
SYM_CODE_START(_start)
	C.BSTART COND, wrong_machine
	ssrget	CORE_FEATURE, ->t
	bxu	t#1, FEATURE_MMU_BIT, 1, ->u
	ssrget	CORE_STATE, ->t
	andi	t#1, RING_KERNEL, ->t
	and	t#1, u#1, ->t
	setc.eqi t#1, 0

	C.BSTART.SYS
	translate early_pg_dir, 1f
1:	C.BSTART.SYS
	lla	init_task, ->x1
	become	x1
	mov	a1, ->a0
	call	start_boot_pe
SYM_CODE_END(_start)

/* a1 is the PE's idle task. */
SYM_CODE_START(secondary_entry)
	C.BSTART.SYS
	translate swapper_pg_dir, 1f
1:	C.BSTART.SYS
	become	a1
	call	start_secondary_pe
SYM_CODE_END(secondary_entry)

/* There may be no firmware to ask, so this calls the emulator's host. */
SYM_CODE_START_LOCAL(wrong_machine)
	C.BSTART.SYS
	li	2, ->a0
	lla	.Lmessage, ->a1
	li	.Lend - .Lmessage, ->a2
	li	__NR_write, ->a7
	acrc	1
	C.BSTART.SYS
	li	1, ->a0
	li	__NR_exit_group, ->a7
	acrc	1
	C.BSTOP
SYM_CODE_END(wrong_machine)

	.section .rodata
.Lmessage:
	.ascii	"Linux needs -cpu max,mmu=on, and -bios with the firmware\n"
.Lend:

/* One root serves both halves, and maps the first GiB at the start of each. */
	.section .data..page_aligned, "aw"
	.balign	PAGE_SIZE
early_pg_dir:
	.rept	2
	.quad	early_pud - PAGE_OFFSET + _PAGE_TABLE
	.skip	PAGE_SIZE / 2 - 8
	.endr
early_pud:
	.quad	_PAGE_BLOCK | _PAGE_KERNEL | _PAGE_EXEC
	.skip	PAGE_SIZE - 8
