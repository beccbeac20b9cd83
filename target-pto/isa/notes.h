/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ISA notes of an ELF file. Needs GLib, and nothing of QEMU.
 */
#ifndef PTO_ISA_NOTES_H
#define PTO_ISA_NOTES_H

#include "elf-file.h"
#include "isa.h"

typedef struct PTONote {
    char *name; /* of its release; safe to show */
    bool known;
    PTOReleaseId nearest; /* that we have; the default if it is not known */
    uint32_t hazards;     /* with which it must not run on that: PTOHazard */
} PTONote;

/* An array of PTONote. */
GArray *pto_file_notes(PTOSpan file);

#endif
