/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tiles behind a capacity fault
 */
#include "qemu/osdep.h"
#include "observe/backtrace.h"
#include "observe/capacity.h"

static void append_charge(GString *text, const char *name, uint32_t charge)
{
    g_string_append_printf(text, "\n    %-5s %7u bytes", name, charge);
}

/* Returns its charge. */
static uint32_t append_tile(GString *text, const char *name,
                            const PTOTile *tile, uint64_t origin,
                            bool for_each_pe)
{
    append_charge(text, name, pto_tile_charge(tile));
    if (for_each_pe) {
        g_string_append_printf(text, " (%u x %u PEs)", tile->size,
                               tile->copies);
    }
    g_string_append_printf(text, ", %s", pto_shape_text(&tile->shape).text);
    /* Saved state does not hold it. */
    if (origin) {
        g_string_append(text, ", made in ");
        pto_append_place(text, origin);
    }
    return pto_tile_charge(tile);
}

void pto_append_overflow(GString *text, CPUPTOState *env,
                         const PTOOverflow *overflow)
{
    uint32_t listed = overflow->added;
    bool for_each_pe = !pto_inspect_usage(env->tiles).two_pools;

    g_string_append(text, "\n  The tiles that were live");
    if (overflow->origin) {
        g_string_append(text, " in ");
        pto_append_place(text, overflow->origin);
    }
    g_string_append_c(text, ':');
    for (uint64_t left = overflow->tiles; left; left &= left - 1) {
        unsigned selector = ctz64(left);

        listed += append_tile(text, pto_tile_name(selector),
                              pto_inspect_local(env->tiles, selector),
                              pto_inspect_local_origin(env->tiles, selector),
                              for_each_pe);
    }
    for (unsigned id = 0; overflow->shared && id < PTO_SHARED_TILES; id++) {
        const PTOTile *tile = pto_inspect_shared(env->tiles, id);

        if (qatomic_load_acquire(&tile->size)) {
            g_autofree char *name = g_strdup_printf("S%u", id);

            listed += append_tile(text, name, tile,
                                  pto_inspect_shared_origin(env->tiles, id),
                                  for_each_pe);
        }
    }
    if (listed < overflow->bytes) {
        append_charge(text, "gone", overflow->bytes - listed);
        g_string_append(text, ", in tiles that have been released since");
    }
    if (overflow->added) {
        append_charge(text, "new", overflow->added);
        g_string_append(text, ", for this bundle");
    }
}
