/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checked bundles, which generated code points to
 *
 * Each thread keeps those of the code that it has translated, and equal
 * headers with equal constants share one. QEMU frees code only by flushing all
 * of it, and otherwise gives a thread ever higher addresses, so a lower address
 * shows that all the earlier code has gone.
 */
#include "qemu/osdep.h"
#include "qemu/crc32c.h"
#include "tcg/bundle-cache.h"
#include "trace.h"

/* A prime, as such bundles begin just before the ends of pages. */
#define RECENT_BUNDLES 13

static __thread GHashTable *bundles;
static __thread uintptr_t last_tb;

typedef struct Interned {
    PTOBundle bundle;
    PTOConstantDimensions constants;
} Interned;

static bool header_equal(const PTOHeader *a, const PTOHeader *b)
{
    return !memcmp(a, b, sizeof(PTOHeader));
}

static guint interned_hash(gconstpointer key)
{
    const Interned *one = key;

    return crc32c(crc32c(0, (const uint8_t *)&one->constants,
                         sizeof(one->constants)),
                  (const uint8_t *)&one->bundle.header, sizeof(PTOHeader));
}

static gboolean interned_equal(gconstpointer one, gconstpointer other)
{
    const Interned *a = one, *b = other;

    return header_equal(&a->bundle.header, &b->bundle.header) &&
           !memcmp(&a->constants, &b->constants, sizeof(a->constants));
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
                                   PTOConstantDimensions constants,
                                   const PTOConfig *config)
{
    Interned key = { .bundle.header = *header, .constants = constants };
    Interned *found;

    if (!bundles) {
        bundles = g_hash_table_new_full(interned_hash, interned_equal, g_free,
                                        NULL);
    }
    found = g_hash_table_lookup(bundles, &key);
    if (!found) {
        found = g_memdup2(&key, sizeof(key));
        pto_bundle_check(&found->bundle, config, constants.known);
        g_hash_table_add(bundles, found);
        qatomic_store_release(&found->bundle.serial, found->bundle.serial);
    }
    return &found->bundle;
}

const PTOBundle *pto_bundle_recent(const PTOHeader *header, uint64_t bpc,
                                   const PTOConfig *config)
{
    static __thread PTOBundle recent[RECENT_BUNDLES];
    PTOBundle *bundle = &recent[bpc / 2 % RECENT_BUNDLES];

    if (!header_equal(&bundle->header, header)) {
        bundle->header = *header;
        pto_bundle_check(bundle, config, 0);
    }
    return bundle;
}
