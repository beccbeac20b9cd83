/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The source line and the function that an address counts for
 */
#include "qemu/osdep.h"
#include "observe/profile.h"
#include "observe/symbols.h"

/* Or else every TADD of a C++ program would be on one line of a header. */
static bool is_in_library(const PTOSourceLine *line)
{
    static const char *const folders[] = {
        "include/common/", "include/pto/", "include/c++/", "tileop-api/",
    };

    for (unsigned n = 0; line->file && n < ARRAY_SIZE(folders); n++) {
        if (strstr(line->file, folders[n])) {
            return true;
        }
    }
    return false;
}

static PTOSourceLine named(PTOSourceLine line, uint64_t address)
{
    const char *symbol = pto_symbol_name(address);

    line.function = line.function ?: *symbol ? symbol : "??";
    return line;
}

const PTOProfilePlace *pto_profile_place(PTOProfile *profile, uint64_t address)
{
    void *key = (void *)(uintptr_t)address;
    PTOProfilePlace *place = g_hash_table_lookup(profile->places, key);
    PTOSourceLine lines[PTO_MAX_INLINED];
    unsigned last, own = 0;

    if (place) {
        return place;
    }
    last = pto_source_lines(address, lines) - 1;
    while (own < last && is_in_library(&lines[own])) {
        own++;
    }
    place = g_new(PTOProfilePlace, 1);
    place->line = named(lines[own], address);
    place->outer = named(lines[last], address);
    g_hash_table_insert(profile->places, key, place);
    return place;
}
