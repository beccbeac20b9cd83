# SPDX-License-Identifier: GPL-2.0-or-later
"""C++ tiles in memory.

To clang such a tile is a vector, which its optimiser keeps in a value wherever
it can. The loads and stores that remain become TLOAD and TSTORE. The image has
the rows without gaps, after two words for the region if that varies.
"""

import re
from typing import Callable, NamedTuple, Sequence

from .description import Description, plain
from .ir import IMAGE, NAME, WORD, Instruction
from .statements import Number

_ELEMENT_BYTES = 16
_ARGUMENT = re.compile(rf'(<\d+ x fp128>) (?:noundef )?(%{NAME}|\w+)')
_CALL = re.compile(rf'(?m)^(  (?:%{NAME} = )?)(?:tail )?'
                   rf'((?:call|invoke) [^"\n]*@{NAME}\(.* x fp128>.*)')


class Access(NamedTuple):
    """IR to go first, and the operands of a transfer."""
    setup: list[str]
    scalars: list[str]
    valid: tuple[Number | None, ...]


def by_address(heading: str, body: str) -> tuple[str, str]:
    """-O3 passes a tile by value to a static function that only reads it."""
    first: list[str] = []

    def call(match: re.Match[str]) -> str:
        stores = []

        def argument(tile: re.Match[str]) -> str:
            room = f'%pto.argument.{len(first)}'
            first.append(f'  {room} = alloca {tile[1]}, align 16\n')
            stores.append(f'  store {tile[1]} {tile[2]}, ptr {room}\n')
            return f'ptr {room}'

        rest = _ARGUMENT.sub(argument, match[2])
        return ''.join(stores) + match[1] + rest

    body = _CALL.sub(call, body)
    for kind, name in _ARGUMENT.findall(heading):
        loaded = f'%pto.parameter.{len(first)}'
        body = re.sub(rf'{re.escape(name)}(?![-\w.$])', loaded, body)
        first.append(f'  {loaded} = load {kind}, ptr {name}\n')
    start = 0 if body[0] == ' ' else body.index('\n') + 1
    return (_ARGUMENT.sub(r'ptr \2', heading),
            body[:start] + ''.join(first) + body[start:])


def as_bytes(transfer: Instruction) -> Description:
    """For a tile that is only copied, so that nothing tells its type."""
    return plain('U8', 8, int(IMAGE.findall(transfer.rest)[0]), _ELEMENT_BYTES)


def _word(transfer: Instruction, number: int, name: str) -> str:
    return (f'  {name} = getelementptr i8, {transfer.operands()[1]}, '
            f'i64 {number * WORD}')


def access(transfer: Instruction, tile: Description,
           new_name: Callable[[], str]) -> Access:
    stride = f'i64 {tile.row_bytes(tile.columns)}'
    if not tile.varies:
        return Access([], [transfer.operands()[1], stride], (None,) * 3)
    elements = new_name()
    setup = [_word(transfer, 2, elements)]
    valid: list[Number | None] = [None] * 3
    # An image that nothing has written may be loaded, if only to be copied.
    for n, most in enumerate((tile.rows, tile.columns)
                             * (transfer.opcode == 'load')):
        valid[n] = name = new_name()
        setup += (_word(transfer, n, f'{name}.at'),
                  f'  {name}.any = load volatile i64, ptr {name}.at',
                  f'  {name}.fits = icmp ule i64 {name}.any, {most}',
                  f'  {name} = select i1 {name}.fits, i64 {name}.any, i64 0')
    return Access(setup, [f'ptr {elements}', stride], tuple(valid))


def store_region(store: Instruction, extents: Sequence[Number],
                 new_name: Callable[[], str]) -> list[str]:
    lines = []
    for n, extent in enumerate(extents[:2]):
        name = new_name()
        lines += [_word(store, n, name), f'  store i64 {extent}, ptr {name}']
    return lines
