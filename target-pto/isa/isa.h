/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How code is to be read: a release of the ISA, in a compiler's dialect.
 * Needs GLib, and nothing of QEMU.
 */
#ifndef PTO_ISA_ISA_H
#define PTO_ISA_ISA_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "release.h"

typedef enum PTOFeature {
#define FEATURE(name, releases) PTO_FEATURE_##name,
#include "features.def"
#undef FEATURE
} PTOFeature;

typedef enum PTODialectId {
    PTO_DIALECT_ASL,
    PTO_DIALECT_LINXV5,
    PTO_DIALECT_LINX64,
    PTO_DIALECTS
} PTODialectId;

typedef enum PTODeparture {
#define DEPARTURE(name, ...) PTO_##name,
#define VARIANT DEPARTURE
#include "departures.def"
#undef VARIANT
#undef DEPARTURE
    PTO_DEPARTURES
} PTODeparture;

#define PTO_DEPARTURE_BIT(name) (1U << PTO_##name)

/* What a compiler's programs expect, beside their instructions. */
typedef struct PTODialect {
    const char *name;
    const char *compiler;   /* NULL for the ASL's */
    const char *sign;       /* in the .comment of its files */
    unsigned call_register; /* holds a system call's number (D16) */
    bool runs_on_a_core;    /* four PEs in lockstep, with D20 and D21 */
} PTODialect;

extern const char *const pto_release_names[PTO_RELEASES];
extern const PTODialect pto_dialects[PTO_DIALECTS];
/* The property that sets each variant, and NULL for other departures. */
extern const char *const pto_variant_names[PTO_DEPARTURES];

/* All zero is the default. toolchain/isa/disassembler.py has this too. */
typedef struct PTOIsa {
    PTOReleaseId release;
    PTODialectId dialect;
    uint32_t departures; /* a bit for each */
} PTOIsa;

static inline bool pto_isa_has(const PTOIsa *isa, PTOFeature feature)
{
    static const PTOReleases releases_of[] = {
#define FEATURE(name, releases) PTO_IN_##releases,
#include "features.def"
#undef FEATURE
    };
    return pto_release_in(isa->release, releases_of[feature]);
}

static inline bool pto_isa_departs(const PTOIsa *isa, PTODeparture departure)
{
    return isa->departures >> departure & 1;
}

static inline const PTODialect *pto_isa_dialect(const PTOIsa *isa)
{
    return &pto_dialects[isa->dialect];
}

/* The departures that a dialect always has, and those that it may have. */
uint32_t pto_dialect_departures(PTODialectId dialect);
uint32_t pto_dialect_variants(PTODialectId dialect);

/* What the user has asked for. All zero leaves everything to the file. */
typedef struct PTOIsaChoice {
    bool has_release, has_dialect;
    PTOReleaseId release;
    PTODialectId dialect;
    uint32_t given, on; /* variants */
    bool unchecked;     /* it holds even if the file contradicts it */
} PTOIsaChoice;

/* Sets "release", "dialect" or a variant. Returns NULL, or what is wrong. */
char *pto_isa_choice_set(PTOIsaChoice *choice, const char *name,
                         const char *value);

/* The settings that choose just this one, as "NAME=VALUE,...". */
char *pto_isa_settings(const PTOIsa *isa);

#endif
