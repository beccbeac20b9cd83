# SPDX-License-Identifier: GPL-2.0-or-later
"""A tile operation as a bundle: its header follows from types."""

import functools
import re
from typing import NamedTuple, Sequence

from ....isa import tables
from .description import PREDICATE, Description

HANDOFF = ('TPUSH', 'TPOP', 'TFREE')
REDUCTION = re.compile(r'T(ROW|COL)(SUM|PROD|(ARG)?(MAX|MIN))')
_SHORT_DIMENSION = 256

# Most headers have the type and shape of the result. These are the others.
_SHAPE_OF_SOURCE = re.compile(r'TCMPS?|' + REDUCTION.pattern)
_TWO_TYPES = re.compile(r'TCVT|T(DE)?QUANT|.*EXPDIF|THISTOGRAM')
_NO_SHAPE = re.compile(r'THISTOGRAM|T(MRG)?SORT|GMOV|TMOV(_L2S.*)?'
                       r'|TPUSH|TPOP|TFREE')

_ORDERING = ('atomic', 'aq', 'rl', 'aqrl', 'far')
_FIXED_POINT = ('pre_quant', 'relu', 'group_n', 'row_max', 'group_max',
                'row_max_init', 'max_abs', 'trans_a', 'trans_b')
_SETTINGS = ('mask', 'slot', 'group', 'scalars', 'ragged', 'view', 'spare',
             'blank', *_FIXED_POINT)
# The PreQuantMode that only rounds FP32 sums to a type.
_ROUND_TO = {'FP16': '1', 'BF16': '16'}


class Bundle(NamedTuple):
    operation: str
    results: tuple[Description, ...] = ()
    sources: tuple[Description, ...] = ()
    scalars: tuple[str, ...] = ()
    # The header's rows, columns and K: each a register or a number.
    valid: tuple[str, ...] = ()
    options: tuple[str, ...] = ()

    def setting(self, name: str, default: str = '') -> str:
        for option in self.options:
            if option.partition('=')[0] == name:
                return option.partition('=')[2] or '1'
        return default

    def has(self, name: str) -> bool:
        return self.setting(name, '0') != '0'

    def mask(self) -> int:
        given = self.setting('mask')
        return int(given, 2) if given \
            else (self.results + self.sources)[0].mask

    def is_product(self) -> bool:
        return operations()[self.operation][1] == 'CUBE'

    def factors(self) -> list[Description]:
        """Of a product: A, B, and the sources after them but for scales."""
        return [tile for tile in self.sources[self.operation.endswith('_ACC'):]
                if tile.type != 'E8M0']

    def shaped_like(self) -> Description:
        """The operand whose type and shape the header gives."""
        return (self.sources if _SHAPE_OF_SOURCE.fullmatch(self.operation)
                else self.results + self.sources)[0]


def local(tiles: Sequence[Description]) -> list[Description]:
    return [tile for tile in tiles if tile.shared is None]


@functools.cache
def operations() -> dict[str, tuple[str, str]]:
    """The mnemonic and the engine of each."""
    return {name: (mnemonic, engine) for name, mnemonic, _, _, engine, _
            in tables.rows('tile-ops.def', 'TILE_OP', tables.DEFAULT_RELEASE)}


def _dimensions(*values: int | str) -> list[str]:
    lines = []
    for number, value in enumerate(map(str, values)):
        if not value.isdigit():
            lines.append(f'B.DIM\t{value}, 0, ->lb{number}')
        elif int(value) < _SHORT_DIMENSION:
            lines.append(f'C.B.DIMI\t{value}, ->lb{number}')
        else:
            lines.append(f'B.DIM\tzero, {value}, ->lb{number}')
    return lines


class _Header(NamedTuple):
    type: str
    attributes: list[str]
    lines: list[str]


def _matrix_header(bundle: Bundle) -> _Header:
    result, left, right = bundle.results[0], *bundle.factors()[:2]
    defaults = {'pre_quant': _ROUND_TO.get(result.type, '0')}
    fields = [bundle.setting(name, defaults.get(name, '0'))
              for name in _FIXED_POINT]
    return _Header(left.type, [right.type] * (right.type != left.type),
                   [f'B.FPATR\t{", ".join(fields)}',
                    *_dimensions(*bundle.valid)])


def _layout_conversion(bundle: Bundle, tile: Description) -> list[str]:
    before, after = 'ND', tile.layout
    if bundle.operation == 'TCVT':
        before = bundle.sources[0].layout
    elif tile.is_matrix() and not bundle.results:
        before, after = after, before
    if before == after or PREDICATE in (before, after) \
            or bundle.operation in HANDOFF:
        return []
    return [f'{before}2{after}']


def _plain_header(bundle: Bundle) -> _Header:
    name = bundle.operation
    tile = bundle.shaped_like()
    attributes = _layout_conversion(bundle, tile)
    if group := bundle.setting('group'):
        lines = _dimensions(group)
    elif _NO_SHAPE.fullmatch(name):
        lines = []
    else:
        rows, columns = bundle.valid[:2]
        lines = _dimensions(columns, rows,
                            *[tile.physical_columns] * (not tile.is_matrix()))
    if _TWO_TYPES.fullmatch(name):
        return _Header(bundle.sources[0].type, [*attributes, tile.type], lines)
    return _Header(tile.type, attributes, lines)


def _bindings(bundle: Bundle, sources: Sequence[str],
              hands: Sequence[str]) -> list[str]:
    mask = f'mask={bundle.mask():04b}'
    lines = [f'B.IOS\tS{tile.shared}, {mask}'
             for tile in bundle.sources if tile.shared is not None]
    lines += [f'B.IOS\t{mask}, ->S{tile.shared}<{tile.size}B>'
              for tile in bundle.results if tile.shared is not None]
    results = [f'->{hand}<{tile.size}B>'
               for hand, tile in zip(hands, local(bundle.results))]
    # Sources fill the first bindings in pairs, and results the last ones.
    count = max((len(sources) + 1) // 2, len(results))
    for n in range(count):
        parts = [*sources[2 * n:2 * n + 2], mask, *['last'] * (n == count - 1)]
        if count - n <= len(results):
            parts.append(results[n - count])
        lines.append('B.IOT\t' + ', '.join(parts))
    if bundle.scalars:
        lines.append(f'B.IOR\t[{", ".join(bundle.scalars)}]')
    return lines


@functools.cache
def _write(bundle: Bundle, sources: tuple[str, ...],
           hands: tuple[str, ...]) -> list[str]:
    mnemonic, engine = operations()[bundle.operation]
    header = _matrix_header(bundle) if bundle.is_product() \
        else _plain_header(bundle)
    ordering = [option for option in bundle.options if option in _ORDERING]
    attributes = header.attributes + [
        option for option in bundle.options if option not in _ORDERING
        and option.partition('=')[0] not in _SETTINGS]
    return [f'BSTART.{engine}\t{mnemonic}, {header.type}'
            if engine in ('VEC', 'SFU')
            else f'BSTART.{mnemonic}\t{header.type}',
            *[f'B.CATR\t{", ".join(ordering)}'] * bool(ordering),
            *[f'B.DATR\t{", ".join(attributes)}'] * bool(attributes),
            *header.lines, *_bindings(bundle, sources, hands),
            # Or the next source line would be blamed for a fault.
            'C.BSTOP']


def write(bundle: Bundle, sources: Sequence[str],
          hands: Sequence[str]) -> list[str]:
    """Given the names of its Local sources, and the hands of its results."""
    return list(_write(bundle, tuple(sources), tuple(hands)))
