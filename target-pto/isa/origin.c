/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which compiler made an ELF file, for which release, and so how to read it
 *
 * The note and .comment name a release and a compiler. The versions of one
 * compiler differ in ways that show only in the code.
 */
#include <inttypes.h>

#include "foreign.h"
#include "origin.h"
#include "scalar.h"

#define NOTE_OWNER "PTO"
#define NOTE_TYPE 1
#define MAX_COMPILER_TEXT 200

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

static char *printable(PTOSpan text)
{
    g_autofree char *raw = g_strndup((const char *)text.data,
                                     MIN(text.size, MAX_COMPILER_TEXT));

    return g_strescape(raw, NULL);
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
    version = printable(comment);
    return g_strdup_printf("%s, %s", dialect->compiler, version);
}

/* The descriptor is a JSON object. */
static char *release_in(PTOSpan descriptor)
{
    g_autoptr(GRegex) member = g_regex_new(
        "\"release\"\\s*:\\s*\"((?:[^\"\\\\]|\\\\.){0,64})\"", G_REGEX_RAW, 0,
        NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *quoted = NULL;
    g_autofree char *name = NULL;

    if (!g_regex_match_full(member, (const char *)descriptor.data,
                            MIN(descriptor.size, G_MAXINT), 0, 0, &match,
                            NULL)) {
        return g_strdup("(unreadable note)");
    }
    quoted = g_match_info_fetch(match, 1);
    name = g_strcompress(quoted);
    return printable((PTOSpan) { (uint8_t *)name, strlen(name) });
}

static uint64_t padded(uint64_t size)
{
    return (size + 3) / 4 * 4;
}

static void add_releases(GPtrArray *releases, PTOSpan notes)
{
    while (notes.size >= sizeof(Elf64_Nhdr)) {
        PTOSpan body = pto_span_after(notes, sizeof(Elf64_Nhdr));
        PTOSpan owner = pto_span(body, 0, NHDR(notes, n_namesz));
        PTOSpan rest = pto_span_after(body, padded(NHDR(notes, n_namesz)));
        uint64_t size = NHDR(notes, n_descsz);

        if (NHDR(notes, n_type) == NOTE_TYPE &&
            owner.size == sizeof(NOTE_OWNER) &&
            !memcmp(owner.data, NOTE_OWNER, owner.size)) {
            g_ptr_array_add(releases, release_in(pto_span(rest, 0, size)));
        }
        notes = pto_span_after(rest, padded(size));
    }
}

/* Those that the file's notes name. */
static GPtrArray *releases_of(PTOSpan file)
{
    GPtrArray *releases = g_ptr_array_new_with_free_func(g_free);

    ELF_FOREACH(header, pto_elf_segments(file), Elf64_Phdr) {
        if (PHDR(header, p_type) == PT_NOTE) {
            add_releases(releases, pto_elf_segment_contents(file, header));
        }
    }
    ELF_FOREACH(header, pto_elf_sections(file), Elf64_Shdr) {
        if (SHDR(header, sh_type) == SHT_NOTE) {
            add_releases(releases, pto_elf_section_contents(file, header));
        }
    }
    return releases;
}

/* What its code says */

typedef struct Census {
    uint64_t alu[4], compare[4]; /* by the code of their modifier */
    uint64_t selects, fork_starts, thread_ids;
    uint64_t tile_operands, old_tile_operands;
    const PTOForeign *later; /* the first form of a later release */
} Census;

static unsigned bits(uint64_t word, unsigned first, unsigned count)
{
    return word >> first & ((1U << count) - 1);
}

/* Read in today's layout, an old B.IOT has no PEs, or a size that is none. */
static bool is_old_tile_operand(uint64_t word)
{
    unsigned size = bits(word, 15, 4);

    return size ? size > 10 || !bits(word, 9, 3) : bits(word, 7, 2) != 0;
}

static void count_word(Census *census, uint64_t word)
{
    unsigned function = bits(word, 12, 3), code = bits(word, 25, 2);

    switch (bits(word, 0, 7)) {
    case 0x01: /* a start, here with CALL */
        census->fork_starts += function == 4 && bits(word, 7, 5) <= 2;
        break;
    case 0x05: /* ADD to XOR, their W forms, and then the shifts */
    case 0x25:
        census->alu[code] += function <= 4;
        break;
    case 0x13: /* B.IOR, B.IOS and B.IOT */
        if (function >= 4 && function <= 6) {
            census->tile_operands++;
            census->old_tile_operands += is_old_tile_operand(word);
        }
        break;
    case 0x3b: /* SSRGET, and the other accesses */
        census->thread_ids += bits(word, 20, 12) == PTO_SR_THREAD_ID ||
                              bits(word, 20, 12) == PTO_COMPAT_THREAD_ID;
        break;
    case 0x45: /* CMP and SETC */
    case 0x65:
        census->compare[code]++;
        break;
    case 0x77: /* CSEL */
        census->selects++;
        break;
    default:
        break;
    }
}

static void count_code(Census *census, PTOSpan code)
{
    while (code.size) {
        unsigned length = pto_insn_length(pto_span_number(code, 0, 2));
        uint64_t word = pto_span_number(code, 0, length);
        const PTOForeign *foreign = pto_foreign_find(word);

        if (length == 4) {
            count_word(census, word);
        }
        if (foreign && foreign->home == PTO_HOME_LATER && !census->later) {
            census->later = foreign;
        }
        census->fork_starts += foreign && foreign->home == PTO_HOME_FORK;
        code = pto_span_after(code, length);
    }
}

static Census census_of(PTOSpan file)
{
    Census census = { 0 };
    uint64_t left = file.size; /* a damaged file may name its bytes again */
    bool has_sections = pto_elf_sections(file).size;

    ELF_FOREACH(header, pto_elf_sections(file), Elf64_Shdr) {
        if (SHDR(header, sh_flags) & SHF_EXECINSTR) {
            PTOSpan code =
                pto_span(pto_elf_section_contents(file, header), 0, left);

            count_code(&census, code);
            left -= code.size;
        }
    }
    ELF_FOREACH(header, pto_elf_segments(file), Elf64_Phdr) {
        if (!has_sections && PHDR(header, p_type) == PT_LOAD &&
            PHDR(header, p_flags) & PF_X) {
            count_code(&census, pto_elf_segment_contents(file, header));
        }
    }
    return census;
}

bool pto_file_reads_thread_id(PTOSpan file)
{
    return census_of(file).thread_ids;
}

/* The decision */

typedef struct Guess {
    bool holds;
    const char *doubt; /* what is assumed, if that is not certain */
} Guess;

static Guess guess_old_alu(PTOSpan file, const Census *census)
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

static Guess guess(PTODeparture variant, PTOSpan file, const Census *census,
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

static bool choose_release(PTOIsa *isa, const PTOIsaChoice *choice,
                           const GPtrArray *named, char **remark)
{
    isa->release = choice->release;
    for (int i = 0; i < PTO_RELEASES && named->len; i++) {
        if (!choice->has_release &&
            g_str_equal(named->pdata[0], pto_release_names[i])) {
            isa->release = i;
        }
    }
    for (unsigned i = 0; i < named->len && !choice->unchecked; i++) {
        if (!g_str_equal(named->pdata[i], pto_release_names[isa->release])) {
            add_remark(remark, "built for PTO ISA release %s, but this machine "
                       "is %s", (char *)named->pdata[i],
                       pto_release_names[isa->release]);
            return false;
        }
    }
    return true;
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
                            PTOSpan file, bool has_note, const char *option,
                            char **remark)
{
    uint32_t open = pto_dialect_variants(isa->dialect) & ~choice->given;
    Census census = census_of(file);

    isa->departures |= choice->on & pto_dialect_variants(isa->dialect);
    for (int i = 0; i < PTO_DEPARTURES; i++) {
        Guess found = open >> i & 1 ? guess(i, file, &census, has_note)
                                    : (Guess) { false };

        isa->departures |= found.holds << i;
        if (found.doubt) {
            add_remark(remark, "assuming %s (%s%s=%s changes that)",
                       found.doubt, option, pto_variant_names[i],
                       found.holds ? "off" : "on");
        }
    }
    if (isa->dialect == PTO_DIALECT_ASL) {
        if (census.fork_starts) {
            add_remark(remark, "assuming the dialect asl, as it names no "
                       "compiler, though it has the LLVM fork's block starts "
                       "(%sdialect=linxv5 or linx64 changes that)", option);
        }
    } else if (census.later && !has_note && !choice->has_release &&
               !pto_isa_departs(isa, PTO_OLD_TILES)) {
        add_remark(remark, "assuming release %s, as it names none, though it "
                   "has a later one's %s (%srelease=%s confirms that)",
                   pto_release_names[isa->release], census.later->name, option,
                   pto_release_names[isa->release]);
    }
}

bool pto_isa_choose(PTOIsa *isa, const PTOIsaChoice *choice, PTOSpan file,
                    const char *option, char **remark)
{
    g_autoptr(GPtrArray) releases = releases_of(file);

    *remark = NULL;
    if (!choose_release(isa, choice, releases, remark) ||
        !choose_dialect(isa, choice, file, remark)) {
        return false;
    }
    /* Our own tools write a note, and do not link with LLD. */
    if (isa->dialect != PTO_DIALECT_ASL ||
        (!choice->has_dialect &&
         (!releases->len || find_comment(file, "LLD").size))) {
        choose_variants(isa, choice, file, releases->len, option, remark);
    }
    return true;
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
