/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The checker's state, and the places that it knows
 */
#include "qemu/osdep.h"
#include "observe/check/tables.h"
#include "observe/symbols.h"

/*
 * Any store may prove to have raised a flag, and is then best told apart from
 * what follows it. That costs memory, so a busy place soon stops being so.
 */
#define FLAG_CREDIT_PER_PE 32

bool pto_checking;
Checker pto_checker;
QemuRecMutex pto_checker_lock;

static GHashTable *places;

static void __attribute__((constructor)) init_lock(void)
{
    qemu_rec_mutex_init(&pto_checker_lock);
}

static guint hash_place(gconstpointer key)
{
    const PTOPlace *place = key;

    return place->pc * 31 + place->caller;
}

static gboolean same_place(gconstpointer one, gconstpointer other)
{
    const PTOPlace *a = one, *b = other;

    return a->pc == b->pc && a->caller == b->caller && a->name == b->name;
}

static PTOFrameRule *library_frame(uint64_t pc)
{
    const char *name = pto_symbol_name(pc);
    PTOFrameRule rule;

    return (g_str_has_prefix(name, "_ZN3pto") ||
            g_str_has_prefix(name, "_ZNK3pto") ||
            g_str_has_prefix(name, "_ZZN3pto")) && pto_frame_rule(pc, &rule)
               ? g_memdup2(&rule, sizeof(rule)) : NULL;
}

static PTOPlace *intern_place(PTOPlace key)
{
    PTOPlace *place;

    QEMU_LOCK_GUARD(&pto_checker_lock);
    place = g_hash_table_lookup(places, &key);
    if (!place) {
        place = g_memdup2(&key, sizeof(key));
        place->number = g_hash_table_size(places);
        place->null_end = pto_null_end(key.pc);
        place->errand = pto_errand_at(key.pc);
        place->frame = library_frame(key.pc);
        place->flag_credit = FLAG_CREDIT_PER_PE * (int)pto_checker.pe_count;
        g_hash_table_add(places, place);
    }
    return place;
}

PTOPlace *pto_checker_place(uint64_t pc, uint64_t block, const char *name)
{
    return intern_place((PTOPlace) { .pc = pc, .block = block, .name = name });
}

PTOPlace *pto_place_for(CheckedPE *pe, uint64_t pc, uint64_t caller,
                        const char *name)
{
    PTOPlace **recent = &pe->recent_places[(pc ^ caller) / 2 % RECENT_PLACES];
    const PTOPlace *place = *recent;

    if (unlikely(!place || place->pc != pc || place->caller != caller ||
                 place->name != name)) {
        *recent = intern_place((PTOPlace) {
            .pc = pc, .block = pc, .caller = caller, .name = name,
        });
    }
    return *recent;
}

void pto_checker_reset(void)
{
    pto_checker_settle();
    pto_races_finish();
    pto_checker.has_overflowed = false;
    pto_clocks_reset();
    pto_heap_blocks_reset();
    if (pto_checker.pe_count > 1) {
        pto_footprints_reset();
        pto_tables_reset();
        pto_patches_reset();
        pto_shadow_reset();
        pto_races_reset();
    }
    for (unsigned n = 0; n < pto_checker.pe_count; n++) {
        pto_checker.pes[n]->call.function = NULL;
        pto_checker.pes[n]->stack = (Region) { };
    }
}

void pto_checker_start(const PTOCheckedMachine *machine)
{
    CPUState *cs;

    pto_checker.machine = *machine;
    CPU_FOREACH(cs) {
        CheckedPE *pe = g_new0(CheckedPE, 1);

        g_assert(cs->cpu_index < CHECKED_PES);
        pe->env = cpu_env(cs);
        pe->number = cs->cpu_index;
        pe->now = pe->number;
        pe->line_credit = MOST_LINE_CREDIT;
        for (int n = 0; n < ARRAY_SIZE(pe->conflict_lists); n++) {
            pe->conflict_lists[n] = g_array_new(false, false, sizeof(Conflict));
        }
        pe->conflicts = pe->conflict_lists[false];
        pe->dense_offsets = g_array_new(false, false, sizeof(uint32_t));
        pe->sifted_offsets = g_array_new(false, false, sizeof(uint32_t));
        pto_checker.pes[pe->number] = pe;
        pto_checker.pe_count++;
    }
    places = g_hash_table_new(hash_place, same_place);
    pto_objects_seal();
    pto_checker_reset();
    pto_checking = true;
}
