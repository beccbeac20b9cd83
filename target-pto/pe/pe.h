/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE, for code that may not look inside one
 *
 * The headers of this folder declare what a PE does for the parts below cpu.h,
 * and for those that every kind of emulation shares. They are implemented
 * above: in tcg/, or else in both system/ and linux-user/.
 */
#ifndef PTO_PE_PE_H
#define PTO_PE_PE_H

typedef struct CPUArchState CPUPTOState;

#endif
