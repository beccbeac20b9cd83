/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For reports: who made the program, and whose a refused encoding is
 */
#ifndef PTO_OBSERVE_ORIGIN_H
#define PTO_OBSERVE_ORIGIN_H

#include "isa/isa.h"

/* Takes the string, which is NULL if the file names no compiler. */
void pto_origin_set_compiler(char *compiler);

/* Appends a line for each thing that is known, about a fault at @insn. */
void pto_append_origin(GString *text, const PTOIsa *isa, uint64_t insn);

#endif
