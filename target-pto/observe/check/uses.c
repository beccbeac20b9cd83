/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Noting a PE's accesses to tables
 *
 * A fence after each load's tag would keep the host from overlapping the misses
 * of a guest's loads. So one fence serves many. A write that came too soon to
 * find a tag has changed the page's version, and the load is checked again.
 */
#include "qemu/osdep.h"
#include "observe/check/uses.h"

#define LOOKS_BEFORE_EXAMINATION 32
#define SPREAD_EIGHTHS 5

void pto_user_clear_map(User *user, TagMap *map)
{
    for (unsigned n = 0; n < map->pages->len; n++) {
        Use *use = &user->uses[g_array_index(map->pages, uint64_t, n)];

        qatomic_set(&use->sizes, use->sizes & ~BIT(map->tags.shift));
    }
    pto_tags_clear(map);
}

static bool is_in_object(const Table *table, uint64_t address, unsigned size)
{
    unsigned offset = address % CHECKED_PAGE;

    return offset >= qatomic_read(&table->object_start) &&
           offset + size <= qatomic_read(&table->object_end);
}

static PTOTouch touch_of(bool way)
{
    return way ? PTO_TOUCH_ATOMIC : PTO_TOUCH_LOAD;
}

bool pto_table_is_clear(CheckedPE *pe, uint64_t page, bool way,
                        uint64_t version)
{
    Use *use = &pto_users[pe->number][way].uses[page];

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
    User *user = &pto_users[pe->number][way];
    unsigned shift = ctz32(size);
    TagMap *map = &user->maps[shift];

    if (unlikely(!map->pages)) {
        pto_tags_init(map, size, TAGS_OWN, way);
    }
    if (unlikely(user->latest[shift] != pe->now)) {
        if (pto_tags_are_worth_clearing(map) &&
            all_have_seen(user->latest[shift])) {
            pto_user_clear_map(user, map);
        }
        user->latest[shift] = pe->now;
    }
    return map;
}

static bool tag_element(CheckedPE *pe, PTOPlace *place, uint64_t address,
                        unsigned size, PTOTouch touch)
{
    bool way = touch_writes(touch);
    User *user = &pto_users[pe->number][way];
    Use *use = &user->uses[address / CHECKED_PAGE];
    TagMap *map = map_for(pe, way, size);
    uint32_t tag;

    if (unlikely(!(use->sizes & size))) {
        pto_tags_list_page(map, address / CHECKED_PAGE);
        qatomic_store_release(&use->sizes, use->sizes | size);
    }
    map->lanes_offered++;
    tag = pto_tag_for(map, pe, place, touch);
    if (tag) {
        WITH_WIDTH(map->tags, put_tag, &map->tags, address, tag);
    }
    return tag;
}

/* Loads from a few columns of a matrix leave the others to be written. */
static bool is_spread(const Table *table)
{
    unsigned bytes =
        qatomic_read(&table->object_end) - qatomic_read(&table->object_start);

    return ctpop64(qatomic_read(&table->lines)) * LINE >= bytes / 8 * SPREAD_EIGHTHS;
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
    unsigned long *word = &pto_strays[BIT_WORD(address)];
    unsigned long bytes = (BIT(size) - 1) << address % BITS_PER_LONG;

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
    tags = &user->maps[ctz32(size)].tags;
    if (use->latest != pe->now) {
        pto_fetch_line(WITH_WIDTH(*tags, cell_at, tags, address), false);
        return false;
    }
    return stamp_of_tag(tags, WITH_WIDTH(*tags, tag_at, tags, address)) ==
           pe->now;
}

bool pto_table_use(CheckedPE *pe, PTOPlace *place, uint64_t address,
                   unsigned size, PTOTouch touch)
{
    bool way = touch_writes(touch);
    User *user = &pto_users[pe->number][way];
    Table *table = &pto_tables[address / CHECKED_PAGE][way];
    Use *use = &user->uses[address / CHECKED_PAGE];
    bool is_noted;

    if (is_repeat(pe, user, address, size)) {
        return true;
    }
    pto_lock(&user->marking);
    is_noted = tag_element(pe, place, address, size, touch);
    user->has_no_room = !is_noted;
    if (!is_in_object(table, address, size)) {
        note_stray(table, address, size);
    } else {
        qatomic_set(&use->latest_in_object, pe->now);
        note_line(table, address);
        if (!is_noted && qatomic_read(&table->may_be_vague) && is_spread(table)) {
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

/*
 * Without the lock. So its whole line must be within the object, or an
 * allocator on another PE could be clearing other tags in the same byte.
 */
static inline QEMU_ALWAYS_INLINE bool
notes_freely(CheckedPE *pe, User *user, PTOPlace *place, uint64_t address,
             unsigned size)
{
    const Table *table = &pto_tables[address / CHECKED_PAGE][false];
    const Use *use = &user->uses[address / CHECKED_PAGE];
    unsigned offset = address % CHECKED_PAGE;
    TagMap *map;
    uint32_t tag;

    if (!(use->sizes & size) ||
        !is_in_object(table, ROUND_DOWN(address, LINE), LINE)) {
        return false;
    }
    if (user->has_no_room) {
        return qatomic_read(&table->may_be_vague) &&
               offset >= use->vague_start &&
               offset + size <= qatomic_read(&use->vague_end);
    }
    map = &user->maps[ctz32(size)];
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
    User *user = &pto_users[pe->number][false];
    uint64_t page = address / CHECKED_PAGE;

    if (pe->late_gpr || !is_user(pe, page) ||
        !notes_freely(pe, user, place, address, size)) {
        return false;
    }
    qatomic_set(&user->uses[page].latest, pe->now);
    qatomic_set(&user->uses[page].latest_in_object, pe->now);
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
    const Use *use = &pto_users[pe->number][false].uses[page];

    return use->is_clear && use->version == qatomic_read(version_of(page)) &&
           look_up(pe, place, address, size, use->version);
}

/* The lock keeps others from dropping the PE as a user of the past. */
void pto_tables_fence(CheckedPE *pe)
{
    User *user = &pto_users[pe->number][false];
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
