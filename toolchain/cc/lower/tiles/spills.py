# SPDX-License-Identifier: GPL-2.0-or-later
"""Tiles that are live across a call wait in the caller's frame.

Only clang can enlarge a frame.  So a function that turns out to need room is
compiled again, with an array, and a statement on each side of every call.
"""

import re
from typing import Iterable, Mapping

from .bundles import MARKER, Bundle, write
from .description import Description

SPILL = 'SPILL'
RELOAD = 'RELOAD'
_ALIGNMENT = 16
_DEFINITION = re.compile(r'(?ms)^(define [^@\n]*@([\w.$]+)\([^\n]*\n)(.*?^})')
# setjmp returns again when the room has other tiles in it.
_CALL = re.compile(r'(?m)^  (?:%\S+ = )?(?:(?:no)?tail )?call '
                   r'(?!.*( asm |@llvm\.|setjmp))'
                   r'(?:[^@\n]*@([\w.$]+)\()?.*?(, !dbg !\d+)?(, !\w+ !\d+)*$')


def _bracket(call: re.Match[str]) -> str:
    def statement(operation: str) -> str:
        # Its position keeps clang from merging one with another.
        return (f'  call void asm sideeffect "{MARKER} {operation} / / / $0 / '
                f'/ callee={call[2] or "?"}, at={call.start()}", '
                f'"r,~{{x5}},~{{x6}},~{{memory}}"(ptr %pto.room)'
                f'{call[3] or ""}')
    return '\n'.join((statement(SPILL), call[0], statement(RELOAD)))


def with_room(ir: str, sizes: Mapping[str, int]) -> str:
    def change(function: re.Match[str]) -> str:
        heading, name, body = function.groups()
        if name not in sizes:
            return function[0]
        return (f'{heading}  %pto.room = alloca [{sizes[name] or 1} x i8], '
                f'align {_ALIGNMENT}\n{_CALL.sub(_bracket, body)}')
    return _DEFINITION.sub(change, ir) if sizes else ir


def room_for(tiles: Iterable[Description]) -> int:
    return sum(size + -size % _ALIGNMENT
               for size in (tile.rows * tile.row_bytes for tile in tiles))


def transfer(tile: Description, base: str, offset: int, names: list[str],
             hands: list[str]) -> list[str]:
    """Store the tile of that name, or load it to that hand."""
    bundle = Bundle('TSTORE', sources=(tile,)) if names \
        else Bundle('TLOAD', results=(tile,))
    return ['C.BSTART.STD', f'hl.addi\t{base}, {offset}, ->x0',
            f'li\t{tile.row_bytes}, ->x1',
            *write(bundle._replace(scalars=('x0', 'x1')), names, hands)]
