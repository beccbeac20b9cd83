/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The scalar architecture's constants. Needs nothing of QEMU.
 */
#ifndef PTO_ISA_SCALAR_H
#define PTO_ISA_SCALAR_H

#include <stdbool.h>
#include <stdint.h>
#include "mmu.h"

#define PTO_QUEUE_DEPTH 4
#define PTO_RINGS 16
#define PTO_PES_PER_CORE 4
#define PTO_RESERVATION_BYTES 64

/* Register selectors: the GPRs, then the queues. */
enum {
#define GPR(id, ...) PTO_REG_##id,
#include "registers.def"
#undef GPR
    PTO_GPRS,
    PTO_SRC_T1 = PTO_GPRS,
    PTO_DST_U = 30,
    PTO_DST_T = 31,
};

enum { PTO_QUEUE_T, PTO_QUEUE_U, PTO_QUEUES };

static inline const char *pto_selector_name(unsigned selector)
{
    static const char *const names[32] = {
#define GPR(id, name, ...) (name),
#include "registers.def"
#undef GPR
        "t#1", "t#2", "t#3", "t#4", "u#1", "u#2", "u#3", "u#4",
    };
    return names[selector];
}

/* In bytes, from an instruction's first halfword (E1). */
static inline unsigned pto_insn_length(uint16_t first)
{
    return (first & 1 ? 4 : 2) + ((first & 0xe) == 0xe ? 4 : 0);
}

typedef enum PTOBlockKind {
    PTO_BLOCK_STD = 0,
    PTO_BLOCK_FP = 1,
    PTO_BLOCK_SYS = 2,
    PTO_BLOCK_TILE_ELEMENT = 5,
    PTO_BLOCK_TILE_MEMORY = 6,
    PTO_BLOCK_TILE_MATRIX = 7,
    PTO_BLOCK_FRAME = 8,
} PTOBlockKind;

typedef enum PTOBranch {
    PTO_TRANSFER_FALL,
    PTO_TRANSFER_DIRECT,
    PTO_TRANSFER_COND,
    PTO_TRANSFER_CALL,
    PTO_TRANSFER_RET,
    PTO_TRANSFER_IND,
    PTO_TRANSFER_ICALL,
} PTOBranch;

typedef enum PTOTrap {
#define TRAP(name, number) PTO_TRAP_##name = (number),
#include "traps.def"
#undef TRAP
} PTOTrap;

/* A banked register's value is its address in ring 0. */
typedef enum PTOSysreg {
#define SYSREG(name, address, ...) PTO_SR_##name = (address),
#define RING_SYSREG SYSREG
#include "sysregs.def"
#undef RING_SYSREG
#undef SYSREG
} PTOSysreg;

static inline bool pto_is_message_register(unsigned address)
{
    return address >= PTO_SR_MSGBCR && address <= PTO_SR_MSGBDOMAIN;
}

#define PTO_COMPAT_THREAD_ID 0x802 /* C2 */

#define PTO_RING_SHIFT 12
#define PTO_RING_SYSREGS (PTO_SR_HEADER + PTO_HEADER_WORDS - PTO_SR_ECSTATE)

#endif
