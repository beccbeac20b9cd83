/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Scalar floating point
 */

static void gen_float(DisasContext *ctx, void *a)
{
    refuse(ctx, PTO_REFUSE_UNDECODABLE);
}

TRANS(fadd, gen_float)
TRANS(fdiv, gen_float)
TRANS(fmul, gen_float)
TRANS(fsub, gen_float)
TRANS(fmadd, gen_float)
TRANS(fmsub, gen_float)
TRANS(fnmadd, gen_float)
TRANS(fnmsub, gen_float)
TRANS(feq, gen_float)
TRANS(feqs, gen_float)
TRANS(fge, gen_float)
TRANS(fges, gen_float)
TRANS(flt, gen_float)
TRANS(flts, gen_float)
TRANS(fmax, gen_float)
TRANS(fmin, gen_float)
TRANS(fne, gen_float)
TRANS(fnes, gen_float)
TRANS(fcvt, gen_float)
TRANS(fcvta, gen_float)
TRANS(fcvtm, gen_float)
TRANS(fcvtn, gen_float)
TRANS(fcvtp, gen_float)
TRANS(fcvtz, gen_float)
TRANS(scvtf, gen_float)
TRANS(ucvtf, gen_float)
TRANS(fabs, gen_float)
TRANS(fexp, gen_float)
TRANS(frecip, gen_float)
TRANS(fsqrt, gen_float)
