/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Walking a PE's stack
 *
 * A function without call-frame information either makes its frame in its first
 * instructions, or keeps its return address in ra.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "observe/debug-info.h"
#include "observe/report.h"
#include "observe/symbols.h"
#include "observe/unwind.h"

#define ALL_GPRS MAKE_64BIT_MASK(0, PTO_GPRS)
#define FRAME_INSN_BYTES 4
/* How far to look for the start of a frame, and for its end. */
#define MAX_PROLOGUE_INSNS 16
#define MAX_BODY_INSNS 512
/* Data may run as code for a little while. */
#define MAX_STRAY_BYTES 64

void pto_position_of(CPUPTOState *env, PTOPosition *position)
{
    const PTOBlock *block = &env->block;

    memcpy(position->gpr, env->gpr, sizeof(env->gpr));
    position->pc = env->pc;
    position->bpc = pto_block_bpc(block);
    position->open = FIELD_EX32(block->state, STATE, OPEN);
    position->leaving = pto_state_has_target(block->state) &&
                        pto_block_goes_to_target(block);
    position->half_done = block->frame.active && block->frame.pc == env->pc;
    position->jump = env->trail.jump;
}

const PTOTrapped *pto_trapped(CPUPTOState *env, unsigned age)
{
    const PTOTrail *trail = &env->trail;

    return age < trail->depth
               ? &trail->traps[(trail->newest - age) % PTO_TRAIL_TRAPS] : NULL;
}

/* Frames, from the code */

static const PTOFrameRule no_frame = { .base = PTO_REG_SP };

typedef struct FrameInsn {
    bool enters;
    unsigned first, last;
    uint64_t size;
} FrameInsn;

static unsigned gpr_named(const char *name)
{
    unsigned number = PTO_GPRS - 1;

    while (number > PTO_REG_A0 && strcmp(pto_selector_name(number), name)) {
        number--;
    }
    return number;
}

static bool is_frame_insn(const PTOInsnText *insn, FrameInsn *frame)
{
    g_auto(GStrv) words = g_strsplit_set(insn->text, "[~], ", -1);
    enum { NAME, FIRST = 2, LAST = 5, SIZE = 10, WORDS };

    if (insn->role != PTO_ROLE_COMMAND || g_strv_length(words) < WORDS ||
        *words[NAME] != 'F') {
        return false;
    }
    *frame = (FrameInsn) {
        .enters = !strcmp(words[NAME], "FENTRY"),
        .first = gpr_named(words[FIRST]), .last = gpr_named(words[LAST]),
        .size = g_ascii_strtoull(words[SIZE], NULL, 0),
    };
    return true;
}

static void add_frame(PTOFrameRule *rule, const FrameInsn *frame)
{
    for (int slot = 0; slot < pto_frame_count(frame->first, frame->last);
         slot++) {
        unsigned number = pto_frame_register(frame->first, slot);

        rule->saved[number].how = PTO_SAVED_IN_FRAME;
        rule->saved[number].where =
            -rule->offset - (int64_t)(slot + 1) * PTO_FRAME_SLOT;
    }
    rule->offset += (int64_t)frame->size;
}

static bool returns(const PTOInsnText *insn)
{
    return g_str_has_prefix(insn->text, "acre") ||
           (insn->role == PTO_ROLE_START && strstr(insn->text, " RET"));
}

/* What a prologue does without FENTRY, as that of a variadic function may. */
static void add_step(PTOFrameRule *rule, const PTOInsnText *insn)
{
    g_auto(GStrv) step = g_regex_split_simple(
        "^\\S*subi sp, (\\w+), ->sp$", insn->text, 0, 0);
    g_auto(GStrv) store = g_regex_split_simple(
        "^\\S*sdi (ra|s\\d), \\[sp, (\\w+)]$", insn->text, 0, 0);

    if (step[1]) {
        rule->offset += g_ascii_strtoll(step[1], NULL, 0);
    } else if (store[1] && !rule->saved[gpr_named(store[1])].how) {
        rule->saved[gpr_named(store[1])] = (PTOSaved) {
            PTO_SAVED_IN_FRAME, g_ascii_strtoll(store[2], NULL, 0) - rule->offset,
        };
    }
}

/* Follows the start of a function up to @pc. False if it does not save ra. */
static bool read_prologue(CPUPTOState *env, uint64_t at, uint64_t pc,
                          PTOFrameRule *rule)
{
    for (int n = 0; n < MAX_PROLOGUE_INSNS && at < pc; n++) {
        PTOInsnText insn = pto_insn_at(env, at);
        FrameInsn frame;
        bool is_frame = is_frame_insn(&insn, &frame);

        if (is_frame ? !frame.enters : returns(&insn)) {
            break;
        }
        if (is_frame) {
            add_frame(rule, &frame);
        } else if (strstr(insn.text, "sp, ")) {
            add_step(rule, &insn);
        }
        at += insn.length;
    }
    return rule->saved[PTO_REG_RA].how;
}

/* The frame that the code goes on to end, within @limit instructions. */
static bool read_epilogue(CPUPTOState *env, uint64_t at, int limit,
                          PTOFrameRule *rule)
{
    for (int n = 0; n < limit && pto_is_fetchable(env, at); n++) {
        PTOInsnText insn = pto_insn_at(env, at);
        FrameInsn frame;

        if (is_frame_insn(&insn, &frame)) {
            if (frame.enters) {
                break;
            }
            *rule = no_frame;
            add_frame(rule, &frame);
            return true;
        }
        if (returns(&insn)) {
            break;
        }
        at += insn.length;
    }
    return false;
}

static bool follows_fexit(CPUPTOState *env, uint64_t address)
{
    return g_str_has_prefix(pto_insn_at(env, address - FRAME_INSN_BYTES).text,
                            "FEXIT");
}

/* Whether the PE is at, or just after, the instruction that ends its frame. */
static bool read_ending(const PTOWalk *walk, PTOFrameRule *rule)
{
    const PTOPosition *position = &walk->position;

    if (!walk->innermost) {
        return false;
    }
    if (follows_fexit(walk->env,
                      position->open ? position->bpc : position->pc)) {
        *rule = no_frame;
        return true;
    }
    return !position->leaving &&
           read_epilogue(walk->env, position->pc, 1, rule);
}

/* False if it had to be guessed from the code. */
static bool find_rule(const PTOWalk *walk, PTOFrameRule *rule)
{
    uint64_t start, pc = walk->frame.pc, site = walk->frame.site;

    /* A block that falls through has already had all its effects. */
    if (pto_frame_rule(walk->innermost && !walk->position.leaving ? pc : site,
                       rule)) {
        if (rule->ignores_epilogues) {
            read_ending(walk, rule);
        }
        return true;
    }
    *rule = no_frame;
    /* A label inside a function has no prologue. */
    if (!read_ending(walk, rule) &&
        !(pto_symbol_start(site, &start) &&
          read_prologue(walk->env, start, pc, rule))) {
        read_epilogue(walk->env, pc, MAX_BODY_INSNS, rule);
    }
    return false;
}

/* The steps of a walk */

static void start_from(PTOWalk *walk, const PTOPosition *position)
{
    uint64_t pc = position->pc;
    /* The instruction after a block stands for its commit. */
    bool commits = position->open && pc != position->bpc &&
                   pto_commits_first(walk->env, pc);
    FrameInsn frame;

    walk->frame = (PTOStackFrame) { .pc = pc, .site = pc - commits };
    walk->position = *position;
    walk->known = ALL_GPRS;
    walk->innermost = true;
    if (position->half_done) {
        PTOInsnText insn = pto_insn_at(walk->env, pc);

        if (is_frame_insn(&insn, &frame)) {
            walk->position.gpr[PTO_REG_SP] +=
                frame.enters ? frame.size : -frame.size;
        }
    }
}

void pto_walk_begin(PTOWalk *walk, CPUPTOState *env,
                    const PTOPosition *position)
{
    *walk = (PTOWalk) { .env = env };
    start_from(walk, position);
}

/* Whether the last jump went to what is no code, and the PE is still there. */
static bool has_strayed(const PTOWalk *walk)
{
    const PTOJump *jump = &walk->position.jump;
    uint64_t pc = walk->frame.pc;

    if (!walk->innermost || !jump->from) {
        return false;
    }
    if (pto_code_is_known() && !pto_is_code(jump->to)) {
        return !pto_is_code(pc);
    }
    if (pc - jump->to > MAX_STRAY_BYTES ||
        pto_commits_first(walk->env, jump->to)) {
        return false;
    }
    /* A function may well return to an instruction that is reserved. */
    return !pto_peek_insn(walk->env, pc) ||
           (!pto_insn_at(walk->env, pc).is_form &&
            jump->to != walk->position.gpr[PTO_REG_RA]);
}

static void go_to_jump(PTOWalk *walk)
{
    PTOJump jump = walk->position.jump;
    uint64_t ra = walk->position.gpr[PTO_REG_RA];

    walk->frame = (PTOStackFrame) {
        .pc = jump.from, .site = jump.from - 1,
        .link = ra == jump.from ? PTO_LINK_WILD_CALL :
                ra == jump.to ? PTO_LINK_WILD_RETURN : PTO_LINK_WILD_JUMP,
    };
    walk->innermost = false;
    if (walk->frame.link == PTO_LINK_WILD_RETURN) {
        walk->known = 0;
    } else if (walk->frame.link == PTO_LINK_WILD_CALL) {
        walk->known &= ~BIT(PTO_REG_RA);
    }
}

/* Makes the registers those of the caller, but for its return address in ra. */
static void apply_rule(PTOWalk *walk, const PTOFrameRule *rule)
{
    const PTOWalk callee = *walk;
    uint64_t top = callee.position.gpr[rule->base] + rule->offset;

    for (unsigned n = PTO_REG_A0; n < PTO_GPRS; n++) {
        uint64_t *value = &walk->position.gpr[n];
        int64_t where = rule->saved[n].where;
        bool known = false;

        switch (rule->saved[n].how) {
        case PTO_SAVED_NOWHERE:
            continue;
        case PTO_SAVED_IN_FRAME:
            known = pto_peek_word(walk->env, top + where, value);
            break;
        case PTO_SAVED_IN_GPR:
            known = where && callee.known & BIT(where);
            *value = callee.position.gpr[where];
            break;
        case PTO_SAVED_LOST:
            break;
        }
        walk->known = deposit32(walk->known, (int)n, 1, known);
    }
    walk->position.gpr[PTO_REG_SP] = top;
    if (!(callee.known & BIT(rule->base))) {
        walk->known = 0;
    }
}

static bool go_through_trap(PTOWalk *walk, const PTOTrapped *trapped)
{
    start_from(walk, &trapped->position);
    walk->frame.link = PTO_LINK_TRAP;
    walk->frame.trap = trapped->trap;
    walk->traps++;
    return true;
}

/* The other registers are those of the interrupted code already. */
static bool go_through_signal(PTOWalk *walk, const PTOFrameRule *rule)
{
    PTOPosition position = { };
    uint64_t top = walk->position.gpr[PTO_REG_SP];

    memcpy(position.gpr, walk->position.gpr, sizeof(position.gpr));
    if (!pto_peek_word(walk->env, top + rule->saved[PTO_REG_ZERO].where,
                       &position.pc) ||
        !pto_peek_word(walk->env, top + rule->saved[PTO_REG_SP].where,
                       &position.gpr[PTO_REG_SP])) {
        return false;
    }
    start_from(walk, &position);
    walk->frame.link = PTO_LINK_SIGNAL;
    return true;
}

/* Where nothing says that ra is a return address, it may be a stale one. */
static bool may_be_caller(uint64_t site, uint64_t callee)
{
    uint64_t function;

    return pto_symbol_start(site, &function)
               ? pto_is_code(site) && function != callee : !pto_code_is_known();
}

bool pto_walk_next(PTOWalk *walk)
{
    const PTOTrapped *trapped = pto_trapped(walk->env, walk->traps);
    const uint64_t *gpr = walk->position.gpr;
    uint64_t site = walk->frame.site, function = site, handler;
    bool described, called;
    PTOFrameRule rule;

    if (trapped && trapped->vector == walk->frame.pc && walk->innermost) {
        return go_through_trap(walk, trapped);
    }
    if (has_strayed(walk)) {
        go_to_jump(walk);
        return true;
    }
    pto_symbol_start(site, &function);
    if (trapped && pto_symbol_start(trapped->vector, &handler) &&
        handler == function && site >= trapped->vector) {
        return go_through_trap(walk, trapped);
    }
    walk->at_entry_point = pto_is_entry_point(function);
    if (walk->at_entry_point) {
        return false;
    }

    described = find_rule(walk, &rule);
    apply_rule(walk, &rule);
    if (rule.is_signal) {
        return go_through_signal(walk, &rule);
    }
    called = walk->known & BIT(PTO_REG_RA);

    /* A handler jumped here, if ra is still that of the code it interrupted. */
    if (trapped &&
        (called ? gpr[PTO_REG_RA] == trapped->position.gpr[PTO_REG_RA] &&
                  (!described ||
                   gpr[PTO_REG_SP] == trapped->position.gpr[PTO_REG_SP])
                : !described)) {
        return go_through_trap(walk, trapped);
    }
    if (!called || !gpr[PTO_REG_RA] ||
        (!described && !rule.saved[PTO_REG_RA].how &&
         !may_be_caller(gpr[PTO_REG_RA] - 1, function))) {
        return false;
    }
    walk->frame = (PTOStackFrame) {
        .pc = gpr[PTO_REG_RA], .site = gpr[PTO_REG_RA] - 1,
        .link = PTO_LINK_CALL,
    };
    walk->innermost = false;
    walk->known &= ~BIT(PTO_REG_RA);
    if (pto_code_is_known() && !pto_is_code(walk->frame.site)) {
        walk->known = 0;
    }
    return true;
}
