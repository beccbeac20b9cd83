/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Headers and commits at run time
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/block_helper.h"
#include "tcg/bundle-cache.h"
#include "tcg/code-pages.h"
#include "tcg/context.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "tile/bundle.h"

void helper_header_command(CPUPTOState *env, uint64_t word0, uint64_t word1)
{
    PTOCommand command = { .words = { word0, word1 } };
    PTOBlock *block = &env->block;
    unsigned ranges = block->header.range_count;
    PTORefusal refusal = pto_header_add(pto_tile_release(pto_config(env)),
                                        &block->header, &command);

    if (refusal) {
        pto_unwind(env, GETPC());
        pto_raise_refusal(env, refusal, env->pc);
    }
    if (block->header.range_count > ranges) {
        block->offset[ranges] = MIN(env->gpr[command.range.reg] +
                                        pto_range_immediate(&command.range),
                                    UINT16_MAX);
    }
}

static inline void check_rights(CPUPTOState *env, const PTOHeader *header,
                                uintptr_t ra)
{
    if (unlikely(env->mmu_index == PTO_MMU_TASK)) {
        pto_check_tile_rights(env, pto_op_unit(header->op) == PTO_UNIT_CUBE,
                              ra);
    }
}

/* A bundle that was checked when it was translated. */
void helper_bundle(CPUPTOState *env, const void *bundle)
{
    pto_bundle_acquire(bundle);
    env->running_bundle = bundle;
    pto_bundle_run(env->tiles, bundle, GETPC());
}

/* The same in a task, which its kernel may have denied tiles. */
void helper_task_bundle(CPUPTOState *env, const void *bundle)
{
    pto_bundle_acquire(bundle);
    env->running_bundle = bundle;
    check_rights(env, &env->running_bundle->header, GETPC());
    pto_bundle_run(env->tiles, bundle, GETPC());
}

/*
 * All of a commit that can trap or touch a tile; closing the block is left to
 * the caller. env is up to date, and @next is where control falls through to.
 */
void pto_commit(CPUPTOState *env, uint64_t next, uintptr_t ra)
{
    PTOBlock *block = &env->block;
    const PTOHeader *header = pto_block_header(block);
    uint64_t destination =
        pto_block_goes_to_target(block) ? block->bpcn : next;

    if (destination & 1) {
        pto_raise_refusal(env, PTO_REFUSE_ODD_TARGET, destination);
    }
    if ((header->control & PTO_CATR_DR) &&
        !pto_kind_allows_reduction(FIELD_EX32(block->state, STATE, KIND))) {
        pto_raise_refusal(env, PTO_REFUSE_REDUCTION, env->pc);
    }
    if (header->op != PTO_OP_NONE) {
        check_rights(env, header, ra);
        pto_bundle_run(env->tiles,
                       pto_bundle_recent(header, block->bpc, pto_config(env)),
                       ra);
        env->counts.bundles++;
    }
    if (header->control & PTO_CATR_TRAP) {
        block->state &= PTO_STATE_LASTING;
        env->pc = destination;
        pto_raise_refusal(env, PTO_REFUSE_AFTER_COMMIT, destination);
    }
}

void helper_commit(CPUPTOState *env, uint64_t next)
{
    pto_commit(env, next, GETPC());
}

/* env is up to date, so the fetch may fault. */
void helper_note_code_page(CPUPTOState *env)
{
    tb_page_addr_t ram_address = get_page_addr_code(env, env->pc);

    if (ram_address != (tb_page_addr_t)-1) {
        env->code_pages[pto_code_page_slot(env->pc)] =
            pto_code_page_tag(env->mmu_index, env->pc, ram_address);
    }
}

void helper_breakpoint(CPUPTOState *env)
{
    env_cpu(env)->exception_index = EXCP_DEBUG;
    cpu_loop_exit_restore(env_cpu(env), GETPC());
}

void helper_arrive(CPUPTOState *env)
{
    pto_config(env)->arrive();
}

void helper_stop(CPUPTOState *env)
{
    pto_config(env)->stop(env);
}

/* Leave a translation block without that being the end of a single step. */
void helper_resume(CPUPTOState *env)
{
    cpu_loop_exit_noexc(env_cpu(env));
}
