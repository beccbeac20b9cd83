/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The disassembler: prints the templates of syntax.txt.
 */
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "foreign.h"
#include "print.h"
#include "scalar.h"

#define MAX_PIECES 3

/*
 * The start of a list in texts[], names[] or parts[], or 0 for none. Pointers
 * would have to be relocated at each start of the emulator.
 */
typedef uint32_t Index;

typedef struct Name {
    Index text;
    uint32_t value;
    uint32_t encoded; /* what the assembler makes of the text */
} Name;

typedef enum PartKind {
    PART_END,
    PART_TEXT,
    PART_NAME, /* a value with no name is reserved */
    PART_DECIMAL, /* unless it is large */
    PART_HEX, /* unless it has a name */
    PART_TARGET,
    PART_WORD_TARGET,
} PartKind;

typedef struct Part {
    PartKind kind;
    struct {
        uint8_t position, width;
    } pieces[MAX_PIECES]; /* the least significant first */
    bool is_signed;
    uint8_t shift, bias;
    Index text, names;
    uint64_t only_if; /* if nonzero, printed only when one of these is set */
} Part;

typedef struct Form {
    unsigned length;
    PTOInsnRole role;
    uint64_t mask, match;
    Index parts;
    uint32_t departure; /* the bit of the one that it needs, if any */
} Form;

#include "disas-tables.c.inc"

#define FOR_EACH_FORM(form, isa) \
    for (const Form *form = &forms[first_form[(isa)->release]]; form->parts; \
         form++)

static int64_t extract(const Part *part, uint64_t insn)
{
    uint64_t value = 0, limit = 1;

    for (int i = 0; i < MAX_PIECES; i++) {
        uint64_t count = UINT64_C(1) << part->pieces[i].width;

        value += (insn >> part->pieces[i].position) % count * limit;
        limit *= count;
    }
    return part->is_signed && value >= limit / 2 ? value - limit : value;
}

static uint64_t deposit(const Part *part, uint64_t value)
{
    uint64_t insn = 0;

    for (int i = 0; i < MAX_PIECES; i++) {
        uint64_t count = UINT64_C(1) << part->pieces[i].width;

        insn |= value % count << part->pieces[i].position;
        value /= count;
    }
    return insn;
}

static const Name *find_name(Index list, int64_t value)
{
    for (const Name *name = &names[list]; name->text; name++) {
        if (name->value == value) {
            return name;
        }
    }
    return NULL;
}

/* False if a field holds a reserved value. */
static bool print_form(GString *out, PTOInsnText *result, const Form *form,
                       uint64_t pc, uint64_t insn)
{
    uint64_t written = form->match;

    for (const Part *part = &parts[form->parts]; part->kind; part++) {
        int64_t field = extract(part, insn);
        int64_t value = field * (1 << part->shift) + part->bias;
        const Name *name = find_name(part->names, field);

        if (part->only_if && !(insn & part->only_if)) {
            continue;
        }
        written |= deposit(part, name ? name->encoded : field);
        if (name || part->kind == PART_TEXT) {
            g_string_append(out, &texts[name ? name->text : part->text]);
            continue;
        }
        switch (part->kind) {
        case PART_DECIMAL:
        case PART_HEX:
            if (part->kind == PART_HEX || value > UINT16_MAX) {
                g_string_append_printf(out, "0x%" PRIx64, value);
            } else {
                g_string_append_printf(out, "%" PRId64, value);
            }
            break;
        case PART_TARGET:
            g_string_append_printf(out, ".%+" PRId64, value);
            result->target = pc + value;
            result->has_target = true;
            break;
        case PART_WORD_TARGET:
            g_string_append_printf(out, "%" PRId64, field);
            result->target = (pc & ~UINT64_C(3)) + value;
            result->has_target = true;
            break;
        default:
            return false;
        }
    }
    if (written != insn && !form->departure) {
        g_string_append_printf(out, ", spare=0x%" PRIx64, written ^ insn);
    }
    return true;
}

static void print_data(GString *out, const PTOIsa *isa, uint64_t insn)
{
    const PTOForeign *owner = pto_reservation_find(isa->release, insn);
    unsigned length = pto_insn_length(insn);

    if (length == 6) {
        g_string_printf(out, ".2byte 0x%04x, 0x%04x, 0x%04x", (uint16_t)insn,
                        (uint16_t)(insn >> 16), (uint16_t)(insn >> 32));
    } else {
        g_string_printf(out, ".%ubyte 0x%0*" PRIx64, length, length * 2, insn);
    }
    if (owner) {
        g_string_append_printf(out, "  # reserved for %s", owner->name);
    }
}

static bool fits(const Form *form, const PTOIsa *isa, uint64_t insn)
{
    return (insn & form->mask) == form->match &&
           form->length == pto_insn_length(insn) &&
           !(form->departure & ~isa->departures);
}

bool pto_insn_is_scoped(const PTOIsa *isa, uint64_t insn, PTOScope *scope,
                        uint64_t *access)
{
    if (pto_isa_has(isa, PTO_FEATURE_SCOPES) &&
        pto_scope_unwrap(insn, scope, access)) {
        FOR_EACH_FORM(form, isa) {
            if (fits(form, isa, *access)) {
                return form->role == PTO_ROLE_ACCESS;
            }
        }
    }
    return false;
}

static bool print_first_form(GString *out, PTOInsnText *result,
                             const PTOIsa *isa, uint64_t pc, uint64_t insn)
{
    FOR_EACH_FORM(form, isa) {
        if (fits(form, isa, insn) &&
            print_form(g_string_truncate(out, 0), result, form, pc, insn)) {
            result->role = form->role;
            return true;
        }
    }
    return false;
}

void pto_insn_text(PTOInsnText *result, const PTOIsa *isa, uint64_t pc,
                   uint64_t insn)
{
    static const char *const scopes[] = { ".private", ".intra", ".inter" };
    g_autoptr(GString) out = g_string_new(NULL);
    PTOScope scope;
    uint64_t access;
    bool scoped;

    *result = (PTOInsnText) { .length = pto_insn_length(insn) };
    insn &= UINT64_MAX >> (64 - 8 * result->length);
    scoped = pto_insn_is_scoped(isa, insn, &scope, &access);
    result->is_form =
        print_first_form(out, result, isa, pc, scoped ? access : insn);
    if (result->is_form) {
        /* In the tables the first operand follows a comma, like the others. */
        const char *comma = strchr(out->str, ',');

        if (comma) {
            g_string_erase(out, comma - out->str, 1);
        }
        if (scoped) {
            g_string_insert(out, strcspn(out->str, " "), scopes[scope]);
        }
    } else {
        print_data(out, isa, insn);
    }
    g_strlcpy(result->text, out->str, sizeof(result->text));
}

bool pto_insn_exists(const PTOIsa *isa, uint64_t insn)
{
    PTOInsnText printed;

    pto_insn_text(&printed, isa, 0, insn);
    /* Any operation prints with its engine. */
    return printed.is_form && !g_str_has_prefix(printed.text, "BSTART.TEPL");
}

bool pto_insn_commits(const PTOIsa *isa, bool compat, uint64_t insn)
{
    PTOInsnText printed;

    pto_insn_text(&printed, isa, 0, insn);
    return printed.role == PTO_ROLE_START ||
           (printed.role == PTO_ROLE_COMMAND && compat);
}
