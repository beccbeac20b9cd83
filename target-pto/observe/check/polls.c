/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whether a load polls a flag
 *
 * The code must tell, since in one run the flag may be up at the first look.
 * A load polls if a branch on its value can lead back to it, and either
 *  - nothing is done on the way but to load the same addresses again, or
 *  - the branch makes the same test of the same address, and ends that loop.
 * All ways are searched, breadth first, for a few laps.
 */
#include "qemu/osdep.h"
#include "observe/check/code.h"
#include "observe/check/internal.h"
#include "observe/debug-info.h"
#include "observe/symbols.h"

#define MAX_STEPS 20000
#define MAX_DEPTH POLL_CALLERS
#define MAX_SUCCESSORS 4
/* The first lap starts from values that are not known, so is like no other. */
#define LAPS 3
/* A lap may pass a block again, if an inner loop goes over several flags. */
#define IDLE_PASSES 3

typedef enum Choice { CHOICE_NONE, CHOICE_STAYED, CHOICE_LEFT, CHOICES } Choice;

typedef struct Load {
    uint64_t pc, block;
} Load;

typedef struct Call {
    uint64_t back;
    bool is_foreign; /* no caller of the load */
    bool has_loaded; /* from outside its frame, if it is foreign */
    uint64_t registers[PTO_GPRS];
} Call;

typedef struct Path {
    uint64_t pc;
    uint64_t block, last_block;
    PTOBranch transfer;
    uint64_t target, condition, back;
    Values values;

    unsigned depth, returns; /* calls made, and returns to real callers */
    Call calls[MAX_DEPTH];

    unsigned visits;
    bool tested;   /* in this lap */
    bool has_successor;
    Choice choice; /* at the very first test */
    uint64_t address;       /* at the last visit */
    uint64_t lap, last_lap; /* hashes of what must repeat */
} Path;

typedef struct Search {
    CPUPTOState *env;
    const uint64_t *callers;
    uint64_t load;
    bool idle; /* the first kind of loop */

    GQueue paths;
    GHashTable *reached, *insns;
    uint64_t address; /* at the first visit */

    bool decides;
    bool repeats[CHOICES];
    uint64_t came_from[CHOICES];
    /* Loads that follow a test, as a loop follows its peeled first turn. */
    unsigned successor_count;
    Load successors[MAX_SUCCESSORS];
} Search;

static const Insn *insn_at(Search *search, uint64_t pc)
{
    Insn *insn = g_hash_table_lookup(search->insns, GSIZE_TO_POINTER(pc));

    if (!insn) {
        insn = g_new(Insn, 1);
        pto_read_insn(search->env, pc, insn);
        g_hash_table_insert(search->insns, GSIZE_TO_POINTER(pc), insn);
    }
    return insn;
}

/* Goes on at @pc later, unless paths as good have been there. */
static void go_to(Search *search, const Path *from, uint64_t pc, bool closes)
{
    uint64_t key = pto_mix(pc << 1, ((from->visits * CHOICES + from->choice) *
                                     (MAX_DEPTH + 1) + from->returns) * 4 +
                                    from->tested * 2);
    uintptr_t count;
    Path *path;

    key = pto_mix(key, from->address);
    for (unsigned n = 0; n < from->depth; n++) {
        key = pto_mix(key, from->calls[n].back << 1);
    }
    count = (uintptr_t)g_hash_table_lookup(search->reached, (void *)key);
    if (count == (search->idle ? IDLE_PASSES : 1)) {
        return;
    }
    g_hash_table_insert(search->reached, (void *)key, (void *)(count + 1));
    path = g_memdup2(from, sizeof(*from));
    path->pc = pc;
    if (closes) {
        path->last_block = path->block;
        path->block = pc;
        path->transfer = PTO_TRANSFER_FALL;
        path->condition = path->back = 0;
    }
    g_queue_push_tail(&search->paths, path);
}

static void branch(Search *search, Path *path, uint64_t condition,
                   uint64_t target, uint64_t next, bool closes)
{
    bool is_test = condition & TAINT, is_first = is_test && !path->choice;

    /* A barrier, for one, may seem idle by a way that it never takes. */
    if (target != next && path->depth &&
        path->calls[path->depth - 1].has_loaded) {
        return;
    }
    if (is_test && !path->tested && !search->idle) {
        path->lap = pto_mix(path->lap, condition);
    }
    search->decides |= is_test;
    path->tested |= is_test;
    path->choice = is_first ? CHOICE_LEFT : path->choice;
    go_to(search, path, target, closes);
    path->choice = is_first ? CHOICE_STAYED : path->choice;
    go_to(search, path, next, closes);
}

static bool is_kept_by_calls(unsigned number)
{
    return number == PTO_REG_SP || *pto_selector_name(number) == 's';
}

static void restore_kept(Path *path, const uint64_t *registers)
{
    for (unsigned n = 1; n < PTO_GPRS; n++) {
        if (is_kept_by_calls(n)) {
            path->values.registers[n] = registers[n];
        }
    }
}

static void go_back(Search *search, Path *path)
{
    Values unknown;

    if (path->depth) {
        const Call *call = &path->calls[--path->depth];

        restore_kept(path, call->registers);
        go_to(search, path, call->back, true);
    } else if (search->callers[path->returns]) {
        pto_values_begin(&unknown, ++path->returns);
        restore_kept(path, unknown.registers);
        go_to(search, path, search->callers[path->returns - 1], true);
    }
}

static bool starts_function_of(uint64_t entry, uint64_t pc)
{
    uint64_t start;

    return pto_symbol_start(pc, &start) && start == entry;
}

static bool leads_to_load(const Search *search, uint64_t entry)
{
    bool leads = starts_function_of(entry, search->load);

    for (const uint64_t *caller = search->callers; *caller; caller++) {
        leads |= starts_function_of(entry, *caller - 1);
    }
    return leads;
}

/* @entry is 0 if it is not known. */
static void call(Search *search, Path *path, uint64_t entry, uint64_t back)
{
    bool is_foreign = !leads_to_load(search, entry);

    if (is_foreign && !search->idle) {
        path->values.registers[PTO_REG_A0] = back << 1;
        go_to(search, path, back, true);
    } else if (entry && path->depth < MAX_DEPTH) {
        Call *made = &path->calls[path->depth++];

        *made = (Call) { back, is_foreign };
        memcpy(made->registers, path->values.registers,
               sizeof(made->registers));
        go_to(search, path, entry, true);
    }
}

/* Ends the open block, which falls through to @next. */
static void commit(Search *search, Path *path, uint64_t next)
{
    switch (path->transfer) {
    case PTO_TRANSFER_COND:
        branch(search, path, path->condition, path->target, next, true);
        break;
    case PTO_TRANSFER_RET:
        go_back(search, path);
        break;
    case PTO_TRANSFER_DIRECT:
    case PTO_TRANSFER_CALL:
        if (path->back || path->transfer == PTO_TRANSFER_CALL) {
            call(search, path, path->target, path->back ?: next);
        } else {
            go_to(search, path, path->target, true);
        }
        break;
    case PTO_TRANSFER_IND:
    case PTO_TRANSFER_ICALL:
        if (path->back || path->transfer == PTO_TRANSFER_ICALL) {
            call(search, path, 0, path->back ?: next);
        }
        break;
    default:
        go_to(search, path, next, true);
        break;
    }
}

static bool is_in_frame(const Insn *insn, uint64_t pc)
{
    unsigned base = insn->address.count ? insn->address.selectors[0] : 0;
    PTOFrameRule rule;

    return base == PTO_REG_SP ||
           (base == PTO_REG_S0 &&
            (!pto_frame_rule(pc, &rule) || rule.base == base));
}

/* False if the path ends here. */
static bool visit_load(Search *search, Path *path, const Insn *insn)
{
    uint64_t address = pto_value_of(&path->values, &insn->address);

    if (!path->visits) {
        search->address = address;
    } else if (!path->tested ||
               (path->visits > 1 && address != path->address)) {
        return false;
    } else if (path->visits == 1) {
        search->came_from[path->choice] = path->last_block;
    } else if (path->visits == LAPS) {
        search->repeats[path->choice] |= path->lap == path->last_lap;
        return false;
    }
    path->visits++;
    /* One path for each address goes on, lest several use up its passes. */
    if (!g_hash_table_add(search->reached, (void *)pto_mix(
            address, (path->visits * CHOICES + path->choice) << 1))) {
        return false;
    }
    path->tested = false;
    path->last_lap = path->lap;
    path->lap = path->address = address;
    pto_values_set(&path->values, insn, TAINT, address);
    return true;
}

static void add_successor(Search *search, Load load)
{
    uint64_t start;

    if (pto_symbol_start(load.pc, &start) &&
        !starts_function_of(start, search->load)) {
        return;
    }
    for (unsigned n = 0; n < search->successor_count; n++) {
        if (search->successors[n].pc == load.pc) {
            return;
        }
    }
    if (search->successor_count < MAX_SUCCESSORS) {
        search->successors[search->successor_count++] = load;
    }
}

static void visit_other_load(Search *search, Path *path, const Insn *insn)
{
    uint64_t address = pto_value_of(&path->values, &insn->address);
    bool is_same = address == search->address;

    search->decides |= address & TAINT;
    if (!path->visits ||
        (search->idle ? is_in_frame(insn, path->pc) : !is_same)) {
        return;
    }
    if (path->depth && path->calls[path->depth - 1].is_foreign) {
        path->calls[path->depth - 1].has_loaded = true;
        return;
    }
    if (path->visits == 1 && path->tested && !path->has_successor) {
        path->has_successor = true;
        add_successor(search, (Load) { path->pc, path->block });
    }
    path->lap = pto_mix(path->lap, address);
}

/* False if the path ends here, or goes on from the queue. */
static bool step(Search *search, Path *path)
{
    const Insn *insn = insn_at(search, path->pc);
    uint64_t next = path->pc + insn->length;
    uint64_t sources = pto_value_of(&path->values, &insn->sources);
    bool may_act = !search->idle || !path->visits;

    if ((insn->kind == INSN_START || insn->kind == INSN_FRAME ||
         insn->kind == INSN_RETURN) && path->pc != path->block) {
        commit(search, path, path->pc);
        return false;
    }
    switch (insn->kind) {
    case INSN_START:
        path->transfer = insn->transfer;
        path->target = insn->target;
        return true;
    case INSN_STOP:
        commit(search, path, next);
        return false;
    case INSN_FRAME:
        path->values.registers[PTO_REG_SP] = path->pc << 1;
        go_to(search, path, next, true);
        return false;
    case INSN_RETURN:
        go_back(search, path);
        return false;
    case INSN_CONDITION:
        path->condition = sources;
        return true;
    case INSN_SETRET:
        path->back = insn->target;
        return true;
    case INSN_JUMP:
        branch(search, path, sources, insn->target,
               insn->sources.count ? next : insn->target, false);
        return false;
    case INSN_UNKNOWN:
        return false;
    case INSN_LOAD:
        if (path->pc == search->load) {
            return visit_load(search, path, insn);
        }
        visit_other_load(search, path, insn);
        may_act = true;
        break;
    case INSN_STORE:
        /* A PE does not wait for what it writes itself. */
        may_act = (may_act && (!path->visits || search->address !=
                               pto_value_of(&path->values, &insn->address))) ||
                  is_in_frame(insn, path->pc);
        break;
    case INSN_PLAIN:
        may_act = true;
        break;
    default:
        search->decides |= sources & TAINT;
        break;
    }
    pto_values_step(&path->values, insn);
    return may_act;
}

static void run_search(Search *search, uint64_t block)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    Path *path = g_new0(Path, 1);
    int steps = MAX_STEPS;

    search->reached = reached;
    path->pc = path->block = block;
    pto_values_begin(&path->values, 0);
    do {
        while (steps-- > 0 && step(search, path)) {
            path->pc += insn_at(search, path->pc)->length;
        }
        g_free(path);
    } while ((path = g_queue_pop_head(&search->paths)));
}

/* If both ways come back through one block, the branch is only an "if". */
static bool waits(Search *search, Load load)
{
    search->load = load.pc;
    run_search(search, load.block);
    return (search->repeats[CHOICE_STAYED] || search->repeats[CHOICE_LEFT]) &&
           (search->idle ||
            search->came_from[CHOICE_STAYED] != search->came_from[CHOICE_LEFT]);
}

LoadUse pto_use_of_load(CPUPTOState *env, const PTOPlace *place,
                        const uint64_t *callers)
{
    g_autoptr(GHashTable) insns =
        g_hash_table_new_full(NULL, NULL, NULL, g_free);
    LoadUse use = USE_DATA;

    for (int idle = true; idle >= 0; idle--) {
        const Search fresh = { env, callers, .idle = idle, .insns = insns };
        Search first = fresh;

        if (waits(&first, (Load) { place->pc, place->block })) {
            return USE_POLL;
        }
        for (unsigned n = 0; n < first.successor_count; n++) {
            Search next = fresh;

            if (waits(&next, first.successors[n])) {
                return USE_POLL;
            }
        }
        use = first.decides ? USE_DECISION : use;
    }
    return use;
}
