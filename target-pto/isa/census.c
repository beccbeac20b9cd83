/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an ELF file's code shows of its compiler and its release
 */
#include "census.h"
#include "foreign.h"
#include "print.h"
#include "scalar.h"
#include "tile.h"

#define LB0_AND_LB1 3

typedef enum { SAME, EARLY, LATE, AMBIGUOUS } Era;

typedef struct Scan {
    PTOCensus census;
    PTOIsa first, last;
    GHashTable *eras; /* of each word, as it is slow to find */

    /* The open bundle */
    PTOTileOp op;
    unsigned type, dimensions;
} Scan;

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

static void sight(PTOSighting *sighting, uint64_t word)
{
    if (!sighting->count++) {
        sighting->first = word;
    }
}

static Era find_era(const Scan *scan, uint64_t word)
{
    bool early = pto_insn_exists(&scan->first, word);
    bool late = pto_insn_exists(&scan->last, word);
    PTOInsnText before, after;

    if (!early || !late) {
        return early ? EARLY : late ? LATE : SAME;
    }
    pto_insn_text(&before, &scan->first, 0, word);
    pto_insn_text(&after, &scan->last, 0, word);
    /* Only the spelling of a Local source has changed. */
    return g_str_equal(before.text, after.text) ||
           g_str_has_prefix(before.text, "B.IOT") ? SAME : AMBIGUOUS;
}

static Era count_era(Scan *scan, uint64_t word)
{
    /* Enough to tell scope prefixes apart, too. */
    void *key = GUINT_TO_POINTER(word), *known;
    PTOSighting *const sightings[] = {
        [EARLY] = &scan->census.early,
        [LATE] = &scan->census.late,
        [AMBIGUOUS] = &scan->census.ambiguous,
    };
    Era era;

    if (g_hash_table_lookup_extended(scan->eras, key, NULL, &known)) {
        era = GPOINTER_TO_UINT(known);
    } else {
        era = find_era(scan, word);
        g_hash_table_insert(scan->eras, key, GUINT_TO_POINTER(era));
    }
    if (era != SAME) {
        sight(sightings[era], word);
    }
    return era;
}

static void count_atomic(Scan *scan, uint64_t word)
{
    Era era = count_era(scan, word);

    if (era == EARLY || era == AMBIGUOUS) {
        scan->census.hazards |= PTO_HAZARD_BIT(ATOMIC);
    }
    /* The old place of .f, which no compiler asks for. */
    if (era == AMBIGUOUS && bits(word, 27, 1)) {
        sight(&scan->census.late, word);
    }
}

static void end_bundle(Scan *scan)
{
    if (scan->op != PTO_OP_NONE && ~scan->dimensions & LB0_AND_LB1) {
        scan->census.hazards |= PTO_HAZARD_BIT(OMITTED_DIMENSION);
    }
    scan->op = PTO_OP_NONE;
}

static void count_tile_start(Scan *scan, uint64_t word)
{
    unsigned unit = bits(word, 15, 5);

    count_era(scan, word);
    end_bundle(scan);
    scan->op = pto_op_decode(scan->last.release,
                             unit == 2 ? PTO_UNIT_TLSU :
                             unit == 3 ? PTO_UNIT_TEPL : PTO_UNIT_CUBE,
                             bits(word, 20, 7));
    scan->type = bits(word, 27, 5);
    scan->dimensions = 0;
}

static bool rounds_to_own_type(const Scan *scan, uint64_t datr)
{
    unsigned to = bits(datr, 20, 5);

    return scan->op == PTO_OP_TCVT && bits(datr, 15, 3) &&
           (to == scan->type || to == PTO_DTYPE_NONE);
}

static void count_word(Scan *scan, uint64_t word)
{
    PTOCensus *census = &scan->census;
    unsigned function = bits(word, 12, 3), code = bits(word, 25, 2);

    switch (bits(word, 0, 7)) {
    case 0x01: /* a start */
        if (function == 4 && bits(word, 7, 5) <= 2) {
            sight(&census->call_starts, word);
        } else if (function == 1 && bits(word, 7, 5) == 3) {
            count_tile_start(scan, word);
        }
        break;
    case 0x05: /* ADD to XOR, their W forms, and then the shifts */
    case 0x25:
        census->alu[code] += function <= 4;
        break;
    case 0x09: /* a load or a store with an index */
    case 0x49:
        if (code == 3) {
            count_era(scan, word);
        }
        break;
    case 0x0b:
        count_atomic(scan, word);
        break;
    case 0x13: /* B.IOR, B.IOS and B.IOT */
        count_era(scan, word);
        if (function == 1 && pto_op_unit(scan->op) == PTO_UNIT_CUBE) {
            census->hazards |= PTO_HAZARD_BIT(SHARED_FACTOR);
        } else if (function >= 4 && function <= 6) {
            census->tile_operands++;
            census->old_tile_operands += is_old_tile_operand(word);
        }
        break;
    case 0x23: /* B.CATR, B.DATR and B.FPATR */
        count_era(scan, word);
        if (function & 1 && rounds_to_own_type(scan, word)) {
            census->hazards |= PTO_HAZARD_BIT(ROUNDING);
        }
        break;
    case 0x2b: /* SYNC.CORE */
    case 0x53: /* B.SUBVIEW and B.ASSEMBLE */
    case 0x6b: /* conversions */
        count_era(scan, word);
        break;
    case 0x3b: /* SSRGET, and the other accesses */
        census->thread_ids += bits(word, 20, 12) == PTO_SR_THREAD_ID ||
                              bits(word, 20, 12) == PTO_COMPAT_THREAD_ID;
        if (pto_is_message_register(bits(word, 20, 12))) {
            sight(&census->late, word);
        }
        break;
    case 0x43: /* B.DIM */
        scan->dimensions |= 1U << function;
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

static void count_code(Scan *scan, PTOSpan code)
{
    while (code.size) {
        unsigned length = pto_insn_length(pto_span_number(code, 0, 2));
        uint64_t word = pto_span_number(code, 0, length);
        const PTOForeign *foreign =
            length > 4 ? pto_reservation_find(scan->first.release, word) : NULL;

        if (length == 4) {
            count_word(scan, word);
        } else if (length == 2 && bits(word, 0, 6) == 0x3c) {
            scan->dimensions |= 1U << bits(word, 14, 2); /* C.B.DIMI */
        } else if (length == 8 && bits(word, 0, 8) == 0x1f) {
            count_era(scan, word);
        }
        scan->census.fork_starts += foreign && foreign->home == PTO_HOME_FORK;
        code = pto_span_after(code, length);
    }
    end_bundle(scan);
}

PTOCensus pto_census(PTOSpan file, PTODialectId dialect)
{
    g_autoptr(GHashTable) eras = g_hash_table_new(NULL, NULL);
    Scan scan = {
        .first = { 0, dialect, pto_dialect_departures(dialect) },
        .last = { PTO_RELEASES - 1, dialect, pto_dialect_departures(dialect) },
        .eras = eras,
    };
    uint64_t left = file.size; /* a damaged file may name its bytes again */
    bool has_sections = pto_elf_sections(file).size;

    ELF_FOREACH(header, pto_elf_sections(file), Elf64_Shdr) {
        if (SHDR(header, sh_flags) & SHF_EXECINSTR) {
            PTOSpan code =
                pto_span(pto_elf_section_contents(file, header), 0, left);

            count_code(&scan, code);
            left -= code.size;
        }
    }
    ELF_FOREACH(header, pto_elf_segments(file), Elf64_Phdr) {
        if (!has_sections && PHDR(header, p_type) == PT_LOAD &&
            PHDR(header, p_flags) & PF_X) {
            count_code(&scan, pto_elf_segment_contents(file, header));
        }
    }
    return scan.census;
}

const char *pto_hazard_text(uint32_t hazards)
{
    static const char *const texts[] = {
#define HAZARD(name, text) (text),
#include "hazards.def"
#undef HAZARD
    };
    return hazards ? texts[g_bit_nth_lsf(hazards, -1)] : NULL;
}
