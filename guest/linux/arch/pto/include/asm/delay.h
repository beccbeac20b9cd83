/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_DELAY_H
#define _ASM_PTO_DELAY_H

void __delay(unsigned long nanoseconds);

#define ndelay(n) __delay(n)
#define udelay(n) __delay((n) * 1000UL)

#endif
