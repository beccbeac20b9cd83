/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A task's context, whole, as the registers hold it with mmu=on
 *
 * @ebarg is the registers from EBARG0 to EBARG_LC, and @header has
 * PTO_HEADER_WORDS, which are used only if EBARG0 says so. The rings, the GPRs
 * and CORE_STATE are left to the caller.
 */
#ifndef PTO_TCG_CONTEXT_H
#define PTO_TCG_CONTEXT_H

#include "cpu.h"

/* Takes the PE out of its block. env is up to date; TPC stays as it is. */
void pto_context_save(CPUPTOState *env, uint64_t *ebarg, uint64_t *header,
                      uint64_t resume_pc);

/* Any values are safe. Returns what is wrong, with nothing changed, or NULL. */
const char *pto_context_restore(CPUPTOState *env, const uint64_t *ebarg,
                                const uint64_t *header);

/* Leaves the PE between blocks, with nothing half done and no reservation. */
void pto_context_clear(CPUPTOState *env);

/* Raises a trap if ECONFIG denies this to a task. */
void pto_check_tile_rights(CPUPTOState *env, bool matrix, uintptr_t ra);

/*
 * Unpacking takes any bytes, and fails unless a guest could have made the
 * header. @offset is as in PTOBlock.
 */
#define PTO_PACKED_HEADER_BYTES                 \
    (PTO_HEADER_WORDS * sizeof(uint64_t) -      \
     sizeof_field(PTOBlock, dimension))

void pto_header_pack(uint8_t *bytes, const PTOHeader *header,
                     const uint16_t *offset);
bool pto_header_unpack(PTOHeader *header, uint16_t *offset,
                       const uint8_t *bytes, const PTOConfig *config);

#endif
