/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The source line and the function that an address counts for
 */
#include "qemu/osdep.h"
#include "observe/profile.h"
#include "observe/symbols.h"

/* Or else every TADD of a C++ program would be on one line of a header. */
bool pto_is_library_line(const PTOSourceLine *line)
{
    static const char *const folders[] = {
        "include/common/", "include/pto/", "include/c++/", "-c++/include/",
        "tileop-api/",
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
    g_autofree char *qualified = NULL;

    if (!line.function) {
        line.function = *symbol ? symbol : "??";
        line.symbol = symbol;
    }
    qualified = line.symbol ? pto_demangle(line.symbol, false) : NULL;
    if (qualified) {
        line.function = g_intern_string(qualified);
    } else {
        line.symbol = NULL;
    }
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
    while (own < last && pto_is_library_line(&lines[own])) {
        own++;
    }
    place = g_new(PTOProfilePlace, 1);
    place->line = named(lines[own], address);
    place->outer = named(lines[last], address);
    g_hash_table_insert(profile->places, key, place);
    return place;
}

static void list_cxx_lines(void *address, void *value, void *lines)
{
    PTOProfilePlace *place = value;

    if (place->line.symbol) {
        g_ptr_array_add(lines, &place->line);
    }
    if (place->outer.symbol) {
        g_ptr_array_add(lines, &place->outer);
    }
}

void pto_profile_find_places(PTOProfile *profile)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL); /* by name */
    g_autoptr(GHashTable) overloaded = g_hash_table_new(NULL, NULL);

    profile->places = g_hash_table_new(NULL, NULL);
    for (unsigned n = 0; n < profile->rows->len; n++) {
        pto_profile_place(profile,
                          g_array_index(profile->rows, PTOProfileRow, n).address);
    }
    g_hash_table_foreach(profile->places, list_cxx_lines, lines);
    for (unsigned n = 0; n < lines->len; n++) {
        const PTOSourceLine *line = lines->pdata[n];
        const char *other = g_hash_table_lookup(symbols, line->function);

        if (other && strcmp(other, line->symbol)) {
            g_hash_table_add(overloaded, (void *)line->function);
        }
        g_hash_table_insert(symbols, (void *)line->function, (void *)line->symbol);
    }
    for (unsigned n = 0; n < lines->len; n++) {
        PTOSourceLine *line = lines->pdata[n];

        if (g_hash_table_contains(overloaded, line->function)) {
            g_autofree char *whole = pto_demangle(line->symbol, true);

            line->function = g_intern_string(whole ?: line->symbol);
        }
    }
}
