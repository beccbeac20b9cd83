# SPDX-License-Identifier: GPL-2.0-or-later
"""Release 0.59.1's loads, stores and moves of Local tiles, against a model."""

import pytest

from support import tiles
from support.board import MIB
from support.tiles import BITS, GM, NOWHERE, bundle
from support.trials import (ANY_WIDTH, STRICT, Trial, binding, cell_of, direct,
                            holds, least_size, physical, round_up, size_for)

PAIRED = {"E2M1X2", "E1M2X2"}


def rows_that_fit(size, columns, type):
    """Zero where the ISA has no such tile."""
    if columns & columns - 1 and type not in ANY_WIDTH:
        return 0
    bits = columns * BITS[type]
    return size * 8 // (round_up(bits, 8) if type in PAIRED else bits)


def test_rows_of_every_type_and_width(pto59):
    trial = Trial(1)
    choice, between = trial.chance.choice, trial.chance.randint
    for type in [*BITS] * 3 + sorted(ANY_WIDTH) * 8:
        rows, valid = between(1, 9), between(1, 20)
        columns = choice([valid, valid + between(0, 3),
                          *[physical("ND", type, 1, valid)[1]] * 2])
        size = size_for(rows * columns * BITS[type] // 8 or 1)
        size = max(size // choice([1, 1, 1, 1, 2]), 128)
        array = trial.bits(type, rows, valid)
        refused = trial.count(
            "size" if rows_that_fit(size, columns, type) < rows else None)
        shape = (rows if rows > 1 else None, valid if valid > 1 else None,
                 columns if columns > valid else None)
        trial.step(bundle(f"TLOAD {type}", binding([], f"t<{size}>"),
                          "B.IOR [a1, a2]", shape=shape),
                   *trial.place(array, type), refused=refused)
        if not refused:
            trial.step(bundle(f"TMOV {choice([type, 'DTYPE_NONE'])}",
                              binding(["t#1"], f"u<{size}>"), shape=shape))
            trial.expect("u#1", array, type)
    trial.check(pto59, *STRICT)


@pytest.mark.parametrize("layout", ["M16", "M32", "N8"])
def test_cells_of_every_type(pto59, layout):
    trial = Trial(layout)
    between = trial.chance.randint
    for type in [*BITS] * 2:
        most = 40 if layout == "N8" else cell_of(layout, type)[0]
        rows = trial.chance.choice([between(1, most)] * 8 + [most, most + 1])
        shape = rows, between(1, 12)
        size = least_size(layout, type, *shape)
        small = size > 128 and trial.chance.random() < 0.1
        refused = trial.count(
            "type" if not holds(layout, type) else
            "size" if small or layout != "N8" and shape[0] > most else None)
        array = trial.bits(type, *shape)
        trial.step(trial.loading(type, layout, shape,
                                 binding([], f"t<{size >> small}>")),
                   *trial.place(array, type), refused=refused)
        if refused:
            continue
        if layout != "N8":
            trial.step(bundle(f"TMOV {type}", direct(layout),
                              binding(["t#1"], f"t<{size * 2}>"), shape=shape))
        if (layout, type) == ("N8", "U64"):
            trial.refuse("type", trial.storing(type, layout, shape,
                                               binding(["t#1"])))
        else:
            trial.expect("t#1", array, type, layout)
    trial.check(pto59)


def test_what_a_transfer_refuses(pto59):
    trial = Trial(2)
    rows, cells = trial.bits("U32", 4, 8), trial.bits("U32", 4, 8)
    trial.load("t", rows, "U32")
    trial.load("u", cells, "U32", "M32")
    new, row, cell = (binding([], "m<1024>"), binding(["t#1.reuse"]),
                      binding(["u#1.reuse"]))
    to_cells, from_cells = (f"B.DATR {name}, DTYPE_NONE, Zero"
                            for name in ("ND2M32", "M322ND"))
    moved = binding(["t#1.reuse"], "m<128>")
    for rule, start, commands, shape in [
        ("dimensions", "TLOAD U32", [new], (0, 8)),
        ("dimensions", "TLOAD U32", [new], (4, 0)),
        ("dimensions", "TLOAD U32", [new], (4, 8, 0)),
        ("size", "TLOAD FP32", [new], (4, 8, 7)),
        ("size", "TLOAD FP32", ["B.DATR ND2NZ, DTYPE_NONE, Zero", new],
         (4, 9)),
        ("attribute", "TLOAD U32", [direct("ND", "Max"), new], (4, 8)),
        ("attribute", "TLOAD U32", [direct("M32"), new], (4, 8)),
        ("attribute", "TLOAD U32", ["B.DATR OHWI2NK, DTYPE_NONE, Zero", new],
         (4, 8)),
        ("attribute", "TLOAD U32", [direct("ND", "Zero", "predinv"), new], ()),
        ("attribute", "TLOAD U32", ["B.DATR ND2M32, FP64, Zero", new], (4, 2)),
        ("attribute", "TSTORE U32", [direct("ND", "Zero", "cmode1"), row], ()),
        ("attribute", "TMOV U32", [to_cells, moved], (4, 8)),
        ("dimensions", "TLOAD U32", [to_cells, new], (4, 8, 8)),
        ("size", "TLOAD U32", [to_cells, new], (0, 8)),
        ("layout", "TLOAD U32", [from_cells, new], (4, 8)),
        ("layout", "TSTORE U32", [to_cells, row], (4, 8)),
        ("layout", "TSTORE U32", [cell], (4, 8)),
        ("layout", "TSTORE U32", [from_cells, row], (4, 8)),
        ("shape", "TSTORE U32", [from_cells, cell], (3, 8)),
        ("shape", "TSTORE U32", [from_cells, cell], (None, 8)),
        ("source-type", "TSTORE S32", [from_cells, cell], (4, 8)),
        ("region", "TSTORE U32", [row], (5, 8)),
        ("dimensions", "TSTORE U32", [row], (0, 8)),
        ("registers", "TSTORE U32", [row, "B.IOR [a1, a2]", "B.IOR [a1]"], ()),
        ("shape", "TMOV U32", [moved], ()),
        ("shape", "TMOV U32", [binding(["t#1.reuse"], "m<256>")], (4, 8)),
        ("source-type", "TMOV U16", [moved], (4, 8)),
        ("layout", "TMOV U32", [binding(["u#1.reuse"], "m<1024>")], (4, 8)),
        ("dimensions", "TPREFETCH FP32", [], (4, 3)),
        ("dimensions", "TPREFETCH FP32", [], (0, 4)),
    ]:
        trial.refuse(rule, bundle(start, *commands, shape=shape))
    trial.step(bundle("TPREFETCH FP64", "B.IOR [a1, a2]", shape=(2, 4)), GM, 4)
    trial.step(bundle("TMOV FP32", moved, shape=(4, 8)))
    trial.step(bundle("TADD U32", binding(["m#1", "m#1"], "n<128>"),
                      shape=(4, 8)))
    trial.expect("n#1", rows * 2 % 2**32, "U32")
    trial.expect("u#1", cells, "U32", "M32")
    trial.check(pto59)


def test_the_type_of_b_datr_overrides_the_start(pto59):
    """Even FP64, whose code is 0."""
    trial = Trial(3)
    for type in "FP64", "U8":
        array = trial.bits(type, 2, 4)
        trial.step(trial.loading("FP32", "ND", (2, 4), binding([], "t<128>"),
                                 f"B.DATR NORM, {type}, Zero"),
                   *trial.place(array, type))
        trial.expect("t#1", array, type)
    trial.check(pto59)


def test_a_store_may_take_the_top_left_part(pto59):
    trial = Trial(4)
    array = trial.bits("FP16", 5, 7)
    trial.load("t", array, "FP16")
    for rows, columns in (2, 3), (None, 3), (2, None), (1, 1):
        part = array[:rows, :columns]
        base, stride = trial.room("FP16", *array.shape)
        trial.write_rows(base, stride, part, "FP16")
        trial.step(trial.storing("FP16", "ND", (rows, columns),
                                 binding(["t#1.reuse"])), base, stride)
    trial.check(pto59)


@pytest.mark.parametrize("shape, missing", [((), 0), ((None, 4), 1)])
def test_the_strict_model_lets_no_store_inherit(pto59, shape, missing):
    result = pto59.run(tiles.load("t", GM, shape=(2, 4))
                       + tiles.store("t#1", GM, shape=shape) + "C.BSTOP",
                       "-cpu", pto59.strict_cpu)
    assert f"LB{missing} is omitted, and so 1 [dimensions: " in result.stderr


@pytest.mark.parametrize("type, layout", [("U16", "ND"), ("S4X2", "ND"),
                                          ("U64", "M32")])
def test_a_store_keeps_what_came_before_its_fault(pto59, type, layout):
    trial, end = Trial(type), 16 * MIB
    array = trial.bits(type, 3, 32)
    row = 32 * BITS[type] // 8
    storing = trial.storing(type, layout, (3, 32), binding(["t#1"]))
    trial.load("t", array, type, layout)

    base = trial.reserve(row)
    trial.write_rows(base, 0, array[:1], type)
    trial.refuse("mapped", storing, base, NOWHERE - base,
                 trap="DATA_PAGE_FAULT", at=NOWHERE)
    if BITS[type] > 8:
        base = trial.reserve(3 * row)
        trial.write_rows(base, 0, array[:1], type)
        trial.refuse("aligned", storing, base, row + 1,
                     trap="DATA_ALIGN_FAULT", at=base + row + 1)

    # RAM ends in the middle of the second row.
    base = end - row - row // 2
    trial.refuse("mapped", storing, base, row, trap="DATA_PAGE_FAULT", at=end)
    trial.step(trial.loading(type, "ND", (3, 16), binding([], "u<512>")),
               base, row // 2)
    trial.expect("u#1", array.reshape(6, 16)[:3], type)

    # No fault has consumed the source, or made a destination.
    trial.refuse("mapped", trial.loading(type, layout, (3, 32),
                                         binding([], "t<8192>")),
                 base, row, trap="DATA_PAGE_FAULT", at=end)
    trial.expect("t#1", array, type, layout)
    trial.check(pto59, "-m", f"{end}B")


def test_each_pe_has_its_own_base_and_stride(pto59):
    strides = [32, 64, -32, 0]
    steps = [tiles.load("t", [GM + 0x400 * (pe + 1) for pe in range(4)],
                        strides, shape=(2, 6), type="FP32", mask="1111"),
             tiles.store("t#1", [GM + 0x2000 + 0x100 * pe for pe in range(4)],
                         [24, 28, 32, 36], type="FP32", mask="1111")]
    outcome = tiles.run(pto59, steps, *STRICT, pes=4)
    assert not outcome.traps
    outcome.expect(*((0x2000 + 0x100 * pe + row * (24 + 4 * pe),
                      0x400 * (pe + 1) + row * strides[pe], 24)
                     for pe in range(4) for row in range(2)))
