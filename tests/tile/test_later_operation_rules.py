# SPDX-License-Identifier: GPL-2.0-or-later
"""What the element operations of 0.59.1 refuse, and by which rule."""

import re

import numpy as np

from support import tiles
from support.elements import ARITHMETIC, FLOAT
from support.operation_models import MODELS
from support.operations import (BITS, Predicate, Tile, Trials, operation,
                                rules_since)

GONE = {"TCONCAT": 0x60, "TEXTRACT": 0x62, "TINSERT": 0x63, "TIMG2COL": 0x64,
        "TFILLPAD": 0x65, "THISTOGRAM": 0x68, "TQUANT": 0x6a, "TDEQUANT": 0x6b,
        "TSORT": 0x6c, "TMRGSORT": 0x6d, "TTRANS": 0x6e, "TPARTADD": 0x71,
        "TPARTMUL": 0x72, "TPARTMAX": 0x73, "TPARTMIN": 0x74}


def in_batches(items):
    """One run logs only so many traps."""
    return [items[n:n + 90] for n in range(0, len(items), 90)]


def rules_broken(pto, steps):
    return [rule for some in in_batches(steps)
            for rule in tiles.run(pto, some).rules]


def test_removed_operations_are_illegal(pto59):
    outcome = tiles.run(pto59, [
        f"C.BSTART.STD; .4byte {0x08019181 | selector << 20}"
        for selector in GONE.values()])
    assert outcome.traps == [tiles.Trap(0, step, "ILLEGAL_INST")
                             for step in range(len(GONE))]


def test_one_wrong_and_one_right_type_of_every_operation(pto59):
    """With no operands each bundle is refused, but the type is asked first."""
    whole_bytes = {type for type, bits in BITS.items() if bits >= 8}
    types = {model.name: set(model.types) for model in reversed(MODELS)} | {
        **dict.fromkeys(["TEXP", "TLOG", "TRSQRT"], set(FLOAT)),
        **dict.fromkeys(["TGATHER", "TSCATTER"], whole_bytes),
        "TCVT": set(BITS) - {"HIF4X2"}}
    del types["TPERMUTE"], types["TSHUF"]
    rng = np.random.default_rng(0)
    tried = [(name, str(rng.choice(sorted(choices))))
             for name, legal in types.items()
             for choices in (legal,
                             set(ARITHMETIC) - legal or set(BITS) - legal)]
    rules = rules_broken(pto59, [f"BSTART.{name} {type}"
                                 for name, type in tried])
    assert [rule != "type" for rule in rules] == [
        type in types[name] for name, type in tried]


def test_every_pair_of_conversions(pto59):
    half = {"FP16", "BF16"}
    partners = {"HIF4X2": set(), "E6M2": half, "RCPE6M2": half,
                **dict.fromkeys(["E8M0", "E2M1X2", "E1M2X2"], half | {"FP32"})}
    types = [*partners, "FP32", "FP16", "BF16", "E4M3", "S8"]
    pairs = [(a, b) for a in types[1:] for b in types]
    rules = rules_broken(pto59, [operation("TCVT", a, ["m#1"], [128], (), b)
                                 for a, b in pairs])
    assert rules == [
        "allocated" if b in partners.get(a, {b}) and a in partners.get(b, {a})
        and b != "RCPE6M2" else "result-type" for a, b in pairs]


def ones(rows, columns, type="FP32", layout="M32", value=1, kind=Tile, **more):
    return kind(np.full((rows, columns), value, f"<u{BITS[type] // 8}"), type,
                layout=layout, **more)


def truths(rows, columns, layout="M32"):
    return ones(rows, columns, "U8", layout, kind=Predicate)


A, BYTES = ones(4, 2), ones(4, 4, "U8")
ND = ones(4, 2, layout="")
M32, ZEROING = "CUBE_M32", "CUBE_M32, zeroing"


def case(rule, name, sources, attributes="", *, shape=None, sizes=(256,),
         type="", **registers):
    first = next(tile for tile in [*sources, A]
                 if not isinstance(tile, Predicate))
    return rule, name, type or first.type, sources, dict(
        sizes=sizes, shape=first.shape if shape is None else shape,
        attributes=attributes, **registers)


REFUSALS = [
    # Sources
    case("layout", "TADD", [A, A]),
    case("layout", "TADD", [A, ND], M32),
    case("layout", "TADD", [A, A], "CUBE_M16"),
    case("attribute", "TADD", [A, A], "ND2M32"),
    case("source-type", "TADD", [A, ones(4, 2, "FP16")], M32),
    case("source-type", "TNOT", [A], M32, type="S32"),
    case("source-type", "TFMA", [A, A, ones(4, 2, "S32")], M32),
    case("source-type", "TSHL", [ones(4, 2, "S32"), A], M32),
    case("shape", "TADD", [A, ones(3, 2)], M32),
    case("shape", "TADD", [ND, ND]),
    case("shape", "TEXP", [A], M32, shape=()),
    case("kind", "TADD", [BYTES, truths(4, 4)], M32),
    case("encoding", "TADD", [A, A], M32, type="TF32"),
    case("encoding", "TROWEXPANDADD", [ones(4, 2, value=0), ones(4, 1)], M32,
         type="TF32"),
    case("divisor", "TREM", [BYTES, ones(4, 4, "S8", value=0)], M32),
    case("size", "TABS", [A], M32, sizes=[128]),
    case("size", "TEXPANDS", [], "CUBE_M16", type="S64"),
    case("size", "TEXPANDS", [], "CUBE_M16", shape=(17, 2)),
    case("result-type", "TEXPDIF", [A, A], f"{M32}, FP16"),
    case("registers", "TEXPDIF", [A, A], M32, scalars=[0]),

    # Conversions, reductions and expansions
    case("attribute", "TCVT", [A], M32),
    case("attribute", "TCVT", [A], "canonicalize"),
    case("dimensions", "TCVT", [A], shape=(4, 2, 2)),
    case("layout", "TCVT", [A], "ND2DN"),
    case("extent", "TCVT", [ND]),
    case("rounding", "TCVT", [A], "RTO"),
    case("rounding", "TCVT", [ones(4, 2, "FP16")], "E6M2, RTZ"),
    case("source-type", "TCVT", [BYTES], "FP16", type="RCPE6M2"),
    case("shape", "TROWSUM", [A], M32, shape=(4, 1)),
    case("broadcast", "TROWEXPANDMUL", [A, ones(3, 1)], M32),
    case("broadcast", "TCOLEXPAND", [ones(1, 1)], M32, shape=(4, 2)),
    case("broadcast-offset", "TROWEXPAND", [ones(4, 4, "U8", "")], "RNE"),
    case("broadcast-offset", "TROWEXPAND", [ones(4, 2, "FP16")],
         f"{M32}, RNE"),
    case("broadcast-offset", "TROWEXPAND", [A], f"{M32}, RTP"),
    case("broadcast-offset", "TROWEXPAND", [ones(4, 1, "U8")], f"{M32}, RNE"),

    # Predicates
    case("attribute", "TCMP", [A, A], M32),
    case("attribute", "TCMP", [A, A], "sat"),
    case("attribute", "TCMP", [A, A], "sat", sizes=[]),
    case("truth-registers", "TCMP", [ND, ND], sizes=[]),
    case("truth-registers", "TCMPS", [ones(4, 3)], sizes=[]),
    case("truth-registers", "TSEL", [ones(4, 5, "U8")] * 2, scalars=[0, 0]),
    case("registers", "TSEL", [A, A], scalars=[0, 0]),
    case("kind", "TSEL", [BYTES] * 3),
    case("kind", "TSEL", [ND] * 3, sizes=[128]),
    case("shape", "TSEL", [truths(4, 3), A, A]),

    # Execution masks
    case("execution-mask", "TABS", [ND, truths(4, 2)], "zeroing", sizes=[128]),
    case("execution-mask", "TROWSUM", [A], M32, mask_words=[1]),
    case("execution-mask", "TTRI", [], scalars=[0, 0], mask_words=[1]),
    case("operands", "TROWSUM", [A, truths(4, 2)], M32),
    case("attribute", "TABS", [A], ZEROING),
    case("attribute", "TABS", [A], f"{M32}, predinv"),
    case("kind", "TABS", [A, ones(4, 2, "U8")], ZEROING),
    case("shape", "TABS", [A, truths(4, 3)], ZEROING),
    case("shape", "TABS", [A, truths(4, 2, "M16")], ZEROING),
    case("truth-registers", "TABS", [ones(4, 3)], ZEROING, sizes=[512],
         mask_words=[1]),
    case("registers", "TABS", [A], ZEROING, mask_words=[1, 1]),
    case("registers", "TUNPACK", [A], ZEROING, type="U8", scalars=[0x100],
         mask_words=[1, 1]),
    case("allocated", "TABS", [A], M32, mask_words=[1], hand="m"),
    case("merge", "TCVT", [A], "S32", mask_words=[1], hand="u"),
    case("merge", "TCMPS", [BYTES], scalars=[0], mask_words=[1, 1], hand="u"),
    case("divisor", "TDIVS", [BYTES], ZEROING, scalars=[0], mask_words=[0, 1]),

    # Indices and rearrangement
    case("registers", "TCI", [], M32, type="S32"),
    case("scalar", "TCI", [], M32, type="S32", scalars=[0, 2]),
    case("scalar", "TCI", [], M32, type="S32", scalars=[0, -2 << 32]),
    case("attribute", "TTRI", [], M32),
    case("attribute", "TGATHER", [A, ones(4, 2, "S32")], M32),
    case("registers", "TLEA", [ones(4, 1, "S32")], M32),
    case("scalar", "TLEA", [ones(4, 1, "S32")], M32, scalars=[4]),
    case("source-type", "TLEA", [ones(4, 1)], M32, type="S32", scalars=[8]),
    case("size", "TLEA", [ones(4, 1, "S32", "M16")], "CUBE_M16", scalars=[8]),
    case("layout", "TPERMUTE", [ND, ND, ones(4, 8, "U8", "")]),
    case("shape", "TPERMUTE", [BYTES, ones(4, 4, "S8"), BYTES]),
    case("steering", "TPERMUTE", [A, A, BYTES]),
    case("byte-index", "TPERMUTE", [BYTES, BYTES, ones(4, 4, "U8", value=8)]),
    case("byte-index", "TPERMUTE", [ones(4, 1, "U8")] * 3),
    case("steering", "TSHUF", [A, ones(4, 2, "S32")], scalars=[0]),
    *(case("scalar", "TSHUF", [A, ones(4, 2, "U32")], scalars=[control])
      for control in (4, 5 << 8, 2 << 16, 1 << 32)),
    case("scalar", "TSHUF", [ones(4, 2, "U32", "M16")] * 2, scalars=[4 << 8]),
    *(case("scalar", "TPACK", [A, A], type="U32", scalars=[control])
      for control in (0x100, 0x001, 0x302)),
    case("words", "TPACK", [A, BYTES], type="U32", scalars=[0x101]),
    case("words", "TUNPACK", [BYTES], type="U64", scalars=[0x100]),
    case("region", "TPACK", [BYTES, ones(4, 1, "U8")], scalars=[0x201]),
    case("region", "TUNPACK", [ones(4, 5, "U8")], scalars=[0x101]),
    case("scalar", "TUNPACK", [BYTES], scalars=[0x203]),
    case("dimensions", "TGPR2T", [], type="U8", scalars=[0] * 4),
    case("registers", "TGPR2T", [], type="U8", shape=(32, 4), scalars=[0] * 5),
    *(case("attribute", "TGPR2T", [], attributes, type="U8", shape=(32, 4),
           scalars=[0] * 4) for attributes in ("Min", "Zero, RTP")),
]


def test_each_illegal_bundle_breaks_its_rule(pto59):
    for some in in_batches(REFUSALS):
        trials = Trials(pto59)
        for _, name, type, sources, header in some:
            code, names = trials.load(*sources)
            trials.step(name, code + operation(name, type, names, **header))
        outcome = trials.run()
        assert outcome.traps == [tiles.Trap(0, step, "BUNDLE_TRAP")
                                 for step in range(len(some))], outcome.stderr
        assert re.findall(r"\b(T\w+): .* \[([a-z-]+): ", outcome.stderr) == [
            (name, rule) for rule, name, *_ in some]
    assert {rule for rule, *_ in REFUSALS} >= rules_since("0.59.1")
