/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a PE has done since the machine was made
 */
#ifndef PTO_PE_COUNTS_H
#define PTO_PE_COUNTS_H

typedef struct PTOCounts {
    bool on;       /* or else no code is generated to count */
    bool timed;
    int64_t limit; /* on instructions; 0 for none */

    /* An instruction counts as it starts, and not if it is unwound. */
    int64_t instructions, bundles;
    int64_t host_ns;
    int64_t *in_profile; /* where the last instruction has counted, too */
} PTOCounts;

/* The instruction in hand will start again, or has had no effect. */
static inline void pto_counts_take_back(PTOCounts *counts)
{
    counts->instructions--;
    if (counts->in_profile) {
        --*counts->in_profile;
    }
}

#endif
