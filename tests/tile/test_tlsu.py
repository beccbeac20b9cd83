# SPDX-License-Identifier: GPL-2.0-or-later
"""Tile transfers: against a model, and where memory is not plain RAM."""

import random

import pytest

from support import tiles
from support.board import (CONSOLE, DEVICE_TREE, DOORBELL, SPIN,
                           store as store_word)
from support.tiles import BITS, GM, MASKS, Trap, bundle, load, store

OUT = 0x2000
LARGE = 0x10_0000


class Tile:
    """A random shape, and the ASL's account of where its elements go."""

    def __init__(self, chance, size):
        self.size = size
        self.type = chance.choice(["U4X2", "S4X2", "E4M3", "BF16", "FP32",
                                   "U64"])
        self.bits = BITS[self.type]
        elements = size * 8 // self.bits
        self.columns = chance.choice([
            1 << n for n in range(16)
            if 1 <= elements >> n < 65536])
        self.rows = elements // self.columns
        self.width = 256 // self.bits
        fractal = self.rows >= 16 and self.columns >= self.width
        self.layout = chance.choice(["ND", "DN"] + ["ZN", "NZ"] * fractal)
        self.valid = [chance.choice([limit, chance.randint(1, limit)])
                      for limit in (self.rows, self.columns)]
        self.values = {}

    def quarter(self, row, column):
        index = {
            "ND": row * self.columns + column,
            "DN": column * self.rows + row,
            "ZN": row // 16 * 16 * self.columns + column * 16 + row % 16,
            "NZ": (column // self.width * self.rows + row) * self.width
            + column % self.width,
        }[self.layout]
        return index * 4 // (self.rows * self.columns)

    def place(self, chance, start, room):
        """A base and stride with which rows do not meet, and stay in room."""
        unit = max(self.bits // 8, 1)
        row = -(-self.valid[1] * self.bits // 8)
        most = (room - 4096) // self.valid[0] // unit * unit
        stride = min(chance.choice([row, row + unit, row + 4096]), most)
        base = start + chance.randrange(0, 4096, unit)
        if chance.random() < 0.3:
            return base + (self.valid[0] - 1) * stride, -stride
        return base, stride

    def nibbles(self, places, mask):
        """Each selected element, and its slice of memory's nibbles."""
        step = self.bits // 4
        for row in range(self.valid[0]):
            for column in range(self.valid[1]):
                pe = self.quarter(row, column) if len(places) > 1 else 0
                if mask[pe] == "1":
                    base, stride = places[pe]
                    at = 2 * (base - GM + row * stride) + column * step
                    yield (row, column), slice(at, at + step)

    def header(self):
        code = "NORM" if self.layout == "ND" else f"ND2{self.layout}"
        return f"B.DATR {code}, Zero"


def copy_through(chance, name, size, memory):
    """Steps that load a tile and store it; their effect is made in memory."""
    tile, shared = Tile(chance, size), name == "S0"
    room = 2 * size + 8192
    sources, targets = ([tile.place(chance, start + pe * room, room)
                         for pe in range(4 if shared else 1)]
                        for start in (GM, GM + LARGE))
    all_pes, some = ("1111", chance.choice(MASKS)) if shared else ("1000",) * 2
    values = {element: memory[at]
              for element, at in tile.nibbles(sources, all_pes)}
    for element, at in tile.nibbles(targets, some):
        memory[at] = values[element]
    return tile, sources, targets, all_pes, some


def swap_nibbles(data):
    return bytes(data).translate(bytes(n >> 4 | n << 4 & 255
                                       for n in range(256)))


@pytest.mark.parametrize("kind", ["local", "shared"])
def test_fuzz_transfers_against_a_model(pto, seeds, kind):
    before = tiles.noise(2 * LARGE)
    for seed in seeds(3):
        chance = random.Random(seed)
        memory = bytearray(swap_nibbles(before).hex().encode())
        steps = []
        for number, size in enumerate([65536, 8192, 2048] + [512, 128] * 8):
            tile, sources, targets, all_pes, some = copy_through(
                chance, "S0" if kind == "shared" else "t", size, memory)
            to, name, operation = (
                (f"S{number}", f"S{number}", "TSTORE.SPART")
                if kind == "shared" else ("t", "t#1", "TSTORE"))
            steps += [
                load(to, *zip(*sources), tile.header(), type=tile.type,
                     shape=(*tile.valid, tile.columns), mask=all_pes,
                     size=size),
                store(name, *zip(*targets), tile.header(), type=tile.type,
                      mask=some, operation=operation)]

        out = tiles.run(pto, steps, "-M", "virt,tile-capacity=1M",
                        pes=4 if kind == "shared" else 1, memory=before)
        assert not out.traps, seed
        same = out.after == swap_nibbles(bytes.fromhex(memory.decode()))
        assert same, seed


def test_a_store_to_a_device_is_one_access_an_element(pto):
    result = pto.run(f"""
        C.BSTART.STD; la text, ->s1; li 1, ->s2
        {load("t", None, 0, "B.IOR [s1, s2]", shape=(5, 1), type="U8")}
        {store("t#1", CONSOLE, 0, type="U8")}
        C.BSTART.STD RET; li 0, ->a0; C.BSTOP
    text: .ascii "tiles"
    """)
    assert (result.returncode, result.stdout) == (0, "tiles")


def test_a_load_reads_a_device(pto):
    ring = "C.BSTART.SYS; ssrset zero, ECONFIG\n" + tiles.only(
        [2], store_word(DOORBELL + 8, 1))
    out = tiles.run(pto, [
        ring, load("t", DOORBELL, shape=(1, 4), mask="0010"),
        store("t#1", GM, mask="0010")], pes=4, memory=b"\xff" * 16)
    assert out.after == bytes(8) + b"\1" + bytes(7)


def test_an_element_that_a_device_refuses_stops_the_whole_store(pto):
    """Row 0 is in RAM. With one PE there is no second doorbell."""
    out = tiles.run(pto, [load("t", GM, 8, shape=(2, 2)),
                          store("t#1", GM + OUT, DOORBELL - (GM + OUT))])
    assert out.traps == [Trap(0, 1, "DATA_PAGE_FAULT", DOORBELL + 4)]
    out.expect()


def test_read_only_memory_can_be_loaded_but_not_stored(pto):
    out = tiles.run(pto, [load("t", DEVICE_TREE), store("t#1", GM),
                          store("t#1", DEVICE_TREE)])
    assert out.traps == [Trap(0, 2, "DATA_PAGE_FAULT", DEVICE_TREE)]
    assert out.after[:4].hex() == "d00dfeed"


def test_rows_may_lie_on_both_sides_of_the_devices(pto):
    high = 0x1800_0000
    out = tiles.run(pto, [load("t", GM, 16, shape=(2, 4)),
                          store("t#1", GM + OUT, high),
                          load("t", GM + OUT + high, shape=(1, 4)),
                          store("t#1", GM + OUT + 16)], "-m", "512M")
    out.expect((OUT, 0, 32))


@pytest.mark.parametrize("writer", [
    store("t#1", None, 0, "B.IOR [s1, s2]", shape=(1, 2), type="U16"),
    store("t#1", None, 0, "B.IOR [s1, s2]", type="U16"),
    bundle("TEXPANDS U16", "B.IOT mask=1000, last, ->u<128B>", shape=(1, 1))
    + load("t", None, 0, "B.IOR [s3, s2]", shape=(1, 1))
    + bundle("MSCATTER U32", "B.IOT t#1, u#1, mask=1000, last", "B.IOR [s1]",
             shape=(1, 1)),
], ids=["one row", "several pages", "scatter"])
def test_a_store_over_translated_code_takes_effect(pto, writer):
    result = pto.run(f"""
        C.BSTART.STD; la old, ->s1; la new, ->s3; li 4096, ->s2
        mov ra, ->s4
        call function
        {load("t", None, 0, "B.IOR [s3, zero]", shape=(3, 2), type="U16")}
        {writer}
        C.BSTART.SYS; fence.i
        call function
        C.BSTART.STD; mov s4, ->ra
        ret
        .balign 4
    new: addi zero, 42, ->a0
        .balign 4096
    function: C.BSTART.STD RET; c.movr zero, ->a0
    old: addi zero, 1, ->a0
        C.BSTOP
        .skip 3 * 4096
    """)
    assert result.returncode == 42


@pytest.mark.parametrize("offset, lost", [(60, True), (64, False)])
def test_a_store_into_the_reserved_bytes_fails_the_sc(pto, offset, lost):
    result = pto.run(f"""
        {load("t", GM, shape=(1, 1))}
        C.BSTART.STD; li {GM}, ->s1; lr.d [s1], ->t
        {store("t#1", GM + offset)}
        C.BSTART.STD RET; sc.d zero, [s1], ->t; cmp.nei t#1, 0, ->a0; C.BSTOP
    """)
    assert result.returncode == lost


@pytest.mark.parametrize("kind, access", [
    ("read", load("u", GM, 64, shape=(2, 4))),
    ("write", store("t#1", GM, 64)),
    ("write", store("S0", GM + 48, 16, mask="1000",
                    operation="TSTORE.SPART", shape=(2, 4))),
], ids=["load", "store", "shared"])
def test_a_watchpoint_stops_before_any_effect(pto, kind, access):
    gdb = pto.debug(load("t", 0x8000, 16, shape=(2, 4)) + access + SPIN).gdb
    gdb.write(0x8000, b"\xff" * 32)
    gdb.watchpoint(GM + 32, 4, kind)  # between the rows
    gdb.watchpoint(GM + 68, 4, kind)
    assert f"watch:{GM + 68:x};" in gdb.cont()
    assert gdb.read(GM, 128) == bytes(128)


def test_a_stride_in_elements_draws_a_warning(pto):
    out = tiles.run(pto, [load("t", GM, stride, shape=(4, 8), type="FP32")
                          for stride in (32, 0, -32, 8)])
    warning, frame = out.stderr.splitlines()
    assert warning == (
        "PE0: TLOAD: a stride of 8 bytes is shorter than a row of 8 FP32 "
        "elements, 32 bytes; strides count bytes, not elements")
    assert " in _start at " in frame


@pytest.mark.parametrize("mask, pes, warnings", [
    ("1000", 4, 1), ("1000", 1, 0), ("1111", 4, 0), ("0000", 4, 0)])
def test_a_skipped_bundle_is_told_once(pto, mask, pes, warnings):
    fill = bundle("TEXPANDS U32", f"B.IOT mask={mask}, last, ->t<128B>",
                  shape=(1, 32))
    said = tiles.run(pto, [fill, fill], pes=pes).stderr
    assert said.count(f"skips TEXPANDS, whose mask {mask}") == warnings


def test_a_move_or_store_needs_every_quarter(pto):
    out = tiles.run(pto, [
        bundle("TMOV.S2L.EXTRACT U32", "B.IOS S0, mask=1100",
               "B.IOT mask=1100, last, ->t<128B>", shape=(1, 32)),
        bundle("TMOV U32", "B.IOT t#1, mask=1100, last, ->u<128B>"),
        store("t#1", GM)])
    assert out.traps == [Trap(0, step, "BUNDLE_TRAP") for step in (1, 2)]
    assert out.stderr.count("t#1 has only quarters 1100") == 2


def test_a_bundle_is_checked_again_when_its_operands_change(pto):
    """One header, passed once, must not vouch for other tiles or shapes."""
    def add(columns=32):
        return bundle("TADD U32", "B.IOT t#1, u#1, mask=1000, last, ->m<128B>",
                      shape=(1, columns))

    out = tiles.run(pto, [load("t", GM), load("u", GM), add(), add(), add(16),
                          load("u", GM, type="S32"), add(),
                          load("u", GM), add(),
                          tiles.handoff("TFREE", "t#1"), add()])
    assert [trap.step for trap in out.traps] == [4, 6, 10]
    assert "TADD: u#1 is S32 1x32 but t#1 is U32 1x32" in out.stderr


def test_bundles_are_traced(pto):
    out = tiles.run(pto, [load("t", GM, -64, shape=(2, 3, 4), type="FP16"),
                          store("t#1", None, type="FP16")],
                    "-trace", "pto_bundle")
    assert out.stderr.splitlines() == [
        "pto_bundle PE 0: TLOAD ->t<128B>, mask=1000: FP16 2x3 in 16x4, "
        f"base {GM:#x}, stride -64",
        "pto_bundle PE 0: TSTORE t#1, mask=1000: FP16 2x3 in 4 columns, "
        "base 0x0, stride 8"]
