/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <asm/cache.h>
#include <asm/page.h>
#include <asm/thread_info.h>

#define LOAD_OFFSET PAGE_OFFSET

#include <asm/vmlinux.lds.h>

ENTRY(_start)

jiffies = jiffies_64;

SECTIONS
{
	/* What lies below is the firmware's. */
	. = PAGE_OFFSET + 0x100000;

	_text = .;
	_stext = .;
	.text : AT(ADDR(.text) - LOAD_OFFSET) {
		HEAD_TEXT
		ENTRY_TEXT
		TEXT_TEXT
		SCHED_TEXT
		LOCK_TEXT
		IRQENTRY_TEXT
		SOFTIRQENTRY_TEXT
	}
	. = ALIGN(PAGE_SIZE);
	_etext = .;

	RO_DATA(PAGE_SIZE)

	__init_begin = .;
	INIT_TEXT_SECTION(PAGE_SIZE)
	. = ALIGN(PAGE_SIZE);
	INIT_DATA_SECTION(16)
	PERCPU_SECTION(L1_CACHE_BYTES)
	. = ALIGN(PAGE_SIZE);
	__init_end = .;

	_sdata = .;
	RW_DATA(L1_CACHE_BYTES, PAGE_SIZE, THREAD_SIZE)
	EXCEPTION_TABLE(16)		/* sorted as the kernel starts */
	_edata = .;

	BSS_SECTION(0, PAGE_SIZE, PAGE_SIZE)
	_end = .;

	DWARF_DEBUG
	ELF_DETAILS
	DISCARDS
}
