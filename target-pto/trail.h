/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How a PE came to be where it is. Kept for reports and the debugger: no guest
 * can see it, and it is no part of the saved state.
 */
#ifndef PTO_TRAIL_H
#define PTO_TRAIL_H

#include "isa/scalar.h"

/* How many nested traps a backtrace can go through. A power of two. */
#define PTO_TRAIL_TRAPS 4

/* Like a return address, @from lies just past the code that jumped. */
typedef struct PTOJump {
    uint64_t from, to;
} PTOJump;

/* All that a backtrace starts from. */
typedef struct PTOPosition {
    uint64_t gpr[PTO_GPRS];
    uint64_t pc, bpc;
    bool open;      /* a block is */
    bool leaving;   /* and will go to its target */
    bool half_done; /* the frame instruction at pc has moved sp */
    PTOJump jump;
} PTOPosition;

/* A trap whose handler has not returned. */
typedef struct PTOTrapped {
    PTOPosition position;
    uint64_t vector;
    PTOTrap trap;
} PTOTrapped;

/* Faults into one ring, between which the interrupted code did not go on. */
typedef struct PTOFaultRun {
    uint32_t count;
    uint32_t stalled; /* how many in a row were plainly of no use */
    uint32_t repeats; /* how many in a row had the same TPC */
    bool retried;     /* an ACRE has gone back to the last */
    uint64_t pc, sp;  /* at the last */
    uint64_t digest;  /* of the registers then, or after that ACRE */
    PTOTrap first_trap;
    uint64_t first_site;
} PTOFaultRun;

typedef struct PTOTrail {
    /* The last that was indirect, or that left the program's code. */
    PTOJump jump;
    PTOTrapped traps[PTO_TRAIL_TRAPS]; /* a ring */
    uint32_t newest, depth;
} PTOTrail;

#endif
