/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * SYNC.CORE
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/context.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "tile/bundle.h"

#define WORD_BYTES 4
#define BSTOP 0x00000001

static const char envelope[] =
    "SYNC.CORE's block must be just BSTART.SYS, itself and BSTOP, of 32 bits "
    "each";

/* env is up to date. The block is checked before its body is entered (E2). */
void helper_sync_core(CPUPTOState *env)
{
    uint32_t state = env->block.state;
    uint64_t start = env->pc - WORD_BYTES, stop = env->pc + WORD_BYTES;

    if (env->mmu_index == PTO_MMU_TASK) {
        pto_check_tile_rights(env, false, GETPC());
    }
    if (pto_in_handler(env)) {
        pto_raise_here(env, PTO_TRAP_BUNDLE_TRAP, 0,
                       "a trap's handler may not use SYNC.CORE");
    }
    if (!FIELD_EX32(state, STATE, OPEN) ||
        FIELD_EX32(state, STATE, KIND) != PTO_BLOCK_SYS ||
        FIELD_EX32(state, STATE, TRANSFER) != PTO_TRANSFER_FALL ||
        env->block.bpc != start ||
        pto_insn_length(cpu_lduw_code(env, start)) != WORD_BYTES) {
        pto_raise_here(env, PTO_TRAP_BUNDLE_TRAP, 0, "%s", envelope);
    }
    if (cpu_ldl_code(env, stop) != BSTOP) {
        pto_raise(env, PTO_TRAP_BUNDLE_TRAP, stop, 0, "%s", envelope);
    }
    pto_tiles_barrier(env->tiles, env->pc, GETPC());
}
