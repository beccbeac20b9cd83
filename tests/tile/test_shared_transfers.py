# SPDX-License-Identifier: GPL-2.0-or-later
"""Release 0.59.1: TLOAD, TSTORE and TMOV on Shared tiles, against NumPy."""

import re

import numpy
import pytest

from support.damage import survive_damage
from support.shared import (ALL, SINGLE, Scene, check_refusals, header, pes_of,
                            random_codes, size_for, transfer)
from support.tiles import BITS, GM, MASKS, NOWHERE, Trap, put

TYPES = sorted(BITS)
NARROW = [type for type in TYPES if BITS[type] < 64]


def one_of(rng, choices):
    return choices[rng.integers(len(choices))]


def local_store(scene, type, mask, codes_of, layout=None):
    rows, columns = codes_of(0).shape
    return transfer(f"TSTORE {type}", (columns, rows),
                    scene.outputs(type, mask, codes_of),
                    layout and f"B.DATR {layout}2ND, DTYPE_NONE",
                    f"B.IOT t#1, mask={mask}, last")


def local_load(type, shape, place, size, mask, columns=None, layout=None):
    return transfer(f"TLOAD {type}", (shape[1], shape[0], columns), place,
                    layout and f"B.DATR ND2{layout}, DTYPE_NONE",
                    f"B.IOT mask={mask}, last, ->t<{size}>")


def whole(scene, rng):
    """In by TLOAD or TMOV, and its top left out by TSTORE and TMOV."""
    type, writer, readers = (one_of(rng, x) for x in (TYPES, SINGLE, MASKS))
    codes = random_codes(rng, type, *rng.integers(1, 40, 2))
    columns = (codes.shape[1] + int(rng.integers(4))
               if type in ("FP32", "FP16", "BF16") else 64)
    size = size_for(type, len(codes), columns)
    corner = codes[:rng.integers(1, 50), :rng.integers(1, 50)]
    if rng.integers(2):
        text = scene.load_shared("S63", type, codes, columns, writer)
    else:
        text = (local_load(type, codes.shape, scene.input(type, codes), size,
                           writer, columns)
                + header(f"TMOV {type}", (), f"B.IOT t#1, mask={writer}, last",
                         f"B.IOS mask={writer}, ->S63<{size}>"))
    return (text
            + scene.store_shared("S63.reuse", type, corner, columns, readers)
            + header(f"TMOV {type}", (*corner.shape[::-1], columns),
                     f"B.IOS S63, mask={readers}",
                     f"B.IOT mask={readers}, last, ->t<{size}>")
            + local_store(scene, type, readers, lambda pe: corner))


def subviews(scene, rng):
    """Each PE reads a range of its own: whole rows, or part of one row."""
    type, mask = one_of(rng, TYPES), one_of(rng, MASKS)
    size = 128 << int(rng.integers(3))
    count = size * 8 // BITS[type]
    columns = count * 4 >> int(rng.integers(6))
    codes = random_codes(rng, type, 8 * count // columns, columns)
    ranges = codes.reshape(8, -1, min(columns, count))
    picks = rng.integers(0, 8, 4).tolist()
    view = (f"B.IOS S1.reuse, mask={mask}",
            f"B.SUBVIEW 0, a4, {size // 128}, {size}B")

    def own(pe):
        return ranges[picks[pe]]
    return (scene.load_shared("S1", type, codes, mask=one_of(rng, SINGLE))
            + put("a4", *((pick - 1) * size // 128 for pick in picks))
            + transfer(f"TSTORE {type}", (), scene.outputs(type, mask, own),
                       *view)
            + header(f"TMOV {type}", ranges[0].shape[::-1], *view,
                     f"B.IOT mask={mask}, last, ->t<{size}>")
            + local_store(scene, type, mask, own))


def assembled(scene, rng):
    """Four parts in any order, by one PE in turn or by several at once."""
    type, layout = one_of(rng, NARROW), one_of(rng, [None, None, "M16", "M32"])
    mask = one_of(rng, SINGLE + ["1100", ALL] * 2 * (scene.pes > 1))
    rows = int(layout[1:]) if layout else 4 << int(rng.integers(3))
    columns = 64 << int(rng.integers(2))
    size = size_for(type, rows, columns)
    codes = random_codes(rng, type, 4 * rows, columns)
    base, stride = scene.input(type, codes)
    rounds = rng.permutation(4).reshape(-1, len(pes_of(mask)))
    moves = layout or rng.integers(2)
    text = ""
    for number, parts in enumerate(rounds):
        parts = numpy.resize(parts, 4)
        place = base + parts * size, stride
        commands = (
            f"B.IOS S2.reuse, mask={mask}" if number
            else f"B.IOS mask={mask}, ->S2<{4 * size}>",
            f"B.ASSEMBLE {int(not number)}, {int(number == len(rounds) - 1)}, "
            f"a4, 0, {size}B")
        text += put("a4", *(parts * size // 128).tolist()) + (
            local_load(type, (rows, columns), place, size, mask, layout=layout)
            + header(f"TMOV {type}", (),
                     layout and f"B.DATR {layout}2ND, DTYPE_NONE",
                     f"B.IOT t#1, mask={mask}, last", *commands) if moves else
            transfer(f"TLOAD {type}", (columns, rows, columns), place,
                     *commands))
    text += scene.store_shared("S2.reuse", type, codes,
                               mask=one_of(rng, MASKS))
    if layout:
        text += (put("a4", *(pe * size // 128 for pe in range(4)))
                 + header(f"TMOV {type}", (columns, rows),
                          f"B.DATR ND2{layout}, DTYPE_NONE",
                          f"B.IOS S2, mask={ALL}",
                          f"B.SUBVIEW 0, a4, 0, {size}B",
                          f"B.IOT mask={ALL}, last, ->t<{size}>")
                 + local_store(scene, type, ALL,
                               lambda pe: codes[pe * rows:][:rows], layout))
    return text


@pytest.mark.parametrize("pes", [1, 4])
def test_fuzz_shared_transfers_against_numpy(pto59, seeds, pes):
    for seed in seeds(1):
        scene, rng = Scene(pes), numpy.random.default_rng([seed, pes])
        for kind in [whole, subviews, assembled] * 20:
            scene.steps.append(kind(scene, rng))
        scene.check(pto59)
        survive_damage(pto59, scene, seed)


def test_pes_whose_header_is_the_whole_tiles_load_a_quarter_each(pto59):
    """Each from its own base, with rows counted from the top of the tile."""
    scene, rng = Scene(), numpy.random.default_rng(0)
    images = [random_codes(rng, "U16", 27, 20) for _ in range(4)]
    bases = [scene.input("U16", image)[0] for image in images]
    scene.steps = [
        put("a4", 0, 4, 8, 12)
        + transfer("TLOAD U16", (20, 27, 32), (bases, 40),
                   f"B.IOS mask={ALL}, ->S0<2KB>",
                   "B.ASSEMBLE 1, 1, a4, 0, 512B"),
        scene.store_shared("S0", "U16", numpy.vstack([
            image[8 * pe:][:8] for pe, image in enumerate(images)]))]
    scene.check(pto59)


def test_b_datr_leaves_a_transfer_the_starts_type(pto59):
    """Its code 0 is FP64 elsewhere."""
    scene, codes = Scene(1), numpy.arange(16).reshape(2, 8)
    for named in ("U16", "FP64", "DTYPE_NONE"):
        scene.steps += [
            text + f"B.DATR NORM, {named}"
            for text in (scene.load_shared("S0", "U16", codes),
                         scene.store_shared("S0", "U16", codes))]
    scene.check(pto59)


def load(binding, *commands, size=(8, 16, 8), type="U32", base=GM):
    return transfer(f"TLOAD {type}", size, (base, 0), f"B.IOS {binding}",
                    *commands)


def store(name, *commands, size=(8, 16, 8), type="U32"):
    return transfer(f"TSTORE {type}", size, (GM, 0),
                    f"B.IOS {name}, mask=1000", *commands)


def move(name, size, *commands, shape=(8, 16)):
    return header("TMOV U32", shape, f"B.IOS {name}.reuse, mask=1000",
                  *commands, f"B.IOT mask=1000, last, ->t<{size}>")


def begin(name, offset=0, last=0, mask="1000"):
    return load(f"mask={mask}, ->{name}<512>",
                f"B.ASSEMBLE 1, {last}, zero, {offset}, 256B", size=(8, 8, 8))


def go_on(name, offset, last=0, mask="1000", **options):
    return load(f"{name}.reuse, mask={mask}",
                f"B.ASSEMBLE 0, {last}, zero, {offset}, 256B",
                **{"size": (8, 8, 8), **options})


def test_the_trace_shows_ranges_and_last_uses(pto59):
    """To name the tile of a later part is no use of it."""
    scene = Scene(1)
    scene.steps = [
        begin("S4", 2), go_on("S4", 0, last=1).replace(".reuse", ""),
        store("S4.reuse", "B.SUBVIEW 0, zero, 1, 128B"), store("S4")]
    trace = scene.run(pto59, "-trace", "pto_bundle").stderr
    assert re.findall(r"PE 0: (.*), mask=", trace) == [
        "TLOAD ->S4<512B>[cells 2-3]", "TLOAD ->S4[cells 0-1 last]",
        "TSTORE S4.reuse[cells 1-1]", "TSTORE S4"]


def test_each_illegal_transfer_is_refused(pto59):
    scene = Scene(1)
    scene.input("U32", numpy.zeros(64, int))
    local = local_load("U32", (16, 8), (GM, 0), 512, "1000")
    cells = local_load("U32", (16, 8), (GM, 0), 512, "1000", layout="M16")
    to_shared = "B.IOT t#1, mask=1000, last", "B.IOS mask=1000, ->S9<512>"
    check_refusals(pto59, scene, [
        ("ready", store("S0")),
        (None, load("mask=1000, ->S0<512>")),
        ("shared-writer", load("mask=1111, ->S1<512>")),
        ("operands", load("S1.reuse, mask=1000")),
        ("size", load("mask=1000, ->S1<256>")),
        ("size", load("mask=1000, ->S1<512>", size=(8, 16))),
        ("dimensions", load("mask=1000, ->S1<512>", size=(8, 0, 8))),
        ("layout", load("mask=1000, ->S1<512>", "B.DATR ND2M16, DTYPE_NONE")),
        ("attribute", load("mask=1000, ->S1<512>", "B.DATR NORM, S32")),
        ("attribute", store("S0", "B.DATR NORM, S32")),
        ("shared-capacity", load("mask=1000, ->S1<256KB>")),
        ("operands", transfer("TSTORE U32", (8, 16, 8), (GM, 0),
                              "B.IOS mask=1000, ->S0<512>")),
        ("shape", store("S0", size=(8, 16))),
        ("shape", store("S0", type="S32")),
        ("region", store("S0", size=(8, 17, 8))),
        ("shared-range", store("S0", "B.SUBVIEW 0, zero, 3, 256B")),
        ("size", move("S0", 256)),
        ("region", move("S0", 512, shape=(8, 17))),
        ("shape", move("S0", 256, "B.SUBVIEW 0, zero, 0, 256B", shape=(8, 7))),
        ("shape", move("S0", 512, "B.DATR ND2M32, DTYPE_NONE")),
        ("layout", move("S0", 512, "B.DATR ND2N8, DTYPE_NONE")),
        (None, move("S0", 512, "B.DATR ND2M16, DTYPE_NONE")),
        ("shared-range",
         load("mask=1000, ->S2<1KB>", type="FP32", size=(12, 9, 12))
         + store("S2", "B.SUBVIEW 0, zero, 0, 128B")),
        ("region", load("mask=1000, ->S3<1KB>")
         + store("S3", "B.SUBVIEW 0, zero, 4, 128B")),
        ("size", local + header("TMOV U32", (), to_shared[0],
                                "B.IOS mask=1000, ->S9<1KB>")),
        ("layout", cells + header("TMOV U32", (), *to_shared)),
        ("layout", cells + header("TMOV U32", (), "B.DATR M322ND, DTYPE_NONE",
                                  *to_shared)),
        ("source-type", cells + header("TMOV U16", (),
                                       "B.DATR M162ND, DTYPE_NONE",
                                       *to_shared)),
        ("shared-parts", go_on("S4", 0)),
        ("shared-range", begin("S4", offset=3)),
        ("shared-parts", begin("S4", last=1)),
        ("shared-parts", begin("S4", last=1, mask=ALL)),
        ("ready", begin("S4") + store("S4")),
        ("shared-parts", begin("S4")),
        ("shared-parts", begin("S4") + go_on("S4", 1)),
        ("shared-parts", begin("S4") + go_on("S4", 2, type="S32")),
        ("shared-parts", begin("S4") + go_on("S4", 2, size=(4, 16, 4))),
        ("shared-parts", begin("S4") + go_on("S4", 2, mask="0100")),
        (None, begin("S4") + go_on("S4", 2, last=1) + store("S4")),
        ("consumed", store("S4")),
        (None, load("mask=1000, ->S4<512>") + store("S4")),
    ])


@pytest.mark.parametrize("rewrite", [
    load("mask=1000, ->S0<512>", size=(8, 15, 8)),
    load("mask=1000, ->S0<1KB>"),
    load("mask=0100, ->S0<512>"),
    store("S0") + load("mask=1000, ->S0<512>", type="S32"),
], ids=["region", "size", "mask", "consumed"])
def test_only_compat_lets_a_rewrite_change_the_descriptor(pto59, rewrite):
    elf = pto59.assemble(load("mask=1000, ->S0<512>") + rewrite
                         + "C.BSTART.STD RET; li 0, ->a0; C.BSTOP")
    assert "[shared-fixed: " in pto59.run(elf, "-cpu", pto59.strict_cpu).stderr
    assert pto59.run(elf).returncode == 0


def test_readers_see_the_old_tile_until_the_new_one_is_whole(pto59):
    scene, rng = Scene(1), numpy.random.default_rng(0)
    old, new = (random_codes(rng, "U32", 16, 8) for _ in range(2))
    base, stride = scene.input("U32", new)

    def half(number, binding):
        return transfer("TLOAD U32", (8, 8, 8), (base + 256 * number, stride),
                        binding, f"B.ASSEMBLE {1 - number}, {number}, zero, "
                        f"{2 * number}, 256B")
    scene.steps = [
        scene.load_shared("S0", "U32", old),
        load("mask=0001, ->S0<512>", base=NOWHERE),
        half(0, "B.IOS mask=0001, ->S0<512>"),
        scene.store_shared("S0.reuse", "U32", old),
        half(1, "B.IOS S0.reuse, mask=0001"),
        scene.store_shared("S0.reuse", "U32", new)]
    outcome = scene.run(pto59, "-M", "virt,tile-capacity=512")
    assert outcome.traps == [Trap(0, 1, "DATA_PAGE_FAULT", NOWHERE)]
    assert not scene.wrong_steps(outcome)


def test_an_atomic_store_adds_each_pes_copy(pto59):
    scene = Scene()
    codes = random_codes(numpy.random.default_rng(0), "U32", 6, 8) // 4
    scene.steps = [
        scene.load_shared("S0", "U32", codes),
        transfer("TSTORE U32", (8, 6, 8), scene.output("U32", 3 * codes),
                 "B.DATR NORM, DTYPE_NONE, Zero, canonicalize",
                 "B.IOS S0, mask=1110")]
    scene.check(pto59)


def test_a_store_writes_what_comes_before_its_fault(pto59):
    scene = Scene(1)
    codes = random_codes(numpy.random.default_rng(0), "U32", 2, 8)
    base, _ = scene.output("U32", codes[0])
    scene.steps = [
        scene.load_shared("S0", "U32", codes),
        transfer("TSTORE U32", (8, 2, 8), (base, NOWHERE - base),
                 "B.IOS S0, mask=1000"),
        scene.store_shared("S0", "U32", codes)]
    outcome = scene.run(pto59)
    assert outcome.traps == [Trap(0, 1, "DATA_PAGE_FAULT", NOWHERE)]
    assert not scene.wrong_steps(outcome)
