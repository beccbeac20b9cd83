/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The constants of the extension that mmu=on adds: see docs/mmu.md
 */
#ifndef PTO_ISA_MMU_H
#define PTO_ISA_MMU_H

#define PTO_CORE_FEATURE_MMU (1ULL << 32)

#define PTO_KERNEL_RING 1
#define PTO_TASK_RING 2

/* Each ring's last registers hold the header of its context. */
#define PTO_SR_HEADER 0x0fc0
#define PTO_HEADER_WORDS 64

#define PTO_SR_TILE_RELEASE 0x1f17
enum { PTO_RELEASE_OWN_TILES = 1, PTO_RELEASE_CORE_TILES = 2 };

/* In ECONFIG_ACR1. The next bit denies matrix operations. */
#define PTO_ECONFIG_NO_TILES_SHIFT 32

/* The cause of a page fault */
enum {
    PTO_CAUSE_WRITE = 1,
    PTO_CAUSE_NO_MEMORY = 0 << 1,
    PTO_CAUSE_ABSENT = 1 << 1,
    PTO_CAUSE_FORBIDDEN = 2 << 1,
    PTO_CAUSE_UNACCESSED = 3 << 1,
    PTO_CAUSE_PEER = 8,
};

/* Of an ILLEGAL_INST */
#define PTO_CAUSE_NO_TILES 4

#endif
