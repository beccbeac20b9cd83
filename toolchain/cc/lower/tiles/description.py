# SPDX-License-Identifier: GPL-2.0-or-later
"""The C type of a tile, as <pto/tile-bundle.h> packs it into a number."""

import functools
from typing import NamedTuple

from ....isa import tables

PREDICATE = 'predicate'
_LAYOUTS = ('ND', 'DN', 'ZN', 'NZ', 'M16', 'M32', 'N8', PREDICATE)
# rows, columns, type, layout, physical columns, size, absent PEs, Shared
_FIELD_BITS = (16, 16, 5, 3, 4, 4, 4, 9)
_LEAST_SIZE = 128
_CELL_BITS = 1024
_N8_COLUMNS = 8


class Description(NamedTuple):
    type: str
    rows: int
    columns: int
    physical_columns: int
    row_bytes: int
    layout: str
    size: int
    mask: str
    shared: int | None

    def is_matrix(self) -> bool:
        return self.layout in ('M16', 'M32', 'N8')

    def __str__(self) -> str:
        kind = PREDICATE if self.layout == PREDICATE else self.type
        return f'{kind} {self.rows}x{self.columns}'


def _power_of_two(value: int) -> int:
    return 1 << (value - 1).bit_length()


def _round_up(value: int, unit: int) -> int:
    return value + -value % unit


def _bits_needed(layout: str, rows: int, columns: int, bits: int) -> int:
    """A matrix layout takes whole cells."""
    if layout == 'N8':
        return bits * _round_up(rows, _CELL_BITS // _N8_COLUMNS // bits) \
            * _round_up(columns, _N8_COLUMNS)
    if layout[0] == 'M':
        rows = int(layout[1:])
        return rows * _round_up(columns * bits, _CELL_BITS // rows)
    return rows * _power_of_two(columns) * (1 if layout == PREDICATE else bits)


@functools.cache
def describe(number: int) -> Description:
    fields = []
    for width in _FIELD_BITS:
        number, value = divmod(number, 1 << width)
        fields.append(value)
    rows, columns, code, layout, physical, size, absent, shared = fields
    name, _, bits, _ = next(row for row in tables.rows('data-types.def',
                                                       'DATA_TYPE')
                            if int(row[1]) == code)
    needed = _bits_needed(_LAYOUTS[layout], rows,
                          1 << physical if physical else columns, int(bits))
    return Description(
        name, rows, columns,
        1 << physical if physical else _power_of_two(columns),
        _round_up(columns * int(bits), 8) // 8,
        _LAYOUTS[layout],
        _LEAST_SIZE << size - 1 if size
        else max(_power_of_two(needed) // 8, _LEAST_SIZE),
        f'{absent ^ 15:04b}', shared - 1 if shared else None)
