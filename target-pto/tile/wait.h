/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Waiting for other PEs: in a collective, at a barrier, or for a Shared tile
 */
#ifndef PTO_TILE_WAIT_H
#define PTO_TILE_WAIT_H

#include "state.h"

/* Under the core's lock.  A barrier has no @bundle. */
void pto_wait_begin(PTOTileFile *file, PTOMeeting why, const PTOBundle *bundle);

/* Returns when the wait has ended, or leaves the CPU loop to come again. */
void pto_wait(PTOTileFile *file, uintptr_t ra);

/* Under the core's lock.  Returns the PE's mask if it has halted, or else 0. */
unsigned pto_wait_end(PTOTileFile *file, PTOMeeting outcome);

/* Then, without the lock, for all whose waits have ended. */
void pto_wait_wake(PTOCoreTiles *core, unsigned asleep);

/* Shares @runs, which touch no memory, with the threads of PEs that wait. */
void pto_compute_in_parallel(PTOTileFile *file, PTORun *const *runs,
                             unsigned count);

#endif
