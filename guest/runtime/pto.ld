/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The default layout of a program. */
ENTRY(_start)

SECTIONS
{
    . = SEGMENT_START("text-segment", 0x10000);
    .text : {
        KEEP(*(.init))
        *(.text .text.*)
    }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
    .eh_frame : {
        PROVIDE(__eh_frame_start = .);
        KEEP(*(.eh_frame))
        PROVIDE(__eh_frame_end = .);
    }

    .init_array : {
        PROVIDE(__preinit_array_start = .);
        KEEP(*(.preinit_array))
        PROVIDE(__preinit_array_end = .);
        PROVIDE(__init_array_start = .);
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        PROVIDE(__init_array_end = .);
    }
    .fini_array : {
        PROVIDE(__fini_array_start = .);
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
        KEEP(*(.fini_array))
        PROVIDE(__fini_array_end = .);
    }

    /* Stores into a page that holds code are slow. */
    . = ALIGN(0x1000);

    /* What each PE copies, to an address that is aligned as this one. */
    PROVIDE(__tls_start = .);
    .tdata : { *(.tdata .tdata.*) }
    PROVIDE(__tls_data_end = .);
    .tbss : { *(.tbss .tbss.*) }
    PROVIDE(__tls_end = MAX(., ADDR(.tbss) + SIZEOF(.tbss)));

    ASSERT(MAX(ALIGNOF(.tdata), ALIGNOF(.tbss)) <= 0x1000,
           "thread-local data cannot be aligned to more than 4096 bytes")

    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss : {
        __bss_start = .;
        *(.sbss .sbss.* .bss .bss.* COMMON)
        PROVIDE(__bss_end = .);
    }
    . = ALIGN(16);
    _end = .;
    PROVIDE(end = .);
}
