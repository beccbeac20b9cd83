# SPDX-License-Identifier: GPL-2.0-or-later
"""Where a value lies in an instruction, and how a number is put there."""

import enum
import functools

from ..host import ToolError
from ..record import Record

# Position and width of each piece, the least significant first.
Pieces = tuple[tuple[int, int], ...]


def width(pieces: Pieces) -> int:
    return sum(length for _, length in pieces)


def deposit(pieces: Pieces, value: int) -> int:
    word = 0
    for position, length in pieces:
        word |= (value & (1 << length) - 1) << position
        value >>= length
    return word


class Sign(enum.IntEnum):
    UNSIGNED = 0
    SIGNED = 1
    EITHER = 2


class Number(Record):
    """A field that holds (value - bias) >> shift."""
    pieces: Pieces
    sign: Sign = Sign.UNSIGNED
    shift: int = 0
    bias: int = 0

    @functools.cache
    def limits(self) -> tuple[int, int]:
        count = 1 << width(self.pieces)
        low = 0 if self.sign == Sign.UNSIGNED else -count // 2
        high = count // 2 if self.sign == Sign.SIGNED else count
        return ((low << self.shift) + self.bias,
                (high - 1 << self.shift) + self.bias)

    def encode(self, value: int, what: str = '') -> int:
        low, high = self.limits()
        if not low <= value <= high:
            raise ToolError(
                f'{what}{value} is out of range ({low} to {high})')
        if value - self.bias & (1 << self.shift) - 1:
            raise ToolError(
                f'{what}{value} is not a multiple of {1 << self.shift}')
        return deposit(self.pieces, value - self.bias >> self.shift)
