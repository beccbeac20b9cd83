/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which compiler made an ELF file, for which release, and so how to read it
 *
 * The note and .comment name a release and a compiler. The versions of one
 * compiler differ in ways that show only in the code.
 */
#include "census.h"
#include "notes.h"
#include "origin.h"
#include "print.h"

/* Nearly all of a compiler's ALU words have the code for no modifier. */
#define CLEAR_MAJORITY 4

/* What the file's marks say */

static PTOSpan comment_of(PTOSpan file)
{
    static const char wanted[] = ".comment";
    PTOSpan names = pto_elf_section_contents(
        file, pto_elf_section(file, EHDR(file, e_shstrndx)));

    ELF_FOREACH(header, pto_elf_sections(file), Elf64_Shdr) {
        PTOSpan name = pto_span(names, SHDR(header, sh_name), sizeof(wanted));

        if (name.size == sizeof(wanted) &&
            !memcmp(name.data, wanted, name.size)) {
            return pto_elf_section_contents(file, header);
        }
    }
    return pto_span(file, 0, 0);
}

/* The string of .comment that has @text in it, or an empty span. */
static PTOSpan find_comment(PTOSpan file, const char *text)
{
    PTOSpan rest = comment_of(file);

    while (rest.size) {
        const char *string = (const char *)rest.data;
        size_t length = strnlen(string, rest.size);

        if (g_strstr_len(string, (gssize)length, text)) {
            return pto_span(rest, 0, length);
        }
        rest = pto_span_after(rest, length + 1);
    }
    return rest;
}

PTODialectId pto_file_dialect(PTOSpan file)
{
    if (EHDR(file, e_machine) == EM_PTO_OLD) {
        return PTO_DIALECT_LINXV5;
    }
    for (int i = 0; i < PTO_DIALECTS; i++) {
        if (pto_dialects[i].sign &&
            find_comment(file, pto_dialects[i].sign).size) {
            return i;
        }
    }
    return PTO_DIALECT_ASL;
}

char *pto_file_compiler(PTOSpan file, const PTOIsa *isa)
{
    const PTODialect *dialect = pto_isa_dialect(isa);
    g_autofree char *version = NULL;
    PTOSpan comment;

    if (!dialect->compiler) {
        return NULL;
    }
    comment = find_comment(file, "clang version");
    if (!comment.size) {
        return g_strdup(dialect->compiler);
    }
    version = pto_span_printable(comment);
    return g_strdup_printf("%s, %s", dialect->compiler, version);
}

bool pto_file_reads_thread_id(PTOSpan file)
{
    return pto_census(file, PTO_DIALECT_ASL).thread_ids;
}

/* The decision */

typedef struct Guess {
    bool holds;
    const char *doubt; /* what is assumed, if that is not certain */
} Guess;

static Guess guess_old_alu(PTOSpan file, const PTOCensus *census)
{
    uint64_t early = census->alu[0], late = census->alu[3];
    bool old_machine = EHDR(file, e_machine) == EM_PTO_OLD;

    if (late > early) {
        return (Guess) {
            false, old_machine || late < CLEAR_MAJORITY * (early + 1)
                       ? "that its ALU modifiers have the ASL's codes" : NULL
        };
    }
    if (old_machine || early >= CLEAR_MAJORITY * (late + 1) ||
        !(early + census->alu[1] + census->alu[2])) {
        return (Guess) { true };
    }
    return (Guess) { true, "that its ALU modifiers have LinxV5's old codes" };
}

static Guess guess(PTODeparture variant, PTOSpan file, const PTOCensus *census,
                   bool has_note)
{
    bool before_notes = file.size && !has_note;

    switch (variant) {
    case PTO_OLD_ALU:
        return guess_old_alu(file, census);
    case PTO_OLD_COMPARE:
        /* Only the old compiler has code 3, and it has it nearly always. */
        return (Guess) {
            census->compare[3] || !file.size,
            !census->compare[3] && before_notes &&
                    census->compare[0] + census->compare[1]
                ? "that its comparisons have the ASL's codes" : NULL
        };
    case PTO_OLD_SELECT:
        return (Guess) {
            before_notes,
            before_notes && census->selects
                ? "from its lack of an ISA note that CSEL's sources are swapped"
                : NULL
        };
    case PTO_STRAY_SETC:
        return (Guess) { before_notes };
    case PTO_OLD_TILES:
        return (Guess) { 2 * census->old_tile_operands >
                         census->tile_operands };
    default:
        g_assert_not_reached();
    }
}

static void G_GNUC_PRINTF(2, 3) add_remark(char **remark, const char *text, ...)
{
    g_autofree char *before = *remark;
    g_autofree char *added = NULL;
    va_list args;

    va_start(args, text);
    added = g_strdup_vprintf(text, args);
    va_end(args);
    *remark = before ? g_strjoin("; ", before, added, NULL) : g_strdup(added);
}

static char *text_in(PTOReleaseId release, const PTOIsa *isa, uint64_t insn)
{
    PTOInsnText printed;

    pto_insn_text(&printed,
                  &(PTOIsa) { release, isa->dialect, isa->departures }, 0, insn);
    return g_strdup(printed.text);
}

static bool follow_note(PTOIsa *isa, const PTOIsaChoice *choice, PTOSpan file,
                        const PTONote *note, char **remark)
{
    const char *ours = pto_release_names[isa->release];
    const char *hazard = NULL;

    if (!note->known || note->nearest != isa->release) {
        if (!choice->unchecked) {
            add_remark(remark, "built for PTO ISA release %s, but this machine "
                       "is %s", note->name, ours);
        }
        return choice->unchecked;
    }
    if (g_str_equal(note->name, ours)) {
        return true;
    }
    if (note->hazards && !choice->unchecked) {
        hazard = pto_hazard_text(note->hazards &
                                 pto_census(file, isa->dialect).hazards);
    }
    if (hazard) {
        add_remark(remark, "built for PTO ISA release %s, and has %s, to which "
                   "the nearest release here, %s, gives another meaning",
                   note->name, hazard, ours);
    } else if (!*remark) {
        add_remark(remark, "built for PTO ISA release %s; reading it as the "
                   "nearest release here, %s", note->name, ours);
    }
    return !hazard;
}

static bool follow_notes(PTOIsa *isa, const PTOIsaChoice *choice, PTOSpan file,
                         const GArray *notes, char **remark)
{
    isa->release = choice->has_release || !notes->len
                       ? choice->release
                       : g_array_index(notes, PTONote, 0).nearest;
    for (unsigned i = 0; i < notes->len; i++) {
        if (!follow_note(isa, choice, file, &g_array_index(notes, PTONote, i),
                         remark)) {
            return false;
        }
    }
    return true;
}

/* With no note, only the code can tell, and never for certain. */
static void guess_release(PTOIsa *isa, PTOSpan file, const PTOCensus *census,
                          const char *option, char **remark)
{
    const PTOReleaseId first = 0, last = PTO_RELEASES - 1;
    const PTOSighting *telling = census->late.count ? &census->late
                                                    : &census->ambiguous;
    g_autofree char *late = text_in(last, isa, telling->first);
    g_autofree char *early = text_in(first, isa, telling->first);
    /* These marks went out of use before the last release. */
    bool is_old = EHDR(file, e_machine) == EM_PTO_OLD ||
                  isa->dialect == PTO_DIALECT_LINX64;

    if (pto_isa_departs(isa, PTO_OLD_TILES)) {
        return;
    }
    if (census->late.count > census->early.count && !is_old) {
        isa->release = last;
        add_remark(remark, "assuming release %s, as it names none and has that "
                   "one's %s (%srelease=%s confirms that)",
                   pto_release_names[last], late, option,
                   pto_release_names[last]);
    } else if (census->late.count ||
               (census->ambiguous.count && !census->early.count && !is_old)) {
        add_remark(remark, "assuming release %s, as it names none, though %s "
                   "reads its %s as %s (%srelease=%s changes that)",
                   pto_release_names[first], pto_release_names[last], early,
                   late, option, pto_release_names[last]);
    }
}

static bool choose_dialect(PTOIsa *isa, const PTOIsaChoice *choice,
                           PTOSpan file, char **remark)
{
    PTODialectId shown = pto_file_dialect(file);
    uint32_t misplaced;

    isa->dialect = choice->has_dialect ? choice->dialect : shown;
    misplaced = choice->on & ~pto_dialect_variants(isa->dialect);
    isa->departures = pto_dialect_departures(isa->dialect);
    if (shown != PTO_DIALECT_ASL && shown != isa->dialect &&
        !choice->unchecked) {
        add_remark(remark, "built by %s, in the dialect %s, but the CPU's is "
                   "%s", pto_dialects[shown].compiler,
                   pto_dialects[shown].name, pto_isa_dialect(isa)->name);
        return false;
    }
    if (misplaced && !choice->unchecked) {
        add_remark(remark, "%s=on is not for its dialect, %s",
                   pto_variant_names[g_bit_nth_lsf(misplaced, -1)],
                   pto_isa_dialect(isa)->name);
        return false;
    }
    return true;
}

static void choose_variants(PTOIsa *isa, const PTOIsaChoice *choice,
                            PTOSpan file, const PTOCensus *census,
                            bool has_note, const char *option, char **remark)
{
    uint32_t open = pto_dialect_variants(isa->dialect) & ~choice->given;

    isa->departures |= choice->on & pto_dialect_variants(isa->dialect);
    for (int i = 0; i < PTO_DEPARTURES; i++) {
        Guess found = open >> i & 1 ? guess(i, file, census, has_note)
                                    : (Guess) { false };

        isa->departures |= found.holds << i;
        if (found.doubt) {
            add_remark(remark, "assuming %s (%s%s=%s changes that)",
                       found.doubt, option, pto_variant_names[i],
                       found.holds ? "off" : "on");
        }
    }
}

static void doubt_dialect(const PTOIsa *isa, const PTOCensus *census,
                          const char *option, char **remark)
{
    if (isa->dialect == PTO_DIALECT_ASL &&
        (census->fork_starts ||
         (census->call_starts.count &&
          !pto_insn_exists(isa, census->call_starts.first)))) {
        add_remark(remark, "assuming the dialect asl, as it names no "
                   "compiler, though it has the LLVM fork's block starts "
                   "(%sdialect=linxv5 or linx64 changes that)", option);
    }
}

bool pto_isa_choose(PTOIsa *isa, const PTOIsaChoice *choice, PTOSpan file,
                    const char *option, char **remark)
{
    g_autoptr(GArray) notes = pto_file_notes(file);
    PTOCensus census;

    *remark = NULL;
    if (!choose_dialect(isa, choice, file, remark) ||
        !follow_notes(isa, choice, file, notes, remark)) {
        return false;
    }
    /* Our own tools write a note, and do not link with LLD. */
    if (isa->dialect == PTO_DIALECT_ASL && notes->len &&
        !find_comment(file, "LLD").size) {
        return true;
    }
    census = pto_census(file, isa->dialect);
    choose_variants(isa, choice, file, &census, notes->len, option, remark);
    if (!notes->len && !choice->has_release) {
        guess_release(isa, file, &census, option, remark);
    }
    if (!choice->has_dialect) {
        doubt_dialect(isa, &census, option, remark);
    }
    return true;
}

bool pto_file_needs_other_release(PTOSpan file, PTOReleaseId release)
{
    g_autoptr(GArray) notes = pto_file_notes(file);

    return notes->len && g_array_index(notes, PTONote, 0).nearest != release;
}

bool pto_isa_for_tool(PTOIsa *isa, const char *settings, const void *file,
                      size_t size, char *remark, size_t remark_size)
{
    PTOIsaChoice choice = { .unchecked = true };
    g_auto(GStrv) words = g_strsplit(settings, ",", -1);
    g_autofree char *text = NULL;
    bool chosen;

    for (char **word = words; *word && !text; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);

        text = pto_isa_choice_set(&choice, parts[0] ?: "",
                                  parts[0] && parts[1] ? parts[1] : "");
    }
    chosen = !text && pto_isa_choose(isa, &choice, (PTOSpan) { file, size },
                                     "-M ", &text);
    g_strlcpy(remark, text ?: "", remark_size);
    return chosen;
}
