/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Bit fields, which may wrap from bit 63 to bit 0, and funnel shifts
 */

typedef void GenField(TCGv result, TCGv value, unsigned first, unsigned width);

static void gen_extract(TCGv result, TCGv value, unsigned first, unsigned width)
{
    if (first + width > 64) {
        tcg_gen_rotri_tl(result, value, first);
        tcg_gen_extract_tl(result, result, 0, width);
    } else {
        tcg_gen_extract_tl(result, value, first, width);
    }
}

static void gen_sextract(TCGv result, TCGv value, unsigned first,
                         unsigned width)
{
    tcg_gen_rotri_tl(result, value, first);
    tcg_gen_sextract_tl(result, result, 0, width);
}

static uint64_t field_mask(unsigned first, unsigned width)
{
    return rol64(MAKE_64BIT_MASK(0, width), first);
}

static void gen_clear(TCGv result, TCGv value, unsigned first, unsigned width)
{
    tcg_gen_andi_tl(result, value, ~field_mask(first, width));
}

static void gen_fill(TCGv result, TCGv value, unsigned first, unsigned width)
{
    tcg_gen_ori_tl(result, value, field_mask(first, width));
}

static void gen_ctz(TCGv result, TCGv value, unsigned first, unsigned width)
{
    gen_extract(result, value, first, width);
    tcg_gen_ctzi_tl(result, result, width);
}

static void gen_clz(TCGv result, TCGv value, unsigned first, unsigned width)
{
    gen_extract(result, value, first, width);
    tcg_gen_clzi_tl(result, result, 64);
    tcg_gen_subi_tl(result, result, 64 - width);
}

static void gen_count(TCGv result, TCGv value, unsigned first, unsigned width)
{
    gen_extract(result, value, first, width);
    tcg_gen_ctpop_tl(result, result);
}

static void gen_reverse(TCGv result, TCGv value, unsigned first, unsigned width)
{
    if (width % BITS_PER_BYTE) {
        tcg_gen_movi_tl(result, 0);
        return;
    }
    tcg_gen_rotri_tl(result, value, first);
    tcg_gen_bswap64_i64(result, result);
    tcg_gen_shri_tl(result, result, 64 - width);
}

/* In these forms @last counts from @first. */
static void gen_field(DisasContext *ctx, arg_field *a, GenField *operation)
{
    TCGv result = tcg_temp_new();

    operation(result, source(ctx, a->rl), a->first, a->last + 1);
    set_dest(ctx, a->rd, result);
}

TRANS(bxu, gen_field, gen_extract)
TRANS(bxs, gen_field, gen_sextract)
TRANS(bic, gen_field, gen_clear)
TRANS(bis, gen_field, gen_fill)
TRANS(ctz, gen_field, gen_ctz)
TRANS(clz, gen_field, gen_clz)
TRANS(bcnt, gen_field, gen_count)
TRANS(rev, gen_field, gen_reverse)

/* D8: two older ways to name the @width bits above the low @width. */
static void read_as_doubling(arg_insert *a)
{
    for (int width = 16; width <= 32; width += BITS_PER_BYTE) {
        int bytes = width / BITS_PER_BYTE;

        if ((a->last == bytes && a->first == bytes - 1) ||
            (a->last == width && a->first == 2 * width - 1)) {
            a->first = width;
            a->last = 2 * width - 1;
            return;
        }
    }
}

static void gen_insert(DisasContext *ctx, arg_insert *a)
{
    TCGv result = tcg_temp_new();

    if (DEPARTS(ctx, DOUBLING_BFI)) {
        read_as_doubling(a);
    }
    tcg_gen_rotri_tl(result, source(ctx, a->rl), a->first);
    tcg_gen_deposit_tl(result, result, source(ctx, a->rr), 0,
                       ((a->last - a->first) & 63) + 1);
    tcg_gen_rotli_tl(result, result, a->first);
    set_dest(ctx, a->rd, result);
}

TRANS(hl_bfi, gen_insert)

static void gen_concatenate(DisasContext *ctx, arg_dd_rri *a, Width width)
{
    TCGv left = source(ctx, a->rl), right = source(ctx, a->rr);
    TCGv low = tcg_temp_new(), high = tcg_temp_new();

    if (a->imm >= 64) {
        tcg_gen_shri_tl(low, width == WORD ? tcg_constant_tl(0) : left,
                        a->imm - 64);
        tcg_gen_movi_tl(high, 0);
    } else if (width == WORD) {
        tcg_gen_concat32_i64(low, right, left);
        tcg_gen_shri_tl(low, low, a->imm);
        tcg_gen_shri_tl(high, low, 32);
    } else {
        tcg_gen_extract2_tl(low, right, left, a->imm);
        tcg_gen_shri_tl(high, left, a->imm);
    }
    set_dest_pair(ctx, a->rd, a->rd2, low, high, width);
}

TRANS(hl_ccat, gen_concatenate, FULL)
TRANS(hl_ccatw, gen_concatenate, WORD)
