/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checked bundles, which generated code points to
 */
#ifndef PTO_TCG_BUNDLE_CACHE_H
#define PTO_TCG_BUNDLE_CACHE_H

#include "tile/bundle.h"

/* The checked form of @header, for ever; NULL once too many are kept. */
const PTOBundle *pto_bundle_intern(const PTOHeader *header,
                                   const PTOConfig *config);

#endif
