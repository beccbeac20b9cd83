# SPDX-License-Identifier: GPL-2.0-or-later
"""What the element operations compute, beside NumPy.

The conformance vectors use small tiles. These are large, ragged or extreme.
"""

import shutil
import subprocess

import numpy as np
import pytest

from support import DZ, NV, NX, OF, PROJECT
from support.elements import BITWISE, OPERATORS, RELATIONS
from support.operations import DTYPES, Tile, Trials, bits_of, operation

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

COMMON = [name for name in DTYPES if "64" not in name]
SIGNALING_NAN = np.uint32([[0x7f800001]]).view(np.float32)


@pytest.fixture
def trials(pto):
    return Trials(pto)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sample(rng, type, shape):
    """Any integers, or floats of moderate size; none is zero."""
    dtype = np.dtype(DTYPES[type])
    if dtype.kind == "f":
        return (rng.uniform(0.5, 2, shape) * rng.choice([-1, 1], shape)
                ).astype(dtype)
    values = np.frombuffer(rng.bytes(np.prod(shape) * dtype.itemsize), dtype)
    return np.where(values == 0, dtype.type(1), values).reshape(shape)


def shapes(type):
    """A ragged tile of 64 KiB, and the longest row and column."""
    count = 65536 // np.dtype(DTYPES[type]).itemsize
    longest = min(count, 32768)
    return [(count // 128 - 3, 101), (1, longest - 1), (longest - 1, 1)]


@pytest.mark.parametrize("type", DTYPES)
def test_element_by_element(trials, rng, type):
    a, b, c = (sample(rng, type, shapes(type)[0]) for _ in range(3))
    scalar = np.full_like(a, b[0, 0])
    # What lies above the element in its register does not count.
    register = bits_of(b[0, 0]) | -1 << a.itemsize * 8
    functions = {**OPERATORS, "REM": np.remainder}
    if a.dtype.kind == "f":
        trials.add("TSQRT", [abs(a)], np.sqrt(abs(a)))
        trials.add("TRECIP", [a], np.reciprocal(a))
        # An exact product leaves one rounding for NumPy to make.
        scale = np.copysign(a.dtype.type(4), b)
        trials.add("TFMA", [a, scale, c], a * scale + c)
    else:
        functions |= BITWISE
        trials.add("TNOT", [a], ~a)
        trials.add("TFMA", [a, b, c], a * b + c)
    for name, function in functions.items():
        trials.add(f"T{name}", [a, b], function(a, b))
        trials.add(f"T{name}S", [a], function(a, scalar), scalars=[register])
    trials.add("TABS", [a], abs(a))
    trials.add("TNEG", [a], -a)
    trials.add("TRELU", [a], np.maximum(a, a.dtype.type(0)))
    trials.add("TEXPANDS", [], scalar, scalars=[register])
    trials.check()


@pytest.mark.parametrize("type", ["FP32", "FP16"])
def test_transcendentals_are_rounded_once(trials, rng, type):
    a = abs(sample(rng, type, shapes(type)[0]))
    wide = a.astype(np.float64)
    for name, exact in [("TEXP", np.exp(wide)), ("TLOG", np.log(wide)),
                        ("TRSQRT", wide ** -0.5)]:
        trials.add(name, [a], exact.astype(a.dtype), shape=())
    trials.check()


@pytest.mark.parametrize("type", DTYPES)
def test_comparing_and_selecting(trials, rng, type):
    for shape, (name, relation) in zip(shapes(type) * 2, RELATIONS.items()):
        a, b = (rng.choice(sample(rng, type, 3), shape) for _ in range(2))
        tile, x = Tile(a), b[0, 0]
        predicate = [tile.size // a.itemsize // 8]
        loads, _ = trials.load(a, b)
        bundles = [
            operation("TCMP", type, ["u#2", "u#1"], predicate,
                      tile.dimensions, name),
            operation("TCMPS", type, ["u#2"], predicate, tile.dimensions,
                      name, [bits_of(x)]),
            operation("TSEL", type, ["t#2", "u#2", "u#1"], [tile.size],
                      tile.dimensions),
            operation("TSELS", type, ["t#2", "u#2"], [tile.size],
                      tile.dimensions, scalars=[0])]
        trials.step(name, loads + "".join(bundles),
                    np.where(relation(a, b), a, b),
                    np.where(relation(a, x), a, np.zeros_like(a)))
    trials.check()


@pytest.mark.parametrize("type", DTYPES)
def test_reductions(trials, rng, type):
    for shape in shapes(type):
        a = sample(rng, type, shape)
        for direction, axis in ("ROW", 1), ("COL", 0):
            results = {
                name: function.accumulate(a, axis, a.dtype).take([-1], axis)
                for name, function in [("SUM", np.add), ("PROD", np.multiply),
                                       ("MAX", np.maximum),
                                       ("MIN", np.minimum)]}
            if type in COMMON and shape[1 - axis] <= 16384:
                results["ARGMAX"] = np.uint32(a.argmax(axis, keepdims=True))
                results["ARGMIN"] = np.uint32(a.argmin(axis, keepdims=True))
            for name, result in results.items():
                trials.add(f"T{direction}{name}", [a], result,
                           shape=Tile(a).dimensions)
    trials.check()


@pytest.mark.parametrize("type", DTYPES)
def test_expansions(trials, rng, type):
    for rows, columns in shapes(type):
        a = sample(rng, type, (rows, columns))
        for direction, shape in ("ROW", (rows, 1)), ("COL", (1, columns)):
            v = sample(rng, type, shape)
            whole = np.broadcast_to(v, a.shape).copy()
            trials.add(f"T{direction}EXPAND", [v], whole)
            for name, function in OPERATORS.items():
                trials.add(f"T{direction}EXPAND{name}", [a, v],
                           function(a, whole))
    trials.check()


def test_exponential_of_a_difference_widens_first(trials, rng):
    a, v = sample(rng, "FP16", (125, 101)), sample(rng, "FP16", (125, 1))
    for result in "FP16", "FP32":
        dtype = DTYPES[result]
        difference = a.astype(dtype) - v.astype(dtype)
        trials.add("TROWEXPANDEXPDIF", [a, v],
                   np.exp(np.float64(difference)).astype(dtype),
                   attributes=result)
    trials.check()


@pytest.mark.parametrize("type", COMMON)
def test_partial_operations(trials, rng, type):
    large = sample(rng, type, shapes(type)[0])
    small = sample(rng, type, (70, 19))
    for name in "ADD", "MUL", "MAX", "MIN":
        result = large.copy()
        result[:70, :19] = OPERATORS[name](large[:70, :19], small)
        trials.add(f"TPART{name}", [large, small], result)
        trials.add(f"TPART{name}", [small, large], result)
    trials.check()


@pytest.mark.parametrize("source", DTYPES)
def test_conversions(trials, rng, source):
    a = sample(rng, source, (61, 101))
    if a.dtype.kind == "f":
        a = abs(a * 60)
    for result, dtype in DTYPES.items():
        trials.add("TCVT", [a], a.astype(dtype), attributes=result)
    trials.check()


@pytest.mark.parametrize("type", ["S8", "U8"])
def test_quantising(trials, rng, type):
    a = sample(rng, "FP32", (125, 101))
    scale, zero, limits = np.float32(90.3), 17, np.iinfo(DTYPES[type])
    exact = np.float64(a) * np.float64(scale) + zero
    scalars = [bits_of(scale), zero]
    for mode, rounded in [("RNE", np.rint(exact)), ("RTM", np.floor(exact))]:
        trials.add("TQUANT", [a], np.int64(rounded).astype(limits.dtype),
                   attributes=f"{type}, {mode}", scalars=scalars)
        q = rounded.clip(limits.min, limits.max).astype(limits.dtype)
        trials.add("TQUANT", [a], q, attributes=f"{type}, {mode}, sat",
                   scalars=scalars)
    trials.add("TDEQUANT", [q], (np.float32(q) - zero) * scale,
               attributes="FP32", scalars=scalars)
    trials.add("TDEQUANT", [q], np.float32(q), attributes="FP32")
    trials.check()


@pytest.mark.parametrize("type", ["U8", "FP16", "FP32", "S64"])
def test_moving_rectangles(trials, rng, type):
    for shape in shapes(type):
        a = sample(rng, type, shape)
        trials.add("TTRANS", [a], a.T.copy())
    a, part = sample(rng, type, (61, 101)), sample(rng, type, (40, 27))
    trials.add("TTRANS", [Tile(a, layout="NZ")], Tile(a.T.copy(), layout="DN"),
               attributes="NZ2DN")
    trials.add("TCONCAT", [a[:40], part], np.hstack([a[:40], part]))
    trials.add("TEXTRACT", [a], a[21:, 74:].copy(), scalars=[21, 74])
    inserted, padded = a.copy(), np.full_like(a, a[0, 0])
    inserted[21:, 74:] = padded[:40, :27] = part
    trials.add("TINSERT", [a, part], inserted, scalars=[21, 1 << 16 | 74])
    if type != "S64":
        trials.add("TFILLPAD", [part], padded, scalars=[bits_of(a[0, 0])])
    trials.check()


def test_moving_four_bit_elements(trials, rng):
    def packed(values):
        return Tile(values[:, ::2] | values[:, 1::2] << 4, "U4X2")

    a, part = (sample(rng, "U8", shape) % 16
               for shape in [(250, 500), (40, 26)])
    inserted = a.copy()
    inserted[9:49, 73:99] = part
    trials.add("TTRANS", [packed(a)], packed(np.ascontiguousarray(a.T)))
    trials.add("TEXTRACT", [packed(a)], packed(a[3:, 7:-1]), scalars=[3, 7])
    trials.add("TINSERT", [packed(a), packed(part)], packed(inserted),
               scalars=[9, 73])
    trials.check()


@pytest.mark.parametrize("type, index", [("U8", "U16"), ("FP16", "S64"),
                                         ("FP32", "S16"), ("U64", "U32")])
def test_gather_and_scatter(trials, rng, type, index):
    a = sample(rng, type, (63, 101))
    rows = np.argsort(rng.random(a.shape), 0)[:50].astype(DTYPES[index])
    gathered = np.take_along_axis(a, rows, 0)
    scattered = np.zeros_like(a)
    np.put_along_axis(scattered, rows, gathered, 0)
    trials.add("TGATHER", [a, rows], gathered)
    trials.add("TSCATTER", [gathered, rows], scattered)
    trials.check()


def test_sequences_wrap(trials):
    for type in "S16", "U16", "S32", "U32":
        steps = np.arange(16000)[None]
        for start, down in (-7, 0), (7, 1), (32000, 0):
            counted = start - steps if down else start + steps
            trials.add("TCI", [], counted.astype(DTYPES[type]),
                       scalars=[start, down])
    trials.check()


def test_triangles(trials):
    for type, shape in [("FP32", (125, 101)), ("FP16", (32767, 1)),
                        ("S16", (1, 32767))]:
        ones = np.ones(shape, DTYPES[type])
        for diagonal in -65535, -9, 0, 9, 65535:
            trials.add("TTRI", [], np.tril(ones, diagonal),
                       scalars=[diagonal, 0])
            trials.add("TTRI", [], np.triu(ones, diagonal),
                       scalars=[diagonal, 1])
    trials.check()


def with_ties(rng, type, shape):
    special = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan],
                       DTYPES[type])
    return rng.choice(np.append(special, sample(rng, type, 20)), shape)


def order(values, descending):
    """NumPy too keeps ties in order and puts NaNs last."""
    return np.argsort(-values if descending else values, kind="stable")


@pytest.mark.parametrize("descending", [0, 1])
@pytest.mark.parametrize("type", ["FP32", "FP16"])
def test_sorting(trials, rng, type, descending):
    a = with_ties(rng, type, (125, 101))
    for width in None, 0, 1, 7, 17, 64:
        groups = np.hsplit(a, range(width or 32, 101, width or 32))
        places = [order(group, descending) for group in groups]
        values = np.hstack([np.take_along_axis(group, place, 1)
                            for group, place in zip(groups, places)])
        trials.add("TSORT", [a], values, np.uint32(np.hstack(places)), flags=0,
                   shape=(None, width), scalars=[descending])

    for counts in (9000, 7384), (1, 1), (1, 2), (4, 1), (1, 6), (37, 2):
        rows = [with_ties(rng, type, count) for count in counts]
        left, right = (row[order(row, descending)] for row in rows)
        both = np.append(left, right)
        trials.add("TMRGSORT", [left[None], right[None]],
                   both[order(both, descending)][None], shape=(), flags=0,
                   scalars=[descending])
    trials.check()


@pytest.mark.parametrize("type", ["U16", "U32"])
def test_histograms(trials, rng, type):
    size = np.dtype(DTYPES[type]).itemsize
    digits = rng.choice(np.uint8([0, 3, 255]), (60, 250, size))
    keys = digits.view(DTYPES[type])[..., 0]
    wanted = rng.choice(np.uint8([0, 3, 255]), (60, 1))
    for byte in range(size):
        # The bytes above, from the top down.
        higher = digits[..., :byte:-1]
        prefix = wanted[:, None] if size == 2 else wanted[:3 - byte, 0]
        counted = (higher == prefix).all(2)
        counts = [np.bincount(row[chosen], minlength=256).cumsum()
                  for row, chosen in zip(digits[..., byte], counted)]
        trials.add("THISTOGRAM", [keys, wanted], np.uint32(counts), shape=(),
                   attributes=f"U32, Byte{byte}")
    trials.check()


def test_which_operations_raise_flags(trials):
    one, zero, huge, third, infinity = np.float32(
        [1, 0, 3e38, 1 / 3, np.inf]).reshape(-1, 1, 1)
    trials.add("TDIV", [one, zero], infinity, flags=0)
    trials.add("TADD", [huge, huge], infinity, flags=0)
    trials.add("TDIVS", [one], infinity, flags=DZ)
    trials.add("TRECIP", [one * 3], third, flags=NX)
    trials.add("TFMA", [huge, one, huge], infinity, flags=OF | NX)
    trials.add("TPARTADD", [huge, huge], infinity, flags=OF | NX)
    trials.add("TCOLEXPANDDIV", [one, zero], infinity, flags=DZ)
    trials.add("TCOLSUM", [np.vstack([huge, huge])], infinity, shape=(2, 1),
               flags=OF | NX)
    trials.add("TCVT", [Tile(huge, size=256)], np.float16(infinity),
               attributes="FP16", flags=OF | NX)
    trials.add("TSORT", [SIGNALING_NAN], SIGNALING_NAN, np.uint32(zero),
               shape=(), flags=NV)
    trials.add("TMRGSORT", [SIGNALING_NAN, one],
               np.hstack([one, SIGNALING_NAN]), shape=(), flags=NV)
    # What is only moved keeps its bits and raises nothing.
    for name in "TROWEXPAND", "TCOLEXPAND", "TTRANS", "TROWMAX":
        trials.add(name, [SIGNALING_NAN], SIGNALING_NAN, flags=0)
    trials.add("TPARTMAX", [np.hstack([one, SIGNALING_NAN]), zero],
               np.hstack([one, SIGNALING_NAN]), flags=0)
    trials.check()


def test_the_manual_is_current(pto):
    page = PROJECT / "docs/operations.md"
    copy = shutil.copy(page, pto.directory)
    subprocess.run([PROJECT / "scripts/gen-operations-doc", copy,
                    "--emulator", pto.qemu], check=True)
    assert (pto.directory / page.name).read_bytes() == page.read_bytes(), \
        "run scripts/gen-operations-doc"
