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
#define MOST_UNFENCED 64
/* The elements whose tags may share a byte are in one such line. */
#define LINE (CHECKED_PAGE / 64)

/* Of one page. */
typedef struct Use {
    Stamp latest;
    uint64_t version;                    /* of the shadow, at the last look */
    uint16_t looks;                      /* at that version */
    bool is_clear;                       /* in that version */
    uint16_t vague_start, vague_end; /* of the loads that got no tag */
    bool has_object;                 /* it has loaded from the table's */
    uint8_t sizes;                   /* of the maps that list the page */
} Use;

typedef struct Lookup {
    PTOPlace *place;
    uint64_t address, size, version;
} Lookup;

/* A PE, in one way. */
typedef struct User {
    QemuSpin marking;
    Use *uses; /* by page */
    TagMap *maps[ELEMENT_SIZES];
    Stamp latest[ELEMENT_SIZES];
    PTOPlace *vague_place;
    unsigned meetings;
    bool has_no_room; /* when it last wanted a tag, since its last fence */
    Lookup unfenced[MOST_UNFENCED];
} QEMU_ALIGNED(64) User;

Table (*pto_tables)[WAYS];
static User users[CHECKED_PES][WAYS];
/* A bit for each byte that was loaded beside the object of a table. */
static unsigned long *strays;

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
    strays = pto_renew_zeros(strays,
                             checked_pages() * CHECKED_PAGE / BITS_PER_BYTE);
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

/* Of those at @address and at the page's ends, it takes the largest. */
static void note_object(Table *table, uint64_t address)
{
    uint64_t page = ROUND_DOWN(address, CHECKED_PAGE);
    const uint64_t samples[] = { address, page, page + CHECKED_PAGE - 1 };
    Region largest = { };

    for (int n = 0; n < ARRAY_SIZE(samples); n++) {
        Region object = pto_object_at(samples[n]);

        if (region_holds(&object, samples[n], 1) && object.size > largest.size) {
            largest = object;
        }
    }
    if (largest.size) {
        qatomic_set(&table->object_start, MAX(largest.start, page) - page);
        qatomic_store_release(
            &table->object_end,
            page_part_end(page, largest.start + largest.size) - page);
        qatomic_set(&table->may_be_vague, true);
    }
}

static bool is_in_object(const Table *table, uint64_t address, unsigned size)
{
    unsigned offset = address % CHECKED_PAGE;

    return offset >= qatomic_read(&table->object_start) &&
           offset + size <= qatomic_read(&table->object_end);
}

static bool reaches_object(const Table *table, uint64_t start, uint64_t end)
{
    unsigned offset = start % CHECKED_PAGE;

    return offset < qatomic_load_acquire(&table->object_end) &&
           offset + end - start > qatomic_read(&table->object_start);
}

static bool has_strays(uint64_t start, uint64_t end)
{
    for (uint64_t at = start; at < end; at = ROUND_UP(at + 1, BITS_PER_LONG)) {
        unsigned count = MIN(end, ROUND_UP(at + 1, BITS_PER_LONG)) - at;

        if (extract64(qatomic_read(&strays[BIT_WORD(at)]), at % BITS_PER_LONG,
                      count)) {
            return true;
        }
    }
    return false;
}

void pto_table_count_miss(uint64_t address, bool way)
{
    Table *table = &pto_tables[address / CHECKED_PAGE][way];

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
        User *user = &users[n][way];
        Use *use = &user->uses[page];

        if (all_have_seen(qatomic_read(&use->latest))) {
            pto_lock(&user->marking);
            if (all_have_seen(use->latest)) {
                qatomic_set(&use->vague_end, 0);
                qatomic_set(&use->has_object, false);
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

static TagMap *map_for(CheckedPE *pe, bool way, unsigned size)
{
    User *user = &users[pe->number][way];
    unsigned shift = ctz32(size);
    TagMap *map = user->maps[shift];

    if (unlikely(!map)) {
        map = user->maps[shift] = g_new0(TagMap, 1);
        pto_tags_init(map, size, TAGS_OWN, way);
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
    TagMap *map = map_for(pe, way, size);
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

static void note_stray(const Table *table, uint64_t address, unsigned size)
{
    unsigned long *word = &strays[BIT_WORD(address)];
    unsigned long bytes = MAKE_64BIT_MASK(address % BITS_PER_LONG, size);

    if (qatomic_read(&table->object_end) && ~qatomic_read(word) & bytes) {
        qatomic_or(word, bytes);
    }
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
    user->has_no_room = !is_noted;
    if (!is_in_object(table, address, size)) {
        note_stray(table, address, size);
    } else {
        qatomic_set(&use->has_object, true);
        if (!is_noted && qatomic_read(&table->may_be_vague)) {
            qatomic_store_release(&user->vague_place, place);
            note_vaguely(use, address % CHECKED_PAGE, size);
            is_noted = true;
        }
    }
    qatomic_set(&use->latest, pe->now);
    if (unlikely(!(qatomic_read(&table->users) & BIT_ULL(pe->number)))) {
        qatomic_or(&table->users, BIT_ULL(pe->number));
    }
    qemu_spin_unlock(&user->marking);
    smp_mb(); /* pairs with itself, and with the lock of the page's shadow */
    return is_noted;
}

static bool is_user(const CheckedPE *pe, uint64_t page)
{
    return qatomic_read(&pto_tables[page][false].users) & BIT_ULL(pe->number);
}

/* Without the lock, which keeps a PE's allocator from the cells of its block. */
static inline QEMU_ALWAYS_INLINE bool
notes_freely(CheckedPE *pe, User *user, PTOPlace *place, uint64_t address,
             unsigned size)
{
    const Table *table = &pto_tables[address / CHECKED_PAGE][false];
    const Use *use = &user->uses[address / CHECKED_PAGE];
    unsigned offset = address % CHECKED_PAGE;
    TagMap *map;
    uint32_t tag;

    if (!(use->sizes & size) || !qatomic_read(&use->has_object) ||
        !is_in_object(table, ROUND_DOWN(address, LINE), LINE)) {
        return false;
    }
    if (user->has_no_room) {
        return qatomic_read(&table->may_be_vague) &&
               offset >= use->vague_start &&
               offset + size <= qatomic_read(&use->vague_end);
    }
    map = user->maps[ctz32(size)];
    tag = has_memory_for_pages(map) ? tag_in_use(map, pe, place) : 0;
    if (tag) {
        map->lanes_offered++;
        WITH_WIDTH(map->tags, put_tag, &map->tags, address, tag);
    }
    return tag;
}

static inline QEMU_ALWAYS_INLINE bool
look_up(CheckedPE *pe, PTOPlace *place, uint64_t address, unsigned size,
        uint64_t version)
{
    User *user = &users[pe->number][false];
    uint64_t page = address / CHECKED_PAGE;

    if (pe->late_gpr || !is_user(pe, page) ||
        !notes_freely(pe, user, place, address, size)) {
        return false;
    }
    qatomic_set(&user->uses[page].latest, pe->now);
    user->unfenced[pe->unfenced_lookups++] =
        (Lookup) { place, address, size, version };
    if (pe->unfenced_lookups == MOST_UNFENCED) {
        pto_settle_lookups(pe);
    }
    return true;
}

bool pto_table_look_up(CheckedPE *pe, PTOPlace *place, uint64_t address,
                       unsigned size, uint64_t version)
{
    return look_up(pe, place, address, size, version);
}

bool pto_table_look_up_if_clear(CheckedPE *pe, PTOPlace *place,
                                uint64_t address, unsigned size)
{
    uint64_t page = address / CHECKED_PAGE;
    const Use *use = &users[pe->number][false].uses[page];

    return use->is_clear && use->version == qatomic_read(version_of(page)) &&
           look_up(pe, place, address, size, use->version);
}

/* The lock keeps others from dropping the PE as a user of the past. */
void pto_tables_fence(CheckedPE *pe)
{
    User *user = &users[pe->number][false];
    uint64_t doubtful = 0;

    pto_lock(&user->marking);
    smp_mb(); /* as in pto_table_use() */
    for (unsigned n = 0; n < pe->unfenced_lookups; n++) {
        uint64_t page = user->unfenced[n].address / CHECKED_PAGE;

        if (qatomic_read(version_of(page)) != user->unfenced[n].version ||
            !is_user(pe, page)) {
            doubtful |= BIT_ULL(n);
        }
    }
    qemu_spin_unlock(&user->marking);
    pe->unfenced_lookups = 0;
    user->has_no_room = false;
    FOR_EACH_BIT(n, doubtful) {
        const Lookup *lookup = &user->unfenced[n];

        pto_races_access(pe, lookup->place, lookup->address, lookup->size,
                         PTO_TOUCH_LOAD);
    }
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
        bool is_to_object = reaches_object(table, start, end);

        if (!is_to_object && qatomic_read(&table->object_end) &&
            !has_strays(start, end)) {
            continue;
        }
        FOR_EACH_BIT(n, qatomic_load_acquire(&table->users)) {
            User *user = &users[n][way];

            if (!comes_before(pe, qatomic_read(&user->uses[page].latest))) {
                if (is_to_object && qatomic_read(&table->may_be_vague) &&
                    qatomic_read(&user->uses[page].has_object)) {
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
            Table *table = &pto_tables[start / CHECKED_PAGE][way];

            if (reaches_object(table, start, end)) {
                qatomic_set(&table->object_end, 0);
            }
            FOR_EACH_BIT(n, qatomic_load_acquire(&table->users)) {
                forget_use(&users[n][way], start, end);
            }
        }
    }
}
