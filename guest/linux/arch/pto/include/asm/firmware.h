/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Requests to the firmware in ring 0. Its addresses are physical. */
#ifndef _ASM_PTO_FIRMWARE_H
#define _ASM_PTO_FIRMWARE_H

#define FIRMWARE_START_PE	0	/* PE, entry, argument */
#define FIRMWARE_POWER_OFF	2	/* exit status */
#define FIRMWARE_REBOOT		3
#define FIRMWARE_PRINT		4	/* text, size */

long firmware_request(long request, long first, long second, long third);
void firmware_console_init(void);

#endif
