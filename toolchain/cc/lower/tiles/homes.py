# SPDX-License-Identifier: GPL-2.0-or-later
"""Room in the frame for the tiles that are saved."""

import heapq
from collections import defaultdict

from .calls import CALLS
from .ir import WORD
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


def region_offset(value: Value) -> int | None:
    """A region that varies is kept after the rows, for the debugger."""
    if all(isinstance(part, int) for part in value.region):
        return None
    return saved_bytes(value) + -saved_bytes(value) % WORD


def _home_bytes(value: Value) -> int:
    offset = region_offset(value)
    return saved_bytes(value) if offset is None \
        else offset + WORD * len(value.region)


def share_homes(names: dict[Home, str], liveness: Liveness,
                rooms: dict[str, str]) -> list[str]:
    """IR that defines these names. Tiles that never meet have one room."""
    # setjmp may return again when the first of them is long dead.
    returns_twice = any(
        instruction.opcode in CALLS and 'setjmp' in instruction.callee()
        for block in liveness.program.order for instruction in block.code)
    code = []
    taken: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for home in sorted(names, key=lambda home: liveness.span[home.value]):
        first, last = liveness.span[home.value]
        size, name = _home_bytes(home.value), names[home]
        if taken[size] and taken[size][0][0] < first and not returns_twice:
            _, room = heapq.heappop(taken[size])
            code.append(f'  {name} = getelementptr i8, ptr {room}, i64 0')
        else:
            room = name
            code.append(f'  {name} = alloca [{size} x i8], align 16')
        rooms[name] = room
        heapq.heappush(taken[size], (last, room))
    return code
