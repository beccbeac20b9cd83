# SPDX-License-Identifier: GPL-2.0-or-later
"""The numbers that the bits of a tile stand for: see docs/numerics.md."""

import functools
import math
import struct
from typing import NamedTuple

import gdb

# Exponent bits, fraction bits and bias.
_FINITE = {'E4M3': (4, 3, 7), 'E3M2': (3, 2, 3), 'E2M3': (2, 3, 1),
           'E2M1X2': (2, 1, 1), 'E1M2X2': (1, 2, 1), 'HIF4X2': (1, 2, 1)}
# Fraction bits and bias.
_SCALES = {'E8M0': (0, 127), 'E6M2': (2, 48), 'RCPE6M2': (2, 48)}
# The others are the top bits of one of these formats.
_WIDER = {'FP64': 'd', 'FP16': 'e', 'E5M2': 'e'}
_UNUSED_BITS = {'TF32': 13, 'HF32': 12}
# By the width of the exponent: the first code, and the bits of fraction.
_HIF8_RANGES = ((0x08, 3), (0x10, 3), (0x20, 3), (0x40, 2), (0x60, 1))
_HIF8_INFINITY = 0x6f
_INTEGER_CODES = {8: 'b', 16: 'h', 32: 'i', 64: 'q'}


def _hif8(bits: int) -> float:
    sign, body = -1 if bits & 0x80 else 1, bits & 0x7f
    if not body:
        return math.nan if bits else 0.0
    if body == _HIF8_INFINITY:
        return sign * math.inf
    if body < _HIF8_RANGES[0][0]:
        return math.ldexp(sign, body - 23)
    width = sum(body >= first for first, _ in _HIF8_RANGES) - 1
    places = _HIF8_RANGES[width][1]
    field, leading = body >> places & (1 << width) - 1, 1 << width >> 1
    exponent = -field if field & leading else field | leading
    return math.ldexp(sign * (body % (1 << places) + (1 << places)),
                      exponent - places)


@functools.lru_cache(1 << 16)
def number(kind: str, width: int, bits: int) -> int | float:
    if kind[0] in 'SU':
        return bits - (bits >> width - 1 << width) * (kind[0] == 'S')
    if kind == 'HIF8':
        return _hif8(bits)
    if kind in _SCALES:
        places, bias = _SCALES[kind]
        exponent, fraction = divmod(bits, 1 << places)
        scale = math.ldexp(fraction + (1 << places), exponent - bias - places)
        return math.nan if bits == 0xff \
            else 1 / scale if kind == 'RCPE6M2' else scale
    if kind in _FINITE:
        size, places, bias = _FINITE[kind]
        sign, body = divmod(bits, 1 << size + places)
        exponent = max(body >> places, 1)
        return math.nan if kind == 'E4M3' and body == 0x7f else math.ldexp(
            body - (exponent - 1 << places), exponent - bias - places) \
            * (-1 if sign & 1 else 1)
    bits &= -1 << _UNUSED_BITS.get(kind, 0)
    code = _WIDER.get(kind, 'f')
    size = struct.calcsize(code)
    return float(struct.unpack(f'<{code}', (bits << size * 8 - width).to_bytes(
        size, 'little'))[0])


def unpack(data: bytes, width: int, count: int) -> list[int]:
    """The first elements of a row in memory."""
    if width < 8:
        return [data[n // 2] >> n % 2 * 4 & 15 for n in range(count)]
    return list(struct.unpack_from(
        f'<{count}{_INTEGER_CODES[width].upper()}', data))


class Elements(NamedTuple):
    """The valid region of a tile, as bits."""
    type: str
    width: int
    rows: list[list[int]]

    def numbers(self) -> list[list[int | float]]:
        return [[number(self.type, self.width, bits) for bits in row]
                for row in self.rows]

    def array(self) -> gdb.Value:
        """A float holds the numbers of all the narrower formats."""
        if self.type[0] in 'SU':
            width, is_signed = max(self.width, 8), self.type[0] == 'S'
            code = _INTEGER_CODES[width] if is_signed \
                else _INTEGER_CODES[width].upper()
            element = gdb.selected_inferior().architecture().integer_type(
                width, is_signed)
        else:
            code = 'd' if self.width == 64 else 'f'
            element = gdb.lookup_type('double' if code == 'd' else 'float')
        columns = len(self.rows[0])
        return gdb.Value(   # type: ignore[call-arg]
            b''.join(struct.pack(f'<{columns}{code}', *row)
                     for row in self.numbers()),    # type: ignore[arg-type]
            element.array(columns - 1).array(len(self.rows) - 1))

    def _text(self, bits: int) -> str:
        """The fewest digits that read back exactly, as the monitor prints."""
        exact = number(self.type, self.width, bits)
        if isinstance(exact, int):
            return str(exact)
        code = 'd' if self.width == 64 else 'f'
        for digits in range(6, 17):
            text = f'{exact:.{digits}g}'
            if struct.pack(code, float(text)) == struct.pack(code, exact):
                return text
        return repr(exact)

    def listing(self, as_bits: bool) -> str:
        rows = [[f'{bits:0{-(-self.width // 4)}x}' if as_bits
                 else self._text(bits) for bits in row] for row in self.rows]
        widest = max(len(word) for row in rows for word in row)
        return ''.join(
            f'{n:4}:{"".join(word.rjust(widest + 1) for word in row)}\n'
            for n, row in enumerate(rows))
