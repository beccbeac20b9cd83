# SPDX-License-Identifier: GPL-2.0-or-later
"""GMOV of release 0.59.1."""

import numpy
import pytest

from support import tiles
from support.shared import (ALL, Scene, cells_size, check_refusals, header,
                            power_of_two, random_codes, size_for, transfer)
from support.tiles import GM, MASKS, Trap, only, put


def gmov(peers, source="t#1", type="U32", size=128, mask=ALL, layout="",
         dimensions=(), more=""):
    return put("a3", *peers) + header(
        f"GMOV {type}", dimensions, layout and f"B.DATR {layout}, DTYPE_NONE",
        f"B.IOT {source}, mask={mask}, last, ->u<{size}>", more, "B.IOR [a3]")


def load(mask=ALL, rows=4):
    return transfer("TLOAD U32", (8, rows, 8), (GM, 32),
                    f"B.IOT mask={mask}, last, ->t<128>")


def store(mask=ALL):
    return transfer("TSTORE U32", (8, 4, 8), (GM, 32),
                    f"B.IOT t#1.reuse, mask={mask}, last")


def random_move(scene, rng):
    layout = rng.choice(["", "M16", "M32"])
    type = rng.choice(["U8", "BF16", "FP32", "E4M3", "U4X2"]
                      + ["S64"] * (layout != "M16"))
    rows, columns = int(rng.integers(1, 17)), 2 * int(rng.integers(1, 20))
    shape = (columns, rows, None if layout else power_of_two(columns))
    size = (cells_size(type, rows, columns, layout) if layout
            else size_for(type, rows, shape[2]))
    codes = random_codes(rng, type, scene.pes, rows, columns)
    bases, strides = zip(*(scene.input(type, each) for each in codes))
    peers, mask = rng.integers(4, size=4), MASKS[rng.integers(len(MASKS))]
    return (
        transfer(f"TLOAD {type}", shape, (bases, strides[0]),
                 layout and f"B.DATR ND2{layout}, DTYPE_NONE",
                 f"B.IOT mask={ALL}, last, ->t<{size}>")
        + gmov(peers.tolist(), type=type, size=size, mask=mask,
               layout=layout and f"CUBE_{layout}")
        + transfer(f"TSTORE {type}", shape,
                   scene.outputs(type, mask,
                                 lambda pe: codes[peers[pe] % scene.pes]),
                   layout and f"B.DATR {layout}2ND, DTYPE_NONE",
                   f"B.IOT u#1, mask={mask}, last"))


@pytest.mark.parametrize("pes", [1, 4])
def test_fuzz_each_pe_gets_the_tile_of_the_pe_it_names(pto59, seeds, pes):
    for seed in seeds(1):
        scene, rng = Scene(pes), numpy.random.default_rng(seed)
        for _ in range(30):
            scene.steps.append(random_move(scene, rng))
        scene.check(pto59)


def test_only_tiles_that_are_named_are_needed_and_consumed(pto59):
    outcome = tiles.run(pto59, [
        load("1000") + gmov([0], "t#1.reuse"),
        gmov([0, 0, 0, 1], mask="1000"),
        load() + gmov([2, 2, 0, 1], mask="1100"),
        store(),
        gmov([3, 1, 0, 0]),
        store(),
        load(rows=2) + only([1], load()) + gmov([0, 1, 2, 3]),
        only([0], gmov([1], "t#2")) + only([1, 2, 3], gmov([1])),
    ], pes=4)
    assert sorted(outcome.traps) == sorted(
        [Trap(2, 3, "BUNDLE_TRAP"),
         *(trap for step in (1, 5, 6, 7)
           for trap in tiles.on_all(step, "BUNDLE_TRAP"))])
    assert "PE1's t#1 was made with mask 1000" in outcome.stderr
    assert outcome.rules.count("same-bundle") == 8


def test_illegal_moves_are_refused(pto59):
    check_refusals(pto59, Scene(1), [
        ("allocated", gmov([0])),
        (None, load() + gmov([3], "t#1.reuse", dimensions=(1, 1, 1))),
        ("dimensions", gmov([0], dimensions=(8,))),
        ("scalar", gmov([4])),
        ("source-type", gmov([0], type="S32")),
        ("layout", gmov([0], layout="CUBE_M32")),
        ("size", gmov([0], size=256)),
        ("subview", gmov([0], more="B.SUBVIEW 0, zero, 0, 128B")),
        ("consumed", gmov([0]) + gmov([0])),
    ])
