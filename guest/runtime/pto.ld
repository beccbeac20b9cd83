/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The default layout of a program. */
ENTRY(_start)

SECTIONS
{
    . = 0x10000;
    .text : {
        KEEP(*(.init))
        *(.text .text.*)
    }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }

    /* Stores into a page that holds code are slow. */
    . = ALIGN(0x1000);
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss : {
        __bss_start = .;
        *(.sbss .sbss.* .bss .bss.* COMMON)
    }
    . = ALIGN(16);
    _end = .;
}
