/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an ELF file's code shows of its compiler and its release. Needs GLib,
 * and nothing of QEMU.
 */
#ifndef PTO_ISA_CENSUS_H
#define PTO_ISA_CENSUS_H

#include "elf-file.h"
#include "isa.h"

typedef enum PTOHazard {
#define HAZARD(name, text) PTO_HAZARD_##name,
#include "hazards.def"
#undef HAZARD
} PTOHazard;

#define PTO_HAZARD_BIT(name) (1U << PTO_HAZARD_##name)

typedef struct PTOSighting {
    uint64_t count;
    uint64_t first; /* instruction */
} PTOSighting;

typedef struct PTOCensus {
    uint64_t alu[4], compare[4]; /* by the code of their modifier */
    uint64_t selects, thread_ids;
    uint64_t tile_operands, old_tile_operands;
    uint64_t fork_starts;
    PTOSighting call_starts; /* the fork's, and the last release's too */
    /* What only the first release has, only the last, or each in its sense. */
    PTOSighting early, late, ambiguous;
    uint32_t hazards;
} PTOCensus;

PTOCensus pto_census(PTOSpan file, PTODialectId dialect);

/* What the first of these is, or NULL for none. */
const char *pto_hazard_text(uint32_t hazards);

#endif
