/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checked bundles, which generated code points to
 *
 * Nothing tells a target that a translation block has gone, so these are never
 * freed. Equal headers share one, and the number is capped.
 */
#include "qemu/osdep.h"
#include "qemu/crc32c.h"
#include "tcg/bundle-cache.h"

#define MAX_BUNDLES 65536

static guint header_hash(gconstpointer header)
{
    return crc32c(0, header, sizeof(PTOHeader));
}

static gboolean header_equal(gconstpointer a, gconstpointer b)
{
    return !memcmp(a, b, sizeof(PTOHeader));
}

const PTOBundle *pto_bundle_intern(const PTOHeader *header,
                                   const PTOConfig *config)
{
    static GMutex lock;
    static GHashTable *bundles;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    PTOBundle *bundle;

    if (!bundles) {
        bundles = g_hash_table_new(header_hash, header_equal);
    }
    bundle = g_hash_table_lookup(bundles, header);
    if (!bundle && g_hash_table_size(bundles) < MAX_BUNDLES) {
        bundle = g_new0(PTOBundle, 1);
        bundle->header = *header;
        pto_bundle_check(bundle, config);
        g_hash_table_insert(bundles, &bundle->header, bundle);
    }
    return bundle;
}
