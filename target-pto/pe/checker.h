/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the checker is told of a PE's accesses, and of the order among PEs
 *
 * Call none of this unless pto_checking is set. Nothing here faults. The PE is
 * the caller's own, or one that stands still for it.
 */
#ifndef PTO_PE_CHECKER_H
#define PTO_PE_CHECKER_H

#include "pe/pe.h"

/* Fixed before the guest runs. */
extern bool pto_checking;

/* A bundle with so many is more likely to count than to signal. */
#define PTO_MANY_ATOMIC_LANES 8

typedef enum PTOTouch {
    PTO_TOUCH_LOAD,
    PTO_TOUCH_STORE,
    PTO_TOUCH_UPDATE, /* a store of what was just loaded, changed */
    PTO_TOUCH_ATOMIC,
    /* Of tiles, copies and fills */
    PTO_TOUCH_BLOCK_LOAD,
    PTO_TOUCH_BLOCK_STORE,
    PTO_TOUCH_BLOCK_ATOMIC,
    /* An atomic access has read what was there. */
    PTO_TOUCH_OBSERVE,
} PTOTouch;

/* Translation. A place lasts for ever. @name is NULL for a load or a store. */

typedef struct PTOPlace PTOPlace;

PTOPlace *pto_checker_place(uint64_t pc, uint64_t block, const char *name);

/* The argument for helper_checker_call(), if a function at @pc needs that. */
const void *pto_checker_function(uint64_t pc);

/* Bundles, before they access memory */

struct PTOBundle;
struct PTORun;
struct PTOTile;
struct PTOTransfer;

void pto_checker_transfer(const struct PTORun *run,
                          const struct PTOTransfer *transfer, PTOTouch touch);
/* The same, where @run is not filled in for the @bundle. */
void pto_checker_copy(const struct PTORun *run, const struct PTOBundle *bundle,
                      const struct PTOTransfer *transfer, PTOTouch touch);
void pto_checker_lanes(const struct PTORun *run, PTOTouch touch);
/* For lanes that are not listed. If false, nothing is done: list them. */
bool pto_checker_offsets(const struct PTORun *run,
                         const struct PTOTile *offsets, PTOTouch touch);
/* One of the pieces that a bundle loads from the object at @base. */
void pto_checker_piece(const struct PTORun *run, uint64_t base,
                       uint64_t address, uint32_t bytes, unsigned row);

/* Order. A @channel is any address of the host's that names the way. */

/* All that the PE has done comes before what a later receiver goes on to do. */
void pto_checker_send(CPUPTOState *env, const void *channel);
void pto_checker_receive(CPUPTOState *env, const void *channel);
void pto_checker_meet(CPUPTOState *const *envs, unsigned count);

#endif
