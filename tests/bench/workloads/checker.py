# SPDX-License-Identifier: GPL-2.0-or-later
"""What check=on costs, beside the same run without it."""

from functools import partial

from ..lab import RELEASES, Command, Lab, Measure
from ..row import Row
from .programs import LUA

PEER = "check=off"
SIDES = ("on", "off")
TILES, SCALARS, MEMORY = 1 / 5, 1 / 20, 1 / 3


def commands(lab: Lab, work: str, pes: int, turns: int) -> list[Command]:
    elf = lab.pto_program("checked.c", "-O2", "-w", "-fno-strict-aliasing",
                          f"-DWORK={work}")
    return [lab.pto(elf, "-smp", pes, "-append", turns, "-M", f"check={side}")
            for side in SIDES]


def time_of(work: str, pes: int, turns: int,
            lab: Lab) -> tuple[Measure, Measure]:
    on, off = map(lab.seconds, commands(lab, work, pes, turns))
    return on, off


def time_of_lua(pes: int, lab: Lab) -> tuple[Measure, Measure]:
    elf = LUA.for_pto(lab)
    on, off = (lab.seconds(lab.pto(elf, "-smp", pes, "-M", f"check={side}"))
               for side in SIDES)
    return on, off


def memory(work: str, pes: int, lab: Lab) -> tuple[Measure, Measure]:
    on, off = map(lab.peak_memory, commands(lab, work, pes, 1))
    return on, off


ROWS = [
    Row("checked strided tiles, 4 PEs", "s", PEER, TILES,
        partial(time_of, "product", 4, 40)),
    Row("checked tile copies, 4 PEs", "s", PEER, TILES,
        partial(time_of, "copy", 4, 40)),
    Row("checked tiles with halos, 4 PEs", "s", PEER, TILES,
        partial(time_of, "halo", 4, 200)),
    Row("checked tiles by ticket, 4 PEs", "s", PEER, TILES,
        partial(time_of, "scale", 4, 1000)),
    Row("checked windows by ticket, 4 PEs", "s", PEER, TILES,
        partial(time_of, "window", 4, 200)),
    Row("checked motion search, 4 PEs", "s", PEER, TILES,
        partial(time_of, "match", 4, 15)),
    Row("checked wavelet in place, 4 PEs", "s", PEER, TILES,
        partial(time_of, "wavelet", 4, 1000)),
    Row("checked rows of a table, 64 PEs", "s", PEER, TILES,
        partial(time_of, "embed", 64, 6)),
    Row("checked gathers, 4 PEs", "s", PEER, TILES,
        partial(time_of, "gather", 4, 60)),
    Row("checked gathers of bytes, 4 PEs", "s", PEER, TILES,
        partial(time_of, "gather_bytes", 4, 60)),
    Row("checked scatters, 4 PEs", "s", PEER, TILES,
        partial(time_of, "scatter", 4, 60)),
    Row("checked unrolled scatters, 8 PEs", "s", PEER, TILES,
        partial(time_of, "unrolled", 8, 100)),
    Row("checked sparse updates, 4 PEs", "s", PEER, TILES,
        partial(time_of, "update", 4, 80)),
    Row("checked small updates, 4 PEs", "s", PEER, TILES,
        partial(time_of, "small_update", 4, 25)),
    Row("checked small moves by ticket, 4 PEs", "s", PEER, TILES,
        partial(time_of, "small_move", 4, 50)),
    Row("checked large moves by ticket, 4 PEs", "s", PEER, TILES,
        partial(time_of, "large_move", 4, 10)),
    Row("checked lookups, 64 PEs", "s", PEER, TILES,
        partial(time_of, "look_up", 64, 2)),
    Row("checked atomic sums, 4 PEs", "s", PEER, TILES,
        partial(time_of, "count", 4, 15), releases=RELEASES[1:]),
    Row("checked histogram, 4 PEs", "s", PEER, TILES,
        partial(time_of, "histogram", 4, 40), releases=RELEASES[1:]),
    Row("checked scalar loop, 4 PEs", "s", PEER, SCALARS,
        partial(time_of, "stencil", 4, 70)),
    Row("checked scalar lookups, 4 PEs", "s", PEER, SCALARS,
        partial(time_of, "scalar_look_up", 4, 20)),
    Row("checked memset and memcpy, 4 PEs", "s", PEER, SCALARS,
        partial(time_of, "blocks", 4, 2000)),
    Row("checked strings, 4 PEs", "s", PEER, SCALARS,
        partial(time_of, "strings", 4, 300)),
    Row("checked Lua", "s", PEER, SCALARS, partial(time_of_lua, 1),
        needs=(LUA.target(),)),
    Row("checked memory, 4 PEs", "MiB", PEER, MEMORY,
        partial(memory, "fill", 4)),
    Row("checked lookups' memory, 64 PEs", "MiB", PEER, MEMORY,
        partial(memory, "look_up", 64)),
]
