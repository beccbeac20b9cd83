/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Following values through code that is not being run
 *
 * Instructions are read from their text, which has one form in every release
 * and dialect: a name, sources, an address in brackets, and results after an
 * arrow.
 */
#include "qemu/osdep.h"
#include "qemu/xxhash.h"
#include "observe/check/code.h"
#include "observe/report.h"

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "#_-"

uint64_t pto_mix(uint64_t a, uint64_t b)
{
    return (qemu_xxhash64_4(a, b, 0, 0) & ~(uint64_t)TAINT) | ((a | b) & TAINT);
}

static uint64_t hash_text(const char *text)
{
    return (uint64_t)g_str_hash(text) << 1;
}

static int selector_named(const char *word, bool is_result)
{
    if (is_result && (g_str_equal(word, "t") || g_str_equal(word, "u"))) {
        return *word == 't' ? PTO_DST_T : PTO_DST_U;
    }
    for (int n = 0; n < (is_result ? PTO_GPRS : SELECTORS); n++) {
        if (g_str_equal(word, pto_selector_name(n))) {
            return n;
        }
    }
    return -1;
}

static void read_operands(Operands *operands, const char *text, const char *end,
                          bool are_results)
{
    while (text < end) {
        size_t length = MIN(strspn(text, WORD_CHARACTERS), end - text);
        g_autofree char *word = g_strndup(text, length);
        int selector = selector_named(word, are_results);

        if (selector >= 0 &&
            operands->count < ARRAY_SIZE(operands->selectors)) {
            operands->selectors[operands->count++] = selector;
        } else if (length) {
            operands->rest = pto_mix(operands->rest, hash_text(word));
        }
        text += MAX(length, 1);
    }
}

static PTOBranch transfer_of(const char *text)
{
    static const char *const words[] = {
        [PTO_TRANSFER_DIRECT] = " DIRECT", [PTO_TRANSFER_COND] = " COND",
        [PTO_TRANSFER_CALL] = " CALL",     [PTO_TRANSFER_RET] = " RET",
        [PTO_TRANSFER_IND] = " IND",       [PTO_TRANSFER_ICALL] = "ICALL",
    };

    for (int n = 0; n < ARRAY_SIZE(words); n++) {
        if (words[n] && strstr(text, words[n])) {
            return n;
        }
    }
    return PTO_TRANSFER_FALL;
}

/* @name has no prefix for its length. */
static InsnKind kind_of(const char *name, bool has_address, bool sources_follow)
{
    static const struct {
        const char *start;
        InsnKind kind;
    } kinds[] = {
        { "BSTOP", INSN_STOP },    { "FENTRY", INSN_FRAME },
        { "FEXIT", INSN_FRAME },   { "FRET", INSN_RETURN },
        { "setc.tgt", INSN_PLAIN }, { "setc.", INSN_CONDITION },
        { "setret", INSN_SETRET }, { "j ", INSN_JUMP },
        { "b.", INSN_JUMP },       { "jr", INSN_UNKNOWN },
        { "acre", INSN_UNKNOWN },  { "ebreak", INSN_UNKNOWN },
        { "acrc", INSN_EFFECT },   { "dma", INSN_EFFECT },
        { "sync.", INSN_EFFECT },  { "prf", INSN_PLAIN },
        { "B.HINT", INSN_PLAIN },  { "lr.", INSN_ATOMIC },
        { "sc.", INSN_ATOMIC },
    };

    for (int i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (g_str_has_prefix(name, kinds[i].start)) {
            return kinds[i].kind;
        }
    }
    if (g_ascii_isupper(*name)) {
        return INSN_EFFECT;
    }
    return !has_address ? INSN_PLAIN : sources_follow ? INSN_ATOMIC :
           *name == 'l' ? INSN_LOAD : INSN_STORE;
}

static const char *without_prefix(const char *text)
{
    static const char *const prefixes[] = { "c.", "hl.", "l." };

    for (int i = 0; i < ARRAY_SIZE(prefixes); i++) {
        if (!g_ascii_strncasecmp(text, prefixes[i], strlen(prefixes[i]))) {
            return text + strlen(prefixes[i]);
        }
    }
    return text;
}

void pto_read_insn(CPUPTOState *env, uint64_t pc, Insn *insn)
{
    PTOInsnText form = pto_insn_at(env, pc);
    const char *name = without_prefix(form.text), *end = strchr(name, 0);
    const char *arrow = strstr(name, "->") ?: end;
    const char *open = strchr(name, '[') ?: arrow;
    const char *close = strchr(name, ']') ?: arrow;
    unsigned before;

    *insn = (Insn) { .length = form.length, .target = form.target };
    if (!form.is_form || !pto_is_fetchable(env, pc)) {
        insn->kind = INSN_UNKNOWN;
        return;
    }
    if (form.role == PTO_ROLE_START) {
        insn->kind = INSN_START;
        insn->transfer = transfer_of(name);
        return;
    }
    read_operands(&insn->sources, name, open, false);
    before = insn->sources.count;
    read_operands(&insn->sources, close, arrow, false);
    read_operands(&insn->address, open, close, false);
    read_operands(&insn->results, arrow, end, true);
    if (form.has_target) {
        insn->address.rest = form.target << 1;
    }
    insn->kind = kind_of(name, open < arrow, insn->sources.count > before);
}

void pto_values_begin(Values *values, uint64_t seed)
{
    *values = (Values) { };
    for (uint64_t n = 1; n < SELECTORS; n++) {
        values->registers[n] = pto_mix(n << 1, seed << 1);
    }
}

uint64_t pto_value_of(const Values *values, const Operands *operands)
{
    uint64_t value = operands->rest;

    for (unsigned n = 0; n < operands->count; n++) {
        value = pto_mix(value, values->registers[operands->selectors[n]]);
    }
    return value;
}

void pto_values_set(Values *values, const Insn *insn, uint64_t first,
                    uint64_t second)
{
    for (unsigned n = 0; n < insn->results.count; n++) {
        unsigned selector = insn->results.selectors[n];

        if (selector >= PTO_DST_U) {
            selector = PTO_SRC_T1 + (selector == PTO_DST_U) * PTO_QUEUE_DEPTH;
            memmove(&values->registers[selector + 1],
                    &values->registers[selector],
                    (PTO_QUEUE_DEPTH - 1) * sizeof(uint64_t));
        }
        if (selector) {
            values->registers[selector] = n ? second : first;
        }
    }
}

static int slot_at(const Values *values, uint64_t address)
{
    for (int n = 0; n < MIN(values->stored, SLOTS); n++) {
        if (values->slots[n].address == address) {
            return n;
        }
    }
    return -1;
}

void pto_values_step(Values *values, const Insn *insn)
{
    uint64_t address = pto_value_of(values, &insn->address);
    uint64_t value = pto_value_of(values, &insn->sources);
    int slot = slot_at(values, address);

    switch (insn->kind) {
    case INSN_LOAD:
        pto_values_set(values, insn,
                       slot >= 0 ? values->slots[slot].value
                                 : pto_mix(address, value) & ~(uint64_t)TAINT,
                       address);
        break;
    case INSN_STORE:
        slot = slot >= 0 ? slot : (int)(values->stored++ % SLOTS);
        values->slots[slot].address = address;
        values->slots[slot].value = value;
        pto_values_set(values, insn, address, address);
        break;
    default:
        value = pto_mix(value, address);
        pto_values_set(values, insn, value, pto_mix(value, 0));
        break;
    }
}
