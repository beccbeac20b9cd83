/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * With mmu=on the ring is known, so a kernel moves its own context registers
 * without a helper. These return false for any other access.
 */

/* Where a register is that ring 1 may read and write, and that only stores. */
static size_t kernel_register(DisasContext *ctx, unsigned address)
{
    if (TB_FLAG(ctx, MMU_INDEX) != PTO_MMU_KERNEL) {
        return 0;
    }
    if (address == PTO_SR_THREAD_PTR) {
        return offsetof(CPUPTOState, thread_ptr);
    }
    address -= PTO_KERNEL_RING << PTO_RING_SHIFT;
    switch (address) {
    case PTO_SR_ECSTATE:
    case PTO_SR_TRAPARG0:
    case PTO_SR_ETEMP ... PTO_SR_ECONFIG:
    case PTO_SR_EBARG0 ... PTO_SR_EBARG_TPLFLAGS:
    case PTO_SR_HEADER ... PTO_SR_HEADER + PTO_HEADER_WORDS - 1:
        return offsetof(CPUPTOState, ring[PTO_KERNEL_RING].regs) +
               (address - PTO_SR_ECSTATE) * sizeof(uint64_t);
    default:
        return 0;
    }
}

static bool gen_kernel_read(DisasContext *ctx, TCGv value, unsigned address)
{
    size_t offset = kernel_register(ctx, address);

    if (offset) {
        tcg_gen_ld_tl(value, tcg_env, (tcg_target_long)offset);
    }
    return offset;
}

/* The main loop decides whether the interrupt is now due. */
static void gen_leave_if_signalled(DisasContext *ctx)
{
    ptrdiff_t offset = (ptrdiff_t)offsetof(PTOCPU, parent_obj.interrupt_request)
                       - (ptrdiff_t)offsetof(PTOCPU, env);
    TCGv_i32 request = tcg_temp_new_i32();
    TCGLabel *quiet = gen_new_label();

    tcg_gen_ld_i32(request, tcg_env, offset);
    tcg_gen_brcondi_i32(TCG_COND_EQ, request, 0, quiet);
    gen_save_state(ctx);
    tcg_gen_movi_tl(cpu_pc, ctx->base.pc_next);
    tcg_gen_exit_tb(NULL, 0);
    gen_set_label(quiet);
}

static bool gen_kernel_write(DisasContext *ctx, TCGv value, unsigned address)
{
    size_t offset = kernel_register(ctx, address);
    unsigned reg = extract32(address, 0, PTO_RING_SHIFT);
    bool unmasks = reg == PTO_SR_ECONFIG || reg == PTO_SR_EBARG0;

    if (!offset || (unmasks && ctx->counted)) {
        return false;
    }
    tcg_gen_st_tl(value, tcg_env, (tcg_target_long)offset);
    if (unmasks) {
        gen_leave_if_signalled(ctx);
    }
    return true;
}
