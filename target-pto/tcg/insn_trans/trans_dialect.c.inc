/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The block starts that the LLVM fork's dialects add (D12 to D15)
 */

enum {
    FORK_FALL = 1,
    FORK_DIRECT,
    FORK_COND,
    FORK_CALL,
    FORK_IND,
    FORK_ICALL,
    FORK_RET,
};

static bool gen_fork_start(DisasContext *ctx, arg_fork_bstart *a,
                           bool can_have_offset)
{
    static const PTOBlockKind kinds[] = {
        PTO_BLOCK_STD, PTO_BLOCK_SYS, PTO_BLOCK_FP,
    };
    /* A call's SETRET is in its body. */
    static const PTOBranch transfers[] = {
        [FORK_FALL] = PTO_TRANSFER_FALL, [FORK_DIRECT] = PTO_TRANSFER_DIRECT,
        [FORK_COND] = PTO_TRANSFER_COND, [FORK_CALL] = PTO_TRANSFER_DIRECT,
        [FORK_IND] = PTO_TRANSFER_IND, [FORK_ICALL] = PTO_TRANSFER_IND,
        [FORK_RET] = PTO_TRANSFER_RET,
    };
    bool has_offset = a->transfer >= FORK_DIRECT && a->transfer <= FORK_CALL;

    if (a->kind >= ARRAY_SIZE(kinds) || !a->transfer ||
        (has_offset ? !can_have_offset : a->imm != 0) ||
        (kinds[a->kind] == PTO_BLOCK_SYS && a->transfer != FORK_FALL &&
         !DEPARTS(ctx, LOOSE_SYSTEM))) {
        return false;
    }
    if (has_offset) {
        start_to(ctx, kinds[a->kind], transfers[a->transfer], a->imm);
    } else if (a->transfer == FORK_FALL) {
        start_fall(ctx, kinds[a->kind]);
    } else {
        gen_start_via(ctx, &(arg_start) { }, kinds[a->kind],
                      transfers[a->transfer]);
    }
    return true;
}

static bool trans_c_fork_bstart(DisasContext *ctx, arg_fork_bstart *a)
{
    return gen_fork_start(ctx, a, false);
}

static bool trans_fork_bstart(DisasContext *ctx, arg_fork_bstart *a)
{
    return gen_fork_start(ctx, a, true);
}

static bool trans_hl_fork_bstart(DisasContext *ctx, arg_fork_bstart *a)
{
    return gen_fork_start(ctx, a, true);
}

static bool trans_l_fork_bstart(DisasContext *ctx, arg_fork_bstart *a)
{
    if (DEPARTS(ctx, PREFIX_FIRST)) {
        a->imm = a->imm2;
    }
    return gen_fork_start(ctx, a, true);
}
