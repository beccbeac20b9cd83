/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pages that several PEs load from at random, or count in atomically
 *
 * In the shadow each element would get a history of its own, which host cores
 * would take from each other at every access. So in such a page an access tags
 * its element in a map of its PE's, and then sees that the shadow has not
 * changed (uses.c). Any other changes the shadow, and then looks at the maps.
 */
#include "qemu/osdep.h"
#include "observe/check/items.h"
#include "observe/check/uses.h"

#define MEETINGS_PER_DROP 64

Table (*pto_tables)[WAYS];
User pto_users[CHECKED_PES][WAYS];
unsigned long *pto_strays;

void pto_tables_reset(void)
{
    for (unsigned n = 0; n < pto_checker.pe_count * WAYS; n++) {
        User *user = &pto_users[n / WAYS][n % WAYS];

        for (int shift = 0; shift < ELEMENT_SIZES; shift++) {
            if (user->maps[shift].pages) {
                pto_user_clear_map(user, &user->maps[shift]);
            }
        }
        qemu_spin_init(&user->marking);
        user->uses = pto_renew_zeros(user->uses, checked_pages() * sizeof(Use));
    }
    pto_strays = pto_renew_zeros(
        pto_strays, checked_pages() * CHECKED_PAGE / BITS_PER_BYTE);
    pto_tables =
        pto_renew_zeros(pto_tables, checked_pages() * sizeof(*pto_tables));
}

void pto_tables_keep_records(void)
{
    for (unsigned n = 0; n < pto_checker.pe_count * WAYS; n++) {
        User *user = &pto_users[n / WAYS][n % WAYS];

        for (int shift = 0; shift < ELEMENT_SIZES; shift++) {
            if (user->maps[shift].pages) {
                pto_tags_keep_records(&user->maps[shift]);
            }
        }
    }
}

/* Becoming a table, and ceasing to be one */

/*
 * Whether the lookups end in this page, though their object goes on. The rest
 * of the page may then be of a second buffer, which is written meanwhile.
 */
static bool is_at_edge(const Region *object, uint64_t page)
{
    const uint64_t beside[] = { page - 1, page + CHECKED_PAGE };

    for (int n = 0; n < ARRAY_SIZE(beside); n++) {
        if (region_holds(object, beside[n], 1) &&
            beside[n] < pto_checker.machine.ram_size &&
            !qatomic_read(&pto_tables[beside[n] / CHECKED_PAGE][false].misses)) {
            return true;
        }
    }
    return false;
}

/* Of those at @address and at the page's ends, it takes the largest. */
static void note_object(Table *table, uint64_t address)
{
    uint64_t page = ROUND_DOWN(address, CHECKED_PAGE);
    const uint64_t samples[] = { address, page, page + CHECKED_PAGE - 1 };
    Region largest = { };

    for (int n = 0; n < ARRAY_SIZE(samples); n++) {
        Region object = pto_object_at(samples[n]);

        if (region_holds(&object, samples[n], 1) &&
            object.size > largest.size) {
            largest = object;
        }
    }
    if (largest.size) {
        qatomic_set(&table->object_start, MAX(largest.start, page) - page);
        qatomic_store_release(
            &table->object_end,
            page_part_end(page, largest.start + largest.size) - page);
        qatomic_set(&table->may_be_vague, !is_at_edge(&largest, page));
    }
}

static bool reaches_object(const Table *table, uint64_t start, uint64_t end)
{
    unsigned offset = start % CHECKED_PAGE;

    return offset < qatomic_load_acquire(&table->object_end) &&
           offset + end - start > qatomic_read(&table->object_start);
}

void pto_table_count_miss(uint64_t address, bool way)
{
    Table *table = &pto_tables[address / CHECKED_PAGE][way];

    note_line(table, address);
    if (table->misses == TABLE_MISSES - 1 && way) {
        qatomic_set(&pto_checker.has_histograms, true);
    } else if (table->misses == TABLE_MISSES - 1 && !table->object_end) {
        note_object(table, address);
    }
    qatomic_set(&table->misses, MIN(table->misses + 1, TABLE_MISSES));
}

static void drop_past_users(uint64_t page, bool way)
{
    FOR_EACH_BIT(n, qatomic_load_acquire(&pto_tables[page][way].users)) {
        User *user = &pto_users[n][way];
        Use *use = &user->uses[page];

        if (all_have_seen(qatomic_read(&use->latest))) {
            pto_lock(&user->marking);
            if (all_have_seen(use->latest)) {
                qatomic_set(&use->vague_end, 0);
                qatomic_and(&pto_tables[page][way].users, ~BIT_ULL(n));
            }
            qemu_spin_unlock(&user->marking);
        }
    }
}

bool pto_table_retire(uint64_t page, bool way)
{
    drop_past_users(page, way);
    if (has_users(page, way)) {
        return false;
    }
    qatomic_set(&pto_tables[page][way].misses, 0);
    qatomic_set(&pto_tables[page][way].lines, 0);
    return true;
}

/* Meeting one with a range of bytes */

static bool has_news_in_object(const CheckedPE *pe, const Use *use)
{
    return !comes_before(pe, qatomic_read(&use->latest_in_object));
}

static void meet_user(CheckedPE *pe, User *user, PTOTouch touch,
                      uint64_t start, uint64_t end)
{
    const Use *use = &user->uses[start / CHECKED_PAGE];
    uint64_t page_start = ROUND_DOWN(start, CHECKED_PAGE);

    FOR_EACH_BIT(shift, qatomic_load_acquire(&use->sizes)) {
        pto_tags_meet_range(&user->maps[shift], pe, touch, start, end);
    }
    if (has_news_in_object(pe, use) &&
        start < page_start + qatomic_load_acquire(&use->vague_end) &&
        end > page_start + qatomic_read(&use->vague_start)) {
        Conflict conflict = {
            .earlier.place = qatomic_load_acquire(&user->vague_place),
            .earlier.touch = PTO_TOUCH_LOAD, .address = start, .is_vague = true,
        };

        g_array_append_val(pe->conflicts, conflict);
    }
}

void pto_tables_meet(CheckedPE *pe, uint64_t address, uint64_t size,
                     PTOTouch touch, bool way)
{
    FOR_EACH_PAGE_PART(start, end, address, size) {
        uint64_t page = start / CHECKED_PAGE;
        Table *table = &pto_tables[page][way];
        bool is_to_object = reaches_object(table, start, end);

        if (!is_to_object && qatomic_read(&table->object_end) &&
            find_next_bit(pto_strays, end, start) >= end) {
            continue;
        }
        FOR_EACH_BIT(n, qatomic_load_acquire(&table->users)) {
            User *user = &pto_users[n][way];

            if (!comes_before(pe, qatomic_read(&user->uses[page].latest))) {
                if (is_to_object && qatomic_read(&table->may_be_vague) &&
                    has_news_in_object(pe, &user->uses[page])) {
                    qatomic_set(&table->may_be_vague, false);
                }
                meet_user(pe, user, touch, start, end);
            }
        }
        if (has_users(page, way) &&
            pto_users[pe->number][way].meetings++ % MEETINGS_PER_DROP == 0) {
            drop_past_users(page, way);
        }
    }
}

static void forget_use(User *user, uint64_t start, uint64_t end)
{
    Use *use = &user->uses[start / CHECKED_PAGE];
    uint64_t page_start = ROUND_DOWN(start, CHECKED_PAGE);

    pto_lock(&user->marking);
    FOR_EACH_BIT(shift, use->sizes) {
        pto_tags_forget(&user->maps[shift], start, end);
    }
    if (start <= page_start + use->vague_start &&
        end >= page_start + use->vague_end) {
        qatomic_set(&use->vague_end, 0);
    }
    qemu_spin_unlock(&user->marking);
}

void pto_tables_forget(uint64_t address, uint64_t size)
{
    FOR_EACH_PAGE_PART(start, end, address, size) {
        for (int way = 0; way < WAYS; way++) {
            Table *table = &pto_tables[start / CHECKED_PAGE][way];

            if (reaches_object(table, start, end)) {
                qatomic_set(&table->object_end, 0);
            }
            FOR_EACH_BIT(n, qatomic_load_acquire(&table->users)) {
                forget_use(&pto_users[n][way], start, end);
            }
        }
    }
}
