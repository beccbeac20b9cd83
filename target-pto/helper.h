/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PTO helpers
 */

/* trap.c, and the kind of emulation */
DEF_HELPER_3(refuse, noreturn, env, i32, i64)
DEF_HELPER_2(ebreak, noreturn, env, i32)
DEF_HELPER_2(acrc, void, env, i32)
DEF_HELPER_1(acre, void, env)

/* block_helper.c */
DEF_HELPER_FLAGS_3(header_command, TCG_CALL_NO_WG, void, env, i64, i64)
DEF_HELPER_FLAGS_2(bundle, TCG_CALL_NO_WG, void, env, cptr)
DEF_HELPER_FLAGS_2(task_bundle, TCG_CALL_NO_WG, void, env, cptr)
DEF_HELPER_2(commit, void, env, i64)
DEF_HELPER_FLAGS_1(note_code_page, TCG_CALL_NO_WG, void, env)
DEF_HELPER_1(breakpoint, noreturn, env)
DEF_HELPER_FLAGS_1(arrive, TCG_CALL_NO_RWG, void, env)
DEF_HELPER_1(stop, noreturn, env)
DEF_HELPER_1(resume, noreturn, env)

/* claims.c */
DEF_HELPER_FLAGS_2(lock_granule, TCG_CALL_NO_RWG, void, env, i64)
DEF_HELPER_FLAGS_2(claim_granule, TCG_CALL_NO_RWG, void, env, i32)
DEF_HELPER_FLAGS_3(unlock_granule, TCG_CALL_NO_RWG, void, env, i32, i64)
DEF_HELPER_1(watch_claims, noreturn, env)

/* observe/check/ */
DEF_HELPER_FLAGS_1(checker_settle, TCG_CALL_NO_WG, void, env)
DEF_HELPER_FLAGS_5(checker_load, TCG_CALL_NO_WG, void, env, ptr, i64, i64, i64)
DEF_HELPER_FLAGS_5(checker_access, TCG_CALL_NO_WG, void, env, ptr, i64, i64,
                   i32)
DEF_HELPER_FLAGS_3(checker_stack, TCG_CALL_NO_WG, void, env, ptr, i64)
DEF_HELPER_FLAGS_3(checker_call, TCG_CALL_NO_WG, void, env, cptr, i64)
DEF_HELPER_FLAGS_2(checker_jump, TCG_CALL_NO_WG, void, env, i64)

/* messages.c */
DEF_HELPER_FLAGS_3(bse, TCG_CALL_NO_WG, void, env, i64, i32)

/* sync_helper.c */
DEF_HELPER_FLAGS_1(sync_core, TCG_CALL_NO_WG, void, env)

/* frame_helper.c */
DEF_HELPER_1(frame_stepwise, noreturn, env)
DEF_HELPER_5(frame, i64, env, i32, i32, i32, i32)
DEF_HELPER_4(mcopy, void, env, i64, i64, i64)
DEF_HELPER_4(mset, void, env, i64, i64, i64)

/* lockstep.c */
DEF_HELPER_FLAGS_1(end_turn, TCG_CALL_NO_RWG, void, env)

/* memory.c */
DEF_HELPER_FLAGS_3(check_store_pair, TCG_CALL_NO_WG, void, env, i64, i32)
DEF_HELPER_4(sc_elsewhere, i64, env, i64, i64, i32)
DEF_HELPER_3(dma, void, env, i64, i64)

/* sysreg.c */
DEF_HELPER_FLAGS_2(ssrget, TCG_CALL_NO_WG, i64, env, i32)
DEF_HELPER_FLAGS_3(ssrset, TCG_CALL_NO_WG, void, env, i32, i64)
DEF_HELPER_FLAGS_3(ssrswap, TCG_CALL_NO_WG, i64, env, i32, i64)
DEF_HELPER_FLAGS_2(tlb_address, TCG_CALL_NO_WG, void, env, i64)
DEF_HELPER_FLAGS_2(tlb_asid, TCG_CALL_NO_WG, void, env, i64)
DEF_HELPER_FLAGS_2(tlb_all, TCG_CALL_NO_WG, void, env, i64)

/* profile.c */
DEF_HELPER_FLAGS_3(profile_jump, TCG_CALL_NO_WG, void, env, i64, i64)

/* counts.c */
DEF_HELPER_2(near_limit, noreturn, env, i32)

/* interrupt.c */
DEF_HELPER_1(bwi, void, env)

#include "tcg/fpu_helper.h"

/* gqm.c */
DEF_HELPER_FLAGS_4(qmt, TCG_CALL_NO_WG, i64, env, i64, i64, i32)
DEF_HELPER_FLAGS_3(qpush, TCG_CALL_NO_RWG, i64, i64, i64, i32)
DEF_HELPER_FLAGS_1(qpop, TCG_CALL_NO_RWG, i128, i64)
