/* SPDX-License-Identifier: GPL-2.0-or-later */

/* For __builtin___clear_cache: this PE then fetches the code that it wrote. */
void __clear_cache(void *start, void *end)
{
    __asm__ volatile("C.BSTART.SYS\n fence.i" : : "r"(start), "r"(end)
                     : "memory");
}
