/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The thread pointer, at which a thread's variables begin
 */

#define TLS_ABOVE_TP
#define GAP_ABOVE_TP 0

#define MC_PC ebarg[REG_TPC]

static inline uintptr_t __get_tp(void)
{
    uintptr_t pointer;

    __asm__ volatile("ssrget THREAD_PTR, ->%0" : "=r"(pointer));
    return pointer;
}
