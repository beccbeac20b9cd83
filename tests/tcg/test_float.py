# SPDX-License-Identifier: GPL-2.0-or-later
"""Scalar floating point, where the conformance vectors do not reach."""

import decimal
import math
import random
import struct
import subprocess

import pytest

from support import NV, NX, OF, UF

RNE, RDN, RUP, RTZ = range(4)
WORD = (1 << 64) - 1
TF32, HF32, HIF8, E3M2, E2M1X2, E8M0 = 2, 3, 6, 9, 11, 13

# Each case is a0, a1, a2 and CORE_STATE, and leaves a result and CORE_STATE.
PROGRAM = """
        C.BSTART.STD
        la      cases, ->s0
        la      end, ->s1
1:      C.BSTART.SYS
        .irp    n, 0, 1, 2, 3
        ldi     [s0, 8 * \\n], ->a\\n
        .endr
        ssrset  a3, CORE_STATE
        {instruction}
        ssrget  CORE_STATE, ->a3
        sdi     a0, [s0, 0]
        sdi     a3, [s0, 24]
        C.BSTART COND, 1b
        addi    s0, 32, ->s0
        setc.ne s0, s1

        C.BSTART.SYS
        li      1, ->a0
        la      cases, ->a1
        sub     s1, a1, ->a2
        li      64, ->a7
        acrc    1
        C.BSTART.STD RET
        li      0, ->a0
        C.BSTOP

        .data
        .balign 8
cases:  .quad   {words}
end:
"""

# QEMU loads a plug-in before it starts its threads, which inherit the mode.
ROUND_UP_PLUGIN = """
#include <fenv.h>
int qemu_plugin_version = 4;
int qemu_plugin_install(void) { return fesetround(FE_UPWARD); }
"""


def double(value):
    return int.from_bytes(struct.pack("<d", value), "little")


def single(value):
    return int.from_bytes(struct.pack("<f", value), "little")


def compute(pto, instruction, cases, *options, rounding=RNE, sticky=0):
    """The result and the flags for each tuple of operands."""
    state = (rounding << 5 | sticky) << 32
    words = [word for case in cases for word in (*case, 0, 0)[:3] + (state,)]
    result = pto.run(PROGRAM.format(
        instruction=instruction,
        words="\n.quad ".join(hex(word & WORD) for word in words)), *options)
    assert result.returncode == 0, result.stderr
    output = result.stdout.encode(errors="surrogateescape")
    return [(value, state >> 32 & 31)
            for value, _, _, state in struct.iter_unpack("<4Q", output)]


@pytest.mark.parametrize("to, value, expected", [
    (TF32, -1 - 2 ** -10, (0x5fc01, 0)),
    (TF32, 1 + 2 ** -11, (0x1fc00, NX)),
    (HF32, 1 + 2 ** -11, (0x3f801000, 0)),
    (HIF8, 1.5, (0x0c, 0)),
    (HIF8, 1e6, (0x6f, OF | NX)),
    (E3M2, -100, (0x3f, OF | NX)),
    (E2M1X2, -2.5, (0xc, NX)),
    (E8M0, 3, (0x81, NX)),
    (E8M0, -1, (0xff, NV)),
])
def test_conversion_to_a_rare_type(pto, to, value, expected):
    assert compute(pto, f"fcvt.fd2dt{to} a0, ->a0",
                   [(double(value),)]) == [expected]


@pytest.mark.parametrize("code", range(15))
@pytest.mark.parametrize("source, form", [("fd", "<d"), ("fs", "<f")])
def test_truncation_at_the_ends_of_each_integer_type(pto, source, form, code):
    width = max(64 >> code % 8, 1)
    least = -1 << width - 1 if code >= 8 else 0
    greatest = least + (1 << width) - 1
    values = [struct.unpack(form, struct.pack(form, end * scale + step))[0]
              for end in (least, 0, greatest)
              for scale in (1, 1 - 2 ** -24, 1 - 2 ** -53)
              for step in (-1, -0.5, -1e-40, 0, 0.5, 1)]

    def expected(value):
        if least <= int(value) <= greatest:
            return int(value) & WORD, NX * (int(value) != value)
        return (least or greatest) & WORD, NV

    encode = double if source == "fd" else single
    assert compute(pto, f"fcvtz.{source}2dt{code} a0, ->a0",
                   [(encode(value),) for value in values]
                   ) == list(map(expected, values))


def test_double_exponential_is_within_an_ulp(pto):
    draw = random.Random(1)
    values = [draw.uniform(-limit, limit) for limit in (1e-12, 1, 30, 709)
              for _ in range(50)] + [-740.0]
    results = compute(pto, "fexp.fd a0, ->a0",
                      [(double(value),) for value in values])
    for value, (result, flags) in zip(values, results, strict=True):
        assert abs(result - double(float(decimal.Decimal(value).exp()))) <= 1
        assert flags == (UF | NX if result < 1 << 52 else NX)


def test_double_exponential_of_special_values(pto):
    cases = {0.0: (1, 0), -math.inf: (0, 0), math.inf: (math.inf, 0),
             710: (math.inf, OF | NX), -1e300: (0, UF | NX)}
    assert compute(pto, "fexp.fd a0, ->a0", [(double(x),) for x in cases]) == [
        (double(result), flags) for result, flags in cases.values()]


@pytest.mark.parametrize("instruction, operands, nearest", [
    ("fadd.fd a0, a1", (double(1), double(2 ** -60)), double(1)),
    ("fdiv.fd a0, a1", (double(1), double(3)), double(1 / 3)),
    ("fmadd.fs a0, a1, a2", (single(1), single(1), single(2 ** -30)),
     single(1)),
    ("scvtf.sd2fd a0", (2 ** 60 + 1,), double(2 ** 60)),
])
def test_the_hosts_rounding_mode_does_not_count(pto, instruction, operands,
                                                nearest):
    plugin = pto.directory / "round-up.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", plugin, "-x", "c", "-",
                    "-lm"], input=ROUND_UP_PLUGIN, text=True, check=True)

    # With NX set already, softfloat computes on the host.
    for rounding, expected in (RNE, nearest), (RUP, nearest + 1):
        assert compute(pto, f"{instruction}, ->a0", [operands],
                       "-plugin", plugin, rounding=rounding,
                       sticky=NX) == [(expected, NX)]


@pytest.mark.parametrize("word, reason", [
    (0b1001011 | 2 << 25, "reserved value"),            # FADD, SrcType 2
    (0b1111011 | 3 << 25, "reserved value"),            # FABS, SrcType 3
    (0b1101011 | 15 << 27, "no data type"),             # FCVT, DstType 15
    (0b1101011 | 17 << 27, "no data type"),             # FCVT, to a tile's S32
    (0b1101011 | 5 << 12 | 15 << 27, "no data type"),   # FCVTZ, DstType 15
])
def test_reserved_type_is_illegal(pto, word, reason):
    result = pto.run(f"C.BSTART.FP; .word {word}")
    assert result.returncode == 1
    assert "ILLEGAL_INST" in result.stderr and reason in result.stderr


def test_unknown_kernel_path_is_refused(pto):
    result = pto.run(None, "-S", "-cpu", "max,tile-kernels=mmx")
    assert result.returncode == 1
    assert "tile-kernels" in result.stderr and "mmx" in result.stderr
