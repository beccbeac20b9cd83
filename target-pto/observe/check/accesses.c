/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checking what scalar instructions do: accesses, and moves of sp
 */
#include "qemu/osdep.h"
#include "qemu/units.h"
#include "exec/cpu_ldst.h"
#include "exec/helper-proto.h"
#include "observe/check/code.h"
#include "observe/check/findings.h"
#include "observe/check/tables.h"
#include "observe/report.h"
#include "observe/symbols.h"

#define WORD 8
/* On a stack of no known size, sp is looked up again after this far. */
#define UNKNOWN_STACK_STEP 256

static void __attribute__((noinline))
report_read_only(CheckedPE *pe, PTOPlace *place, uint64_t address,
                 PTOTouch touch, const Region *range)
{
    g_autoptr(GString) where = g_string_new(NULL);
    Region object = pto_object_at(address);

    pto_append_address(where, address);
    pto_finding_report(pto_finding_new(
        FINDING_READ_ONLY, pe, place, touch, address, &object,
        "writes to the program's %s, which should be read-only, at %s",
        range->name, where->str));
}

bool pto_check_guards(CheckedPE *pe, PTOPlace *place, uint64_t address,
                      uint64_t size, PTOTouch touch)
{
    const Region *range;

    if (address < place->null_end) {
        if (pto_is_news(place, FINDING_NULL)) {
            pto_finding_report(pto_finding_new(
                FINDING_NULL, pe, place, touch, address, &(Region) { },
                "%s through a null pointer, at 0x%" PRIx64,
                touch_writes(touch) ? "writes" : "reads", address));
        }
        return false;
    }
    range = touch_writes(touch) ? pto_read_only_in(address, size) : NULL;
    if (range && pto_is_news(place, FINDING_READ_ONLY)) {
        report_read_only(pe, place, MAX(address, range->start), touch, range);
    }
    return !range;
}

/* How much of a word that has just been loaded belongs to a string. */
static unsigned bytes_of_string(CPUPTOState *env, uint64_t address)
{
    const void *word = address % WORD ? NULL : tlb_vaddr_to_host(
        env, address, MMU_DATA_LOAD, (int)env->mmu_index);
    uint64_t copy;

    /* As under a watchpoint */
    if (unlikely(!word) && pto_peek_word(env, address, &copy)) {
        word = &copy;
    }
    return word ? strnlen(word, WORD - 1) + 1 : WORD;
}

/* Cuts a word that an errand loads down to the bytes that it wants. */
static void trim(CheckedPE *pe, Errand errand, uint64_t *address,
                 uint64_t *size)
{
    const Region *source = &pe->copy_source;
    uint64_t start = MAX(*address, source->start);
    uint64_t end = MIN(*address + WORD, source->start + source->size);

    if (errand == ERRAND_COPY && start < end) {
        *address = start;
        *size = end - start;
    } else if (errand == ERRAND_STRING) {
        *size = bytes_of_string(pe->env, *address);
    }
}

/* With few steps between a guest's accesses, the host overlaps their misses. */

static inline bool is_word_in_ram(const CheckedPE *pe, uint64_t address,
                                  uint64_t size)
{
    return address < pe->env->ram_end && is_aligned_scalar(address, size);
}

static void __attribute__((noinline))
check_lookup(CheckedPE *pe, PTOPlace *place, uint64_t address, uint64_t size)
{
    if (has_users(address / CHECKED_PAGE, true) ||
        may_meet_maps(pe, PTO_TOUCH_LOAD, address, size) ||
        !pto_table_look_up_if_clear(pe, place, address, size)) {
        pto_races_access(pe, place, address, size, PTO_TOUCH_LOAD);
    }
}

static inline void check_load(CheckedPE *pe, PTOPlace *place, uint64_t address,
                              uint64_t size)
{
    pe->loaded_address = address;
    pe->loaded_block = place->block;
    if (unlikely(pe->patches[false].stamp == pe->now ||
                 pe->patches[true].stamp == pe->now) &&
        pto_patches_stand_for(pe, address, size)) {
        return;
    }
    if (unlikely(!is_word_in_ram(pe, address, size))) {
        pto_races_access(pe, place, address, size, PTO_TOUCH_LOAD);
    } else if (unlikely(is_table(address / CHECKED_PAGE, false))) {
        check_lookup(pe, place, address, size);
    } else {
        pto_words_load(pe, place, address, size);
    }
}

static inline void check_store(CheckedPE *pe, PTOPlace *place, uint64_t address,
                               uint64_t size)
{
    bool updates = address == pe->loaded_address &&
                   place->block == pe->loaded_block;

    if (unlikely(!is_word_in_ram(pe, address, size) || pe->owes_tick ||
                 is_likely_signal(place) || is_flag(address))) {
        pto_races_access(pe, place, address, size,
                         updates ? PTO_TOUCH_UPDATE : PTO_TOUCH_STORE);
    } else {
        pto_words_store(pe, place, address, size, updates);
    }
}

static inline void check_races(CheckedPE *pe, PTOPlace *place, uint64_t address,
                               uint64_t size, PTOTouch touch)
{
    if (touch == PTO_TOUCH_LOAD) {
        check_load(pe, place, address, size);
    } else if (touch == PTO_TOUCH_STORE) {
        check_store(pe, place, address, size);
    } else {
        pto_races_access(pe, place, address, size, touch);
    }
}

static void __attribute__((noinline))
check_unusual(CheckedPE *pe, PTOPlace *place, uint64_t address, uint64_t size,
              PTOTouch touch)
{
    if (place->errand) {
        if (touch == PTO_TOUCH_LOAD && size == WORD) {
            trim(pe, place->errand, &address, &size);
        }
        /* With one place for an unrolled loop, a line has one history. */
        place = pto_place_for(pe, place->block, pe->env->gpr[PTO_REG_RA],
                              place->name);
    }
    if (size && (address >= pto_checker.guarded_end ||
                 pto_check_guards(pe, place, address, size, touch)) &&
        pto_checker.pe_count > 1 && !pe->call.function) {
        check_races(pe, place, address, size, touch);
    }
}

/* Before a store and after a load, so that a load meets what it has read. */
static inline QEMU_ALWAYS_INLINE void
check_access(CPUPTOState *env, PTOPlace *place, uint64_t address, uint64_t size,
             PTOTouch touch)
{
    CheckedPE *pe;

    if (unlikely(address < pto_checker.guarded_end) &&
        (touch != PTO_TOUCH_LOAD || address < place->null_end)) {
        check_unusual(checked_pe(env), place, address, size, touch);
        return;
    }
    if (pto_checker.pe_count == 1) {
        return;
    }
    pe = checked_pe(env);
    if (unlikely(pe->call.function)) {
        return;
    }
    if (unlikely(place->errand)) {
        if (!is_foretold(pe, address, size, touch)) {
            check_unusual(pe, place, address, size, touch);
        }
        return;
    }
    check_races(pe, place, address, size, touch);
}

void helper_checker_access(CPUPTOState *env, void *place, uint64_t address,
                           uint64_t size, uint32_t touch)
{
    check_access(env, place, address, size, touch);
}

/* A PE that finds a flag as it last did has nothing to hear. */
static bool __attribute__((noinline))
polls_in_vain(CheckedPE *pe, uint64_t address, uint64_t size, uint64_t value)
{
    Poll *last = &pe->last_poll;

    if (pto_checker.pe_count == 1 || pe->call.function ||
        !is_word_in_ram(pe, address, size) || !is_flag(address)) {
        return false;
    }
    if (last->address == address && last->size == size &&
        last->value == value && last->stamp == pe->now) {
        return !is_overheard(pe);
    }
    *last = (Poll) { address, size, value, pe->now };
    return false;
}

void helper_checker_load(CPUPTOState *env, void *opaque, uint64_t address,
                         uint64_t size, uint64_t value)
{
    PTOPlace *place = opaque;
    CheckedPE *pe = checked_pe(env);

    if (unlikely(address == pe->loaded_address) &&
        polls_in_vain(pe, address, size, value)) {
        pe->loaded_block = place->block;
    } else {
        check_access(env, place, address, size, PTO_TOUCH_LOAD);
    }
}

void helper_checker_settle(CPUPTOState *env)
{
    settle(checked_pe(env));
}

/* Stacks */

static Region stack_at(uint64_t sp)
{
    Region stack = pto_object_at(sp - 1);

    return stack.kind && !stack.freed ? stack : (Region) {
        .start = ROUND_DOWN(sp, UNKNOWN_STACK_STEP), .size = UNKNOWN_STACK_STEP,
    };
}

/* As against a switch to another stack. */
static bool is_reckoned_from_sp(CPUPTOState *env, const PTOPlace *place)
{
    Values values;
    Insn insn;

    pto_values_begin(&values, 0);
    values.registers[PTO_REG_SP] |= TAINT;
    for (uint64_t pc = place->block; pc <= place->pc; pc += insn.length) {
        pto_read_insn(env, pc, &insn);
        pto_values_step(&values, &insn);
    }
    return values.registers[PTO_REG_SP] & TAINT;
}

static void __attribute__((noinline))
leave_stack(CheckedPE *pe, PTOPlace *place, uint64_t sp)
{
    uint64_t old = pe->env->gpr[PTO_REG_SP];
    Region stack = region_holds(&pe->stack, old, 0) ? pe->stack : stack_at(old);
    bool fills = stack.kind && (int64_t)(sp - stack.start) <= 0 &&
                 is_reckoned_from_sp(pe->env, place);

    if (fills && sp != stack.start && pto_is_news(place, FINDING_STACK)) {
        g_autofree char *name = pto_object_text(&stack);

        pto_finding_report(pto_finding_new(
            FINDING_STACK, pe, place, PTO_TOUCH_STORE, sp, &stack,
            "stack overflow: sp goes %" PRIu64 " bytes below %s%s",
            stack.start - sp, name,
            stack.kind == REGION_STACK ? "; see -M stack-size" : ""));
        qatomic_set(&pto_checker.has_overflowed, true);
        pto_checker.machine.stop();
    }
    pe->stack = fills ? stack : stack_at(sp);
}

/* Before sp changes. A full stack has the sp of an empty one below it. */
void helper_checker_stack(CPUPTOState *env, void *place, uint64_t sp)
{
    CheckedPE *pe = checked_pe(env);

    /* Their backtraces may be in frames that are about to be used again. */
    if (unlikely(pe->postponed_gathers) &&
        env->gpr[PTO_REG_SP] > pe->lowest_gather_sp) {
        pto_settle_gathers(pe);
    }
    if (unlikely(!region_holds(&pe->stack, sp - 1, 1))) {
        leave_stack(pe, place, sp);
    }
}
