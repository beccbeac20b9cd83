# SPDX-License-Identifier: GPL-2.0-or-later
"""What the element operations refuse, and how they say so."""

import re

import numpy as np
import pytest

from support import tiles
from support.operations import (DTYPES, Tile, Trials, as_tile, bits_of,
                                operation, rules_since)

INTEGER = {name for name in DTYPES if name[0] in "SU"}
FLOAT = {"FP64", "FP32", "TF32", "HF32", "FP16", "BF16", "E4M3", "E5M2"}
ARITHMETIC = INTEGER | FLOAT
COMMON = {"FP32", "FP16", "BF16", *INTEGER} - {"S64", "U64"}
COUNTED = {"S32", "S16", "U32", "U16"}


def of_widths(*widths):
    return {name for name, bits in tiles.BITS.items() if bits in widths}


def both_ways(*names):
    return " ".join(f"T{way}{name}" for way in ("ROW", "COL")
                    for name in names)


# Operations, and the types that the ISA's model lets their block start name.
TYPES = [
    ("TADD TSUB TMUL TDIV TREM TMAX TMIN TFMA TABS TNEG TRELU TADDS TSUBS "
     "TMULS TDIVS TREMS TMAXS TMINS TCMP TCMPS TSEL TSELS TEXPANDS",
     ARITHMETIC),
    (both_ways("SUM", "PROD", "MAX", "MIN", "EXPAND", "EXPANDADD", "EXPANDSUB",
               "EXPANDMUL", "EXPANDDIV", "EXPANDMAX", "EXPANDMIN"),
     ARITHMETIC),
    ("TAND TOR TXOR TSHL TSHR TNOT TANDS TORS TXORS TSHLS TSHRS", INTEGER),
    ("TEXP TLOG TRECIP TSQRT TRSQRT", FLOAT),
    (both_ways("ARGMAX", "ARGMIN"), COMMON),
    ("TPARTADD TPARTMUL TPARTMAX TPARTMIN", COMMON),
    (both_ways("EXPANDEXPDIF"), {"FP32", "FP16", "BF16"}),
    ("TCVT", set(tiles.BITS)),
    ("TQUANT", {"FP32"}),
    ("TDEQUANT", {"S8", "U8"}),
    ("TTRANS TCONCAT TEXTRACT TINSERT", set(tiles.BITS) - {"HIF4X2"}),
    ("TFILLPAD TIMG2COL", of_widths(8, 16, 32)),
    ("TGATHER TSCATTER", of_widths(8, 16, 32, 64)),
    ("TCI", COUNTED),
    ("TTRI", COUNTED | {"FP32", "FP16"}),
    ("TSORT TMRGSORT", {"FP32", "FP16"}),
    ("THISTOGRAM", {"U16", "U32"}),
]


def test_every_type_of_every_operation(pto):
    """With no operands each bundle is refused, but the type is asked first."""
    expected = {name: types for names, types in TYPES
                for name in names.split()}
    assert len(expected) == 87
    steps = ["".join(f"""
        C.BSTART.STD; la 5f, ->s8
        BSTART.{name} {type}; C.BSTOP
    5:  C.BSTART.STD""" for type in tiles.BITS) for name in expected]
    accepted = {name: set(tiles.BITS) for name in expected}
    report = tiles.run(pto, steps).stderr
    for name, type in re.findall(r"(\w+): it takes no (\w+) \[type:", report):
        accepted[name].remove(type)
    assert accepted == expected


def ones(type, rows=4, columns=8):
    return np.ones((rows, columns), DTYPES[type])


def changed(array, row, column, value):
    array = array.copy()
    array[row, column] = value
    return array


def refusal(name, sources, words, shape=(4, 8), sizes=(128,), **header):
    return name, sources, words, shape, sizes, header


F32, S32, U16 = ones("FP32"), ones("S32"), ones("U16")
ROW = np.float32([[1, 2, 3]])
ROWS = np.repeat(np.arange(4, dtype=np.int64)[:, None], 8, 1)
BAD_TF32 = Tile(changed(F32, 3, 7, 1.0001), "TF32")
UNIT = bits_of(np.float32(1))

REFUSALS = [
    refusal("TADD", [F32, ones("FP16")],
            "u#1 is FP16 4x8 in 8x8 but u#2 is FP32 4x8 [shape"),
    refusal("TDIV", [S32, changed(S32, 2, 5, 0)],
            "u#1 has a zero at row 2, column 5 [divisor"),
    refusal("TREMS", [S32], "0x100000000 is zero as S32 [divisor",
            scalars=[1 << 32]),
    refusal("TROWEXPANDDIV", [S32, changed(ones("S32", 4, 1), 3, 0, 0)],
            "u#1 has a zero at row 3, column 0 [divisor"),
    refusal("TMAX", [Tile(F32, "TF32"), BAD_TF32], "[encoding"),
    refusal("TROWSUM", [BAD_TF32], "[encoding"),
    refusal("TCVT", [BAD_TF32], "[encoding"),
    refusal("TADDS", [Tile(F32, "TF32")],
            "0x3f800001 has bits set that TF32 keeps zero [encoding",
            scalars=[UNIT + 1]),
    refusal("TCMPS", [Tile(F32, "HF32")], "HF32 keeps zero [encoding",
            scalars=[UNIT + 1]),
    refusal("TCMP", [Tile(F32, size=8192)] * 2, "needs a bit [size"),
    refusal("TSELS", [F32, F32], "needs a predicate [kind"),

    refusal("TCVT", [F32], "u#1 is FP32 4x8 but the result is FP16 4x8 in 8x8 "
            "[extent", attributes="FP16"),
    refusal("TCVT", [S32], "it makes no E8M0 from S32 [result-type",
            attributes="E8M0"),
    refusal("TCVT", [F32], "converts from DN [layout", attributes="DN2ND"),
    refusal("TCVT", [F32], "[unreachable", attributes="canonicalize"),
    refusal("TQUANT", [F32], "it makes no FP32 from FP32 [result-type"),
    *(refusal("TQUANT", [F32], f"the scale {scale:#010x} is no positive",
              attributes="S8", scalars=[scale])
      for scale in (0, 0x7f800000, 0x7fc00000, 1 << 31 | UNIT)),
    *(refusal("TQUANT", [F32], f"the zero point {zero} is no {type} [scalar",
              attributes=type, scalars=[UNIT, zero])
      for type, zero in [("S8", 128), ("S8", -129), ("U8", -1), ("U8", 256)]),

    refusal("TROWEXPANDADD", [F32, Tile(ones("FP32", 4, 1), columns=2)],
            "must be 4x1 with 1 physical columns [broadcast"),
    refusal("TCOLEXPAND", [F32], "must be 1x8 with 8 physical columns"),
    refusal("TCOLEXPANDEXPDIF", [F32, F32[:1]],
            "it makes no FP16 from FP32 [result-type", attributes="FP16"),
    refusal("TROWSUM", [ones("U8")], "more than 65535 physical rows [size",
            sizes=[65536]),
    refusal("TPARTADD", [F32[:3], F32[:, :7]], "[cover"),
    refusal("TPARTADD", [F32, ones("FP32", 5)], "[region"),
    refusal("TPARTADD", [F32[:, :4], F32], "more valid than physical columns"),
    refusal("TPARTADD", [F32, F32], "no B.DATR [attribute", attributes="NORM"),

    refusal("TTRANS", [F32], "[transposed"),
    refusal("TCONCAT", [F32, F32], "[side-by-side"),
    refusal("TEXTRACT", [F32], "it takes 4x8 from row 65535, column 0",
            scalars=[-1]),
    refusal("TINSERT", [F32, ROW], "starts at row 3, column 6, but the result "
            "is FP32 4x8 [region", scalars=[3, 6]),
    refusal("TFILLPAD", [Tile(F32, size=256)], "[grows"),
    refusal("TIMG2COL", [F32], "[unreachable"),

    refusal("TGATHER", [F32, ROWS[:3]], "[index-shape"),
    refusal("TGATHER", [F32, np.uint8(ROWS)], "at least 16 bits [source-type"),
    *(refusal("TGATHER", [F32, changed(ROWS.astype(DTYPES[type]), 1, 2, row)],
              f"u#1 has {row} at row 1, column 2, but there are 4 rows [index")
      for type, row in [("S16", -1), ("U16", 4), ("U32", 2**31),
                        ("S64", -2**32), ("U64", 2**32), ("U64", 2**63)]),
    refusal("TSCATTER", [F32, changed(ROWS, 3, 5, 0)],
            "has 0 at row 3, column 5, and also in a row above [one-writer"),

    refusal("TCI", [], "LB1 is 4 [dimensions", type="S32"),
    refusal("TCI", [], "(descending) holds 2", shape=(1, 8), type="S32",
            scalars=[0, 2]),
    refusal("TTRI", [], "the diagonal is -65536", type="S32",
            scalars=[-65536]),
    refusal("TSORT", [F32], "but LB0 is 65", (None, 65), [128, 128]),
    refusal("TSORT", [F32], "but LB1 is given", sizes=[128, 128]),
    refusal("TSORT", [ones("FP16")], "[extent", (), [128, 128]),
    refusal("TMRGSORT", [ROW, F32], "u#1 is FP32 4x8 [sorted", ()),
    refusal("TMRGSORT", [ROW, ROW], "u#2 is not descending at column 1", (),
            scalars=[1]),
    *(refusal("TMRGSORT", [ROW, changed(ones("FP32", 1, 9), 0, column, 0)],
              f"u#1 is not ascending at column {column}", ())
      for column in (3, 4, 8)),
    refusal("TMRGSORT", [ones("FP16", 1, 16385)] * 2, "not 32770 [size", ()),
    refusal("THISTOGRAM", [U16, ones("U8", 3, 1)], "no value at row 3 [filter",
            (), [4096], attributes="U32, Byte0"),
    refusal("THISTOGRAM", [U16, ones("U8")], "ByteId is 2 but u#2 is U16", (),
            [4096], attributes="U32, Byte2"),
    refusal("THISTOGRAM", [U16, U16], "[source-type", (), [4096],
            attributes="U32"),
    refusal("THISTOGRAM", [U16, ones("U8")], "B.DATR that says U32", ()),
]


@pytest.fixture
def trials(pto):
    return Trials(pto)


def test_refusals_give_the_values_and_the_rule(trials):
    for name, sources, _, shape, sizes, header in REFUSALS:
        header = dict(header)
        type = header.pop("type", None) or as_tile(sources[0]).type
        loads, names = trials.load(*sources)
        trials.step(name, loads + operation(name, type, names, sizes, shape,
                                            **header))
    outcome = trials.run()
    assert outcome.traps == [tiles.Trap(0, step, "BUNDLE_TRAP")
                             for step in range(len(REFUSALS))], outcome.stderr
    reports = re.findall(r"\w+: [^:]*(?:: [^:]*)? \[[a-z-]+:", outcome.stderr)
    for (name, _, words, *_), report in zip(REFUSALS, reports, strict=True):
        assert f"{name}: " in report and words in report

    assert set(outcome.rules) >= rules_since("0.58.3")


def test_values_are_checked_each_time(trials):
    """One bundle, on tiles that differ only in an element."""
    for name, good, bad in [("TDIV", Tile(S32), Tile(changed(S32, 3, 7, 0))),
                            ("TMIN", Tile(F32, "TF32"), BAD_TF32)]:
        first, second = (trials.load(tile)[0] for tile in (good, bad))
        trials.step(name, f"""
            {first}
            C.BSTART.STD; li 2, ->s1
        4:  {operation(name, good.type, ["u#1"] * 2, [128], good.shape)}
            {second}
            BSTART COND, 4b; subi s1, 1, ->s1; setc.ne s1, zero
        """)
    assert trials.run().rules == ["divisor", "encoding"]


def test_only_a_selection_with_a_scalar_checks_encodings(trials):
    loads, _ = trials.load(BAD_TF32)
    trials.step("TCMPS", trials.load(F32)[0] + operation(
        "TCMPS", "FP32", ["u#1"], [128], F32.shape))
    trials.step("TSELS", loads + operation(
        "TSELS", "TF32", ["t#1", "u#1"], [128], F32.shape))
    trials.step("TSEL", operation(
        "TSEL", "TF32", ["t#1", "u#1", "u#1"], [128], F32.shape))
    outcome = trials.run()
    assert [trap.step for trap in outcome.traps] == [1]
    assert outcome.rules == ["encoding"]


def test_only_the_elements_that_are_read_must_be_defined(trials):
    """Of a tile with only its top quarter, the first four rows can be read."""
    values = np.arange(128, dtype=np.uint8).reshape(16, 8)
    loads, _ = trials.load(values)
    top_quarter = loads + tiles.bundle(
        "TMOV.L2S.INSERT U8", "B.IOS mask=1000, ->S0<128>",
        "B.IOT u#1, mask=1000, last") + tiles.bundle(
        "TMOV.S2L.EXTRACT U8", "B.IOS S0, mask=1000",
        "B.IOT mask=1000, last, ->m<128>")
    trials.step("quarter", top_quarter)
    for rows in ROWS, ROWS + 1:
        trials.step("TGATHER", trials.load(rows)[0] + operation(
            "TGATHER", "U8", ["m#1", "u#1"], [128], rows.shape))
    for rows in 4, 5:
        loads, _ = trials.load(ones("U16", rows))
        trials.step("THISTOGRAM", loads + operation(
            "THISTOGRAM", "U16", ["u#1", "m#1"], [8192], attributes="U32"))
    outcome = trials.run()
    assert [trap.step for trap in outcome.traps] == [2, 4]
    assert outcome.rules == ["defined", "filter"]


def test_what_the_isa_lets_through(trials):
    low = np.uint8([[1], [1], [1], [1]])
    counts = np.uint32(np.tile(np.arange(256) >= 1, (4, 1)) * 8)
    trials.add("TAND", [S32, S32], S32, shape=(0, 0, 0))
    trials.add("TPARTMUL", [S32[:, :7], S32[:2, :3]], S32[:, :7], shape=(4, 7))
    trials.add("TEXPANDS", [], Tile(np.full_like(F32, 1.0001), "TF32"),
               scalars=[bits_of(np.float32(1.0001))])
    trials.add("TTRANS", [BAD_TF32], Tile(BAD_TF32.values.T.copy(), "TF32"))
    trials.add("TQUANT", [F32], ones("S8"), attributes="S8",
               scalars=[1 << 32 | UNIT, 0])
    trials.add("THISTOGRAM", [U16, low - 1], counts, type="U32", shape=(),
               attributes="U32, Byte0")
    lowest = np.full_like(S32, -2**31)
    trials.add("TDIV", [lowest, -S32], lowest)
    trials.add("TREM", [lowest, -S32], S32 * 0)
    lowest = np.full_like(ROWS, -2**63)
    trials.add("TDIVS", [lowest], lowest, scalars=[-1])
    trials.add("TREMS", [lowest], ROWS * 0, scalars=[-1])
    trials.check()
