/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The checker, as the board sees it
 */
#ifndef PTO_OBSERVE_CHECK_CHECK_H
#define PTO_OBSERVE_CHECK_CHECK_H

#include "isa/elf-file.h"
#include "pe/checker.h"

typedef struct PTOCheckedMachine {
    uint64_t ram_size;
    uint64_t stacks, stack_size; /* one for each PE, or a size of 0 */
    uint64_t spare_memory;       /* see allowance.c */
    void (*stop)(void);          /* for when it makes no sense to go on */
} PTOCheckedMachine;

/* These come in this order, once the PEs exist. @file must last. */
void pto_checker_add_program(const char *name, PTOSpan file);
void pto_checker_add_raw_image(const char *name, uint64_t size);
void pto_checker_start(const PTOCheckedMachine *machine);

/* Warns of something that will not be found. */
void G_GNUC_PRINTF(1, 2) pto_checker_cannot(const char *format, ...);

/* Judges the accesses that were left for later. No PE may be running. */
void pto_checker_settle(void);

/* Forgets what the program did, but for the findings. No PE may be running. */
void pto_checker_reset(void);

/* Reports what was kept to the end. Gives "findings" and "unchecked". */
QDict *pto_checker_finish(void);

#endif
