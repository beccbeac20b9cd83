# SPDX-License-Identifier: GPL-2.0-or-later
"""The asm statements of the tile headers. <pto/tile-bundle.h> has their form.

    .pto.tile NAME / results / sources / scalars / rows columns k / options
"""

import re
from typing import NamedTuple

from ..ops import TILE_MARKER
from .bundles import Bundle
from .description import Description, describe
from .ir import Instruction, integer

MARKER = TILE_MARKER
# These stand for no bundle: the start and the end of a PTO_VALID, the path
# that skips an empty one, and the two questions about a tile's region.
BEGIN, END, EMPTY = 'BEGIN', 'END', 'EMPTY'
QUESTIONS = ('VALID_ROWS', 'VALID_COLUMNS')

_STATEMENT = re.compile(
    rf' asm [a-z ]*"{re.escape(MARKER)} ([^"]*)", "([^"]*)')
_OPERAND = re.compile(r'\$(\d+)')
_TILE = re.compile(r'\$(\d+):\$(\d+)')

# A number, or the name of an i64 of the IR.
Number = int | str


class Statement(NamedTuple):
    bundle: Bundle
    # Which of the statement's outputs are Local tiles.
    outputs: list[int]
    # The IR's operand for each Local source.
    sources: list[str]
    # The execution mask, and the tile that it merges with.
    masks: list[tuple[str, Description]]
    scalars: list[str]
    # Rows, columns and K, where PTO_VALID gives them.
    valid: tuple[Number | None, ...]


def is_statement(instruction: Instruction) -> bool:
    return instruction.opcode == 'call' and f'"{MARKER} ' in instruction.rest


def parse(instruction: Instruction) -> Statement:
    match = _STATEMENT.search(instruction.rest)
    assert match
    # An unused operand has the description 0, or lies beyond scalars=N.
    operands = [''] * match[2].count('=') + [
        argument.value for argument in instruction.arguments()]

    def filled(text: str) -> str:
        return _OPERAND.sub(lambda operand: operands[int(operand[1])], text)

    operation, *tiles, scalars, valid, options = \
        (match[1] + '/' * (5 - match[1].count('/'))).split('/', 5)
    results, sources = ([(int(at), describe(int(operands[int(number)])))
                         for at, number in _TILE.findall(part)
                         if operands[int(number)] != '0'] for part in tiles)
    bundle = Bundle(
        operation.strip(), tuple(tile for _, tile in results),
        options=tuple(filter(None,
                             filled(options).replace(' ', '').split(','))))
    count = len(sources) - int(bundle.setting('masks', '0'))
    sources, masks = sources[:count], sources[count:]
    bundle = bundle._replace(sources=tuple(tile for _, tile in sources))
    used = scalars.split()[:int(bundle.setting('scalars', '9'))]
    given = (integer(filled(word)) for word in valid.split() or ['-1'] * 3)
    return Statement(
        bundle, [at for at, tile in results if tile.shared is None],
        [operands[at] for at, tile in sources if tile.shared is None
         and bundle.operation != 'TPREFETCH'],
        [(operands[at], tile) for at, tile in masks],
        [f'i64 {filled(word)}' for word in used],
        tuple(None if extent == -1 else extent for extent in given))
