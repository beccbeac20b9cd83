/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE's block, tiles and wait, as text. The PE must be stopped.
 */
#ifndef PTO_OBSERVE_DESCRIBE_H
#define PTO_OBSERVE_DESCRIBE_H

#include "pe/pe.h"

void pto_describe_block(GString *text, CPUPTOState *env);
void pto_describe_tiles(GString *text, CPUPTOState *env);
/* The elements of one, as values or @raw bits; or else "Error: " and why. */
void pto_describe_tile(GString *text, CPUPTOState *env, const char *wanted,
                       bool raw);

/* Where each PE waits, and for what. Free it. */
char *pto_describe_deadlock(void);

#endif
