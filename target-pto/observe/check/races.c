/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which conflicts are races, and which are how PEs synchronize
 *
 * Under TSO an atomic load or store is an ordinary instruction. So a word
 * counts as a flag once an atomic instruction has used it or a loop has polled
 * it, or if the program declares it atomic. A load of a flag comes after the
 * stores to it. As a word may prove to be a flag late, a conflict that this
 * would excuse is reported only at the end.
 */
#include "qemu/osdep.h"
#include "observe/check/declarations.h"
#include "observe/check/findings.h"
#include "observe/check/items.h"
#include "observe/check/tables.h"
#include "observe/check/tags.h"
#include "observe/debug-info.h"
#include "observe/symbols.h"
#include "observe/unwind.h"
#include "pe/memory.h"

typedef struct Pair {
    const PTOPlace *places[2];
    bool excusable;

    /* While it may yet be excused */
    uint64_t address;
    Finding *finding;
} Pair;

static GHashTable *pairs;
static GQueue suspects; /* of Pair */

static guint hash_pair(gconstpointer key)
{
    const Pair *pair = key;

    return pair->places[0]->pc * 31 + pair->places[1]->pc;
}

static gboolean same_pair(gconstpointer one, gconstpointer other)
{
    const Pair *a = one, *b = other;

    return a->places[0] == b->places[0] && a->places[1] == b->places[1] &&
           a->excusable == b->excusable;
}

void pto_races_reset(void)
{
    uint64_t size = BITS_TO_LONGS(pto_checker.machine.ram_size) * sizeof(long);

    if (!pairs) {
        pairs = g_hash_table_new_full(hash_pair, same_pair, g_free, NULL);
    }
    pto_checker.flags = pto_renew_zeros(pto_checker.flags, size);
}

/* Flags */

static void note_flag(uint64_t address, uint64_t size)
{
    QEMU_LOCK_GUARD(&pto_checker_lock);
    bitmap_set_atomic(pto_checker.flags, (long)address, (long)size);
    for (GList *link = suspects.head, *next; link; link = next) {
        Pair *pair = link->data;

        next = link->next;
        if (pair->address - address < size) {
            g_queue_delete_link(&suspects, link);
            pto_finding_free(pair->finding);
            g_hash_table_remove(pairs, pair);
        }
    }
}

static void note_atomic(PTOPlace *place, uint64_t address, uint64_t size)
{
    bool is_new = !is_flag(address) || !is_flag(address + size - 1);

    if (is_new) {
        note_flag(address, size);
    }
    if (qatomic_read(&place->bins) < HISTOGRAM_WORDS &&
        (is_new || is_table(address / CHECKED_PAGE, true))) {
        qatomic_inc(&place->bins);
    }
}

void pto_races_forget(CheckedPE *pe, uint64_t address, uint64_t size)
{
    uint64_t end = address + size;

    pto_shadow_forget(pe, address, size);
    pto_footprints_forget(pe, address, size);
    pto_tables_forget(address, size);
    pto_patches_forget(address, size);
    if (find_next_bit(pto_checker.flags, end, address) < end) {
        bitmap_test_and_clear_atomic(pto_checker.flags, (long)address,
                                     (long)size);
    }
}

/* Those of libc++ in which all that PEs share is a flag. */
static bool is_atomic_function(const char *symbol)
{
    return g_regex_match_simple(
        "^_ZN.*(__cxx_atomic_|__atomic_ref_base|11__call_onceERVm)", symbol,
        0, 0);
}

static bool is_in_atomic_code(const Record *access)
{
    PTOPlace *place = access->place;

    if (!place->in_atomic_code) {
        place->in_atomic_code =
            pto_is_written_atomic(place->pc, touch_writes(access->touch)) ||
            is_atomic_function(pto_symbol_name(place->pc)) ? 1 : -1;
    }
    return place->in_atomic_code > 0;
}

static bool has_reserved_name(const PTOPlace *place)
{
    const char *name = pto_symbol_name(place->pc);

    return name[0] == '_' && (g_ascii_islower(name[1]) || name[1] == '_') &&
           !g_str_equal(name, "_start") && !place->errand;
}

static bool has_lines(const PTOPlace *place)
{
    PTOSourceLine lines[PTO_MAX_INLINED];

    pto_source_lines(place->pc, lines);
    return lines->file;
}

/* C libraries look at a stream's flags before they lock it, on purpose. */
static bool is_within_library(const PTOPlace *a, const PTOPlace *b)
{
    return has_reserved_name(a)
               ? has_reserved_name(b) || (!b->errand && !has_lines(b))
               : has_reserved_name(b) && !a->errand && !has_lines(a);
}

/* C++ lets threads use them at once, and libc++ takes no lock for that. */
static bool is_in_standard_stream(uint64_t address)
{
    const char *name = pto_object_at(address).name;

    return name && g_str_has_prefix(name, "_ZNSt3__1") &&
           g_regex_match_simple("^_ZNSt3__1L?\\d(__|mb_)?w?c(in|out|err|log)E$",
                                name, 0, 0);
}

/* C++'s guards of static variables are, too. */
static bool is_declared_atomic(uint64_t address)
{
    Region object = pto_object_at(address);

    return object.kind == REGION_SYMBOL &&
           (g_str_has_prefix(object.name, "_ZGV") ||
            pto_is_declared_atomic(object.start, address - object.start));
}

/* The loop may be in a caller, which is known only while the PE is there. */
static LoadUse use_of(CheckedPE *pe, PTOPlace *place, bool is_there)
{
    uint64_t callers[POLL_CALLERS + 1] = { };
    PTOPosition position;
    PTOWalk walk;

    if (place->errand) {
        return USE_DATA;
    }
    if (place->use_is_final || (place->use && !is_there)) {
        return place->use;
    }
    if (is_there) {
        pto_position_at(pe, place, &position);
        pto_walk_begin(&walk, pe->env, &position);
        for (int n = 0; n < POLL_CALLERS && pto_walk_next(&walk) &&
                        walk.frame.link == PTO_LINK_CALL; n++) {
            callers[n] = walk.frame.pc;
        }
    }
    place->use = pto_use_of_load(pe->env, place, callers);
    place->use_is_final = is_there || place->use == USE_POLL;
    return place->use;
}

/* Conflicts */

static bool is_block(PTOTouch touch)
{
    return touch == PTO_TOUCH_BLOCK_LOAD || touch == PTO_TOUCH_BLOCK_STORE;
}

static bool are_scalar(const Record *a, const Record *b)
{
    return !is_block(a->touch) && !is_block(b->touch);
}

/* Whether the two would be in order on a flag. */
static bool is_excusable(PTOTouch a, PTOTouch b)
{
    if (a == PTO_TOUCH_LOAD || b == PTO_TOUCH_LOAD) {
        return true;
    }
    return !is_block(a) && !is_block(b) && a != PTO_TOUCH_UPDATE &&
           b != PTO_TOUCH_UPDATE;
}

static bool polls(CheckedPE *pe, const Record *access, bool is_there)
{
    return access->touch == PTO_TOUCH_LOAD &&
           use_of(pe, access->place, is_there) == USE_POLL;
}

static void describe_race(CheckedPE *pe, const Record *later,
                          const Conflict *conflict, Pair *pair)
{
    uint64_t address = conflict->address;
    Region object = pto_object_at(address);
    g_autofree char *name = object.kind ? pto_object_text(&object) : NULL;
    g_autofree char *what =
        name ? g_strdup_printf("byte %" PRIu64 " of %s", address - object.start,
                               name)
             : g_strdup_printf("0x%" PRIx64, address);

    pair->address = address;
    pair->finding = pto_finding_new(
        FINDING_RACE, pe, later->place, later->touch, address, &object,
        "%s %s, in a data race with PE%u",
        touch_writes(later->touch) ? "writes" : "reads", what,
        (unsigned)(conflict->earlier.stamp % CHECKED_PES));
    pto_finding_add_earlier(pair->finding, &conflict->earlier);
    if (pair->excusable && are_scalar(later, &conflict->earlier) &&
        !has_lines(later->place) && !has_lines(conflict->earlier.place)) {
        pto_finding_add_remark(pair->finding, "If the word is atomic, compile "
                               "with -g, so that the checker can tell");
    }
    if (pair->excusable) {
        g_queue_push_tail(&suspects, pair);
    } else {
        pto_finding_report(g_steal_pointer(&pair->finding));
    }
}

/* True if the PE may act on the value that it has found. */
static bool judge_slowly(CheckedPE *pe, const Record *later,
                         const Conflict *conflict, uint64_t address,
                         uint64_t size)
{
    const Record *earlier = &conflict->earlier;
    bool scalar = are_scalar(later, earlier);
    Pair key = {
        { later->place, earlier->place },
        is_excusable(later->touch, earlier->touch),
    };

    QEMU_LOCK_GUARD(&pto_checker_lock);
    if (polls(pe, later, !pe->late_gpr) || polls(pe, earlier, false) ||
        (scalar &&
         (is_in_atomic_code(later) || is_in_atomic_code(earlier) ||
          (!g_hash_table_contains(pairs, &key) &&
           is_declared_atomic(conflict->address))))) {
        if (size <= FLAG_BYTES) {
            note_flag(address, size);
        }
        return true;
    }
    if (!g_hash_table_contains(pairs, &key) &&
        !(scalar && key.excusable && is_flag(conflict->address)) &&
        !is_in_standard_stream(conflict->address)) {
        Pair *pair = g_memdup2(&key, sizeof(key));

        g_hash_table_add(pairs, pair);
        if (!scalar || !is_within_library(later->place, earlier->place)) {
            describe_race(pe, later, conflict, pair);
        }
    }
    return scalar && later->touch == PTO_TOUCH_LOAD &&
           (is_flag(conflict->address) || later->place->use == USE_DECISION);
}

static void __attribute__((noinline))
judge(CheckedPE *pe, const Record *later, uint64_t address, uint64_t size)
{
    settle(pe);
    for (unsigned n = 0; n < pe->conflicts->len; n++) {
        const Conflict *conflict = &g_array_index(pe->conflicts, Conflict, n);
        const Record *earlier = &conflict->earlier;
        bool is_excused = is_flag(conflict->address) &&
                          is_excusable(later->touch, earlier->touch) &&
                          are_scalar(later, earlier);

        if (conflict->is_vague) {
            if (!is_excused) {
                pto_suspect_race(later->place, later->touch, earlier);
            }
        } else if (pe->late_gpr) {
            /* The write may have come after the read, and in good order. */
            if (!is_excused && !pto_may_have_heard(earlier, pe->now)) {
                judge_slowly(pe, later, conflict, address, size);
            }
        } else if (is_block(earlier->touch) && comes_before(pe, earlier->stamp)) {
            continue; /* as the store that it has just read from was later */
        } else if ((is_excused ||
                    judge_slowly(pe, later, conflict, address, size)) &&
                   later->touch == PTO_TOUCH_LOAD) {
            pto_learn_from(pe, earlier);
        }
    }
    g_array_set_size(pe->conflicts, 0);
    tick_after_learning(pe);
}

static inline void judge_any(CheckedPE *pe, PTOPlace *place, uint64_t address,
                             uint64_t size, PTOTouch touch)
{
    if (unlikely(pe->conflicts->len)) {
        judge(pe, &(Record) { .place = place, .touch = touch }, address, size);
    }
}

bool pto_races_cover(CheckedPE *pe, uint64_t address, uint64_t size)
{
    uint64_t end = address + size;

    return end > address &&
           (likely(end <= pe->env->ram_end) ||
            (end <= pto_checker.machine.ram_size &&
             pto_memory_is_ram(pe->env, address, size, MMU_DATA_STORE)));
}

static inline void meet_maps(CheckedPE *pe, uint64_t address, uint64_t size,
                             PTOTouch touch)
{
    if (unlikely(may_meet_footprints(touch, address, address + size)) &&
        touch != PTO_TOUCH_OBSERVE) {
        pto_footprints_meet(pe, address, size, touch);
    }
    if (unlikely(qatomic_read(&pto_checker.has_histograms)) &&
        !touch_is_atomic(touch)) {
        pto_tables_meet(pe, address, size, touch, true);
    }
}

static void finish_observing(CheckedPE *pe)
{
    for (unsigned n = 0; n < pe->conflicts->len; n++) {
        pto_learn_from(pe, &g_array_index(pe->conflicts, Conflict, n).earlier);
    }
    if (unlikely(pe->conflicts->len)) {
        g_array_set_size(pe->conflicts, 0);
    }
    tick_after_learning(pe);
}

/* Whoever hears of a store also hears of the gathers before it. */
static inline void prepare_for(CheckedPE *pe, PTOPlace *place, uint64_t address,
                               PTOTouch touch)
{
    pay_tick(pe, touch);
    if (unlikely(pe->postponed_gathers) && touch_writes(touch) &&
        (touch_is_atomic(touch) || may_raise_flags(place) ||
         is_flag(address))) {
        pto_settle_gathers(pe);
    }
}

void pto_races_access(CheckedPE *pe, PTOPlace *place, uint64_t address,
                      uint64_t size, PTOTouch touch)
{
    if (!pto_races_cover(pe, address, size)) {
        return;
    }
    if (unlikely(touch == PTO_TOUCH_ATOMIC || touch == PTO_TOUCH_OBSERVE)) {
        settle(pe);
        note_atomic(place, address, size);
    }
    if (unlikely(pe->postponed_gathers) && touch == PTO_TOUCH_BLOCK_STORE) {
        pto_drop_gathers_within(pe, address, address + size);
    }
    prepare_for(pe, place, address, touch);
    pto_shadow_access(pe, place, address, size, touch);
    pto_races_conclude(pe, place, address, size, touch);
}

void pto_races_conclude(CheckedPE *pe, PTOPlace *place, uint64_t address,
                        uint64_t size, PTOTouch touch)
{
    meet_maps(pe, address, size, touch);
    if (unlikely(touch == PTO_TOUCH_OBSERVE)) {
        finish_observing(pe);
        return;
    }
    if (qatomic_read(&pto_checker.grids_in_use)) {
        pto_patches_meet(pe, address, size, touch);
    }
    judge_any(pe, place, address, size, touch);
    if (touch == PTO_TOUCH_ATOMIC) {
        tick_after_atomic(pe, place, touch);
    } else if ((touch == PTO_TOUCH_STORE || touch == PTO_TOUCH_UPDATE) &&
               (may_raise_flags(place) || is_flag(address)) && !place->errand) {
        tick(pe);
    }
}

void pto_races_rows(CheckedPE *pe, PTOPlace *place, const Rows *rows,
                    PTOTouch touch)
{
    prepare_for(pe, place, rows->first, touch);
    pto_patches_add(pe, place, rows, touch);
    if (may_meet_footprints(touch, rows->first, end_of_rows(rows)) ||
        qatomic_read(&pto_checker.has_histograms)) {
        for (unsigned n = 0; n < rows->count; n++) {
            meet_maps(pe, rows->first + n * rows->stride, rows->bytes, touch);
        }
    }
    judge_any(pe, place, rows->first, rows->bytes, touch);
}

static size_t count_neighbours(const Lanes *lanes, size_t first)
{
    size_t n = first + 1;

    while (n < lanes->count &&
           lanes->offsets[n] == lanes->offsets[n - 1] + lanes->size) {
        n++;
    }
    return n - first;
}

/* Neighbours go to the shadow together, and all go to the maps at once. */
void pto_races_atomic_lanes(CheckedPE *pe, PTOPlace *place, Lanes *lanes)
{
    PTOTouch touch = PTO_TOUCH_BLOCK_ATOMIC;

    prepare_for(pe, place, lanes->start, touch);
    pto_shadow_begin_update(pe, place, lanes);
    for (size_t first = 0, count; first < lanes->count; first += count) {
        size_t neighbours = count_neighbours(lanes, first);
        uint64_t size = neighbours * lanes->size, address;

        count = neighbours == 1 && !fills_histogram(place)
                    ? pto_shadow_update(pe, place, lanes, first) : 0;
        if (count) {
            address = lanes->base + lanes->offsets[first + count - 1];
        } else {
            count = neighbours;
            address = lanes->base + lanes->offsets[first];
            pto_shadow_access(pe, place, address, size, touch);
        }
        judge_any(pe, place, address, size, touch);
    }
    smp_mb(); /* a repeat has taken no lock */
    pto_footprints_meet_lanes(pe, place, touch, lanes);
}

void pto_races_observe_lanes(CheckedPE *pe, PTOPlace *place, const Lanes *lanes)
{
    settle(pe);
    pay_tick(pe, PTO_TOUCH_OBSERVE);
    pto_shadow_observe(pe, place, lanes);
    FOR_EACH_ADDRESS(address, lanes) {
        note_atomic(place, address, lanes->size);
        meet_maps(pe, address, lanes->size, PTO_TOUCH_OBSERVE);
    }
    finish_observing(pe);
}

/* As neither side is a poll, no word can prove to be a flag. */
void pto_races_judge_lanes(CheckedPE *pe, PTOPlace *place, PTOTouch touch)
{
    judge_any(pe, place, 0, 0, touch);
}

void pto_races_finish(void)
{
    Pair *pair;

    QEMU_LOCK_GUARD(&pto_checker_lock);
    while ((pair = g_queue_pop_head(&suspects))) {
        pto_finding_report(g_steal_pointer(&pair->finding));
    }
}
