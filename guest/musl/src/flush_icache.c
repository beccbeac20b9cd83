/* SPDX-License-Identifier: GPL-2.0-or-later */

void __clear_cache(void *start, void *end);

/* What clang makes of __builtin___clear_cache, since it thinks of RISC-V. */
int __riscv_flush_icache(void *start, void *end, unsigned long flags)
{
    __clear_cache(start, end);
    return 0;
}
