# SPDX-License-Identifier: GPL-2.0-or-later
"""A NumPy model of each element operation of 0.59.1, for a Case.

Those that 0.58.3 has too say where it differs.
"""

import math
from fractions import Fraction
from functools import partial, reduce
from typing import Callable, NamedTuple

import numpy as np

from .elements import (ARITHMETIC, BITWISE, FLOAT, INTEGER, OPERATORS,
                       RELATIONS, noise, raw, rounded)
from .operations import BITS, CELL_ROWS, DTYPES

EXPDIF = ["FP32", "FP16", "BF16"]
# In FP64 the functions are only within an ulp of the nearest.
SHORT_FLOAT = [type for type in FLOAT if type != "FP64"]
CELLS = tuple(CELL_ROWS)
ANY_LAYOUT = ("", *CELLS)


class Model(NamedTuple):
    name: str
    types: list
    function: Callable
    layouts: tuple = ANY_LAYOUT
    maskable: bool = True
    new: bool = False
    narrow: bool = False
    # The types that 0.58.3 lacks.
    gained: tuple = ()


def binary(function, case):
    a, b = case.sample(), case.sample()
    case.expect([case.source(a), case.source(b, INTEGER)],
                case.tile(function(case, a, b)))


def by_scalar(function, case):
    a, b = case.sample(), case.sample((1, 1))
    case.expect([case.source(a)], case.tile(function(case, a, b)),
                scalars=[case.scalar(b)])


def remainder(case, a, b):
    truncates = case.later and case.type in FLOAT
    return np.fmod(a, b) if truncates else np.remainder(a, b)


def unary(function, case):
    a = case.sample()
    if case.name in ("TLOG", "TSQRT", "TRSQRT"):
        a = abs(a)
    case.expect([case.tile(a) if case.name == "TNOT" else case.source(a)],
                case.tile(function(a)))


def fused(case):
    a, b, c = case.sample(), case.sample(), case.sample()
    if case.type in FLOAT:
        # Sums of these are exact in a double, or rounded only once.
        exact = np.vectorize(lambda *x: float(math.prod(map(Fraction, x[:2]))
                                              + Fraction(x[2])))(a, b, c)
    else:
        exact = a * b + c
    case.expect([case.tile(x) for x in (a, b, c)], case.tile(exact))


def exp_of_difference(case, a, b, sources, *attributes):
    to = case.pick([case.type, "FP32"])
    result = case.tile(np.exp(rounded(a - b, to)), to)
    if not case.later and to != case.type:
        result.size = max(result.size, 2 * sources[0].size)
    case.expect(sources, result, to, *attributes)


def expdif(case):
    a, b = case.sample(), case.sample()
    exp_of_difference(case, a, b, [case.source(a), case.source(b)])


def compare(to_register, case):
    relation = case.pick(list(RELATIONS))
    a, b = case.rng.choice(case.sample((3,)), (2, *case.shape))
    sources, scalars = [case.source(a), case.source(b)], []
    if case.name == "TCMPS":
        b = b[:1, :1]
        sources, scalars = sources[:1], [case.scalar(b)]
    truths = RELATIONS[relation](a, b)
    if to_register:
        case.expect_register(sources, truths, relation, scalars=scalars)
    elif case.layout:
        case.expect(sources, case.predicate(truths), relation, scalars=scalars,
                    names_layout=False)
    else:
        case.expect_packed(sources, truths, relation, scalars=scalars)


def select(by_registers, case):
    a, b, truths = case.sample(), case.sample(), case.truths()
    sources, scalars = [case.source(a), case.source(b)], []
    if case.name == "TSELS":
        b = b[:1, :1]
        sources, scalars = sources[:1], [case.scalar(b)]
    if by_registers:
        scalars = case.words(truths) + scalars
    else:
        sources.insert(0, case.predicate(truths))
    case.expect(sources, case.tile(np.where(truths, a, b)), scalars=scalars,
                names_layout=False)


def combine_predicates(function, case):
    a, b = case.truths(), case.truths()
    case.expect([case.predicate(a), case.predicate(b)],
                case.predicate(function(a, b)))


ROUNDINGS = {
    "RNE": np.rint, "RTZ": np.trunc, "RTM": np.floor, "RTP": np.ceil,
    "RNA": lambda x: np.copysign(np.floor(abs(x) + 0.5), x),
    "RHB": lambda x: np.copysign(np.floor(x + 0.5), x)}


def convert(case):
    to = case.pick_type([case.type, case.pick_type(ARITHMETIC)])
    mode = case.pick(list(ROUNDINGS))
    a = case.rng.integers(0, 400, case.shape) / 4
    if "U" not in case.type + to:
        a *= case.rng.choice([-1, 1], case.shape)
    a = rounded(np.trunc(a) + 0 if case.type in INTEGER else a, case.type)
    whole = to in INTEGER or (case.later and to == case.type
                              and to in (*EXPDIF, "FP64"))
    wide = a.astype(float)
    result = ROUNDINGS[mode](wide) if whole else rounded(wide, to,
                                                         ROUNDINGS[mode])
    case.expect([case.source(a)], case.tile(result, to), to, mode,
                names_layout=False)


def reduction(kind, axis, case):
    a = case.sample()
    if kind == "PROD" and case.type in FLOAT:
        a = np.where(case.rng.random(case.shape) < 0.1, a, np.sign(a))
    if kind.startswith("ARG"):
        a = case.rng.choice(a.flat[:3], case.shape)
        values, type = getattr(np, kind.lower())(a, axis), "U32"
    else:
        step = OPERATORS[{"SUM": "ADD", "PROD": "MUL"}.get(kind, kind)]
        values, type = reduce(lambda x, y: rounded(step(x, y), case.type),
                              np.moveaxis(a, axis, 0)), case.type
    source = case.source(a)
    case.expect([source], case.tile(np.expand_dims(values, axis), type),
                shape=source.dimensions)


def expansion(kind, axis, case):
    """Since 0.59.1 the broadcast tile may have more than is read of it."""
    shape, at, attributes = list(case.shape), 0, []
    shape[axis] = case.between(1, 8) if case.later else 1
    if axis and case.layout:
        size = case.bits // 8
        at = case.between(0, min(shape[1], max(
            1, 128 // CELL_ROWS[case.layout] // size)) - 1)
        attributes = [["RNE", "RTZ", "RTM", "RTP", "RNA", "RTO", "RHB"]
                      [at * size - 1]] if at else []
    a, whole = case.sample(), case.sample(tuple(shape))
    b = np.broadcast_to(np.take(whole, [at], axis), case.shape)
    sources = [case.source(a), case.source(whole)]
    if kind == "EXPDIF":
        exp_of_difference(case, a, b, sources, *attributes)
    elif kind:
        case.expect(sources, case.tile(OPERATORS[kind](a, b)), *attributes)
    else:
        case.expect(sources[1:], case.tile(b.copy()), *attributes)


def constant(case):
    value = case.sample((1, 1))
    case.expect([], case.tile(np.tile(value, case.shape)),
                scalars=[case.scalar(value)])


def sequence(case):
    first = case.sample((1, 1))
    if case.layout:
        down, across = case.between(-1, 1), case.between(-1, 1)
        register = down << 32 | across % 2**32
    else:
        register = case.between(0, 1)
        case.shape, down, across = (1, case.shape[1]), 0, 1 - 2 * register
    rows, columns = np.indices(case.shape)
    steps = (rows * down + columns * across).astype(first.dtype)
    case.expect([], case.tile(first + steps),
                scalars=[case.scalar(first), register])


def triangle(case):
    diagonal, upper = case.between(-5, 5), case.between(0, 1)
    ones = (np.triu if upper else np.tril)(np.ones(case.shape), diagonal)
    case.expect([], case.tile(ones), scalars=[diagonal, upper])


def gather_or_scatter(case):
    a = case.sample()
    order = case.rng.random(case.shape).argsort(0)
    moved = np.take_along_axis(
        a, order if case.name == "TGATHER" else order.argsort(0), 0)
    index_type = case.pick_type([type for type in INTEGER if BITS[type] > 8])
    case.expect([case.tile(a), case.tile(order, index_type)], case.tile(moved))


def offsets(case):
    indices, bits = case.sample(), case.pick([8, 16, 32, 64])
    to = case.type[0] + "64"
    wide = indices.astype(DTYPES[to])
    case.expect([case.tile(indices)],
                case.tile(wide * wide.dtype.type(bits // 8), to),
                scalars=[bits])


def permute(case):
    a, b = (noise(case.rng, case.type, case.shape) for _ in range(2))
    rows, count = a.view("u1").shape
    width = 128 // CELL_ROWS[case.layout]
    start = np.arange(count) // width * width
    within = case.rng.integers(0, np.minimum(width, count - start),
                               (rows, count))
    second = case.truths((rows, count))
    chosen = [np.take_along_axis(x.view("u1"), start + within, 1)
              for x in (b, a)]
    case.expect([case.of_bits(a, case.type), case.of_bits(b, case.type),
                 case.tile(within + width * second, "U8")],
                case.of_bits(np.where(second, *chosen).view(a.dtype),
                             case.type))


def words_of(bits):
    """A short last word is filled with zeros."""
    data = bits.view("u1")
    return np.pad(data, ((0, 0), (0, -data.shape[1] % 4))).view("<u4")


def shuffle(case):
    a = noise(case.rng, case.type, case.shape)
    words = words_of(a)
    mode, zero = case.between(0, 3), case.between(0, 1)
    code = case.between(0, 4 if case.layout == "M32" else 3)
    length = 2 << code
    controls = (noise(case.rng, "U32", words.shape)
                & np.uint32(~31 % 2**32 | 2 * length - 1))
    result = np.zeros_like(words) if zero else words.copy()
    for (row, word), control in np.ndenumerate(controls):
        lane, b = row % length, int(control) % 32
        other = [lane - b, lane + b, lane ^ b, b % length][mode]
        if 0 <= other < length and row - lane + other < len(words):
            result[row, word] = words[row - lane + other, word]
    case.expect([case.of_bits(a, case.type), case.of_bits(controls, "U32")],
                case.of_bits(result.view(a.dtype)[:, :a.shape[1]], case.type),
                scalars=[mode | code << 8 | zero << 16])


def pack_or_unpack(case):
    rows, cell_rows = case.shape[0], CELL_ROWS[case.layout]
    most = 128 // cell_rows if case.mask == "registers" else 12
    count = case.between(1, most)
    count += count % 2 * (case.bits == 64)
    a, b = noise(case.rng, "U8", (2, rows, count, 4))
    result = np.zeros_like(a)
    if case.name == "TPACK":
        first = case.between(1, 3)
        second = case.between(1, 4 - first)
        result[..., :first] = a[..., :first]
        result[..., first:first + second] = b[..., :second]
    else:
        first = case.between(0, 3)
        second = case.between(1, 4 - first)
        result[..., :second] = a[..., first:first + second]

    def as_tile(data, type):
        return case.of_bits(data.reshape(rows, -1).view(raw(type)), type)

    sources = [as_tile(x, case.pick(["S8", "FP16", "U32"]))
               for x in ((a, b) if case.name == "TPACK" else (a,))]
    case.expect(sources, as_tile(result, case.type), lanes="<u4",
                scalars=[first | second << 8],
                words=1 + (count * cell_rows > 64))


def from_registers(case):
    rows = CELL_ROWS[case.layout]
    words = noise(case.rng, "U64", 4)
    planes = np.unpackbits(words.view("u1"), bitorder="little")
    packed = np.packbits(planes.reshape(-1, rows).T, 1, "little")
    at, pad = case.between(0, 3), case.pick(["Zero", "Max"])
    result = np.full((rows, 128 // rows), 255 * (pad == "Max"), "u1")
    result.reshape(rows, 4, -1)[:, at] = packed
    case.expect([], case.of_bits(result, "U8"), pad,
                *[[], ["RNE"], ["RTZ"], ["RTM"]][at], names_layout=False,
                scalars=list(map(int, words)))


def _models():
    def plain(function):
        return lambda case, a, b: function(a, b)

    wide = ("S64", "U64", "FP64")
    counted = [type for type in INTEGER if BITS[type] > 8]
    for table, types in (OPERATORS, ARITHMETIC), (BITWISE, INTEGER):
        for name, function in table.items():
            for suffix, form in ("", binary), ("S", by_scalar):
                yield Model(f"T{name}{suffix}", types,
                            partial(form, plain(function)))
    yield Model("TREM", ARITHMETIC, partial(binary, remainder))
    yield Model("TREMS", ARITHMETIC, partial(by_scalar, remainder))
    for name, types, function in [
            ("TABS", ARITHMETIC, abs), ("TNEG", ARITHMETIC, np.negative),
            ("TRELU", ARITHMETIC, lambda a: np.where(a > 0, a, a - a)),
            ("TNOT", INTEGER, np.invert), ("TSQRT", FLOAT, np.sqrt),
            ("TRECIP", FLOAT, np.reciprocal), ("TEXP", SHORT_FLOAT, np.exp),
            ("TLOG", SHORT_FLOAT, np.log),
            ("TRSQRT", SHORT_FLOAT, lambda a: a ** -0.5)]:
        yield Model(name, types, partial(unary, function))
    yield Model("TFMA", ARITHMETIC, fused)
    yield Model("TEXPDIF", EXPDIF, expdif, new=True)
    for name, function in [("TCMP", compare), ("TCMPS", compare),
                           ("TSEL", select), ("TSELS", select)]:
        yield Model(name, ARITHMETIC, partial(function, False))
        yield Model(name, ARITHMETIC, partial(function, True), CELLS,
                    narrow=True)
    for name in "AND", "OR", "XOR":
        yield Model(f"T{name}", ["U8"],
                    partial(combine_predicates, BITWISE[name]), CELLS)
    yield Model("TCVT", ARITHMETIC, convert)
    for axis, way in enumerate(["TCOL", "TROW"]):
        for kind in "SUM", "PROD", "MAX", "MIN":
            yield Model(way + kind, ARITHMETIC, partial(reduction, kind, axis),
                        maskable=False)
        for kind in "ARGMAX", "ARGMIN":
            yield Model(way + kind, [*INTEGER, *EXPDIF, "FP64"],
                        partial(reduction, kind, axis), maskable=False,
                        gained=wide)
        for kind in "", *OPERATORS, "EXPDIF":
            yield Model(f"{way}EXPAND{kind}",
                        EXPDIF if kind == "EXPDIF" else ARITHMETIC,
                        partial(expansion, kind, axis))
    yield Model("TEXPANDS", ARITHMETIC, constant)
    yield Model("TCI", counted, sequence, gained=wide)
    yield Model("TTRI", [*counted, "FP64", "FP32", "FP16"], triangle, ("",),
                gained=wide)
    for name in "TGATHER", "TSCATTER":
        yield Model(name, ARITHMETIC, gather_or_scatter, ("",))
    yield Model("TLEA", ["S32", "U32", "S64", "U64"], offsets, ("", "M32"),
                new=True)
    yield Model("TPERMUTE", ARITHMETIC, permute, CELLS)
    yield Model("TSHUF", ARITHMETIC, shuffle, CELLS)
    for name in "TPACK", "TUNPACK":
        yield Model(name, ["U8", "U16", "U32", "U64"], pack_or_unpack, CELLS)
    yield Model("TGPR2T", ["U8"], from_registers, CELLS)


MODELS = list(_models())
