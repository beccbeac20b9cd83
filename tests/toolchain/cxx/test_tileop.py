# SPDX-License-Identifier: GPL-2.0-or-later
"""<common/pto_tileop.hpp>: each family of operations against NumPy."""

import re
from pathlib import Path

import numpy as np
import pytest

from support import RELEASES

PROGRAMS = Path(__file__).parent / "tileop"
R, C = 4, 6


def given(rows, columns, seed, offset=0):
    r, c = np.indices((rows, columns))
    return (r * 7 + c * 5 + r * c + seed * 3) % 13 + 1 - offset


A, B = given(R, C, 0, 6), given(R, C, 1)
ROW, COLUMN = given(1, C, 2), given(R, 1, 2)
# Each case makes d, from these or from tiles of its own.
INPUTS = """
    auto a = given<int, 4, 6>(0, 6), b = given<int, 4, 6>(1);
    auto x = given<float, 4, 6>(0, 6), y = given<float, 4, 6>(1);
    auto row = given<float, 1, 6>(2);
    auto column = given<float, 4, 1>(2);
"""
BINARY = {
    "TADD": np.add, "TSUB": np.subtract, "TMUL": np.multiply, "TREM": np.mod,
    "TDIV": lambda a, b: np.trunc(a / b), "TMAX": np.maximum,
    "TMIN": np.minimum, "TAND": np.bitwise_and, "TOR": np.bitwise_or,
    "TXOR": np.bitwise_xor, "TSHL": np.left_shift, "TSHR": np.right_shift}
UNARY = {"TEXP": np.exp, "TLOG": np.log, "TRECIP": lambda y: 1 / y,
         "TSQRT": np.sqrt, "TRSQRT": lambda y: y ** -0.5}
RELATIONS = {"EQ": np.equal, "NE": np.not_equal, "LT": np.less,
             "GT": np.greater, "LE": np.less_equal, "GE": np.greater_equal}
EXPANSIONS = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply,
              "DIV": np.divide, "MAX": np.maximum, "MIN": np.minimum,
              "EXPDIF": lambda a, b: np.exp(a - b)}


def placed(whole, part, row=0, column=0):
    whole = whole.copy()
    whole[row:row + len(part), column:column + part.shape[1]] = part
    return whole


def elementwise():
    for name, function in BINARY.items():
        yield "int", f"{name}(d, a, b)", function(A, B)
        yield "int", f"{name}S(d, a, 3)", function(A, 3)
    for name, function in UNARY.items():
        yield "float", f"{name}(d, y)", function(B)
    for name, function in RELATIONS.items():
        yield "short", f"TCMP(d, a, b, CmpMode::{name})", function(A, B)
    for name in "ADD", "MUL", "MAX", "MIN":
        yield "int", f"TPART{name}(d, a, given<int, 2, 3>(1))", placed(
            A, BINARY["T" + name](A, B)[:2, :3])
    yield from [
        ("int", "TABS(d, a)", abs(A)), ("int", "TNEG(d, a)", -A),
        ("int", "TNOT(d, a)", ~A), ("int", "TRELU(d, a)", A.clip(0)),
        ("float", "TFMA(d, x, y, x)", A * B + A),
        ("int", "TADD(d, a, b)", (A + B)[:2, :3]),
        ("float", "TCMPS(d, x, 2)", A == 2),
        ("int", "TSEL(d, x, b, a)", np.where(A, B, A)),
        ("int", "TEXPANDS(d, 9); TSEL(d, a, b)", np.where(A, B, 9)),
        ("float", "TSELS(d, a, y, 0.5)", np.where(A, B, 0.5)),
        ("__half", "TCVT(d, x); TMULS(d, d, 0.25)", A / 4),
        ("__bf16", "TCVT(d, a); TADDS(d, d, __bf16(0.5f))", A + 0.5),
        ("__fp8_e4m3", "TCVT(d, x)", A),
        ("__hif8", "TEXPANDS(d, 1.5)", np.full((2, 3), 1.5)),
        ("long", "TEXPANDS(d, 1L << 40); TSHRS(d, d, 38)", np.full((1, 1), 4)),
        ("int8_t", "TQUANT(d, x, 30, 1)", (A * 30 + 1).clip(-128, 127)),
        ("float", "TDEQUANT(d, given<int8_t, 4, 6>(1), 0.5, 1)", (B - 1) / 2)]


def axes():
    for axis, number, name, line in (("ROW", 1, "column", COLUMN),
                                     ("COL", 0, "row", ROW)):
        for kind in "sum", "prod", "max", "min", "argmax", "argmin":
            yield "int", f"T{axis}{kind.upper()}(d, a)", getattr(np, kind)(
                A, number, keepdims=True)
        for kind, function in EXPANSIONS.items():
            yield "float", f"T{axis}EXPAND{kind}(d, x, {name})", \
                function(A, line)
        yield "float", f"T{axis}EXPAND(d, {name})", line + 0 * A
    yield "int", "TROWEXPANDADD(d, a, b)", A + B[:, :1]
    yield "int", "TROWSUM(d, a)", placed(0 * A, A.sum(1, keepdims=True))


def rearranging():
    keys = given(2, 40, 0)
    places = (np.arange(R * C).reshape(R, C) // C + B[:1]) % R
    scattered = np.empty_like(A)
    np.put_along_axis(scattered, places, A, 0)
    indices = ("auto at = a; TCI(at, 0); TDIVS(at, at, 6);"
               "TCOLEXPANDADD(at, at, b); TREMS(at, at, 4);")
    sort = ("auto at = blank<unsigned, 1, 6>(); auto s = row;"
            "TSORT(s, at, row);")
    return [
        ("int", "TTRANS(d, a)", A.T),
        ("int", "TCONCAT(d, a, b)", np.hstack([A, B])),
        ("int", "TEXTRACT(d, a, 1, 2)", A[1:3, 2:5]),
        ("int", "TMOV(d, a); TINSERT(d, given<int, 2, 3>(1), 2, 1)",
         placed(A, B[:2, :3], 2, 1)),
        ("int", "for (int i = 0; i < 2; i++) TINSERT(d, a, 0, 6 * i)",
         np.hstack([A, A])),
        ("int", "TFILLPAD(d, a, 7)", placed(np.full((5, 9), 7), A)),
        ("int", "TRESHAPE(d, a)", A.reshape(3, 8)),
        ("int", "TCI(d, 5)", 5 + np.arange(15).reshape(3, 5)),
        ("int", "TTRI(d, 1)", np.tri(R, C, 1)),
        ("int", indices + "TGATHER(d, a, at)",
         np.take_along_axis(A, places, 0)),
        ("int", indices + "TSCATTER(d, a, at)", scattered),
        ("int", sort + "TSORT(s, d, row)", ROW.argsort(kind="stable")),
        ("float", sort + "TMRGSORT(d, s, s)", np.sort(ROW.repeat(2, 1))),
        ("unsigned", "auto f = given<uint8_t, 2, 1>(0); TEXPANDS(f, 0);"
         "THISTOGRAM(d, given<uint16_t, 2, 40>(0), f, 0)",
         (keys[:, :, None] <= np.arange(256)).sum(1))]


def memory():
    grid, line = given(80, 80, 3), given(1, 80, 3)[0]
    setup = ("Grid<int> g(numbers<int>(3)); auto at = a; TCI(at, 0);"
             "TMULS(at, at, 8);")
    every_other = line[:2 * R * C:2].reshape(R, C)
    return [
        ("int", "global_iterator<Grid<int>, Tile<Location::Vec, int, 8, 16>>"
         " pieces(numbers<int>(3)); TLOAD(d, pieces(2, 1))",
         grid[16:20, 16:22]),
        ("int", "TLOAD(d, global_tensor<int, ColMajor<PITCH, 80>>("
         "numbers<int>(3)))", grid[:C, :R].T),
        ("int", "TLOAD(d, global_tensor<int, RowMajor<-1, -1>>("
         "numbers<int>(3), 9, 2 * PITCH).from(1, 1))", grid[2:10:2, 1:7]),
        ("int", "int m[24]; TSTORE(global_tensor<int, ColMajor<4, 6>>(m), a);"
         "TLOAD(d, GlobalTensor<int, Shape<1, 1, 1, 6, 4>,"
         " Stride<1, 1, 1, 4, 1>>(m))", A.T),
        ("int", "Tile<Location::Vec, int, 4, 8, BLayout::RowMajor, 4, 6> t;"
         "const int *first = numbers<int>(3); TLOAD(t, first + 1); TMOV(d, t)",
         line[1:33].reshape(R, 8)[:, :C]),
        ("int", "Tile<Location::Vec, int, 4, 8, BLayout::RowMajor, 4, 6> t;"
         "int m[32] = {}; TMOV(t, a); TSTORE(m, t);"
         "TLOAD(d, global_tensor<int, RowMajor<4, 8>>(m))",
         placed(np.zeros((R, 8)), A)),
        ("int", setup + "MGATHER(d, g, at)", every_other),
        ("int", setup + "MGATHER_MASK(d, g, at, x)", every_other * (A != 0)),
        ("int", setup + "MSCATTER(g, a, at); MGATHER(d, g, at)", A),
        ("int", setup + "MSCATTER_MASK(g, b, at, a); MGATHER(d, g, at)",
         np.where(A, B, every_other)),
        ("int", setup + "MGATHER_CAS(d, g, at, b, a); MGATHER(d, g, at)",
         np.where(B == every_other, A, every_other)),
        ("int", "Tile<Location::Vec, int, 1, 4> rows; TCI(rows, 9, true);"
         "MGATHER(d, Grid<int>(numbers<int>(3)), rows)", grid[9:5:-1, :C])]


def products():
    def factors(kind, m, k, n):
        return (f"auto l = given<{kind}, {m}, {k}, Location::Left>(0, 6);"
                f"auto r = given<{kind}, {k}, {n}, Location::Right>(1, 6);",
                given(m, k, 0, 6) @ given(k, n, 1, 6))

    small, product = factors("__half", R, 10, C)
    tall, high = factors("float", 70, 10, 16)
    bytes_, whole = factors("int8_t", R, 10, C)
    vector, line = factors("float", 1, 10, C)
    scaled, plain = factors("__fp8_e4m3", R, 32, 8)
    scaled += ("auto sl = blank<uint8_t, 4, 1>(); TEXPANDS(sl, 129);"
               "auto sr = blank<uint8_t, 1, 8>(); TEXPANDS(sr, 126);")
    wide = ("auto l = given<__fp8_e4m3, 4, 64, Location::Left>(0, 6);"
            "auto r = given<__fp8_e4m3, 64, 64, Location::Right>(1, 6);"
            "auto sl = blank<uint8_t, 4, 2>(); TEXPANDS(sl, 127);"
            "auto sr = given<uint8_t, 2, 64>(0, -120);")
    factor = 2.0 ** (given(2, 64, 0) - 7).repeat(32, 0)
    half, thirty_second = 0x3f000000, 0x3d000000    # as FP19 scales lie
    return [
        ("float", small + "TMATMUL(d, l, r)", product),
        ("__half", small + "TMATMUL(x, l, r); ACCCVT(d, x); TCVT(x, a)",
         product),
        ("__half", small + "TMATMUL_BIAS(d, l, r, row)", product + ROW),
        ("float", small + "TMATMUL_ACC(d, x, l, r); TMATMUL_ACC(d, l, r)",
         A + 2 * product),
        ("float", "auto l = blank<float, 4, 6, Location::Left>(); TCVT(l, a);"
         "TMATMUL(d, l, given<float, 6, 4>(0))",
         A @ given(C, R, 0)),
        ("float", tall + "TMATMUL(d, l, r); TMATMUL_ACC(d, d, l, r)",
         2 * high),
        ("float", tall + "auto s = blank<float, 70, 16>();"
         "TMATMUL(s, l, r, fixp::keep_acc().row_max(d))",
         high.max(1, keepdims=True)),
        ("float", tall + "auto s = blank<float, 70, 16>();"
         "TMATMUL(s, l, r, fixp::keep_acc().group_max<8>(d).max_abs())",
         abs(high).reshape(70, 2, 8).max(2)),
        ("float", small + "auto s = blank<__half, 4, 6>();"
         "TMATMUL(s, l, r, fixp::f16().relu().row_max(d).max_abs())",
         abs(product).max(1, keepdims=True)),
        ("float", wide + "TMATMUL_MX(d, l, sl, r, sr)",
         given(R, 64, 0, 6) @ (given(64, 64, 1, 6) * factor)),
        ("int", bytes_ + "TMATMUL(d, l, r)", whole),
        ("float", vector + "TGEMV_BIAS(d, r, l, row)", line + ROW),
        ("float", scaled + "TMATMUL_MX(d, l, sl, r, sr);"
         "TMATMUL_MX(d, d, l, sl, r, sr)", 4 * plain),
        ("__half", small + "TMATMUL(d, l, r, fixp::f16().relu())",
         product.clip(0)),
        ("int8_t", small + f"TMATMUL(d, l, r, fixp::s8({half}))",
         np.rint(product / 2)),
        ("int", bytes_ + "Tile<Location::Vec, __int4x2, 4, 6> pairs;"
         "TileRight<int8_t, 10, 6> fixed; TCVT(fixed, r);"
         "TMATMUL(pairs, l, fixed, fixp::scalar<FixpPreQuantMode::QF322S4Pre>("
         f"{thirty_second})); TCVT(d, pairs)",
         placed(np.zeros((R, 2 * C)), np.rint(whole / 32))),
        ("float", small + "auto q = blank<uint64_t, 1, 6>();"
         f"TEXPANDS(q, {half}); TMATMUL(d, l, r, fixp::vector<"
         f"FixpPreQuantMode::VQF322F32Pre>(q).lrelu({half >> 13} - 1024))",
         np.where(product < 0, product / 4, product / 2))]


def later():
    """What came with 0.59.1."""
    setup = ("unsigned m[24]; global_tensor<unsigned, RowMajor<4, 6>> g(m);"
             "auto u = given<unsigned, 4, 6>(0), v = given<unsigned, 4, 6>(1);"
             "auto at = blank<short, 4, 6>(); TCI(at, 0); TMULS(at, at, 4);"
             "TSTORE(g, u);")
    words = "auto u = given<unsigned, 4, 6>(0), v = given<unsigned, 4, 6>(1);"
    u = A + 6
    for name in "ADD", "MAX", "MIN", "AND", "OR", "XOR":
        function = BINARY["T" + name]
        yield "unsigned", setup + f"TSTORE_{name}(g, v); TLOAD(d, g)", \
            function(u, B)
    yield from [
        ("unsigned", setup + "MSCATTER_INC(g, v, at); MSCATTER_POPC(g, at);"
         "MGATHER_EXCH(d, g, at, v)", np.where(u >= B, 1, u + 2)),
        ("unsigned", setup + "MGATHER_DEC(d, g, at, v); TLOAD(d, g)",
         np.where(u > B, B, u - 1)),
        ("float", "TEXPDIF(d, x, y)", np.exp(A - B)),
        ("float", "TFMOD(d, x, y)", np.fmod(A, B)),
        ("float", "TFMODS(d, x, 3)", np.fmod(A, 3)),
        ("long", "TLEA(d, a, 32)", 4 * A),
        ("unsigned", words + "TPACK(d, u, v, 1, 1)", u + 256 * B),
        ("unsigned", words + "TPACK(d, u, v, 2, 1); TUNPACK(d, d, 2, 1)", B),
        ("unsigned", words + "TEXPANDS(v, 1);"
         "TSHUF<2>(d, u, v, ShuffleMode::Xor)", u[[1, 0, 3, 2]]),
        ("unsigned", words + "auto i = blank<uint8_t, 4, 24>();"
         "auto n = blank<int, 4, 24>(); TCI(n, 0); TANDS(n, n, 7);"
         "TORS(n, n, 8); TCVT(i, n); TPERMUTE(d, u, v, i)", B)]


def build(pto, text, *options):
    (pto.directory / "k.cpp").write_text(text)
    result = pto.tool("pto-c++", "k.cpp", f"-I{PROGRAMS}", "-Wall", "-Wextra",
                      "-Werror", *options)
    assert result.returncode == 0, result.stderr
    return pto.directory / "a.out"


def check(pto, elf, expected, *options):
    # Where last uses are marked, they must be enough to fit the capacity.
    strict = ["-cpu", f"{pto.strict_cpu},compat=on"]
    result = pto.run(elf, *options, *strict * (pto.release != RELEASES[0]))
    assert (result.returncode, result.stderr) == (0, "")
    printed = [line.split() for line in result.stdout.splitlines()]
    assert len(printed) == len(expected)
    for (_, rows, columns, *numbers), (name, wanted) in zip(printed, expected):
        np.testing.assert_allclose(
            np.array(numbers, float).reshape(int(rows), int(columns)), wanted,
            rtol=1e-6, err_msg=name)


def check_family(pto, family, options):
    cases = [case for case in family() if pto.release == RELEASES[0]
             or not re.search("QUANT|SORT|HISTOGRAM", case[1])]
    elf = build(pto, '#include "check.hpp"\nint main()\n{%s%s}\n' % (
        INPUTS.replace("auto", "[[maybe_unused]] auto"), "".join(
            f"{{ auto d = blank<{kind}, {len(value)}, {value.shape[1]}>();"
            f'{code}; show("d", d); }}\n' for kind, code, value in cases)),
        *options.split())
    check(pto, elf, [case[1:] for case in cases])


@pytest.mark.parametrize("family, options", [
    *((family, options) for options in ("-O2", "-O0 -DRAGGED")
      for family in (elementwise, axes, rearranging, memory, products)),
    (axes, "-O2 -DRAGGED"), (products, "-O2 -DRAGGED")])
def test_operations(pto, family, options):
    check_family(pto, family, options)


@pytest.mark.parametrize("family, options", [
    (later, "-O1"), (rearranging, "-O1"), (products, "-O1")])
def test_what_the_header_does_otherwise_for_0_59_1(pto59, family, options):
    check_family(pto59, family, options)


@pytest.mark.parametrize("options", ["-O0", "-O2 -DRAGGED", "-O3 -g"])
def test_tiles_are_objects(pto, options):
    inputs = [given(R, C, seed) for seed in range(5)]
    a, b = inputs[:2]
    elf = build(pto, '#include "objects.cpp"', *options.split())
    check(pto, elf, list({
        "member": 2 * sum(inputs), "array": inputs[3], "vector": 2 * b,
        "recursion": a ** 3, "swapped": b, "chosen": b - a, "passed": b,
        "caught": a + 30 - b}.items()))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_empty_regions(pto, level):
    elf = build(pto, """
        #include "check.hpp"
        volatile int none;

        int main()
        {
            Tile<Location::Vec, float, 4, 8, BLayout::RowMajor, 4, -1> e(none);
            TileRight<float, 8, 6, -1, 6> right(none);
            auto x = given<float, 4, 6>(0, 6), y = x;
            auto column = given<float, 4, 1>(2);

            TLOAD(e, Grid<float>(nullptr));
            TEXP(e, e);
            TSTORE(Grid<float>(nullptr), e);
            TROWSUM(column, e);
            TINSERT(x, e);
            TMATMUL_ACC(x, x, e, right);
            TCONCAT(y, e, x);
            TROWEXPANDADD(y, y, column);
            show("y", y);
        }""", level)
    check(pto, elf, [("y", A + COLUMN)])


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_right_factor_is_paired_down_its_columns(pto, level):
    elf = build(pto, """
        #include "check.hpp"

        template <class Pair, int R, int C, Location Where>
        auto pairs(int seed)
        {
            auto bytes = given<uint8_t, R, C>(seed);
            auto tile = blank<Pair, R, C, Where>();
            static uint8_t grid[80 * PITCH];

            TMULS(bytes, bytes, 19);
            TSTORE(Grid<uint8_t>(grid), bytes);
            TLOAD(tile, Grid<Pair>(reinterpret_cast<Pair *>(grid)));
            return tile;
        }

        int main()
        {
            auto whole = blank<int, 4, 5>();
            auto d = blank<float, 4, 8>();
            auto right = pairs<__fp4_e2m1x2, 32, 8, Location::Right>(1);

            TMATMUL(whole, given<int8_t, 4, 6>(0, 6),
                    pairs<__int4x2, 3, 5, Location::Vec>(1));
            show("whole", whole);
            TMATMUL(d, given<__bf16, 4, 64>(0, 6), right);
            show("mixed", d);
            TMATMUL_MX(d, pairs<__fp4_e2m1x2, 4, 32, Location::Left>(0),
                       given<uint8_t, 4, 2>(0, -120), right,
                       given<uint8_t, 2, 8>(1, -120));
            show("scaled", d);
        }""", level)

    def in_rows(pairs):
        return np.dstack([pairs * 19 % 16, pairs * 19 // 16]).reshape(
            len(pairs), -1)

    e2m1 = np.outer([1, -1], [0, 0.5, 1, 1.5, 2, 3, 4, 6]).ravel()
    left = e2m1[in_rows(given(4, 32, 0))]
    right = e2m1[in_rows(given(32, 8, 1).T).T]
    check(pto, elf, [
        ("whole", A @ ((in_rows(given(3, 5, 1).T).T ^ 8) - 8)),
        ("mixed", given(4, 64, 0, 6) @ right),
        ("scaled", left * 2.0 ** given(4, 2, 0, 7).repeat(32, 1)
         @ (right * 2.0 ** given(2, 8, 1, 7).repeat(32, 0)))])


def test_main_as_the_entry_point_runs_on_four_pes(pto):
    elf = build(pto, """
        #include <common/pto_tileop.hpp>

        int main()
        {
            int pe = get_thread_idx(), got[4];
            Tile<Location::Vec, int, 1, 4> numbers(pe);

            GMOV(numbers, numbers, 3 - pe);
            TSTORE(global_tensor<int, RowMajor<1, 4>>(got), numbers);
            return got[0] != 3 - pe;
        }""", "-O2", "-Wl,-e,main")
    check(pto, elf, [], "-smp", 4)


def test_four_pes_share_a_product(pto):
    elf = build(pto, """
        #include "check.hpp"
        #include <pto/sys.h>
        static float *a, out[16 * PITCH];

        int main()
        {
            a = numbers<float>(0);
            pto_run_on_all_pes([](void *) {
                using Left = TileLeft<float, 16, 8>;
                int pe = get_thread_idx();
                SharedTile<Left> left;
                TileRight<float, 8, 8> own;
                Tile<Location::Vec, float, 4, 8> d;

                TLOAD<Left, 4>(left, Grid<float>(pe == 2 ? a : nullptr));
                TLOAD(own, Grid<float>(a + pe));
                TMATMUL(d, left, TMOV_L2S_PUBLISH(own));
                TSTORE(Grid<float>(out).from(4 * pe, 0), d);
            }, nullptr);
            print("d", out, 16, 8);
        }""", "-O2")
    grid = given(16, 16, 0)
    right = np.vstack([grid[2 * pe:2 * pe + 2, pe:pe + 8] for pe in range(4)])
    check(pto, elf, [("d", grid[:, :8] @ right)], "-smp", 4)


def test_a_shared_tile_with_a_number(pto, release):
    elf = build(pto, """
        #include "check.hpp"
        #include <pto/sys.h>
        static float *a, out[4][16 * PITCH];

        int main()
        {
            a = numbers<float>(0);
            pto_run_on_all_pes([](void *) {
                using Right = TileRight<float, 16, 8>;
                int pe = get_thread_idx();
                SharedTile<Right, 5> right;
                TileLeft<float, 16, 16> own;
                Tile<Location::Vec, float, 16, 8> d, copy;

                TLOAD(own, Grid<float>(a).from(16 * pe, 0));
                TLOAD(right, Grid<float>(a + pe));
                TMATMUL(d, own, right);
        #if __PTO_RELEASE__ >= 5901
                using Left = TileLeft<float, 64, 16>;
                SharedTile<Left, 6> left;

                TLOAD<Left, 4>(left, Grid<float>(pe == 2 ? a : nullptr));
                TMATMUL_ACC(d, d, left, right);
                TMULS(d, d, 0.5);
        #endif
                TMOV_S2L_BROADCAST(copy, right);
                TADD(d, d, copy);
                TSTORE(Grid<float>(out[pe]), d);
            }, nullptr);
            print("d", out[0], 64, 8);
        }""", "-O2")
    grid = given(64, 16, 0)
    right = np.vstack([grid[4 * pe:4 * pe + 4, pe:pe + 8] for pe in range(4)])
    check(pto, elf, [("d", grid @ right + np.tile(right, (4, 1)))], "-smp", 4)


def test_an_image_is_unfolded(pto59):
    elf = build(pto59, """
        #include "check.hpp"
        #include <pto/sys.h>
        static float image[8 * 64], out[4][16 * PITCH];

        int main()
        {
            for (int i = 0; i < 8 * 64; i++) image[i] = i;
            pto_run_on_all_pes([](void *) {
                Tile<Location::Vec, float, 16, 8> d;

                TIMG2COL<ImageLayout::NCHW>(d, image, {
                    .height = 8, .width = 8, .channels = 8,
                    .kernel_height = 1, .kernel_width = 1});
                TSTORE(Grid<float>(out[get_thread_idx()]), d);
            }, nullptr);
            print("d", out[0], 64, 8);
        }""", "-O1", "-Wno-missing-field-initializers")
    check(pto59, elf, [("d", np.arange(512).reshape(8, 64).T)], "-smp", 4)


def test_more_live_tiles_than_the_capacity(pto):
    elf = build(pto, """
        #include "check.hpp"
        volatile int turns = 3;

        int main()
        {
            Tile<Location::Vec, int, 64, 64> t[8], x;

            TLOAD(x, Grid<int>(numbers<int>(0)));
            #pragma clang loop unroll(full)
            for (int i = 0; i < 8; i++) TMULS(t[i], x, i);
            for (int turn = 0; turn < turns; turn++) {
                #pragma clang loop unroll(full)
                for (int i = 0; i < 8; i++) {
                    if (i != turn) TADD(t[i], t[i], t[(i + 3) % 8]);
                }
            }
            show("t", t[5]);
        }""", "-O2")
    t = list(range(8))
    for turn, i in np.ndindex(3, 8):
        t[i] += t[(i + 3) % 8] * (i != turn)
    check(pto, elf, [("t", t[5] * given(64, 64, 0))])


def test_a_kernel_keeps_its_tiles_in_the_hands(pto):
    (pto.directory / "k.cpp").write_text("""
        #include <common/pto_tileop.hpp>
        using Block = Tile<Location::Vec, float, 16, 64>;
        using Matrix = global_tensor<float, RowMajor<-1, 64>>;
        struct Sums { Block all[2]; };

        static void step(Sums &sums, const Block &x)
        {
            TADD(sums.all[0], sums.all[0], x);
            TFMA(sums.all[1], x, x, sums.all[1]);
        }

        void moments(float *data, int blocks)
        {
            global_iterator<Matrix, Block> block(data);
            Sums sums{Block(0), Block(0)};

            do {
                Block x;
                TLOAD(x, block(--blocks, 0));
                step(sums, x);
            } while (blocks);
            TSTORE(block(0, 0), sums.all[0]);
            TSTORE(block(1, 0), sums.all[1]);
        }""")
    text = pto.tool("pto-c++", "-O2", "-S", "-o-", "k.cpp").stdout
    assert re.findall(r"BSTART\.(?:VEC\t)?(T\w+)", text) == [
        "TEXPANDS", "TEXPANDS", "TLOAD", "TADD", "TFMA", "TSTORE", "TSTORE"]


def test_what_the_isa_lacks_is_refused(pto):
    refusals = {
        "TADD(f, f, i)": "one type of element",
        "TNEG(f, blank<float, 2, 6>())": "too small for the operation",
        "MGATHER(f, Grid<float>(nullptr), f)": "are integers",
        "THISTOGRAM(i, i, i, 0)": "256 columns",
        "TQUANT<QuantType::MXFP4>(i, f, i)": "only to 8-bit integers",
        "TMATMUL(f, f, f)": "columns of the left factor",
        "TMATMUL(f, h, TileRight<__fp4_e2m1x2, 4, 6, -1, 6>())":
            "with constant regions",
        "TMATMUL_MX(f, h, h, h, h)": "scales only factors of 8 or 4 bits",
        "TMATMUL(h, h, h, fixp::scalar<FixpPreQuantMode::DEQF16>(0))":
            "sums of another type"}
    (pto.directory / "k.cpp").write_text(
        '#include "check.hpp"\nauto f = blank<float, 4, 6>();'
        "auto i = blank<int, 4, 6>(); auto h = blank<__half, 8, 8>();\n"
        + "".join(f"void f{n}() {{ {code}; }}\n"
                  for n, code in enumerate(refusals)))
    said = pto.tool("pto-c++", "-fsyntax-only", "-ferror-limit=0", "k.cpp",
                    f"-I{PROGRAMS}").stderr
    for line, reason in enumerate(refusals.values(), 3):
        assert reason in said and f"k.cpp:{line}:" in said
