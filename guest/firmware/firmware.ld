/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The firmware stays below 64 KiB, where programs start by default. */
ENTRY(_start)

MEMORY
{
    low : ORIGIN = 0, LENGTH = 64K
}

SECTIONS
{
    .text : { KEEP(*(.init)) *(.text .text.*) } > low
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > low
    .data ALIGN(4K) : { *(.data .data.* .sdata .sdata.*) } > low
    .bss ALIGN(4K) : { *(.sbss .sbss.* .bss .bss.* COMMON) } > low
}
