/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the program's source says is atomic
 *
 * DWARF has no word for an atomic access, nor before version 5 for an atomic
 * type. But a type's name can tell, and so can the line that DWARF points to.
 */
#include "qemu/osdep.h"
#include <dwarf.h>
#include <elfutils/libdw.h>
#include "observe/check/declarations.h"
#include "observe/debug-info.h"

/* Of scopes and of types. A damaged file may have no end to either. */
#define MAX_DEPTH 64

typedef struct Question {
    uint64_t address, offset;
    const char *pattern;
    bool is_atomic;
} Question;

/* For each Dwarf, a table of variables by address. */
static GHashTable *tables;

/* NULL if the file is not there. */
static char *source_text(const char *path, int line)
{
    g_autofree char *contents = NULL;
    const char *at;

    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &contents, NULL, NULL)) {
        return NULL;
    }
    for (at = contents; line > 1 && *at; line--) {
        at += strcspn(at, "\n");
        at += !!*at;
    }
    return g_strndup(at, strcspn(at, "\n"));
}

static bool declaration_says_atomic(Dwarf_Die *die)
{
    g_autofree char *text = NULL;
    int line;

    if (!dwarf_decl_line(die, &line)) {
        text = source_text(dwarf_decl_file(die), line);
    }
    return text && strstr(text, "_Atomic");
}

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;

    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute),
                             type);
}

static bool address_of(Dwarf_Die *variable, Dwarf_Addr *address)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *ops;
    size_t count;

    if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &ops,
                          &count) || count != 1) {
        return false;
    }
    *address = ops->number;
    return ops->atom == DW_OP_addr ||
           (ops->atom == DW_OP_addrx &&
            !dwarf_getlocation_attr(&location, ops, &indexed) &&
            !dwarf_formaddr(&indexed, address));
}

static void list_variables(GHashTable *table, Dwarf_Die *scope, unsigned depth)
{
    Dwarf_Die child;
    Dwarf_Addr address;

    for (int end = dwarf_child(scope, &child); !end && depth < MAX_DEPTH;
         end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_variable) {
            list_variables(table, &child, depth + 1);
        } else if (address_of(&child, &address)) {
            g_hash_table_insert(table, GSIZE_TO_POINTER(address),
                                g_memdup2(&child, sizeof(child)));
        }
    }
}

static GHashTable *table_of(Dwarf *dwarf)
{
    GHashTable *table;
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;

    tables = tables ?: g_hash_table_new(NULL, NULL);
    table = g_hash_table_lookup(tables, dwarf);
    if (!table) {
        table = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(tables, dwarf, table);
        while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
            list_variables(table, &die, 0);
        }
    }
    return table;
}

/* Moves to the member that holds *@offset. */
static bool enter_member(Dwarf_Die *type, uint64_t *offset)
{
    Dwarf_Die member, inner;

    for (int end = dwarf_child(type, &member); !end;
         end = dwarf_siblingof(&member, &member)) {
        Dwarf_Attribute attribute;
        Dwarf_Word start, size;

        if (!dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location,
                                        &attribute), &start) &&
            type_of(&member, &inner) && !dwarf_aggregate_size(&inner, &size) &&
            *offset - start < size) {
            *offset -= start;
            *type = member;
            return true;
        }
    }
    return false;
}

/* Goes from a variable through types and members, to the one byte. */
static bool is_atomic_at(Dwarf_Die type, uint64_t offset)
{
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
        const char *name = dwarf_diename(&type) ?: "";
        int tag = dwarf_tag(&type);
        bool is_object = tag == DW_TAG_variable || tag == DW_TAG_member;
        Dwarf_Word size;

        if (tag == DW_TAG_atomic_type || declaration_says_atomic(&type) ||
            (!is_object && (g_str_has_prefix(name, "atomic_") ||
                            g_str_has_prefix(name, "atomic<")))) {
            return true;
        }
        if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) {
            if (!enter_member(&type, &offset)) {
                return false;
            }
        } else if (tag == DW_TAG_pointer_type || !type_of(&type, &type)) {
            return false;
        } else if (tag == DW_TAG_array_type &&
                   !dwarf_aggregate_size(&type, &size) && size) {
            offset %= size;
        }
    }
    return false;
}

static void ask_of_variable(Dwarf *dwarf, void *opaque)
{
    Question *question = opaque;
    Dwarf_Die *die = g_hash_table_lookup(table_of(dwarf),
                                         GSIZE_TO_POINTER(question->address));

    question->is_atomic |= die && is_atomic_at(*die, question->offset);
}

bool pto_is_declared_atomic(uint64_t variable, uint64_t offset)
{
    Question question = { variable, offset };

    pto_for_each_dwarf(ask_of_variable, &question);
    return question.is_atomic;
}

/* Cuts @text down to that. The column may be any operand's. */
static char *statement_at(char *text, size_t column)
{
    char *start = text + MIN(MAX(column, 1) - 1, strlen(text));

    start[strcspn(start, ";{}")] = 0;
    while (start > text && !strchr(";{}", start[-1])) {
        start--;
    }
    return start;
}

static void ask_of_code(Dwarf *dwarf, void *opaque)
{
    Question *question = opaque;
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;

    while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
        Dwarf_Line *row = dwarf_haspc(&die, question->address) > 0
                              ? dwarf_getsrc_die(&die, question->address)
                              : NULL;
        const char *path = dwarf_linesrc(row, NULL, NULL);
        g_autofree char *text = NULL;
        int line, column;

        if (path && !dwarf_lineno(row, &line) && !dwarf_linecol(row, &column)) {
            text = source_text(path, line);
            question->is_atomic |=
                strstr(path, "/__atomic/") ||
                (text && g_regex_match_simple(question->pattern,
                                              statement_at(text,
                                                           column), 0, 0));
        }
    }
}

bool pto_is_written_atomic(uint64_t pc, bool is_store)
{
    Question question = {
        .address = pc,
        .pattern = is_store ? "atomic_(store|flag_clear)|__sync_lock_release"
                            : "atomic_load",
    };

    pto_for_each_dwarf(ask_of_code, &question);
    return question.is_atomic;
}
