# SPDX-License-Identifier: GPL-2.0-or-later
"""TPUSH, TPOP and TFREE: a test for each behaviour that ADR 0015 decides."""

from functools import partial

import pytest

from support import tiles
from support.tiles import GM, Trap, bundle, handoff, load, store

# Offsets in GM of three tiles' worth of data, and of room for results.
A, B, C = 0, 128, 256
X, Y, Z = 0x1000, 0x1100, 0x1200

push, pop, free = (partial(handoff, name)
                   for name in ("TPUSH", "TPOP", "TFREE"))

each_accounting = pytest.mark.parametrize("accounting", ["allocated", "live"])


def refused(*steps):
    return [Trap(0, step, "BUNDLE_TRAP") for step in steps]


def limit(size, accounting):
    return ["-M", f"virt,tile-capacity={size}",
            "-cpu", f"max,tile-accounting={accounting}"]


def half_defined(hand):
    """Steps that leave a 1x32 tile with only two quarters in the hand."""
    return [load("t", GM + A, mask="1111"),
            bundle("TMOV.L2S.PUBLISH U32", "B.IOT t#1, mask=1111, last",
                   "B.IOS mask=1111, ->S0<128B>"),
            bundle("TMOV.S2L.EXTRACT U32", "B.IOS S0, mask=1100",
                   f"B.IOT mask=1100, last, ->{hand}<128B>")]


def test_a_slot_is_an_ordinary_tile(pto):
    out = tiles.run(pto, [load("t", GM + A), push("t#1", "n#5"),
                          store("n#5", GM + X),
                          load("n", GM + B), store("n#6", GM + Y)])
    assert not out.traps
    out.expect((X, A, 128), (Y, A, 128))


def test_push_leaves_its_source_allocated_and_unchanged(pto):
    out = tiles.run(pto, [load("t", GM + A), push("t#1", "n#1"), free("n#1"),
                          load("u", GM + B), store("t#1", GM + X)])
    assert not out.traps
    out.expect((X, A, 128))


def test_a_slot_outlives_its_source(pto):
    out = tiles.run(pto, [load("t", GM + A), push("t#1", "n#1"), free("t#1"),
                          load("t", GM + B), store("n#1", GM + X)])
    out.expect((X, A, 128))


def test_push_copies_the_descriptor(pto):
    out = tiles.run(pto, [load("t", GM + A, 6, shape=(2, 3, 8), type="U16"),
                          push("t#1", "n#1"),
                          store("n#1", GM + X, 16, type="U16")])
    out.expect((X, A, 6), (X + 16, A + 6, 6))


def test_push_needs_a_fully_defined_source(pto):
    out = tiles.run(pto, [*half_defined("u"), push("u#1", "n#1"),
                          push("m#1", "n#1"), free("n#1")])
    assert out.traps == refused(3, 4, 5)
    assert out.rules == ["defined", "allocated", "allocated"]


@each_accounting
@pytest.mark.parametrize("capacity, fits", [(1024, True), (1023, False)])
def test_the_copy_must_fit_the_capacity(pto, accounting, capacity, fits):
    """The copy is charged for its source's four PEs, not for the bundle's."""
    out = tiles.run(pto, [load("t", GM + A, mask="1111"), push("t#1", "n#1"),
                          store("n#1", GM + X)], *limit(capacity, accounting))
    assert out.traps == ([] if fits else refused(1, 2))
    out.expect(*[(X, A, 128)] * fits)


def test_pop_fills_the_destination_and_releases_the_slot(pto):
    out = tiles.run(pto, [load("m", GM + B), load("t", GM + A),
                          push("t#1", "n#1"), pop("n#1", "m#1"),
                          store("m#1", GM + X), store("n#1", GM + Y),
                          push("t#1", "n#1")])
    assert out.traps == refused(5)
    out.expect((X, A, 128))


def test_pop_copies_definedness(pto):
    out = tiles.run(pto, [*half_defined("m"), store("m#1", GM + Y),
                          load("t", GM + B), push("t#1", "n#1"),
                          pop("n#1", "m#1"), store("m#1", GM + X)])
    assert out.traps == refused(3)
    out.expect((X, B, 128))


def test_pop_needs_a_defined_slot(pto):
    out = tiles.run(pto, [*half_defined("n"), pop("n#1", "t#1"), free("n#1")])
    assert (out.traps, out.rules) == (refused(3), ["defined"])


def test_pop_keeps_the_destinations_descriptor(pto):
    """It stays charged for one PE, so that five more tiles of one PE fit."""
    out = tiles.run(pto, [load("m", GM + B), load("t", GM + A, mask="1111"),
                          push("t#1", "n#1"), pop("n#1", "m#1"),
                          *[load("u", GM + C)] * 5, store("m#1", GM + X)],
                    *limit(9 * 128, "allocated"))
    assert out.traps == refused(8)
    out.expect((X, A, 128))


@pytest.mark.parametrize("other", [
    load("m", GM + B, size=256),
    load("m", GM + B, shape=(1, 31, 32)),
    load("m", GM + B, type="S32"),
    load("m", GM + B, 0, "B.DATR ND2DN, Zero"),
], ids=["shape", "valid region", "type", "layout"])
def test_a_mismatched_pop_has_no_effect(pto, other):
    out = tiles.run(pto, [other, load("t", GM + A), push("t#1", "n#1"),
                          pop("n#1", "m#1"), store("n#1", GM + X),
                          store("m#1", GM + Y, shape=(1, 31))])
    assert (out.traps, out.rules) == (refused(3), ["shape"])
    out.expect((X, A, 128), (Y, B, 124))


@pytest.mark.parametrize("step, rule", [
    (push("t#1", "u#1"), "slot-free"),
    (pop("n#1", "t#1"), "allocated"),
    (pop("t#1", "n#1"), "allocated"),
    (push("t#1", "t#1"), "distinct"),
    (pop("t#1", "t#1"), "distinct"),
    (free("n#1"), "allocated"),
    (free("t#1") + "B.IOR [a1]", "registers"),
    (free("t#1") + "C.B.DIMI 1, ->lb0", "dimensions"),
    (free("t#1") + "B.CATR far", "handoff-header"),
    (free("t#1", "u#1"), "operands"),
], ids=["full slot", "empty slot", "no destination", "push to itself",
        "pop to itself", "free twice", "register", "dimension", "attribute",
        "two operands"])
def test_refusals_come_before_any_effect(pto, step, rule):
    out = tiles.run(pto, [load("t", GM + A), load("u", GM + B), step,
                          store("t#1", GM + X), store("u#1", GM + Y)])
    assert (out.traps, out.rules) == (refused(2), [rule])
    out.expect((X, A, 128), (Y, B, 128))


@each_accounting
def test_free_releases_a_tile_or_a_slot(pto, accounting):
    out = tiles.run(pto, [
        load("t", GM + A), push("t#1", "n#1"), push("t#1", "n#2"),
        free("n#1"), push("t#1", "n#2"), free("t#1"), store("t#1", GM + Y),
        load("u", GM + B), store("u#1", GM + X)], *limit(256, accounting))
    assert out.traps == refused(2, 6)
    out.expect((X, B, 128))


def test_slots_have_no_order_but_the_programs(pto):
    steps = [load("m", GM)]
    for slot, data in (("n#9", A), ("n#2", B), ("n#16", C)):
        steps += [load("t", GM + data), push("t#1", slot)]
    for slot, room in (("n#2", X), ("n#16", Y), ("n#9", Z)):
        steps += [pop(slot, "m#1"), store("m#1", GM + room)]
    tiles.run(pto, steps).expect((X, B, 128), (Y, C, 128), (Z, A, 128))


def test_handoff_stays_within_one_pe(pto):
    out = tiles.run(pto, [load("t", GM + A, mask="1111"),
                          push("t#1", "n#1", mask="0100"),
                          free("n#1", mask="1111")], pes=4)
    assert out.traps == tiles.on_all(2, "BUNDLE_TRAP", pes=(0, 2, 3))


def test_the_selectors_are_reserved_without_handoff(pto):
    out = tiles.run(pto, [load("t", GM), push("t#1", "n#1"),
                          pop("t#1", "n#1"), free("t#1")],
                    "-cpu", "max,handoff=off")
    assert out.traps == [Trap(0, step, "ILLEGAL_INST") for step in (1, 2, 3)]


def test_handoff_is_traced(pto):
    out = tiles.run(pto, [load("t", GM), push("t#1", "n#3"), free("n#3")],
                    "-trace", "pto_handoff")
    assert out.stderr.splitlines() == [
        "pto_handoff PE 0: TPUSH t#1 n#3, slots hold 128 bytes",
        "pto_handoff PE 0: TFREE n#3 -, slots hold 0 bytes"]


def test_the_example_pipeline(pto):
    result = pto.run(pto.build_dir / "guest/pipeline.elf")
    assert (result.returncode, result.stderr) == (0, "")
    assert "the squares are right" in result.stdout
