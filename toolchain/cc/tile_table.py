# SPDX-License-Identifier: GPL-2.0-or-later
"""Where tile variables are: the section that -g adds, and pto-gdb reads.

DWARF cannot name an entry of a hand. So it only identifies each tile of a
variable: by its address if the variable is in the frame, or else by a constant
that stands in its first word. A function's table has the rest:

    8 bytes         the number of rows
    8 bytes         the length of the text
    8 bytes each    the address at which each row starts; the last is the end
    text            a Table, as JSON
"""

import json
import struct
from typing import Iterator, NamedTuple

SECTION = '.debug_pto_tiles'
# In DWARF a tile of C is this structure, whose one member has its real type.
OPAQUE_TILE = 'pto_tile'

# A set of places is a number. It has a bit for each entry of the four hands,
# then these, and then one for each home.
HAND_NAMES = 'tumn'
HAND_DEPTH = 16
ALL_HANDS = (1 << len(HAND_NAMES) * HAND_DEPTH) - 1
# No path has set the variable; every path has.
UNSET, SET = ALL_HANDS + 1, ALL_HANDS + 1 << 1
# The variable is a C++ object, whose own bytes are up to date.
IN_MEMORY = SET << 1
FIRST_HOME = IN_MEMORY << 1

# A register's number in RISC-V, and an offset from it.
FrameAddress = tuple[int, int]


def entry_bit(name: str) -> int:
    return 1 << HAND_NAMES.index(name[0]) * HAND_DEPTH + int(name[2:]) - 1


def entry_names(places: int) -> list[str]:
    return [f'{HAND_NAMES[n // HAND_DEPTH]}#{n % HAND_DEPTH + 1}'
            for n in range(ALL_HANDS.bit_length()) if places >> n & 1]


class SavedTile(NamedTuple):
    """What a home holds: rows with no gaps between them."""
    type: str
    bits: int
    # Its rows, columns and mask; or the offset of three words that have them.
    region: list[int] | int


class Table(NamedTuple):
    # The constant of the first tile. Those of the others follow it.
    identity: int
    tiles: list[FrameAddress | None]
    homes: list[tuple[FrameAddress | None, SavedTile]]
    # For each row, the tiles whose places change, and those in hexadecimal.
    changes: list[list[tuple[int, str]]]


def assembly(labels: list[str], table: Table) -> str:
    """The section goes wherever the code does, or is dropped with it."""
    text = json.dumps(table, separators=(',', ':'))
    return '\n'.join([
        f'\t.section\t{SECTION},"o",@progbits,{labels[0]}',
        f'\t.8byte\t{len(labels)}, {len(text)}',
        *(f'\t.8byte\t{label}' for label in labels),
        f'\t.ascii\t{json.dumps(text)}', ''])


def tables_in(section: bytes) -> Iterator[tuple[tuple[int, ...], bytes]]:
    """The addresses and the text of each."""
    at = 0
    while at < len(section):
        rows, length = struct.unpack_from('<QQ', section, at)
        addresses = struct.unpack_from(f'<{rows}Q', section, at + 16)
        at += 16 + 8 * rows + length
        yield addresses, section[at - length:at]
