/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checked bundles, which generated code points to
 */
#ifndef PTO_TCG_BUNDLE_CACHE_H
#define PTO_TCG_BUNDLE_CACHE_H

#include "exec/translation-block.h"
#include "tile/bundle.h"

/* Before @tb is translated. Frees the bundles of code that has gone. */
void pto_bundle_cache_begin(const TranslationBlock *tb);

/* Those of LB0 to LB2 that the code gives as immediates. The rest are 0. */
typedef struct PTOConstantDimensions {
    uint16_t known; /* a bit for each */
    uint16_t value[PTO_DIMENSIONS];
} PTOConstantDimensions;

/* The checked form of @header, for as long as that block's code lasts. */
const PTOBundle *pto_bundle_intern(const PTOHeader *header,
                                   PTOConstantDimensions constants,
                                   const PTOConfig *config);

/* For a header that grew at run time. It lasts until the thread's next call. */
const PTOBundle *pto_bundle_recent(const PTOHeader *header, uint64_t bpc,
                                   const PTOConfig *config);

/* Another thread may have made it. Pairs with pto_bundle_intern(). */
static inline void pto_bundle_acquire(const PTOBundle *bundle)
{
    (void)qatomic_load_acquire(&bundle->serial);
}

#endif
