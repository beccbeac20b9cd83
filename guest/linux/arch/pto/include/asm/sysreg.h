/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system registers that the kernel uses. */
#ifndef _ASM_PTO_SYSREG_H
#define _ASM_PTO_SYSREG_H

#include <linux/const.h>

#define RING_MASK		0xf	/* in ECSTATE and EBARG0 */
#define RING_KERNEL		1
#define RING_USER		2

#define ECONFIG_INTERRUPTS	0x3	/* the devices and the timer */
#define ECONFIG_DENY_TILES	(_UL(3) << 32)

/* EBARG0 */
#define CONTROL_VALID		_BITUL(4)
#define CONTROL_HEADER		_BITUL(15)
#define CONTROL_REQUEST		_BITUL(18)

/* The header of an interrupted bundle is in this many registers. */
#define HEADER_WORDS		64

/* Ring 1's scratch registers hold the running task and its per-CPU offset. */
#define CURRENT_TASK		ETEMP_ACR1
#define PER_CPU_OFFSET		ETEMP0_ACR1

#ifndef __ASSEMBLY__

#include <linux/stringify.h>

#define sysreg_read(name) ({						\
	unsigned long __value;						\
	asm volatile("hl.ssrget " __stringify(name) ", ->%0"		\
		     : "=r" (__value) : : "memory");			\
	__value;							\
})

#define sysreg_write(name, value)					\
	asm volatile("hl.ssrset %z0, " __stringify(name)		\
		     : : "rJ" ((unsigned long)(value)) : "memory")

/* For the instructions that need a SYS block. */
#define asm_system(text, inputs...)					\
	asm volatile("C.BSTART.SYS\n" text : : inputs : "memory")

#endif

#endif
