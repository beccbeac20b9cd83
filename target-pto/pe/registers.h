/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The registers that a tile bundle uses
 */
#ifndef PTO_PE_REGISTERS_H
#define PTO_PE_REGISTERS_H

typedef struct PTORegisters {
    uint64_t *gpr;
    const uint64_t *bpc;
    const uint16_t *dimension; /* LB0 to LB2 */
    const uint16_t *offset;    /* of each of the header's ranges */
    uint16_t *fp_flags;        /* the sticky PTO_FLAG_*, among other bits */
    uint32_t *wait;            /* PTOWait */
} PTORegisters;

#endif
