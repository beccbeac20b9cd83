# SPDX-License-Identifier: GPL-2.0-or-later
"""A test for each rule of access that ADR 0056 decides.

Those of its rules that concern encodings are in test_encodings.py.
"""

import pytest

from support import tiles
from support.tiles import (GM, MASKS, NOWHERE, Trap, bundle, load, on_all,
                           store)

OUT = 0x2000

# A Shared tile whose quarters have two rows of 16 bytes each.
TILE = {"shape": (8, 4), "mask": "1111"}
FILL = load("S0", GM, 16, **TILE)


def quarters(mask):
    return [pe for pe in range(4) if mask[pe] == "1"]


def test_each_pe_loads_from_its_own_base_and_stride(pto):
    bases, strides = [0, 0x400, 0x900, 0x1000], [16, 40, -24, 100]
    out = tiles.run(pto, [
        load("S0", [GM + base for base in bases], strides, **TILE),
        store("S0", GM + OUT, 16, mask="1111")], pes=4)
    out.expect(*[(OUT + 16 * row, bases[row // 2] + row * strides[row // 2],
                  16) for row in range(8)])


def test_each_pe_stores_to_its_own_base_and_stride(pto):
    bases, strides = [0x2000, 0x2400, 0x2900, 0x3000], [16, 40, -24, 100]
    out = tiles.run(pto, [FILL, store("S0", [GM + base for base in bases],
                                      strides, mask="1111")], pes=4)
    out.expect(*[(bases[row // 2] + row * strides[row // 2], 16 * row, 16)
                 for row in range(8)])


def test_local_transfers_use_private_registers_too(pto):
    out = tiles.run(pto, [
        load("t", [GM + 0x100 * pe for pe in range(4)], mask="1111"),
        store("t#1", [GM + OUT + 0x200 * pe for pe in range(4)], mask="1111"),
    ], pes=4)
    out.expect(*[(OUT + 0x200 * pe, 0x100 * pe, 128) for pe in range(4)])


@pytest.mark.parametrize("base, stride", [("s5", "x0"), ("sp", "a7")])
def test_selectors_are_absolute(pto, base, stride):
    out = tiles.run(pto, [
        tiles.put(base, GM + 64) + tiles.put(stride, 32)
        + load("t", None, 0, f"B.IOR [{base}, {stride}]", shape=(2, 4)),
        store("t#1", GM + OUT, 16)])
    out.expect((OUT, 64, 16), (OUT + 16, 96, 16))


@pytest.mark.parametrize("type", ["U8", "FP16", "FP32", "S64"])
def test_the_stride_counts_bytes(pto, type):
    size = tiles.BITS[type] // 8
    out = tiles.run(pto, [load("t", GM, 24, shape=(3, 1), type=type),
                          store("t#1", GM + OUT, 40, type=type)])
    out.expect(*[(OUT + 40 * row, 24 * row, size) for row in range(3)])


@pytest.mark.parametrize("tile, name, pes", [("t", "t#1", 1), ("S0", "S0", 4)])
def test_omitted_registers_mean_base_zero_and_dense_rows(pto, tile, name, pes):
    """A dense row has the physical columns: here 16 bytes, not 12."""
    narrow = {"shape": (8, 3, 4), "mask": "1111"}
    out = tiles.run(pto, [
        load(tile, GM, 12, **narrow), store(name, None, mask="1111"),
        load("u", 0, 16, **narrow), store("u#1", GM + OUT, 12, mask="1111"),
        load(tile, None, **narrow),
        store(name, GM + OUT + 0x100, 12, mask="1111")], pes=pes)
    out.expect((OUT, 0, 96), (OUT + 0x100, 0, 96))


@pytest.mark.parametrize("tile, name, pes", [("t", "t#1", 1), ("S0", "S0", 4)])
def test_an_encoded_zero_stride_stays_zero(pto, tile, name, pes):
    out = tiles.run(pto, [
        tiles.put("a1", GM) + load(tile, None, 0, "B.IOR [a1, zero]", **TILE),
        store(name, GM + OUT, 16, mask="1111")], pes=pes)
    out.expect(*[(OUT + 16 * row, 0, 16) for row in range(8)])


def test_four_bit_columns_select_a_byte_and_a_nibble(pto):
    memory = bytes.fromhex("21436587") + bytes(12) + b"\xff" * 8
    out = tiles.run(pto, [load("t", GM, 2, shape=(2, 3, 4), type="U4X2"),
                          store("t#1", GM + 16, 4, type="U4X2")],
                    memory=memory)
    assert out.after[16:].hex() == "21f3ffff65f7ffff"


@pytest.mark.parametrize("mask", MASKS[:-1])
def test_a_shared_store_needs_all_four_pes(pto, mask):
    out = tiles.run(pto, [FILL, store("S0", GM + OUT, 16, mask=mask)], pes=4)
    assert out.traps == on_all(1, "BUNDLE_TRAP", pes=quarters(mask))
    assert set(out.rules) == {"all-pes"}
    out.expect()


@pytest.mark.parametrize("mask", MASKS)
def test_a_partial_store_takes_any_nonzero_mask(pto, mask):
    bases = [GM + OUT if pe == "1" else NOWHERE for pe in mask]
    out = tiles.run(pto, [FILL, store("S0", bases, 16, mask=mask,
                                      operation="TSTORE.SPART")], pes=4)
    assert not out.traps
    out.expect(*[(OUT + 32 * pe, 32 * pe, 32) for pe in quarters(mask)])


@pytest.mark.parametrize("operation", ["TSTORE", "TSTORE.SPART"])
def test_mask_zero_does_nothing_at_all(pto, operation):
    """It checks no shape or address, and waits for no PE."""
    nothing = [store("S0", base, 16, mask="0000", operation=operation,
                     shape=shape) for base, shape in ((GM + OUT, ()),
                                                      (NOWHERE + 1, (0, 99)))]
    out = tiles.run(pto, [FILL, *(tiles.only([2], step) for step in nothing)],
                    pes=4)
    assert (out.traps, out.stderr) == ([], "")
    out.expect()


@pytest.mark.parametrize("bad", range(4))
@pytest.mark.parametrize("base, name", [(NOWHERE, "DATA_PAGE_FAULT"),
                                        (GM + 2, "DATA_ALIGN_FAULT")])
def test_every_access_is_checked_before_any_effect(pto, bad, base, name):
    def bases(good):
        return [base if pe == bad else good for pe in range(4)]

    out = tiles.run(pto, [
        FILL, store("S0", bases(GM + OUT), 16, mask="1111"),
        load("S0", bases(GM + 0x800), 16, **TILE),
        store("S0", GM + 0x3000, 16, mask="1111")], pes=4)
    assert out.traps == sorted(on_all(1, name, base + 32 * bad)
                               + on_all(2, name, base + 32 * bad))
    out.expect((0x3000, 0, 128))


def test_a_store_whose_last_element_faults_writes_nothing(pto):
    end = 4 << 20
    out = tiles.run(pto, [
        load("t", GM, 8, shape=(2, 2)),
        store("t#1", GM + OUT, end - 4 - (GM + OUT))], "-m", "4M")
    assert out.traps == [Trap(0, 1, "DATA_PAGE_FAULT", end)]
    assert "row 1, column 1 writes 4 bytes at 0x400000" in out.stderr
    out.expect()


def test_a_collective_can_be_run_again_after_its_fault(pto):
    repair = f"""
        C.BSTART.SYS; la repair, ->t; ssrset t#1, EVBASE
        BSTART DIRECT, 1f
    repair:
        C.BSTART.SYS; li {GM}, ->a1; addi s1, 1, ->s1; acre 0
    1:  C.BSTART.STD
    """
    out = tiles.run(pto, [
        repair, load("S0", [GM + 64, GM + 64, NOWHERE, GM + 64], 16, **TILE),
        store("S0", GM + OUT, 16, mask="1111")], pes=4)
    assert out.rules == ["mapped"] * 4
    out.expect((OUT, 0, 128))


def test_an_access_belongs_to_the_pe_of_its_quarter(pto):
    """Only a PE's own store fails its SC if it leaves the value as it was."""
    out = tiles.run(pto, [
        FILL, f"li {GM + 96}, ->s1; lr.w [s1], ->s2",
        store("S0", GM, 16, mask="1111"), f"""
        sc.w s2, [s1], ->t; cmp.nei t#1, 0, ->t
        li {GM + OUT}, ->t; sb t#2, [t#1, s0]"""], pes=4)
    assert list(out.after[OUT:OUT + 4]) == [0, 0, 1, 1]


def test_a_local_binding_never_names_a_shared_tile(pto):
    out = tiles.run(pto, [FILL, bundle("TSTORE.SPART U32",
                                       "B.IOT t#1, mask=1111, last")])
    assert out.traps == [Trap(0, 1, "BUNDLE_TRAP")]
    assert "TSTORE.SPART: it needs a B.IOS" in out.stderr


def test_pes_that_write_one_byte_are_reported(pto):
    """PE3's last row ends in the first element of PE1's first row."""
    bases = [GM + OUT, GM + OUT, GM + OUT, GM + OUT + 0x100]
    apart = store("S0", bases, 16, mask="1111")
    bases[1], bases[3] = GM + 0x3000 - 32, GM + 0x3000 + 4 - 128
    out = tiles.run(pto, [FILL, apart, store("S0", bases, 16, mask="1111")],
                    pes=4)
    assert not out.traps
    assert [line for line in out.stderr.splitlines() if line[0] != " "] == [
        "core 0: TSTORE of S0: PE1 and PE3 both write the "
        f"byte at {GM + 0x3000:#x}, in no defined order"]


def test_a_pe_that_overwrites_only_itself_is_not_reported(pto):
    out = tiles.run(pto, [FILL, store("S0", [GM + OUT + 16 * pe
                                             for pe in range(4)],
                                      0, mask="1111")], pes=4)
    assert out.stderr == ""
    out.expect(*[(OUT + 16 * pe, 32 * pe + 16, 16) for pe in range(4)])


def test_one_pe_is_told_once_where_the_other_quarters_go(pto):
    out = tiles.run(pto, [FILL, FILL, store("S0", GM + OUT, 16, mask="1000",
                                            operation="TSTORE.SPART")])
    assert out.stderr.count("use -smp 4") == 1
    out.expect((OUT, 0, 32))
