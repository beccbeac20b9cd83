# SPDX-License-Identifier: GPL-2.0-or-later
"""Release 0.59.1: BSTART.TIMG2COL and loads of weights, against NumPy."""

import numpy
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from support.damage import survive_damage
from support.products import row_shares
from support.shared import (ALL, SINGLE, Scene, cells_size, check_refusals,
                            header, pes_of, power_of_two, random_codes,
                            size_for, transfer)
from support.tiles import BITS, GM, MASKS, NOWHERE, Trap, only, put

TYPES = ["FP32", "TF32", "HF32", "FP16", "BF16", "HIF8", "E4M3", "E5M2",
         "E8M0", "S32", "S16", "S8", "U32", "U16", "U8"]
REGISTERS = ["a3", "a4", "a5"]


def image_words(size=(4, 4), channels=8, kernel=(1, 1), before=(0, 0),
                after=(0, 0), dilation=(1, 1), stride=(1, 1), start=(0, 0)):
    def word(values, places):
        return sum(int(value) << place for value, place in zip(values, places))
    return [word([*size, channels, *kernel], [0, 16, 32, 48, 56]),
            word([*before, *after, *dilation, *stride],
                 [0, 8, 16, 24, 32, 37, 42, 48]),
            word(start, [0, 32])]


def filter_words(channels=8, filters=16, kernel=(1, 1), start=(0, 0)):
    return [channels | filters << 16 | kernel[0] << 32 | kernel[1] << 40,
            start[0] | start[1] << 32]


def unfold(type, size, base, words, layout, *bindings):
    """Three words are an image's, and two those of filters."""
    registers = ", ".join(REGISTERS[:len(words)])
    image = len(words) == 3
    return put("a1", base) + "".join(map(put, REGISTERS, words)) + header(
        f"{'TIMG2COL' if image else 'TLOAD'} {type}", size,
        layout and f"B.DATR {layout}, DTYPE_NONE, Zero",
        f"B.IOR [a1]; B.IOR [{registers}]" if image
        else f"B.IOR [a1, {registers}]", *bindings)


def together(mask, size, part_sizes, text_of):
    """The first PE says INIT and the last LAST, in bundles of their own."""
    pes = pes_of(mask)
    return "".join(only([pe] + list(range(len(pes), 4)) * (pe == 0), text_of(
        f"B.IOS S0.reuse, mask={mask}" if pe else
        f"B.IOS mask={mask}, ->S0<{size}>",
        f"B.ASSEMBLE {int(pe == 0)}, {int(pe == pes[-1])}, zero, 0, "
        f"{part_sizes[pe]}B")) for pe in pes)


def in_groups(type, codes):
    """Fills up the channels, which are the last axis, and gives the group."""
    group = 256 // BITS[type]
    padding = [(0, 0)] * (codes.ndim - 1) + [(0, -codes.shape[-1] % group)]
    return numpy.pad(codes, padding), group


def crop(rng, matrix, group, most_rows, rows=None):
    groups = matrix.shape[1] // group
    rows = rows or int(rng.integers(1, min(len(matrix), most_rows) + 1))
    columns = int(rng.integers(1, min(groups, 8) + 1))
    start = (int(rng.integers(len(matrix) - rows + 1)),
             int(rng.integers(groups - columns + 1)) * group)
    return start, matrix[start[0]:, start[1]:][:rows, :columns * group]


def random_image(scene, rng):
    type = str(rng.choice(TYPES))
    size, kernel, dilation, stride, before, after = (
        rng.integers(*limits, 2) for limits in
        [(7, 16), (1, 4), (1, 4), (1, 3), (0, 3), (0, 3)])
    image = random_codes(rng, type, *size, rng.integers(1, 40))
    padded, group = in_groups(type, numpy.pad(
        image, [*zip(before, after), (0, 0)]))
    windows = sliding_window_view(padded, (kernel - 1) * dilation + 1, (0, 1))
    windows = windows[::stride[0], ::stride[1], :,
                      ::dilation[0], ::dilation[1]]
    matrix = windows.transpose(0, 1, 3, 4, 2).reshape(-1, windows[0, 0].size)

    cells, planar = rng.choice([0, 0, 16, 32]), rng.integers(2)
    start, codes = crop(rng, matrix, group, 4 * cells or 128)
    base, _ = scene.input(type, (image.transpose(2, 0, 1) if planar
                                 else image).ravel())
    rows, columns = codes.shape
    total = power_of_two(columns)
    layout = (f"{'CUBE_' if planar else 'ND2'}M{cells}" if cells
              else "DN2ND" if planar else None)

    def text_of(*bindings):
        return unfold(type, (columns, rows, total), base,
                      image_words(size, image.shape[2], kernel, before, after,
                                  dilation, stride, start), layout, *bindings)
    if cells:
        room = cells_size(type, 1, columns, f"M{cells}")
        return text_of(f"B.IOT mask={ALL}, last, ->t<{room}>") + "".join(
            only([pe], transfer(
                f"TSTORE {type}", codes[share].shape[::-1],
                scene.output(type, codes[share]),
                f"B.DATR M{cells}2ND, DTYPE_NONE",
                f"B.IOT t#1, mask={ALL}, last"))
            for pe, share in enumerate(row_shares(rows, cells)[:scene.pes])
            if len(codes[share]))
    room = size_for(type, rows, total)
    return (together(ALL, room, [128] * 4, text_of)
            if scene.pes > 1 and rng.integers(2)
            else text_of(f"B.IOS mask={rng.choice(SINGLE)}, ->S0<{room}>")
            ) + scene.store_shared("S0", type, codes, mask=rng.choice(MASKS))


def random_filters(scene, rng):
    type = str(rng.choice(TYPES))
    mask = rng.choice(SINGLE + MASKS[4:] * 2 * (scene.pes > 1))
    kernel, planar = rng.integers(1, 4, 2).tolist(), rng.integers(2)
    filters = random_codes(rng, type, rng.integers(32, 40), *kernel,
                           rng.integers(1, 40))
    padded, group = in_groups(type, filters)
    pes = mask.count("1")
    start, codes = crop(rng, padded.reshape(len(filters), -1), group, 40,
                        (pes > 1) * pes * 4 << int(rng.integers(2)))
    base, _ = scene.input(type, (filters.transpose(0, 3, 1, 2) if planar
                                 else filters).ravel())
    rows, columns = codes.shape
    total = power_of_two(columns)
    room = size_for(type, rows, total)

    def text_of(*bindings):
        return unfold(type, (columns, rows, total), base,
                      filter_words(filters.shape[3], len(filters), kernel,
                                   start),
                      "OIHW2NK" if planar else "OHWI2NK", *bindings)
    return (text_of(f"B.IOS mask={mask}, ->S0<{room}>") if pes == 1 else
            together(mask, room, [size_for(type, rows // pes, total)] * 4,
                     text_of)
            ) + scene.store_shared("S0", type, codes, mask=rng.choice(MASKS))


@pytest.mark.parametrize("pes", [1, 4])
def test_fuzz_unfolding_against_numpy(pto59, seeds, pes):
    for seed in seeds(1):
        scene, rng = Scene(pes), numpy.random.default_rng([seed, pes])
        for kind in [random_image, random_image, random_filters] * 12:
            scene.steps.append(kind(scene, rng))
        scene.check(pto59)
        survive_damage(pto59, scene, seed)


TO_SHARED = "B.IOS mask=1000, ->S0<1KB>"
TO_LOCAL = "B.IOT mask=1111, last, ->t<1KB>"


def image(*bindings, size=(8, 16, 8), layout=None, base=GM, **fields):
    return unfold("U32", size, base, image_words(**fields), layout,
                  *(bindings or [TO_SHARED]))


def filters(*bindings, size=(8, 16, 8), type="U32", **fields):
    return unfold(type, size, GM, filter_words(**fields), "OHWI2NK",
                  *(bindings or [TO_SHARED]))


def test_each_illegal_unfolding_is_refused(pto59):
    by_all = f"B.IOS mask={ALL}, ->S1<1KB>"
    check_refusals(pto59, Scene(1), [
        (None, image()),
        (None, filters()),
        (None, image(TO_LOCAL, layout="ND2M16")),
        ("windows", image(channels=0)),
        ("windows", image(stride=(1, 0))),
        ("windows", image(stride=(1, 65))),
        ("windows", filters(kernel=(0, 1))),
        ("windows", filters(kernel=(1, 257))),
        ("channel-groups", image(size=(4, 16, 8))),
        ("channel-groups", image(size=(8, 16))),
        ("channel-groups", image(channels=16, start=(0, 4))),
        ("channel-groups", filters(size=(8, 4, 24), type="FP32")),
        ("region", image(start=(1, 0))),
        ("region", image(start=(0, 8))),
        ("region", image(kernel=(5, 1))),
        ("region", filters(filters=15)),
        ("dimensions", image(size=(8, 129, 8))),
        ("dimensions", image(TO_LOCAL, size=(8, 65, 8), layout="ND2M16")),
        ("size", image("B.IOS mask=1000, ->S0<256>")),
        ("size", image(TO_LOCAL.replace("1KB", "256"), layout="ND2M16")),
        ("layout", image(layout="ND2M16")),
        ("layout", image(TO_LOCAL)),
        ("layout", image(TO_LOCAL, layout="ND2N8")),
        ("attribute", filters(TO_LOCAL)),
        ("attribute", image(layout="DN2ND").replace("DTYPE_NONE", "FP64")),
        ("type", filters(type="U64")),
        ("all-pes", image(TO_LOCAL.replace("1111", "1000"), layout="ND2M16")),
        ("all-pes", image("B.IOS mask=1100, ->S1<1KB>")),
        ("registers", image().replace("[a1]", "[a1, a2]")),
        ("registers", image().replace("B.IOR [a1]; B.IOR [a3, a4, a5]", "")),
        ("shared-writer", image(by_all)),
        ("window-parts", image(TO_SHARED, "B.ASSEMBLE 1, 1, zero, 0, 1KB")),
        ("window-parts", image(by_all, "B.ASSEMBLE 1, 1, zero, 0, 1KB")),
        ("window-parts", image(by_all, "B.ASSEMBLE 1, 0, zero, 1, 1KB")),
        ("window-parts", filters(by_all, "B.ASSEMBLE 1, 0, zero, 0, 256B")),
    ])


def test_pes_that_unfold_one_tile_must_agree(pto59):
    scene = Scene()
    scene.steps = [together(ALL, 1024, [128] * 4, image).replace(
        put("a1", GM), put("a1", GM, GM, GM, GM + 32))]
    outcome = scene.run(pto59)
    assert outcome.traps == [Trap(3, 0, "BUNDLE_TRAP")]
    assert outcome.rules == ["shared-parts"]


@pytest.mark.parametrize("layout", [None, "DN2ND"])
def test_only_the_pixels_that_are_taken_need_exist(pto59, layout):
    """The image's second row lies beyond RAM, or its second channel does."""
    scene, end = Scene(1), 16 << 20
    codes = numpy.zeros((2, 8), int)
    codes[1, 0] = 77

    def one_row(start):
        words = image_words((1 + (not layout), 1), 1 + bool(layout),
                            before=(0, 1), start=(start, 0))
        return unfold("U32", (8, 2, 8), end - 4, words, layout, TO_SHARED)
    scene.steps = [put("a1", end - 4) + "li 77, ->t; swi t#1, [a1, 0]",
                   one_row(0 if layout else 2), image(base=NOWHERE + 2)]
    if not layout:
        scene.steps.append(one_row(0) + scene.store_shared("S0", "U32", codes))
    outcome = scene.run(pto59, "-m", 16)
    assert outcome.traps == [Trap(0, 1, "DATA_PAGE_FAULT", end),
                             Trap(0, 2, "DATA_ALIGN_FAULT", NOWHERE + 2)]
    assert not scene.wrong_steps(outcome)
