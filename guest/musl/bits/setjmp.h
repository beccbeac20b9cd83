/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ra, sp, and s0 to s8 */
typedef unsigned long __jmp_buf[11];
