/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pages that several PEs load from at random, or count in atomically
 *
 * In the shadow each element would get a history of its own, which host cores
 * would take from each other at every access. So in such a page an access tags
 * its element in a map of its PE's, and then sees that the shadow has not
 * changed. Any other changes the shadow, and then looks at the maps.
 */
#include "qemu/osdep.h"
#include "observe/check/cells.h"
#include "observe/check/items.h"
#include "observe/check/tables.h"

#define MEETINGS_PER_DROP 64
#define LOOKS_BEFORE_EXAMINATION 32

/* Of one page. */
typedef struct Use {
    Stamp latest;
    uint64_t version;                    /* of the shadow, at the last look */
    uint16_t looks;                      /* at that version */
    bool is_clear;                       /* in that version */
    uint16_t vague_start, vague_end; /* of the loads that got no tag */
    uint8_t sizes;                   /* of the maps that list the page */
} Use;

/* A PE, in one way. */
typedef struct User {
    QemuSpin marking;
    Use *uses; /* by page */
    TagMap *maps[ELEMENT_SIZES];
    Stamp latest[ELEMENT_SIZES];
    PTOPlace *vague_place;
    unsigned meetings;
} QEMU_ALIGNED(64) User;

Table (*pto_tables)[WAYS];
static User users[CHECKED_PES][WAYS];

static void clear_map(User *user, TagMap *map)
{
    for (unsigned n = 0; n < map->pages->len; n++) {
        Use *use = &user->uses[listed_page(map, n) / CHECKED_PAGE];

        qatomic_set(&use->sizes, use->sizes & ~BIT(map->tags.shift));
    }
    pto_tags_clear(map);
}

void pto_tables_reset(void)
{
    for (unsigned n = 0; n < pto_checker.pe_count * WAYS; n++) {
        User *user = &users[n / WAYS][n % WAYS];

        for (int shift = 0; shift < ELEMENT_SIZES; shift++) {
            if (user->maps[shift]) {
                clear_map(user, user->maps[shift]);
            }
        }
        qemu_spin_init(&user->marking);
        user->uses = pto_renew_zeros(user->uses, checked_pages() * sizeof(Use));
    }
    pto_tables =
        pto_renew_zeros(pto_tables, checked_pages() * sizeof(*pto_tables));
}

void pto_tables_keep_records(void)
{
    for (unsigned n = 0; n < pto_checker.pe_count * WAYS; n++) {
        User *user = &users[n / WAYS][n % WAYS];

        for (int shift = 0; shift < ELEMENT_SIZES; shift++) {
            if (user->maps[shift]) {
                pto_tags_keep_records(user->maps[shift]);
            }
        }
    }
}

/* Becoming a table, and ceasing to be one */

void pto_table_count_miss(uint64_t page, bool way)
{
    Table *table = &pto_tables[page][way];

    if (table->misses == TABLE_MISSES - 1 && way) {
        qatomic_set(&pto_checker.has_histograms, true);
    } else if (table->misses == TABLE_MISSES - 1) {
        Region object = pto_object_at(page * CHECKED_PAGE);

        qatomic_set(&table->may_be_vague,
                    region_holds(&object, page * CHECKED_PAGE, CHECKED_PAGE));
    }
    qatomic_set(&table->misses, MIN(table->misses + 1, TABLE_MISSES));
}

static void drop_past_users(uint64_t page, bool way)
{
    FOR_EACH_BIT(n, qatomic_load_acquire(&pto_tables[page][way].users)) {
        User *user = &users[n][way];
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
    return true;
}

/* Using one */

static PTOTouch touch_of(bool way)
{
    return way ? PTO_TOUCH_ATOMIC : PTO_TOUCH_LOAD;
}

bool pto_table_is_clear(CheckedPE *pe, uint64_t page, bool way,
                        uint64_t version)
{
    Use *use = &users[pe->number][way].uses[page];

    if (unlikely(use->version != version)) {
        use->version = version;
        use->looks = 0;
        use->is_clear = false;
    } else if (!use->is_clear && ++use->looks == LOOKS_BEFORE_EXAMINATION) {
        uint64_t locked = lock_page(version_of(page));

        use->is_clear = locked == version &&
                        pto_page_is_clear(pe, touch_of(way), page, version);
        qatomic_store_release(version_of(page), locked);
    }
    return use->is_clear;
}

static TagMap *map_for(CheckedPE *pe, User *user, unsigned size)
{
    unsigned shift = ctz32(size);
    TagMap *map = user->maps[shift];

    if (unlikely(!map)) {
        map = user->maps[shift] = g_new0(TagMap, 1);
        pto_tags_init(map, size, TAGS_OWN);
    }
    if (unlikely(user->latest[shift] != pe->now)) {
        if (pto_tags_are_worth_clearing(map) &&
            all_have_seen(user->latest[shift])) {
            clear_map(user, map);
        }
        user->latest[shift] = pe->now;
    }
    return map;
}

static bool tag_element(CheckedPE *pe, PTOPlace *place, uint64_t address,
                        unsigned size, bool way)
{
    User *user = &users[pe->number][way];
    Use *use = &user->uses[address / CHECKED_PAGE];
    TagMap *map = map_for(pe, user, size);
    uint32_t tag;

    if (unlikely(!(use->sizes & size))) {
        pto_tags_list_page(map, address / CHECKED_PAGE);
        qatomic_store_release(&use->sizes, use->sizes | size);
    }
    map->lanes_offered++;
    tag = pto_tag_for(map, pe, place, touch_of(way));
    if (tag) {
        WITH_WIDTH(map->tags, put_tag, &map->tags, address, tag);
    }
    return tag;
}

static void note_vaguely(Use *use, unsigned start, unsigned size)
{
    if (!use->vague_end || start < use->vague_start) {
        qatomic_set(&use->vague_start, start);
    }
    qatomic_store_release(&use->vague_end, MAX(use->vague_end, start + size));
}

/* If not, the tag is fetched while the lock waits for the guest's load. */
static bool is_repeat(const CheckedPE *pe, const User *user, uint64_t address,
                      unsigned size)
{
    const Use *use = &user->uses[address / CHECKED_PAGE];
    const Tags *tags;

    if (!(use->sizes & size)) {
        return false;
    }
    tags = &user->maps[ctz32(size)]->tags;
    if (use->latest != pe->now) {
        __builtin_prefetch(WITH_WIDTH(*tags, cell_at, tags, address));
        return false;
    }
    return tags->stamps[WITH_WIDTH(*tags, tag_at, tags, address)] == pe->now;
}

bool pto_table_use(CheckedPE *pe, PTOPlace *place, uint64_t address,
                   unsigned size, bool way)
{
    User *user = &users[pe->number][way];
    Table *table = &pto_tables[address / CHECKED_PAGE][way];
    Use *use = &user->uses[address / CHECKED_PAGE];
    bool is_noted;

    if (is_repeat(pe, user, address, size)) {
        return true;
    }
    pto_lock(&user->marking);
    is_noted = tag_element(pe, place, address, size, way);
    if (!is_noted && qatomic_read(&table->may_be_vague)) {
        qatomic_store_release(&user->vague_place, place);
        note_vaguely(use, address % CHECKED_PAGE, size);
        is_noted = true;
    }
    qatomic_set(&use->latest, pe->now);
    if (unlikely(!(qatomic_read(&table->users) & BIT_ULL(pe->number)))) {
        qatomic_or(&table->users, BIT_ULL(pe->number));
    }
    qemu_spin_unlock(&user->marking);
    smp_mb(); /* pairs with itself, and with the lock of the page's shadow */
    return is_noted;
}

/* Meeting one with a range of bytes */

static void meet_user(CheckedPE *pe, User *user, PTOTouch touch,
                      uint64_t start, uint64_t end)
{
    const Use *use = &user->uses[start / CHECKED_PAGE];
    uint64_t page_start = ROUND_DOWN(start, CHECKED_PAGE);

    FOR_EACH_BIT(shift, qatomic_load_acquire(&use->sizes)) {
        pto_tags_meet_range(user->maps[shift], pe, touch, start, end);
    }
    if (start < page_start + qatomic_load_acquire(&use->vague_end) &&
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

        FOR_EACH_BIT(n, qatomic_load_acquire(&table->users)) {
            User *user = &users[n][way];

            if (!comes_before(pe, qatomic_read(&user->uses[page].latest))) {
                if (qatomic_read(&table->may_be_vague)) {
                    qatomic_set(&table->may_be_vague, false);
                }
                meet_user(pe, user, touch, start, end);
            }
        }
        if (has_users(page, way) &&
            users[pe->number][way].meetings++ % MEETINGS_PER_DROP == 0) {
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
        pto_tags_forget(user->maps[shift], start, end);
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
            const Table *table = &pto_tables[start / CHECKED_PAGE][way];

            FOR_EACH_BIT(n, qatomic_load_acquire(&table->users)) {
                forget_use(&users[n][way], start, end);
            }
        }
    }
}
