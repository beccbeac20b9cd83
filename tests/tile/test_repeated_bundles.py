# SPDX-License-Identifier: GPL-2.0-or-later
"""A later turn of a loop takes a shorter way, and must be as the first."""

import numpy as np
import pytest

PROGRAM = r"""
#include <fenv.h>
#include <pto/tile.h>
#include <stdio.h>

typedef PTO_TILE(FP32, 4, 64) Block;
float in[3][4][64], out[4][64];
volatile float divisors[] = { 2, 4, 0, 8 };

int main(void)
{
#pragma clang loop unroll(disable)
    for (int turn = 0; turn < 4; turn++) {
        PTO_TILE(FP32, 4, 1) sums;
        Block a, b, c;

        for (int n = 0; n < 3 * 256; n++) {
            in[n / 256][n / 64 % 4][n % 64] = 1 + n * (turn + 1) % 7;
        }
        TLOAD(a, in[0], 256);
        TLOAD(b, in[1], 256);
        TLOAD(c, in[2], 256);
        TROWSUM(sums, c);
        TFMA(c, a, b, c);
        TSUB(c, c, a);
        TROWEXPANDADD(c, c, sums);
        feclearexcept(FE_ALL_EXCEPT);
        TDIVS(c, c, divisors[turn]);
        TSTORE(out, 256, c);
        printf("%d", !!fetestexcept(FE_DIVBYZERO));
        for (int n = 0; n < 256; n++) {
            printf(" %.3f", out[n / 64][n % 64]);
        }
        printf("\n");
    }
}
"""


def test_operands_scalars_and_flags_are_those_of_each_turn(pto, release):
    lines = pto.run(pto.compile(PROGRAM, "-O2")).stdout.splitlines()
    for turn, (line, divisor) in enumerate(zip(lines, (2, 4, 0, 8),
                                               strict=True)):
        a, b, c = 1 + np.arange(3 * 256).reshape(3, 4, 64) * (turn + 1) % 7
        with np.errstate(divide="ignore"):
            expected = (a * b + c - a + c.sum(1, keepdims=True)) / divisor
        assert [*map(float, line.split())] == [not divisor, *expected.flat]


def test_equal_headers_with_other_constants_are_other_bundles(pto, release):
    """Only their immediate dimensions tell the loads, and the sums, apart."""
    sums = "".join(
        f"{{ PTO_TILE(S32, {rows}, 8) a; PTO_TILE(S32, 1, 8) sums;"
        "TLOAD(a, in, 32); TCOLSUM(sums, a); TSTORE(out, 32, sums);"
        'printf("%d ", out[7]); }' for rows in (1, 2, 3, 4))
    elf = pto.compile(f"""
        #include <pto/tile.h>
        #include <stdio.h>
        int in[4][8] = {{ [0][7] = 1, [1][7] = 2, [2][7] = 4, [3][7] = 8 }};
        int out[8];
        int main(void) {{ for (volatile int n = 0; n < 3; n++) {{ {sums} }} }}
        """, "-O2")
    assert pto.run(elf).stdout == "1 3 7 15 " * 3


TRANSFERS = r"""
#include <pto/tile.h>
#include <stdio.h>

int in[64][8], out[64][8];
volatile long strides[] = { 32, 32, 64, 0, -32, 16, 32 }, last = LAST;

int main(void)
{
    for (int n = 0; n < 64 * 8; n++) {
        in[n / 8][n % 8] = n;
    }
#pragma clang loop unroll(disable)
    for (int turn = 0; turn < 8; turn++) {
        PTO_TILE(S32, 4, 8) rows;
        PTO_TILE(S32, 1, 8) sums;

        TLOAD(rows, in[8], turn < 7 ? strides[turn] : last);
        TCOLSUM(sums, rows);
        TSTORE(out[8], 32, sums);
        TSTORE(out[32], turn % 2 ? 64 : -32, rows);
        printf("%d %d\n", out[8][1], out[turn % 2 ? 38 : 29][2]);
        fflush(stdout);
    }
}
"""


@pytest.mark.parametrize("last, rule", [(34, "ALIGN"), (1 << 30, "PAGE")])
def test_each_turn_has_its_own_stride_and_faults(pto, release, last, rule):
    result = pto.run(pto.compile(TRANSFERS, "-O2", f"-DLAST={last}"))
    assert result.stdout.splitlines() == [
        f"{4 * 65 + 6 * stride // 4} {66 + 3 * stride // 4}"
        for stride in (32, 32, 64, 0, -32, 16, 32)]
    assert f"DATA_{rule}_FAULT" in result.stderr


LAST_USES = r"""
#include <pto/tile.h>
#include <stdio.h>

float in[16][16], out[2][16][16];

int main(void)
{
#pragma clang loop unroll(disable)
    for (int turn = 0; turn < 3; turn++) {
        PTO_TILE(FP32, 16, 16) x, copy;
        PTO_TILE(S32, 16, 16) whole;
        PTO_TILE(FP32, 16, 16, PTO_M16) left, sums, kept;
        PTO_TILE(FP32, 16, 16, PTO_N8) right;

        for (int n = 0; n < 256; n++) {
            in[n / 16][n % 16] = n * (turn + 2) % 7;
        }
        TLOAD(x, in, 64);
        TMOV(copy, x);
        TADDS(x, x, 1);
        TMUL(x, x, copy);
        TCOLEXPANDSUB(x, x, x);
        TCVT(whole, x);
        TCVT(x, whole);
        TSTORE(out[0], 64, x);

        TLOAD(left, in, 64);
        TLOAD(right, in, 64);
        TMATMUL_ACC(sums, left, left, right);
        TMOV(kept, sums);
        TLOAD(left, in, 64);
        TMATMUL_ACC(sums, sums, left, right);
        TMATMUL_ACC(sums, sums, kept, right);
        TSTORE(out[1], 64, sums);
        for (int n = 0; n < 512; n++) {
            printf(" %.0f", out[n / 256][n / 16 % 16][n % 16]);
        }
        printf("\n");
    }
}
"""


@pytest.mark.parametrize("release", ["0.59.1"], indirect=True)
@pytest.mark.parametrize("path", ["auto", "softfloat"])
def test_a_last_use_spoils_no_copy_and_no_other_operand(pto, release, path):
    lines = pto.run(pto.compile(LAST_USES, "-O2"), "-global",
                    f"pto-cpu.tile-kernels={path}").stdout.splitlines()
    for turn, line in zip(range(3), lines, strict=True):
        x = np.arange(256).reshape(16, 16) * (turn + 2) % 7
        product, kept = (x + 1) * x, x + x @ x
        assert [*map(float, line.split())] == [
            *(product - product[0]).flat, *(kept + x @ x + kept @ x).flat]
