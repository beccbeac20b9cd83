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
              {"type": 200}, {"type": 24}, {"layout": 7}, {"layout": 4},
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
