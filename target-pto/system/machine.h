/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saved state
 */
#ifndef PTO_SYSTEM_MACHINE_H
#define PTO_SYSTEM_MACHINE_H

extern const VMStateDescription vmstate_pto_cpu;
void pto_vmstate_init(void);

#endif
