/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Encodings that mean something elsewhere. Needs nothing of QEMU.
 */
#ifndef PTO_ISA_FOREIGN_H
#define PTO_ISA_FOREIGN_H

#include "release.h"

typedef enum PTOHome {
    PTO_HOME_VECTOR,  /* the extension of two-level vector blocks */
    PTO_HOME_FORK,    /* the dialects of the LLVM fork */
    PTO_HOME_EARLIER, /* releases before ours */
    PTO_HOME_NONE,    /* reserved, and in use nowhere that we know of */
} PTOHome;

typedef struct PTOForeign {
    const char *name;
    PTOHome home;
    PTOReleases releases; /* in which it is foreign */
    unsigned bits;
    uint64_t mask, match;
} PTOForeign;

/* The reservation that an instruction lies in, or NULL. */
const PTOForeign *pto_reservation_find(PTOReleaseId release, uint64_t insn);

/* The same, or else an obsolete form. */
const PTOForeign *pto_foreign_find(PTOReleaseId release, uint64_t insn);

#endif
