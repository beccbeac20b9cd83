/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The profile by function, line, operation and PE: as JSON, and as a table
 */
#include "qemu/osdep.h"
#include "qobject/json-writer.h"
#include "observe/profile.h"

#define JSON_FORMAT 1
#define TABLE_ROWS 5 /* in each part */
#define NAME_WIDTH 26

const char *const pto_measure_names[PTO_COST_MEASURES] = {
    [PTO_COST_INSTRUCTIONS] = "instructions",
    [PTO_COST_BUNDLES] = "bundles",
    [PTO_COST_MULTIPLY_ADDS] = "multiply_adds",
    [PTO_COST_LOADED] = "bytes_loaded",
    [PTO_COST_STORED] = "bytes_stored",
    [PTO_COST_COLLECTIVES] = "collectives",
    [PTO_COST_PEAK_LIVE] = "peak_live_bytes",
    [PTO_COST_PEAK_SHARED] = "peak_shared_bytes",
};

/* Rows that have something in common. */
typedef struct Group {
    char *name;
    const PTOProfileRow *first;
    GPtrArray *rows;
    PTOCost cost;
} Group;

/* Gives the name of a row's group, or NULL if it is in none. */
typedef char *Namer(PTOProfile *profile, const PTOProfileRow *row);

static const PTOSourceLine *line_of(PTOProfile *profile,
                                    const PTOProfileRow *row)
{
    const PTOSourceLine *own = &pto_profile_place(profile, row->address)->line;

    return row->user && pto_is_library_line(own)
               ? &pto_profile_place(profile, row->user)->line : own;
}

/* Static functions of two files may have one name. */
static char *name_function(PTOProfile *profile, const PTOProfileRow *row)
{
    const PTOSourceLine *line = line_of(profile, row);

    return g_strjoin("\n", line->function, line->file, NULL);
}

static char *name_line(PTOProfile *profile, const PTOProfileRow *row)
{
    const PTOSourceLine *line = line_of(profile, row);

    return line->file ? g_strdup_printf("%s:%u", line->file, line->line) : NULL;
}

static char *name_operation(PTOProfile *profile, const PTOProfileRow *row)
{
    return row->cost.of[PTO_COST_BUNDLES] ? g_strdup(pto_op_name(row->op))
                                          : NULL;
}

static char *name_pe(PTOProfile *profile, const PTOProfileRow *row)
{
    return g_strdup_printf("PE%u", row->pe);
}

static uint64_t bytes_of(const PTOCost *cost)
{
    return cost->of[PTO_COST_LOADED] + cost->of[PTO_COST_STORED];
}

/* Only an order, which lets both scalar code and tiles come to the top. */
static uint64_t weight_of(const PTOCost *cost)
{
    return cost->of[PTO_COST_INSTRUCTIONS] + cost->of[PTO_COST_BUNDLES] +
           cost->of[PTO_COST_MULTIPLY_ADDS] + bytes_of(cost);
}

static int heaviest_first(const void *left, const void *right)
{
    const Group *a = *(Group *const *)left, *b = *(Group *const *)right;

    if (weight_of(&a->cost) != weight_of(&b->cost)) {
        return weight_of(&a->cost) < weight_of(&b->cost) ? 1 : -1;
    }
    return strcmp(a->name, b->name);
}

static int by_pe(const void *left, const void *right)
{
    const Group *a = *(Group *const *)left, *b = *(Group *const *)right;

    return (int)a->first->pe - (int)b->first->pe;
}

static Group *new_group(const char *name)
{
    Group *group = g_new0(Group, 1);

    group->name = g_strdup(name);
    group->rows = g_ptr_array_new();
    return group;
}

static void free_group(void *data)
{
    Group *group = data;

    g_ptr_array_unref(group->rows);
    g_free(group->name);
    g_free(group);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Group, free_group)

static void add_row(Group *group, const PTOProfileRow *row)
{
    group->first = group->first ?: row;
    g_ptr_array_add(group->rows, (void *)row);
    pto_cost_add(&group->cost, &row->cost);
}

static Group *whole_of(PTOProfile *profile)
{
    Group *whole = new_group("total");

    for (unsigned n = 0; n < profile->rows->len; n++) {
        add_row(whole, &g_array_index(profile->rows, PTOProfileRow, n));
    }
    return whole;
}

static GPtrArray *split(PTOProfile *profile, const Group *whole, Namer *namer)
{
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);

    for (unsigned n = 0; n < whole->rows->len; n++) {
        g_autofree char *name = namer(profile, whole->rows->pdata[n]);
        Group *group;

        if (!name) {
            continue;
        }
        group = g_hash_table_lookup(named, name);
        if (!group) {
            group = new_group(name);
            g_hash_table_insert(named, group->name, group);
            g_ptr_array_add(groups, group);
        }
        add_row(group, whole->rows->pdata[n]);
    }
    g_ptr_array_sort(groups, namer == name_pe ? by_pe : heaviest_first);
    return groups;
}

/* JSON */

static void write_cost(JSONWriter *json, const PTOCost *cost)
{
    for (PTOMeasure n = 0; n < PTO_COST_MEASURES; n++) {
        json_writer_uint64(json, pto_measure_names[n], cost->of[n]);
    }
}

static void write_counts(JSONWriter *json, PTOProfile *profile,
                         const Group *group)
{
    g_autoptr(GPtrArray) operations = split(profile, group, name_operation);

    write_cost(json, &group->cost);
    json_writer_start_object(json, "operations");
    for (unsigned n = 0; n < operations->len; n++) {
        const Group *operation = operations->pdata[n];

        json_writer_uint64(json, operation->name,
                           operation->cost.of[PTO_COST_BUNDLES]);
    }
    json_writer_end_object(json);
}

static void write_pes(JSONWriter *json, PTOProfile *profile, const Group *group)
{
    g_autoptr(GPtrArray) pes = split(profile, group, name_pe);

    json_writer_start_array(json, "pes");
    for (unsigned n = 0; n < pes->len; n++) {
        const Group *pe = pes->pdata[n];

        json_writer_start_object(json, NULL);
        json_writer_uint64(json, "pe", pe->first->pe);
        write_counts(json, profile, pe);
        json_writer_end_object(json);
    }
    json_writer_end_array(json);
}

static void write_places(JSONWriter *json, PTOProfile *profile,
                         const Group *whole, const char *name, Namer *namer)
{
    g_autoptr(GPtrArray) groups = split(profile, whole, namer);

    json_writer_start_array(json, name);
    for (unsigned n = 0; n < groups->len; n++) {
        const Group *group = groups->pdata[n];
        const PTOSourceLine *line = line_of(profile, group->first);

        json_writer_start_object(json, NULL);
        json_writer_str(json, "function", line->function);
        if (line->symbol) {
            json_writer_str(json, "symbol", line->symbol);
        }
        if (line->file) {
            json_writer_str(json, "file", line->file);
        }
        if (namer == name_line) {
            json_writer_uint64(json, "line", line->line);
        }
        write_counts(json, profile, group);
        write_pes(json, profile, group);
        json_writer_end_object(json);
    }
    json_writer_end_array(json);
}

GString *pto_profile_json(PTOProfile *profile)
{
    JSONWriter *json = json_writer_new(false);
    g_autoptr(Group) whole = whole_of(profile);

    json_writer_start_object(json, NULL);
    json_writer_uint64(json, "format", JSON_FORMAT);
    json_writer_str(json, "release", profile->release);
    json_writer_start_object(json, "total");
    write_counts(json, profile, whole);
    json_writer_end_object(json);
    write_pes(json, profile, whole);
    write_places(json, profile, whole, "functions", name_function);
    write_places(json, profile, whole, "lines", name_line);
    json_writer_end_object(json);
    return g_string_append_c(json_writer_get_and_free(json), '\n');
}

/* The table */

/* A long path keeps its end, and any other name its start. */
static void append_name(GString *text, const char *name, bool is_path)
{
    g_autofree char *valid = g_utf8_make_valid(name, strcspn(name, "\n"));
    long length = g_utf8_strlen(valid, -1);
    long first = is_path ? MAX(length - NAME_WIDTH, 0) : 0;
    g_autofree char *shown =
        g_utf8_substring(valid, first, MIN(first + NAME_WIDTH, length));

    if (first && strchr(shown, '/')) {
        append_name(text, strchr(shown, '/') + 1, false);
    } else {
        g_string_append_printf(text, "%s%*s", shown,
                               (int)MAX(NAME_WIDTH - length, 0), "");
    }
}

static void append_row(GString *text, const Group *group, bool is_path)
{
    const uint64_t *of = group->cost.of;
    uint64_t bytes = bytes_of(&group->cost);
    g_autofree char *intensity =
        bytes ? g_strdup_printf("%.2f",
                                (double)of[PTO_COST_MULTIPLY_ADDS] / bytes)
              : g_strdup("-");

    append_name(text, group->name, is_path);
    g_string_append_printf(text, " %12" PRIu64 " %9" PRIu64 " %13" PRIu64
                           " %11" PRIu64 " %9s %11" PRIu64 " %9" PRIu64 "\n",
                           of[PTO_COST_INSTRUCTIONS], of[PTO_COST_BUNDLES],
                           of[PTO_COST_MULTIPLY_ADDS], bytes, intensity,
                           of[PTO_COST_COLLECTIVES], of[PTO_COST_PEAK_LIVE]);
}

static void append_part(GString *text, PTOProfile *profile, const Group *whole,
                        const char *title, Namer *namer)
{
    g_autoptr(GPtrArray) groups = split(profile, whole, namer);
    unsigned shown = namer == name_pe ? groups->len
                                      : MIN(groups->len, TABLE_ROWS);

    if (shown) {
        g_string_append_printf(text, "%s%-*s %12s %9s %13s %11s %9s %11s %9s\n",
                               text->len ? "\n" : "", NAME_WIDTH, title,
                               "instructions", "bundles", "multiply-adds",
                               "bytes moved", "intensity", "collectives",
                               "peak live");
    }
    for (unsigned n = 0; n < shown; n++) {
        append_row(text, groups->pdata[n], namer == name_line);
    }
}

GString *pto_profile_table(PTOProfile *profile)
{
    GString *text = g_string_new(NULL);
    g_autoptr(Group) whole = whole_of(profile);

    append_part(text, profile, whole, "function", name_function);
    append_part(text, profile, whole, "line", name_line);
    append_part(text, profile, whole, "PE", name_pe);
    append_row(text, whole, false);
    return text;
}
