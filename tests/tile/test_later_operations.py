# SPDX-License-Identifier: GPL-2.0-or-later
"""What random bundles miss of 0.59.1's operations: flags and rare values."""

import numpy as np
import pytest

from support import DZ, NV, NX, OF, UF
from support.elements import encode
from support.operations import Predicate, Tile, Trials, bits_of, operation

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def trials(pto59):
    return Trials(pto59)


def m32(rows, dtype="<f4", type="", kind=Tile):
    return kind(np.array(rows, dtype), type, layout="M32")


FIRST_ONLY = m32([[1, 0]], "u1", kind=Predicate)
ZEROING = "CUBE_M32, zeroing"


def test_inactive_elements_raise_and_refuse_nothing(trials):
    def masked(name, sources, result, flags=0, attributes=ZEROING, **header):
        trials.add(name, [*sources, FIRST_ONLY], result, flags=flags,
                   attributes=attributes, **header)

    masked("TRECIP", [m32([[2, 0]])], m32([[0.5, 0]]))
    masked("TRECIP", [m32([[0, 3]])], m32([[np.inf, 0]]), DZ)
    masked("TRECIP", [m32([[0, 3]])], m32([[0, 1 / 3]]), NX,
           f"{ZEROING}, predinv")
    masked("TCVT", [m32([[1, np.nan]])], m32([[1, 0]], "<i4"),
           attributes="S32, zeroing")
    masked("TDIV", [m32([[6, 6]], "i1"), m32([[3, 0]], "i1")],
           m32([[2, 0]], "i1"))
    masked("TCOLEXPANDDIV", [m32([[6, 6]], "i1"), m32([[3, 0]], "i1")],
           m32([[2, 0]], "i1"))
    masked("TNEG", [m32([[0, 1]], "<u4", "TF32")],
           m32([[1 << 31, 0]], "<u4", "TF32"))
    masked("TPERMUTE", [m32([[1, 2]], "u1"), m32([[3, 4]], "u1"),
                        m32([[5, 99]], "u1")], m32([[4, 0]], "u1"))
    trials.add("TDIVS", [m32([[6]], "i1")], m32([[0]], "i1"), scalars=[0],
               mask_words=[0, 0], attributes=ZEROING)
    trials.check()


def test_flags_are_those_of_every_active_element_of_a_large_tile(trials):
    values = np.ones((32, 100), "<f4")
    values[:, 1], values[31, 98] = 0, -1
    active = np.ones((32, 100), "u1")
    active[:, 1] = 0
    logarithms = np.zeros((32, 100), "<u4")
    logarithms[31, 98] = 0x7fc00000
    trials.add("TLOG", [m32(values), m32(active, "u1", kind=Predicate)],
               m32(logarithms, "<u4", "FP32"), attributes=ZEROING, flags=NV)
    trials.check()


def test_a_rounding_mode_with_no_change_of_type_gives_whole_numbers(trials):
    for dtype in "<f2", "<f4", "<f8":
        a = np.array([[2.5, -2.5, 0.25, -0.25, 1e4, np.inf, -0.0, 3.5]], dtype)
        trials.add("TCVT", [a], a, flags=0)
        for mode, result in [("RNE", np.rint(a)), ("RTM", np.floor(a))]:
            trials.add("TCVT", [a], result, attributes=mode, flags=NX)
    trials.check()


def test_e6m2_and_its_reciprocal(trials):
    codes = np.arange(255, dtype="u1")[None]
    values = (1 + codes % 4 / 4) * 2.0 ** (codes // 4 - 48.0)

    def convert(source, result, type="", **expected):
        trials.add("TCVT", [row(*source)], row(*result), type=type,
                   attributes=result[1], **expected)

    def row(values, type):
        return Tile(values, type, size=256 * values.itemsize)

    convert((codes, "E6M2"), (encode(values, "BF16"), "BF16"), flags=0)
    convert((encode(values, "BF16"), "BF16"), (codes, "E6M2"), flags=0)
    convert((codes, "E6M2"), (encode(1 / values, "BF16"), "BF16"), "RCPE6M2",
            flags=NX)
    for value, code, flags in [(0, 0, UF | NX), (-1, 0xff, NV),
                               (np.nan, 0xff, 0), (50000, 0xff, OF | NX)]:
        convert((np.float16([[value]]), "FP16"), (np.uint8([[code]]), "E6M2"),
                flags=flags)
    trials.check()


def test_rows_of_any_width(trials):
    a = np.arange(15, dtype="<f4").reshape(5, 3)

    def odd(values):
        return Tile(values, columns=3, size=128)

    trials.add("TMULS", [odd(a)], odd(a * 2), scalars=[bits_of(np.float32(2))])
    trials.add("TCVT", [odd(a)], odd(a.astype("<f2")), attributes="FP16")
    trials.add("TCOLSUM", [odd(a)], odd(a.sum(0)[None]), shape=(5, 3))
    code, names = trials.load(odd(a), odd(14 - a))
    kept = [f"{name}.reuse" for name in names]
    code += operation("TCMP", "FP32", kept, [128], (5, 3), "GT")
    code += operation("TSEL", "FP32", ["t#1", *names], [128], (5, 3))
    trials.step("the greater", code, odd(np.maximum(a, 14 - a)))
    trials.check()


def test_four_bit_elements_are_rearranged_as_bytes(trials):
    def nibbles(*rows):
        return m32(rows, "u1", "U4X2")

    trials.add("TPERMUTE", [nibbles([0x21, 0x43]), nibbles([0x65, 0x87]),
                            m32([[5, 0]], "u1")], nibbles([0x87, 0x21]))
    trials.add("TSHUF", [nibbles([0x21], [0x43]), m32([[1], [1]], "<u4")],
               nibbles([0x43], [0x21]), scalars=[2])
    trials.add("TPERMUTE", [nibbles([0x21]), nibbles([0x65]), m32([[4]], "u1"),
                            FIRST_ONLY], nibbles([0x05]), attributes=ZEROING)
    trials.check()


def test_a_row_sum_in_a_wide_tile_is_read_through_its_first_cell(trials):
    a = np.arange(32 * 128, dtype="<f4").reshape(32, 128)
    code, names = trials.load(m32(a))
    code += operation("TROWSUM", "FP32", names, [16384], (32, 128, 128),
                      "CUBE_M32")
    code += operation("TNEG", "FP32", ["t#1"], [128], (32, 1), "CUBE_M32")
    trials.step("sum", code + "B.SUBVIEW 0, zero, 0, 1\n",
                m32(-a.sum(1)[:, None]))
    trials.check()
