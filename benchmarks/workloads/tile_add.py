# SPDX-License-Identifier: GPL-2.0-or-later
"""TADD of two 16 KiB tiles, beside a native loop."""

import random
import struct

from ..lab import Command, Lab, Measure
from ..row import Row

ELEMENTS = 4096
TURNS = 1_000_000


def tile_add(lab: Lab) -> tuple[Measure, Measure]:
    values = random.Random(0)
    data = lab.new_file(".bin")
    data.write_bytes(struct.pack(
        f"<{ELEMENTS}f", *(values.uniform(-1, 1) for _ in range(ELEMENTS))))
    native = lab.native_program("tile-add.c")

    def ours(turns: int) -> Command:
        return lab.pto(lab.pto_program(
            "tile-add.S", "-nostdlib", f"-DTURNS={turns}",
            f'-DDATA="{data.name}"'))

    return (lab.loop(ours, TURNS),
            lab.loop(lambda turns: [native, data, turns], TURNS))


ROWS = [Row("TADD FP32, running sum", "ns", "native loop", 0.7, tile_add)]
