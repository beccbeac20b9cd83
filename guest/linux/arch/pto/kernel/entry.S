/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Into the kernel, out of it, and from one task's stack to another's
 */
#include <linux/linkage.h>
#include <generated/asm-offsets.h>
#include <asm/sysreg.h>
#include <asm/thread_info.h>

#define EBARG_FIRST	0x1f40	/* EBARG0, to EBARG_UQ3 */
#define EBARG_WORDS	13
#define HEADER_FIRST	0x1fc0

/* Apply \move to each GPR from a0 on, and its place in the pt_regs at sp. */
	.macro	each_gpr move
	.set	place, PT_SP + 8
	.irp	gpr, a0, a1, a2, a3, a4, a5, a6, a7, ra, \
		     s0, s1, s2, s3, s4, s5, s6, s7, s8, x0, x1, x2, x3
	\move	\gpr, place
	.set	place, place + 8
	.endr
	.endm

	.macro	save_gpr gpr, place
	sdi	\gpr, [sp, \place]
	.endm

	.macro	load_gpr gpr, place
	ldi	[sp, \place], ->\gpr
	.endm

/* Apply \move to \count neighbouring system registers. */
	.macro	each_sysreg move, first, count, place
	.set	index, 0
	.rept	\count
	\move	(\first + index), (\place + 8 * index)
	.set	index, index + 1
	.endr
	.endm

	.macro	save_sysreg name, place
	hl.ssrget \name, ->t
	sdi	t#1, [sp, \place]
	.endm

	.macro	load_sysreg name, place
	ldi	[sp, \place], ->t
	hl.ssrset t#1, \name
	.endm

	.macro	header move
	BSTART COND, 1f
	ldi	[sp, PT_EBARG0], ->t
	hl.andi	t#1, CONTROL_HEADER, ->t
	setc.eqi t#1, 0
	C.BSTART.SYS
	each_sysreg \move, HEADER_FIRST, HEADER_WORDS, PT_HEADER
1:	C.BSTART.SYS
	.endm

	.section .entry.text, "ax"

/* The trap has saved the queues, which makes them the only free registers. */
SYM_CODE_START(trap_entry)
	.cfi_startproc
	.cfi_undefined ra
	C.BSTART.SYS
	hl.ssrget CURRENT_TASK, ->t
	ldi	[t#1, TASK_STACK], ->t
	hl.addi	t#1, THREAD_SIZE, ->u
	hl.ssrget ECSTATE_ACR1, ->t
	andi	t#1, RING_USER, ->t
	csel	t#1, u#1, sp, ->t
	subi	t#1, PT_SIZE, ->t
	sdi	sp, [t#1, PT_SP]
	mov	t#1, ->sp

	each_gpr save_gpr
	save_sysreg ECSTATE_ACR1, PT_ECSTATE
	each_sysreg save_sysreg, EBARG_FIRST, EBARG_WORDS, PT_EBARG0
	save_sysreg EBARG_LC_ACR1, PT_BYTES_DONE
	save_sysreg ECONFIG_ACR1, PT_ECONFIG
	header	save_sysreg

	/* From here on ECONFIG alone holds interrupts off. */
	hl.ssrset zero, ECONFIG_ACR1
	hl.ssrset zero, EBARG0_ACR1
	mov	sp, ->a0
	hl.ssrget TRAPNO_ACR1, ->a1
	hl.ssrget TRAPARG0_ACR1, ->a2
	call	handle_trap

.Lreturn:
	header	load_sysreg
	/* EBARG0 is the first, and holds interrupts off again. */
	each_sysreg load_sysreg, EBARG_FIRST, EBARG_WORDS, PT_EBARG0
	load_sysreg ECSTATE_ACR1, PT_ECSTATE
	load_sysreg EBARG_LC_ACR1, PT_BYTES_DONE
	load_sysreg ECONFIG_ACR1, PT_ECONFIG
	each_gpr load_gpr
	ldi	[sp, PT_SP], ->sp
	acre	0
	C.BSTOP
	.cfi_endproc
SYM_CODE_END(trap_entry)

/* A new task comes here from its first switch; see copy_thread(). */
SYM_CODE_START(task_entry)
	.cfi_startproc
	.cfi_undefined ra
	C.BSTART.STD
	mov	s0, ->a1
	mov	s1, ->a2
	call	start_task
	BSTART DIRECT, .Lreturn
	C.BSTOP
	.cfi_endproc
SYM_CODE_END(task_entry)

/* switch_stacks(prev, next, &prev's sp, next's sp) returns prev to next. */
	.section .sched.text, "ax"
SYM_FUNC_START(switch_stacks)
	FENTRY	[ra ~ s8], sp!, SWITCH_FRAME_SIZE
	C.BSTART.SYS
	sdi	sp, [a2, 0]
	mov	a3, ->sp
	hl.ssrset a1, CURRENT_TASK
	FRET.STK [ra ~ s8], sp!, SWITCH_FRAME_SIZE
SYM_FUNC_END(switch_stacks)
