# SPDX-License-Identifier: GPL-2.0-or-later
"""Matrix operations: what the conformance vectors leave out."""

import random

import numpy
import pytest

from support import fpatr, tiles
from support.board import WRITE, host_call

OUTPUT = 0x400000
FPATR_FIELDS = ("quant", "relu", "group", "row_max", "group_max", "init",
                "absolute", "trans_a", "trans_b")
NUMPY_TYPES = {"FP32": "<f4", "FP16": "<f2", "S32": "<i4", "S16": "<i2",
               "S8": "i1", "U64": "<u8", "E8M0": "u1", "E5M2": "u1"}


def dimensions(*values):
    return "".join(f"B.DIM zero, {value}, ->lb{n}\n"
                   for n, value in enumerate(values))


def load(name, values, layout=None, to="t<2KB>", mask="1000"):
    """A TLOAD of a matrix, which goes in the program's data."""
    values = numpy.array(values, ndmin=2).astype(NUMPY_TYPES[name])
    rows, columns = values.shape
    binding = (f"B.IOS mask={mask}, ->{to}" if to.startswith("S")
               else f"B.IOT mask={mask}, last, ->{to}")
    return f"""
        .data
        .balign 8
    8:  .byte {", ".join(map(str, values.tobytes()))}
        .text
        C.BSTART.STD
        la 8b, ->a1
        li {columns * values.itemsize}, ->a2
        BSTART.TLOAD {name}
        {f"B.DATR ND2{layout}, DTYPE_NONE" if layout else ""}
        {dimensions(columns, rows)}
        {binding}
        B.IOR [a1, a2]
    """


def zeros(name, rows, columns, *arguments, **options):
    return load(name, numpy.zeros((rows, columns)), *arguments, **options)


def operation(start, size, *commands, datr=None, **fields):
    return "\n".join([
        f"BSTART.{start}", f"B.DATR {datr}" if datr else "",
        "B.FPATR " + ", ".join(str(fields.get(name, 0))
                               for name in FPATR_FIELDS),
        dimensions(*size), *commands, ""])


def store(name, rows, columns, stride, mask="1000"):
    """Stores the M16 tile u#1 at s1, which moves on."""
    return f"""
        C.BSTART.STD
        li {stride}, ->a2
        BSTART.TSTORE {name}
        B.DATR M162ND, DTYPE_NONE
        {dimensions(columns, rows)}
        B.IOT u#1, mask={mask}, last
        B.IOR [s1, a2]
        C.BSTART.STD
        li {rows * stride}, ->t
        add s1, t#1, ->s1
    """


def output_of(pto, body, size, *options, pes=1):
    """Runs body with s1 at each PE's own size bytes, and gives them all."""
    result = pto.run(f"""
        C.BSTART.STD
        li {size}, ->t
        mul a0, t#1, ->t
        li {OUTPUT}, ->t
        add t#1, t#2, ->s1
        {body}
        C.BSTART COND, 9f
        li {OUTPUT - 4}, ->t
        li 1, ->t
        lw.add.aqrl [t#2], t#1, ->t
        setc.nei t#1, {pes - 1}
        {host_call(WRITE, 1, OUTPUT, size * pes)}
    9:  C.BSTART.STD RET
        li 0, ->a0
        C.BSTOP
    """, "-smp", pes, *options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.encode(errors="surrogateescape")


def awkward_sum(rng, mode):
    """A word near a power of two that some type ends at, or a tie."""
    if mode.source == "S32":
        return (rng.getrandbits(rng.randint(1, 32))
                * rng.choice((1, -1)) % 2**32)
    exponent = 127 + rng.choice((-127, -126, -25, -24, -23, -16, -15, -14,
                                 -10, -7, -1, 0, 3, 7, 8, 15, 127, 128))
    fraction = rng.choice((0, 2**23 - 1, 3 << 21, rng.getrandbits(23),
                           rng.getrandbits(11) << 12,
                           rng.getrandbits(4) << 19))
    if exponent == 255 and fraction:
        return 0x7fc00000
    return rng.getrandbits(1) << 31 | exponent << 23 | fraction


def random_fp19(rng):
    return rng.choice((127 << 10, rng.randint(115 << 10, 130 << 10),
                       rng.randint(1 << 10, (255 << 10) - 1)))


def post_processing_case(rng, code, mode):
    """Code that stores one row and the flags, and what it must store.

    Most of the row is zero, so that the flags belong to one sum.
    """
    columns, relu = 16, rng.randrange(code == 0, 4)
    rmode, saturate = rng.randrange(8), rng.getrandbits(1)
    sums = [awkward_sum(rng, mode) for _ in range(rng.choice((1, 1, 16)))]
    sums += [0] * (columns - len(sums))
    quant = [rng.getrandbits(4) << 32 if mode.rounding == "shift" else
             random_fp19(rng) << 13 | rng.getrandbits(mode.offset_bits) << 37
             for _ in range(columns if mode.parameter == "vector" else 1)]
    slopes = [[None], [0], [random_fp19(rng)],
              [random_fp19(rng) for _ in range(columns)]][relu]
    vectors = [quant] * (mode.parameter == "vector") + [slopes] * (relu == 3)
    scalars = quant * (mode.parameter == "scalar") + slopes * (relu == 2)
    factor = "FP32" if mode.source == "FP32" else "S8"
    bits = (fpatr.INTEGER_BITS.get(mode.result)
            or fpatr.FORMATS[mode.result].bits)

    # C + -0 * 0 is C, whatever that is.
    text = (load(mode.source, numpy.array(sums, "<u4").view(
                NUMPY_TYPES[mode.source]), "M16")
            + load(factor, -0.0, "M16") + zeros(factor, 1, columns, "N8")
            + "".join(load("U64", vector) for vector in vectors)
            + "C.BSTART.STD\nssrset zero, CORE_STATE\n"
            + "".join(f"li {word}, ->a{3 + n}\n"
                      for n, word in enumerate(scalars))
            + operation(
                f"TMATMUL.ACC {factor}", (1, columns, 1),
                *(f"B.IOT t#{n}, mask=1000"
                  for n in range(3 + len(vectors), 0, -1)),
                "B.IOT mask=1000, last, ->u<2KB>",
                f"B.IOR [{', '.join(['a3', 'a4'][:len(scalars)])}]"
                if scalars else "",
                datr=", ".join([factor] + [fpatr.RMODES[rmode]] * (rmode > 0)
                               + ["sat"] * saturate), quant=code, relu=relu)
            + store(mode.result, 1, columns, 64)
            + "ssrget CORE_STATE, ->t\nsdi t#1, [s1, 0]\naddi s1, 8, ->s1\n")
    row = flags = 0
    for n, word in enumerate(sums):
        value, raised = fpatr.post_process(
            word, mode, quant[n % len(quant)], slopes[n % len(slopes)], rmode,
            saturate)
        row |= value % (1 << bits) << n * bits
        flags |= raised
    return text, (row | flags << 64 * 8 + 32).to_bytes(72, "little")


@pytest.mark.parametrize("code, mode", [
    *((0, fpatr.Mode(name, name, None, 0, None)) for name in ("FP32", "S32")),
    *fpatr.MODES.items()], ids=lambda value: getattr(value, "result", value))
def test_post_processing_is_exact(pto, code, mode):
    rng = random.Random(code)
    texts, expected = zip(*(post_processing_case(rng, code, mode)
                            for _ in range(30)))
    found = output_of(pto, "".join(texts), 72 * len(texts))
    assert [found[n:n + 72].hex() for n in range(0, len(found), 72)] == [
        record.hex() for record in expected]


def test_an_omitted_scale_is_zero(pto):
    text = (load("S8", 3, "M16") + load("S8", [5, -7], "N8")
            + operation("TMATMUL S8", (1, 2, 1),
                        "B.IOT t#2, t#1, mask=1000, last, ->u<128B>", quant=3)
            + store("S8", 1, 2, 2))
    assert output_of(pto, text, 2) == bytes(2)


def test_rmode_leaves_the_sums_alone(pto):
    text = (load("FP32", [1, 2**-30], "M16") + load("FP32", [[1], [1]], "N8")
            + operation("TMATMUL FP32", (1, 1, 2),
                        "B.IOT t#2, t#1, mask=1000, last, ->u<128B>",
                        datr="FP32, RTP")
            + store("FP32", 1, 1, 4))
    assert output_of(pto, text, 4) == numpy.float32(1).tobytes()


def test_scaled_factors_may_leave_fp32s_range(pto):
    four = 0x44
    text = (load("E5M2", four, "M16") + load("E8M0", 127 + 127)
            + load("E5M2", four, "N8") + load("E8M0", 0)
            + operation("TMATMULMX E5M2", (1, 1, 1),
                        "B.IOT t#4, t#3, mask=1000",
                        "B.IOT t#2, t#1, mask=1000, last, ->u<128B>")
            + store("FP32", 1, 1, 4))
    assert output_of(pto, text, 4) == numpy.float32(16).tobytes()


@pytest.mark.parametrize("trans_a, trans_b", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_shared_factors_with_scales(pto, trans_a, trans_b):
    m, n, k = 8, 128, 128
    rng = numpy.random.default_rng(0)
    a, b = (rng.integers(-4, 5, shape).astype("<f2")
            for shape in ((m, k), (k, n)))
    a_scales, b_scales = (rng.integers(-2, 3, shape)
                          for shape in ((m, k // 32), (k // 32, n)))

    # E5M2 is the top half of FP16.
    text = "".join(
        load(name, values, to=f"S{number}<{max(values.size, 128)}>",
             mask="1111")
        for number, (name, values) in enumerate([
            ("E5M2", (a.T if trans_a else a).view("<u2") >> 8),
            ("E8M0", a_scales + 127),
            ("E5M2", (b.T if trans_b else b).view("<u2") >> 8),
            ("E8M0", b_scales + 127)]))
    text += operation("TMATMULMX E5M2", (m, n, k),
                      *(f"B.IOS S{number}, mask=1111" for number in range(4)),
                      "B.IOT mask=1111, last, ->u<8KB>",
                      trans_a=trans_a, trans_b=trans_b)
    found = output_of(pto, text + store("FP32", m, n, 4 * n, "1111"),
                      4 * m * n, pes=4)
    expected = ((a * 2.0 ** a_scales.repeat(32, 1))
                @ (b * 2.0 ** b_scales.repeat(32, 0)))
    assert (numpy.frombuffer(found, "<f4").reshape(4, m, n) == expected).all()


@pytest.mark.parametrize("mask", ["1000", "0010", "1100", "1110"])
def test_the_mask_says_who_gets_a_shared_product(pto, mask):
    b = numpy.arange(64).reshape(8, 8)
    text = (load("S16", b, to="S0<128B>", mask="1111")
            + load("S16", numpy.eye(8), "M16", mask="1111")
            + operation("TMATMUL S16", (8, 8, 8), f"B.IOS S0, mask={mask}",
                        f"B.IOT t#1, mask={mask}, last, ->u<512B>")
            + store("S32", 8, 8, 32, mask))
    found = numpy.frombuffer(output_of(pto, text, 256, pes=4), "<i4")
    assert (found.reshape(4, 8, 8) == [b * int(bit) for bit in mask]).all()


def test_a_pe_outside_the_mask_is_checked_too(pto):
    result = pto.run(
        zeros("S16", 8, 8, to="S0<128B>", mask="1111")
        + zeros("S16", 8, 8, "M16", mask="1110")
        + operation("TMATMUL S16", (8, 8, 8), "B.IOS S0, mask=1000",
                    "B.IOT t#1, mask=1000, last, ->u<512B>", "C.BSTOP"),
        "-smp", 4)
    assert result.returncode == 1
    assert "on PE3 [defined:" in result.stderr


FACTORS = zeros("FP16", 4, 8, "M16") + zeros("FP16", 8, 16, "N8")
SIZE = (4, 16, 8)
A_B = "B.IOT t#2, t#1, mask=1000, last, ->u<1KB>"
SHARED_B = ["B.IOS S0, mask=1111", "B.IOT t#2, mask=1111, last, ->u<1KB>"]


@pytest.mark.parametrize("text, words", [
    ("BSTART.TMATMUL FP16\n" + A_B, "the header has none [fpatr:"),
    (operation("TMATMUL FP16", SIZE, A_B, datr="S8"),
     "A is FP16 but B S8 [matrix-types:"),
    (operation("TMATMUL FP16", SIZE, A_B, datr="FP64"),
     "B the type FP64, code 0, where DTYPE_NONE would keep A's [type:"),
    (operation("TMATMUL FP16", SIZE, A_B, quant=3),
     "REQ8 (3) converts S32, but FP16 accumulates in FP32 [quant-mode:"),
    (operation("TMATMUL FP16", SIZE, A_B, trans_b=1),
     "B is Local [transpose:"),
    (operation("TMATMUL.BIAS FP16", SIZE, A_B, relu=3),
     "2 Local sources, but takes A, B, Bias, ReluParam [operands:"),
    (operation("TMATMUL FP16", SIZE, A_B, row_max=1),
     "1 destinations, but makes D, RowMaxOut [operands:"),
    (operation("TGEMV FP16", SIZE, A_B), "M (LB0) is 4 [matrix-rows:"),
    (operation("TMATMUL FP16", (4, 8, 16), A_B),
     "but as A it must be FP16 4x16 M16 [matrix-shape:"),
    (operation("TMATMUL FP16", SIZE, A_B.replace("t#1", "t#2")),
     "but as B it must be FP16 8x16 N8 [layout:"),
    (operation("TMATMUL FP16", SIZE, A_B.replace("1KB", "512B")),
     "a tile of 512 bytes cannot be FP32 4x16 M16"),
    (zeros("FP32", 4, 16, "M16", "m<2KB>")
     + operation("TMATMUL.ACC FP16", SIZE, "B.IOT m#1, mask=1000", A_B),
     "m#1 has 2048 bytes but the destination 1024 [accumulator:"),
    ("C.BSTART.STD\nli 0x3f800001, ->a3\n"
     + operation("TMATMUL FP16", SIZE, A_B, "B.IOR [a3]", quant=32),
     "QuantParam in R5 is 0x3f800001: a bit outside the mode's fields"),
    (load("U64", [0] * 15 + [1], to="m<128B>")
     + operation("TMATMUL FP16", SIZE, "B.IOT t#2, t#1, mask=1000",
                 "B.IOT m#1, mask=1000, last, ->u<1KB>", relu=3),
     "column 15 of ReluParam, m#1, is 0x1: it is neither +0 nor"),
    (operation("TMATMUL FP16", (4, 16, 6), *SHARED_B),
     "M, N and K are 4, 16 and 6 [matrix-shared:"),
    (operation("TMATMUL FP16", SIZE, *SHARED_B),
     "S0 was never written [published:"),
    (zeros("FP16", 8, 16, to="S0<256B>", mask="1111")
     + operation("TMATMUL FP16", SIZE, *SHARED_B, trans_b=1),
     "S0 is FP16 8x16 but as B transposed it must be FP16 16x8"),
], ids=lambda value: value[-24:] if "\n" not in value else "")
def test_a_refusal_gives_the_values(pto, text, words):
    result = pto.run(FACTORS + text + "\nC.BSTOP")
    assert result.returncode == 1
    assert words in result.stderr


def test_post_processing_is_refused_by_any_other_block_start(pto):
    """A trace hint opens its block without one."""
    command = "B.FPATR " + ", ".join("0" for _ in FPATR_FIELDS)
    outcome = tiles.run(pto, [f"{start}\n{command}" for start in (
        "B.HINT TRACE.begin", "C.BSTART.STD", "BSTART.TADD FP32")])
    assert outcome.traps == [tiles.Trap(0, step, "BUNDLE_TRAP")
                             for step in (1, 2)]
