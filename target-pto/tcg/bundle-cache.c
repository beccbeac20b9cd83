/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checked bundles, which generated code points to
 *
 * Each thread keeps those of the code that it has translated, and equal
 * headers share one. QEMU frees code only by flushing all of it, and otherwise
 * gives a thread ever higher addresses, so a lower address shows that all
 * the earlier code has gone.
 */
#include "qemu/osdep.h"
#include "qemu/crc32c.h"
#include "tcg/bundle-cache.h"
#include "trace.h"

/* A prime, as such bundles begin just before the ends of pages. */
#define RECENT_BUNDLES 13

static __thread GHashTable *bundles;
static __thread uintptr_t last_tb;

static guint header_hash(gconstpointer header)
{
    return crc32c(0, header, sizeof(PTOHeader));
}

static gboolean header_equal(gconstpointer a, gconstpointer b)
{
    return !memcmp(a, b, sizeof(PTOHeader));
}

void pto_bundle_cache_begin(const TranslationBlock *tb)
{
    if ((uintptr_t)tb < last_tb && bundles) {
        trace_pto_bundles_drop(g_hash_table_size(bundles));
        g_clear_pointer(&bundles, g_hash_table_destroy);
    }
    last_tb = (uintptr_t)tb;
}

const PTOBundle *pto_bundle_intern(const PTOHeader *header,
                                   const PTOConfig *config)
{
    PTOBundle *bundle;

    if (!bundles) {
        bundles = g_hash_table_new_full(header_hash, header_equal, NULL,
                                        g_free);
    }
    bundle = g_hash_table_lookup(bundles, header);
    if (!bundle) {
        bundle = g_new0(PTOBundle, 1);
        bundle->header = *header;
        pto_bundle_check(bundle, config);
        g_hash_table_insert(bundles, &bundle->header, bundle);
        qatomic_store_release(&bundle->serial, bundle->serial);
    }
    return bundle;
}

const PTOBundle *pto_bundle_recent(const PTOHeader *header, uint64_t bpc,
                                   const PTOConfig *config)
{
    static __thread PTOBundle recent[RECENT_BUNDLES];
    PTOBundle *bundle = &recent[bpc / 2 % RECENT_BUNDLES];

    if (!header_equal(&bundle->header, header)) {
        bundle->header = *header;
        pto_bundle_check(bundle, config);
    }
    return bundle;
}
