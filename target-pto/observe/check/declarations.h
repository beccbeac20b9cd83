/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the program's source says is atomic
 */
#ifndef PTO_OBSERVE_CHECK_DECLARATIONS_H
#define PTO_OBSERVE_CHECK_DECLARATIONS_H

/* Whether that byte is, of the variable that starts at @variable. */
bool pto_is_declared_atomic(uint64_t variable, uint64_t offset);

/* Whether that load or store is one of C's or C++'s atomic functions. */
bool pto_is_written_atomic(uint64_t pc, bool is_store);

#endif
