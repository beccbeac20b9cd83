# SPDX-License-Identifier: GPL-2.0-or-later
"""The type of a tile, as <pto/tile-description.h> packs it into a number."""

import functools
from typing import NamedTuple

from ....isa import tables

PREDICATE = 'predicate'
MATRIX_LAYOUTS = ('M16', 'M32', 'N8')
ALL_PES = 0b1111
_FRACTALS = ('ZN', 'NZ')
_LAYOUTS = ('ND', 'DN', *_FRACTALS, *MATRIX_LAYOUTS, PREDICATE)
# rows, columns, type, layout, physical columns, size, absent PEs, Shared
_FIELD_BITS = (16, 16, 5, 3, 4, 4, 4, 9)
# In place of a Shared tile's number.
_VARIES = 511
_LEAST_SIZE = 128
_CELL_BITS = 1024
_N8_COLUMNS = 8
_FRACTAL_ROWS = 16
_FRACTAL_ROW_BITS = 256


class Description(NamedTuple):
    type: str
    bits: int
    rows: int
    columns: int
    physical_rows: int
    physical_columns: int
    layout: str = 'ND'
    size: int = _LEAST_SIZE
    mask: int = ALL_PES
    shared: int | None = None
    # Of a C++ tile: whether its valid region is known only at run time.
    varies: bool = False

    def is_matrix(self) -> bool:
        return self.layout in MATRIX_LAYOUTS

    def row_bytes(self, columns: int) -> int:
        return _round_up(columns * self.bits, 8) // 8

    def resized(self, rows: int, columns: int) -> 'Description':
        """With this physical shape, or more rows if that is too small."""
        if self.layout in _FRACTALS:
            rows = max(rows, _FRACTAL_ROWS)
        size = max(power_of_two(rows) * columns * self.bits // 8, _LEAST_SIZE)
        if self.layout != PREDICATE:
            rows = size * 8 // (columns * self.bits)
        return self._replace(physical_rows=rows, physical_columns=columns,
                             size=size)

    def laid_out(self, layout: str) -> 'Description':
        """In a matrix layout, and no larger than that needs."""
        rows, columns = _least_shape(layout, self.rows, self.columns,
                                     self.bits)
        return self._replace(
            layout=layout, physical_rows=rows, physical_columns=columns,
            size=max(power_of_two(rows * columns * self.bits) // 8,
                     _LEAST_SIZE))

    def __str__(self) -> str:
        kind = PREDICATE if self.layout == PREDICATE else self.type
        layout = '' if self.layout in ('ND', PREDICATE) else ' ' + self.layout
        return f'{kind} {self.rows}x{self.columns}{layout}'


def power_of_two(value: int) -> int:
    return 1 << (value - 1).bit_length()


def _round_up(value: int, unit: int) -> int:
    return value + -value % unit


def plain(name: str, bits: int, rows: int, columns: int) -> Description:
    return Description(name, bits, rows, columns, 0, 0).resized(
        rows, power_of_two(columns))


def _least_shape(layout: str, rows: int, columns: int,
                 bits: int) -> tuple[int, int]:
    """A matrix layout takes whole cells, and ZN and NZ whole fractals."""
    if layout == 'N8':
        return (_round_up(rows, _CELL_BITS // _N8_COLUMNS // bits),
                _round_up(columns, _N8_COLUMNS))
    if layout[0] == 'M':
        rows = int(layout[1:])
        return rows, _round_up(columns, _CELL_BITS // rows // bits or 1)
    if layout in _FRACTALS:
        rows = max(rows, _FRACTAL_ROWS)
        columns = max(columns, _FRACTAL_ROW_BITS // bits)
    return power_of_two(rows), power_of_two(columns)


@functools.cache
def describe(number: int) -> Description:
    fields = []
    for width in _FIELD_BITS:
        number, value = divmod(number, 1 << width)
        fields.append(value)
    rows, columns, code, layout_code, physical, size, absent, shared = fields
    layout = _LAYOUTS[layout_code]
    name, bits = next((row[0], int(row[2]))
                      for row in tables.rows('data-types.def', 'DATA_TYPE')
                      if int(row[1]) == code)
    bits = 1 if layout == PREDICATE else bits
    height, width = _least_shape(layout, rows,
                                 1 << physical if physical else columns, bits)
    size = _LEAST_SIZE << size - 1 if size \
        else max(power_of_two(height * width * bits) // 8, _LEAST_SIZE)
    if layout not in (*MATRIX_LAYOUTS, PREDICATE):
        height = size * 8 // (width * bits)
    return Description(name, bits, rows, columns, height, width, layout, size,
                       absent ^ ALL_PES,
                       None if shared in (0, _VARIES) else shared - 1,
                       shared == _VARIES)
