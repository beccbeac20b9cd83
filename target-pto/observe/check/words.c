/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The shadow's short ways, for a scalar access that is aligned
 */
#include "qemu/osdep.h"
#include "observe/check/words.h"

static inline bool suits_tables(const Access *access)
{
    return access->touch == PTO_TOUCH_LOAD ||
           (touch_is_atomic(access->touch) && fills_histogram(access->place));
}

static inline bool meets_its_like(const Access *access, Cell list)
{
    return list && record_at(list)->touch == access->touch &&
           record_at(list)->stamp % CHECKED_PES != access->pe->number;
}

static bool __attribute__((noinline))
is_harmless(const Access *access, Cell list)
{
    Access anywhere = { access->pe, NULL, access->touch };
    Cell same;

    if (list && !recall(&anywhere, list, &same)) {
        if (!pto_list_is_clear(access, list, NULL)) {
            return false;
        }
        remember(&anywhere, list, list);
    }
    return true;
}

/* In a table an access leaves the shadow as it is, unless it has a conflict. */
static bool __attribute__((noinline)) uses_table(const Access *access)
{
    uint64_t size = access->end - access->start;
    bool way = touch_writes(access->touch);

    if (!way && pto_table_look_up(access->pe, access->place, access->start,
                                  size, access->version)) {
        return true;
    }
    if (!pto_table_use(access->pe, access->place, access->start, size,
                       access->touch) ||
        !is_quiet(access)) {
        return false;
    }
    if (may_race_with_lookups(access->touch) &&
        has_users(access->start / CHECKED_PAGE, false)) {
        pto_tables_meet(access->pe, access->start, size, access->touch, false);
    }
    return true;
}

static inline bool lock_if_quiet(const Access *access)
{
    return qatomic_cmpxchg(version_of(access->start / CHECKED_PAGE),
                           access->version,
                           access->version + 1) == access->version;
}

/* With the page's lock, which it gives up. The PE had so many @misses. */
FOR_SIZE void replace_list(unsigned size, const Access *access, Cell list,
                           Cell after, unsigned misses)
{
    put_list(size, access->pe, access->start, after);
    if ((access->pe->misses != misses ||
         pto_shadow.has_homes[access->start / CHECKED_PAGE]) &&
        suits_tables(access) && meets_its_like(access, list)) {
        pto_table_count_miss(access->start, touch_writes(access->touch));
    }
    unlock_changed(access, access->version);
}

/* False, with nothing done, unless its bytes have one list in a quiet page. */
FOR_SIZE bool access_scalar(unsigned size, Access *access)
{
    uint64_t address = access->start, page = address / CHECKED_PAGE;
    unsigned misses = access->pe->misses;
    bool way = touch_writes(access->touch);
    bool in_table = suits_tables(access) && is_table(page, way);
    bool will_change = access->touch == PTO_TOUCH_ATOMIC && !in_table;
    Cell list, after;
    bool is_known;

    if (will_change) {
        pto_fetch_line(version_of(page), true);
    }
    note_version(access);
    if (unlikely(in_table) &&
        pto_table_is_clear(access->pe, page, way, access->version) &&
        uses_table(access)) {
        return true;
    }
    list = find_list(size, access, will_change);
    if (list & SPLIT) {
        return false;
    }
    if (unlikely(access->touch == PTO_TOUCH_OBSERVE)) {
        observe(access->pe, list);
        return true;
    }
    if (is_repeat_of(access, list)) {
        return true;
    }
    is_known = recall(access, list, &after);
    if ((is_known && after == list) ||
        (in_table && is_harmless(access, list) && uses_table(access))) {
        return true;
    }
    if (!lock_if_quiet(access)) {
        return false;
    }
    if (!is_known) {
        after = pto_list_with(access, list, address);
    }
    replace_list(size, access, list, after, misses);
    return true;
}

/* The long way would wait too, and would change the shadow of a table. */
static bool waits_for_page(const Access *access)
{
    uint64_t page = access->start / CHECKED_PAGE;

    if (is_quiet(access)) {
        return false;
    }
    for (unsigned spins = 0; qatomic_read(version_of(page)) & 1; spins++) {
        pto_lock_pause(spins);
    }
    return true;
}

void pto_shadow_access(CheckedPE *pe, PTOPlace *place, uint64_t address,
                       uint64_t size, PTOTouch touch)
{
    Access access = { pe, place, touch, address, address + size };

    if (is_aligned_scalar(address, size)) {
        do {
            if (WITH_SIZE(size, access_scalar, &access)) {
                return;
            }
        } while (waits_for_page(&access));
    }
    pto_shadow_rows(pe, place, &(Rows) { address, 0, size, 1 }, touch);
}

/* Ordinary loads and stores, whose step the PE has made before */

FOR_SIZE void access_plainly(unsigned size, CheckedPE *pe, PTOPlace *place,
                             uint64_t address, PTOTouch touch)
{
    Access access = { pe, place, touch, address, address + size };
    Cell list, after;

    note_version(&access);
    after = list = find_list(size, &access, false);
    if (unlikely(list & SPLIT) ||
        (!is_repeat_of(&access, list) && !recall(&access, list, &after)) ||
        (after != list && !lock_if_quiet(&access))) {
        pto_races_access(pe, place, address, size, touch);
        return;
    }
    if (after != list) {
        replace_list(size, &access, list, after, pe->misses);
    }
    if (unlikely(may_meet_maps(pe, touch, address, size) ||
                 qatomic_read(&pto_checker.has_histograms) ||
                 pe->conflicts->len)) {
        pto_races_conclude(pe, place, address, size, touch);
    }
}

void pto_words_load(CheckedPE *pe, PTOPlace *place, uint64_t address,
                    uint64_t size)
{
    WITH_SIZE(size, access_plainly, pe, place, address, PTO_TOUCH_LOAD);
}

void pto_words_store(CheckedPE *pe, PTOPlace *place, uint64_t address,
                     uint64_t size, bool updates)
{
    WITH_SIZE(size, access_plainly, pe, place, address,
              updates ? PTO_TOUCH_UPDATE : PTO_TOUCH_STORE);
}
