/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Walking a PE's stack, from callee to caller and through traps
 */
#ifndef PTO_OBSERVE_UNWIND_H
#define PTO_OBSERVE_UNWIND_H

#include "cpu.h"

/* How control went from a frame to the one that was visited before it. */
typedef enum PTOLink {
    PTO_LINK_NONE,
    PTO_LINK_CALL,
    PTO_LINK_TRAP,
    PTO_LINK_SIGNAL,
    /* These three went where there is no code. */
    PTO_LINK_WILD_CALL,
    PTO_LINK_WILD_RETURN,
    PTO_LINK_WILD_JUMP,
} PTOLink;

typedef struct PTOStackFrame {
    uint64_t pc;   /* where it would go on */
    uint64_t site; /* a byte of the code that it is busy with */
    PTOLink link;
    PTOTrap trap; /* for PTO_LINK_TRAP */
} PTOStackFrame;

/* Only @frame is for the user. */
typedef struct PTOWalk {
    PTOStackFrame frame;

    CPUPTOState *env;
    PTOPosition position; /* the registers as they are in that frame */
    uint32_t known;       /* which of the GPRs are */
    bool innermost;       /* or the first below a trap */
    unsigned traps;       /* how many were passed */
    bool at_entry_point;
} PTOWalk;

/* env is up to date. */
void pto_position_of(CPUPTOState *env, PTOPosition *position);

/* The trap that is @age older than the newest, or NULL. */
const PTOTrapped *pto_trapped(CPUPTOState *env, unsigned age);

/* The PE must be stopped, or be the caller. */
void pto_walk_begin(PTOWalk *walk, CPUPTOState *env,
                    const PTOPosition *position);
/* False at the end. A damaged stack may have none. */
bool pto_walk_next(PTOWalk *walk);

#endif
