/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gathering the profile: costs by address, calls, and the timeline
 *
 * No instruction is only a call or only a return, and compilers differ in those
 * that they use.  So both are told from the registers, at any jump.
 */
#include "qemu/osdep.h"
#include "qemu/lockable.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "observe/profile.h"
#include "observe/symbols.h"
#include "tile/inspect.h"

/* Deeper calls count as part of the deepest. */
#define MAX_DEPTH 4096
/* For all PEs together; a viewer would choke on more. */
#define MAX_SLICES 1000000
#define NO_SLICE UINT_MAX
#define NO_FUNCTION UINT64_MAX

typedef struct Counters {
    uint64_t address;
    int64_t of_pe[];
} Counters;

typedef struct Frame {
    uint64_t site, callee;
    uint64_t ra, sp; /* as at the call; a tail call keeps them */
    uint64_t user;   /* as in a row */
    PTOCost before;
    unsigned slice;
} Frame;

typedef struct Recorder {
    CPUPTOState *env;
    GHashTable *rows, *calls;
    GHashTable *is_library; /* by callee */
    PTOCost total;

    GArray *stack; /* of Frame */
    uint64_t returned_to;

    GArray *slices;
    uint64_t time;
    unsigned waiting; /* that slice */
} Recorder;

bool pto_profiling;

static PTOProfile profile;
static Recorder *recorders;
static unsigned slices_for_each;
static GHashTable *counters;
static QemuMutex counters_lock;

static Recorder *recorder_of(CPUPTOState *env)
{
    return &recorders[env_cpu(env)->cpu_index];
}

static const Frame *frame_at(const Recorder *pe, unsigned depth)
{
    static const Frame outermost = { .ra = UINT64_MAX, .sp = UINT64_MAX };

    return depth ? &g_array_index(pe->stack, Frame, depth - 1) : &outermost;
}

static const Frame *top_of(const Recorder *pe)
{
    return frame_at(pe, pe->stack->len);
}

void pto_cost_add(PTOCost *sum, const PTOCost *part)
{
    for (PTOMeasure n = 0; n < PTO_COST_MEASURES; n++) {
        sum->of[n] = n < PTO_COST_SUMS ? sum->of[n] + part->of[n]
                                       : MAX(sum->of[n], part->of[n]);
    }
}

/* The timeline */

/* A PE's time never goes back, though an instruction that is unwound would. */
static uint64_t time_of(Recorder *pe, unsigned ago)
{
    int64_t all = -(int64_t)ago;

    for (unsigned n = 0; n < profile.pes; n++) {
        all += qatomic_read(&recorders[n].env->counts.instructions);
    }
    pe->time = MAX((int64_t)pe->time, all);
    return pe->time;
}

static unsigned begin_slice(Recorder *pe, PTOProfileSlice slice)
{
    if (pe->slices->len == slices_for_each) {
        qatomic_set(&profile.slices_are_cut, slices_for_each > 0);
        return NO_SLICE;
    }
    slice.start = time_of(pe, slice.kind == PTO_SLICE_BUNDLE);
    g_array_append_val(pe->slices, slice);
    return pe->slices->len - 1;
}

static void end_slice(Recorder *pe, unsigned slice)
{
    if (slice != NO_SLICE) {
        g_array_index(pe->slices, PTOProfileSlice, slice).end = time_of(pe, 0);
    }
}

void pto_profile_leave(CPUPTOState *env)
{
    Recorder *pe = recorder_of(env);
    PTOWait why = qatomic_read(&env->wait);

    if (why != PTO_WAIT_NONE && pe->waiting == NO_SLICE) {
        pe->waiting = begin_slice(pe, (PTOProfileSlice) {
            .kind = PTO_SLICE_WAIT, .what = why, .address = env->pc,
        });
    }
}

void pto_profile_enter(CPUPTOState *env)
{
    Recorder *pe = recorder_of(env);

    end_slice(pe, pe->waiting);
    pe->waiting = NO_SLICE;
}

/* Costs */

int64_t *pto_profile_counters(uint64_t address)
{
    Counters *found;

    QEMU_LOCK_GUARD(&counters_lock);
    found = g_hash_table_lookup(counters, &address);
    if (!found) {
        found = g_malloc0(sizeof(*found) + profile.pes * sizeof(int64_t));
        found->address = address;
        g_hash_table_add(counters, found);
    }
    return found->of_pe;
}

static gboolean is_same_row(const void *left, const void *right)
{
    const PTOProfileRow *a = left, *b = right;

    return a->address == b->address && a->op == b->op && a->user == b->user;
}

static gboolean are_same_calls(const void *left, const void *right)
{
    const PTOProfileCalls *a = left, *b = right;

    return a->site == b->site && a->callee == b->callee;
}

static guint hash_calls(const void *key)
{
    const PTOProfileCalls *calls = key;

    return calls->site * 31 + calls->callee;
}

static void *find_or_add(GHashTable *table, const void *blank, size_t size)
{
    void *found = g_hash_table_lookup(table, blank);

    if (!found) {
        found = g_memdup2(blank, size);
        g_hash_table_add(table, found);
    }
    return found;
}

uint64_t *pto_profile_add(CPUPTOState *env, uint64_t address, PTOTileOp op,
                          const PTOCost *cost)
{
    Recorder *pe = recorder_of(env);
    PTOProfileRow blank = {
        address, env_cpu(env)->cpu_index, op, top_of(pe)->user,
    };
    PTOProfileRow *row = find_or_add(pe->rows, &blank, sizeof(blank));

    pto_cost_add(&row->cost, cost);
    pto_cost_add(&pe->total, cost);
    if (cost->of[PTO_COST_BUNDLES] || cost->of[PTO_COST_COLLECTIVES]) {
        end_slice(pe, begin_slice(pe, (PTOProfileSlice) {
            .kind = PTO_SLICE_BUNDLE, .what = op, .address = address,
            .multiply_adds = cost->of[PTO_COST_MULTIPLY_ADDS],
            .bytes = cost->of[PTO_COST_LOADED] + cost->of[PTO_COST_STORED],
        }));
    }
    return &row->cost.of[PTO_COST_PEAK_LIVE];
}

/* Calls */

static uint64_t function_of(uint64_t address)
{
    uint64_t start;

    return pto_symbol_start(address, &start) ? start : NO_FUNCTION;
}

bool pto_profile_is_branch(uint64_t from, uint64_t to)
{
    return function_of(to) == function_of(from - 1) && function_of(to) != to;
}

static const PTOCost *total_of(Recorder *pe)
{
    pe->total.of[PTO_COST_INSTRUCTIONS] = pe->env->counts.instructions;
    return &pe->total;
}

static bool is_library(Recorder *pe, uint64_t function)
{
    PTOSourceLine lines[PTO_MAX_INLINED];
    void *key = (void *)function, *found;

    if (!g_hash_table_lookup_extended(pe->is_library, key, NULL, &found)) {
        found = GINT_TO_POINTER(
            pto_is_library_line(&lines[pto_source_lines(function, lines) - 1]));
        g_hash_table_insert(pe->is_library, key, found);
    }
    return found;
}

static void push(Recorder *pe, Frame frame)
{
    if (pe->stack->len < MAX_DEPTH) {
        if (is_library(pe, frame.callee)) {
            frame.user = top_of(pe)->user ?: frame.site;
        }
        frame.before = *total_of(pe);
        frame.slice = begin_slice(pe, (PTOProfileSlice) {
            .kind = PTO_SLICE_CALL, .address = frame.callee,
        });
        g_array_append_val(pe->stack, frame);
    }
}

static void pop(Recorder *pe)
{
    const Frame *frame = top_of(pe);
    PTOProfileCalls blank = { frame->site, frame->callee };
    PTOProfileCalls *calls = find_or_add(pe->calls, &blank, sizeof(blank));
    const PTOCost *now = total_of(pe);

    calls->count++;
    for (PTOMeasure n = 0; n < PTO_COST_SUMS; n++) {
        calls->cost.of[n] += now->of[n] - frame->before.of[n];
    }
    end_slice(pe, frame->slice);
    g_array_set_size(pe->stack, pe->stack->len - 1);
}

/* Functions that jump to each other in a ring must not pile up. */
static void call_in_tail(Recorder *pe, uint64_t site, uint64_t callee)
{
    Frame top = *top_of(pe);

    for (unsigned depth = pe->stack->len;
         depth && frame_at(pe, depth)->ra == top.ra &&
         frame_at(pe, depth)->sp == top.sp; depth--) {
        if (frame_at(pe, depth)->callee == callee) {
            while (pe->stack->len > depth) {
                pop(pe);
            }
            return;
        }
    }
    push(pe, (Frame) { site, callee, top.ra, top.sp });
}

/* A call may return elsewhere in its function; but ra may only be left over. */
static bool has_set_ra(const Recorder *pe, uint64_t from, uint64_t ra)
{
    return ra == from || (ra != pe->returned_to && ra != top_of(pe)->ra &&
                          function_of(ra - 1) == function_of(from - 1));
}

void helper_profile_jump(CPUPTOState *env, uint64_t from, uint64_t to)
{
    Recorder *pe = recorder_of(env);
    uint64_t ra = env->gpr[PTO_REG_RA], sp = env->gpr[PTO_REG_SP];

    if (to == top_of(pe)->ra && sp >= top_of(pe)->sp) {
        uint64_t called_with = top_of(pe)->sp;

        pe->returned_to = to;
        while (pe->stack->len && top_of(pe)->ra == to &&
               top_of(pe)->sp == called_with) {
            pop(pe);
        }
    } else if (function_of(to) != to) {
        /* Into the middle of another function, as by longjmp() or a throw. */
        while (pe->stack->len && top_of(pe)->sp <= sp &&
               !pto_profile_is_branch(from, to)) {
            pop(pe);
        }
    } else if (has_set_ra(pe, from, ra)) {
        push(pe, (Frame) { from - 1, to, ra, sp });
    } else if (function_of(from - 1) != to) {
        call_in_tail(pe, from - 1, to);
    }
}

/* The start and the end */

void pto_profile_start(bool with_timeline)
{
    CPUState *cs;

    CPU_FOREACH(cs) {
        profile.pes++;
    }
    profile.release =
        pto_release_names[pto_config(cpu_env(first_cpu))->isa.release];
    slices_for_each = with_timeline ? MAX_SLICES / profile.pes : 0;
    counters = g_hash_table_new(g_int64_hash, g_int64_equal);
    qemu_mutex_init(&counters_lock);

    recorders = g_new(Recorder, profile.pes);
    CPU_FOREACH(cs) {
        recorders[cs->cpu_index] = (Recorder) {
            .env = cpu_env(cs),
            .rows = g_hash_table_new(g_int64_hash, is_same_row),
            .calls = g_hash_table_new(hash_calls, are_same_calls),
            .is_library = g_hash_table_new(NULL, NULL),
            .stack = g_array_new(false, false, sizeof(Frame)),
            .slices = g_array_new(false, false, sizeof(PTOProfileSlice)),
            .waiting = NO_SLICE,
        };
        cpu_env(cs)->counts.on = true;
        pto_inspect_profile(cpu_env(cs)->tiles);
    }
    pto_profiling = true;
}

static void list_counters(void *key, void *value, void *rows)
{
    const Counters *found = key;

    for (unsigned pe = 0; pe < profile.pes; pe++) {
        PTOProfileRow row = { found->address, pe, PTO_OP_NONE };

        row.cost.of[PTO_COST_INSTRUCTIONS] = found->of_pe[pe];
        g_array_append_vals(rows, &row, found->of_pe[pe] > 0);
    }
}

static void list_key(void *key, void *value, void *array)
{
    g_array_append_vals(array, key, 1);
}

/* Rows and calls both begin with an address. */
static int by_address(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;

    return (*a > *b) - (*a < *b);
}

PTOProfile *pto_profile_finish(void)
{
    profile.rows = g_array_new(false, false, sizeof(PTOProfileRow));
    profile.calls = g_array_new(false, false, sizeof(PTOProfileCalls));
    profile.slices = g_ptr_array_new();

    g_hash_table_foreach(counters, list_counters, profile.rows);
    for (Recorder *pe = recorders; pe < recorders + profile.pes; pe++) {
        end_slice(pe, pe->waiting);
        while (pe->stack->len) {
            pop(pe);
        }
        g_hash_table_foreach(pe->rows, list_key, profile.rows);
        g_hash_table_foreach(pe->calls, list_key, profile.calls);
        g_ptr_array_add(profile.slices, pe->slices);
    }
    g_array_sort(profile.rows, by_address);
    g_array_sort(profile.calls, by_address);
    pto_profile_find_places(&profile);
    return &profile;
}
