/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The default layout of a program for Linux. */
ENTRY(_start)

SECTIONS
{
    /* The C library reads the program's headers, so they are loaded too. */
    . = SEGMENT_START("text-segment", 0x10000);
    PROVIDE(__executable_start = .);
    . += SIZEOF_HEADERS;
    .note.ABI-tag : { KEEP(*(.note.ABI-tag)) }
    .text : { *(.text .text.*) }
    PROVIDE(etext = .);
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
    .eh_frame : {
        PROVIDE(__eh_frame_start = .);
        KEEP(*(.eh_frame))
        PROVIDE(__eh_frame_end = .);
    }

    /* No page is both writable and executable. */
    . = ALIGN(0x1000);

    PROVIDE(__tls_start = .);
    .tdata : { *(.tdata .tdata.*) }
    .tbss : { *(.tbss .tbss.*) }
    ASSERT(MAX(ALIGNOF(.tdata), ALIGNOF(.tbss)) <= 0x1000,
           "thread-local data cannot be aligned to more than 4096 bytes")

    .init_array : {
        PROVIDE_HIDDEN(__init_array_start = .);
        KEEP(*(.preinit_array))
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        PROVIDE_HIDDEN(__init_array_end = .);
    }
    .fini_array : {
        PROVIDE_HIDDEN(__fini_array_start = .);
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
        KEEP(*(.fini_array))
        PROVIDE_HIDDEN(__fini_array_end = .);
    }
    .data : { *(.data .data.* .sdata .sdata.*) }
    PROVIDE(edata = .);
    .bss : {
        __bss_start = .;
        *(.sbss .sbss.* .bss .bss.* COMMON)
    }
    . = ALIGN(16);
    _end = .;
    PROVIDE(end = .);
}
