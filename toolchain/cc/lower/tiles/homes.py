# SPDX-License-Identifier: GPL-2.0-or-later
"""Room in the frame for the tiles that are saved."""

import heapq
from collections import defaultdict

from .calls import CALLS
from .liveness import Liveness
from .model import Home
from .program import Value


def saved_bytes(value: Value) -> int:
    """The valid region is saved with no gaps between its rows."""
    tile, (rows, columns, _) = value.description, value.region
    if isinstance(rows, int) and isinstance(columns, int):
        return rows * tile.row_bytes(columns)
    # An odd number of nibbles takes half a byte more.
    return tile.size * (2 if tile.bits == 4 else 1)


def share_homes(names: dict[Home, str], liveness: Liveness) -> list[str]:
    """IR that defines these names. Tiles that never meet have one home."""
    # setjmp may return again when the first of them is long dead.
    returns_twice = any(
        instruction.opcode in CALLS and 'setjmp' in instruction.callee()
        for block in liveness.program.order for instruction in block.code)
    code = []
    taken: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for home in sorted(names, key=lambda home: liveness.span[home.value]):
        first, last = liveness.span[home.value]
        size, name = saved_bytes(home.value), names[home]
        if taken[size] and taken[size][0][0] < first and not returns_twice:
            _, room = heapq.heappop(taken[size])
            code.append(f'  {name} = getelementptr i8, ptr {room}, i64 0')
        else:
            room = name
            code.append(f'  {name} = alloca [{size} x i8], align 16')
        heapq.heappush(taken[size], (last, room))
    return code
