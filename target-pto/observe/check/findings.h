/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reporting what the checker has found
 */
#ifndef PTO_OBSERVE_CHECK_FINDINGS_H
#define PTO_OBSERVE_CHECK_FINDINGS_H

#include "observe/check/state.h"

typedef enum FindingKind {
    FINDING_OVERRUN,
    FINDING_FREED,
    FINDING_NULL,
    FINDING_READ_ONLY,
    FINDING_STACK,
    FINDING_RACE,
    FINDING_SUSPICION, /* which is only warned of */
} FindingKind;

typedef struct Finding Finding;

/* True only the first time for this place and kind. */
bool pto_is_news(PTOPlace *place, FindingKind kind);

/* The text goes on from "PE0: TSTORE ". The PE's backtrace follows it. */
Finding * G_GNUC_PRINTF(7, 8)
pto_finding_new(FindingKind kind, CheckedPE *pe, const PTOPlace *place,
                PTOTouch touch, uint64_t address, const Region *object,
                const char *format, ...);
void pto_finding_add_earlier(Finding *finding, const Record *earlier);
void pto_finding_add_remark(Finding *finding, const char *line);
void pto_finding_free(Finding *finding);
/* Frees it too. Says nothing if the same lines have had such a finding. */
void pto_finding_report(Finding *finding);

/* Warns, once for the place, that it may race with one like @earlier. */
void pto_suspect_race(PTOPlace *place, PTOTouch touch, const Record *earlier);

/* Where the PE is, given that it is at @place. */
void pto_position_at(CheckedPE *pe, const PTOPlace *place,
                     PTOPosition *position);

#endif
