# SPDX-License-Identifier: GPL-2.0-or-later
"""Saved tiles: what no guest can make is refused, and the rest carries on."""

import struct
from pathlib import Path

import pytest

from support.board import (CONSOLE, EXIT, READ, SPIN, host_call,
                           store as store_word)
from support.tiles import GM, load, store


# A descriptor's fields, in the order in which they are saved.
FORMAT = ">I4H8B"
LOCAL = dict(size=1024, rows=32, columns=8, valid_rows=3, valid_columns=5,
             type=25, layout=0, predicate=0, mask=8, defined=15, pad=3, slot=0,
             counted=0)
SHARED = {**LOCAL, "size": 2048, "rows": 64}
MACHINE = ["-m", 8]


def packed(descriptor):
    return struct.pack(FORMAT, *descriptor.values())


def saved_at_prompt(pto, before, after, *options):
    """A state, saved while the program waits for input between two parts."""
    machine = pto.start(before + store_word(CONSOLE, ord("?"))
                        + host_call(READ, 0, GM, 1) + after,
                        *MACHINE, *options)
    machine.expect("?")
    return Path(machine.save().removeprefix("file:"))


def test_impossible_descriptors_are_refused(pto):
    shape = {"shape": (3, 5, 8)}
    path = saved_at_prompt(pto, load("t", GM, size=1024, **shape)
                           + load("S9", GM, size=2048, **shape), SPIN)
    state = path.read_bytes()
    either = [{"size": 1000}, {"size": 64}, {"size": 1 << 31}, {"rows": 128},
              {"columns": 6}, {"columns": 0}, {"valid_rows": 65},
              {"valid_rows": 0}, {"valid_columns": 9}, {"type": 15},
              {"type": 200}, {"type": 24}, {"layout": 2}, {"layout": 6},
              {"layout": 22}, {"layout": 32},
              {"predicate": 1}, {"mask": 0}, {"mask": 16}, {"defined": 16},
              {"pad": 4}]
    for good, message, changes in [
        (LOCAL, "gives PE0 a Local tile that cannot exist",
         [{"counted": 1}, {"size": 1 << 17, "rows": 4096},
          {"predicate": 1, "type": 27, "rows": 2048}]),
        (SHARED, "has an S9 that cannot exist",
         [{"defined": 0}, {"size": 1 << 18, "rows": 8192, "mask": 15}]),
    ]:
        assert state.count(packed(good)) == 1
        for change in either + changes:
            path.write_bytes(state.replace(packed(good),
                                           packed({**good, **change})))
            result = pto.run(None, *MACHINE, "-incoming", f"file:{path}")
            assert result.returncode == 1, change
            assert message in result.stderr, change


@pytest.mark.parametrize("capacity, status", [(1152, 0), (1151, 1)])
def test_what_was_live_is_remembered(pto, capacity, status):
    """Only the read after the restart shows that t#1 lived beside u#1."""
    options = ["-M", f"virt,tile-capacity={capacity}"]
    path = saved_at_prompt(pto, load("t", GM) + load("u", GM, size=1024),
                           store("t#1", GM) + host_call(EXIT, 0), *options)
    result = pto.run(None, *MACHINE, *options, "-incoming", f"file:{path}",
                     input="!")
    assert result.returncode == status
    assert ("1152 bytes were live at once" in result.stderr) == bool(status)


# Likewise the fields of a header, up to its last binding.
HEADER = dict(
    unit=5, selector=1, dtype=17, trace=0, has_catr=1, has_datr=0, has_fpatr=0,
    has_ior=1, has_hint=0, has_lb0=1, has_lb1=0, has_lb2=0, has_zero_mask=0,
    has_last=1, atomic=0, acquire=0, release=0, far=1, dr=0, trap=0,
    **{f"datr{n}": 0 for n in range(7)}, **{f"fpatr{n}": 0 for n in range(9)},
    rs0=3, rs1=4, rs2=0, rd=0, tiles=1, tile_mask=8, shared=0, shared_mask=0,
    sources=2, source0=0, source1=17, size=2, hand=2)


def test_a_header_is_its_encodings_and_must_be_possible(pto):
    elf = pto.assemble("""
        BSTART.TSUB S32; B.CATR far; C.B.DIMI 8, ->lb0
        B.IOT t#1, u#2, mask=1000, last, ->m<256B>; B.IOR [a1, a2]
    here: C.B.DIMI 8, ->lb1
    """)
    machine = pto.debug(elf, *MACHINE)
    machine.gdb.run_to(pto.symbols(elf)["here"])
    path = Path(machine.save().removeprefix("file:"))
    state, good = path.read_bytes(), bytes(HEADER.values())
    assert state.count(good) == 1
    for change in [{"unit": 4}, {"unit": 0}, {"selector": 5}, {"dtype": 15},
                   {"selector": 200}, {"dtype": 31}, {"trace": 1},
                   {"has_catr": 0}, {"has_fpatr": 1}, {"has_ior": 0},
                   {"datr0": 1}, {"rs0": 24}, {"tile_mask": 0},
                   {"tile_mask": 16}, {"shared_mask": 8}, {"sources": 3},
                   {"source1": 64}, {"size": 11}, {"hand": 4}]:
        path.write_bytes(state.replace(good,
                                       bytes({**HEADER, **change}.values())))
        result = pto.run(None, *MACHINE, "-incoming", f"file:{path}")
        assert result.returncode == 1, change
        assert "PE0 a header that cannot exist" in result.stderr, change
