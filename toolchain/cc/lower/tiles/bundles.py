# SPDX-License-Identifier: GPL-2.0-or-later
"""An operation of <pto/tile.h> as a bundle: its header follows from types."""

import functools
import re
from typing import NamedTuple, Sequence

from ....isa import tables
from ..ops import TILE_MARKER, Unsupported
from .description import PREDICATE, Description, describe

MARKER = TILE_MARKER
_MOST_LOCAL_BYTES = 64 << 10
_SHORT_DIMENSION = 256

# Most headers have the type and shape of the result. These are the others.
_SHAPE_OF_SOURCE = re.compile(r'TCMPS?|T(ROW|COL)(SUM|PROD|(ARG)?(MAX|MIN))')
_TWO_TYPES = re.compile(r'TCVT|T(DE)?QUANT|.*EXPDIF|THISTOGRAM')
_NO_SHAPE = re.compile(r'THISTOGRAM|T(MRG)?SORT|GMOV|TMOV(_L2S.*)?'
                       r'|TPUSH|TPOP|TFREE')

_ORDERING = ('atomic', 'aq', 'rl', 'aqrl', 'far')
_FIXED_POINT = ('pre_quant', 'relu', 'group_n', 'row_max', 'group_max',
                'row_max_init', 'max_abs', 'trans_a', 'trans_b')
_SETTINGS = ('mask', 'slot', 'group', *_FIXED_POINT)
# The PreQuantMode that only rounds FP32 sums to a type.
_ROUND_TO = {'FP16': '1', 'BF16': '16'}


class Operand(NamedTuple):
    register: str
    description: Description


class Bundle(NamedTuple):
    operation: str
    results: tuple[Description, ...] = ()
    sources: tuple[Description, ...] = ()
    scalars: tuple[str, ...] = ()
    # Rows, columns and K: each a register, a number, or -1 for the type's own.
    valid: tuple[str, ...] = ('-1', '-1', '-1')
    options: tuple[str, ...] = ()

    def setting(self, name: str, default: str = '') -> str:
        for option in self.options:
            if option.partition('=')[0] == name:
                return option.partition('=')[2] or '1'
        return default

    def is_regular(self) -> bool:
        """Whether it makes numbers that fill their type's valid region."""
        return set(self.valid) <= {'-1'} and not self.setting('mask') and all(
            tile.layout != PREDICATE and (
                self.operation != 'TMOV_S2L_EXTRACT' or tile.mask == '1111')
            for tile in self.results)


def local(tiles: Sequence[Description]) -> list[Description]:
    return [tile for tile in tiles if tile.shared is None]


def parse(text: str) -> tuple[Bundle, list[Operand], list[Operand]]:
    """The bundle, and the registers of its results and of its sources."""
    operation, *tiles, scalars, valid, options = \
        text.strip().removeprefix(MARKER).split('/', 5)
    results, sources = ([Operand(register, describe(int(number)))
                         for register, number
                         in re.findall(r'(\w+):(\d+)', part)]
                        for part in tiles)
    bundle = Bundle(operation.strip(),
                    tuple(operand.description for operand in results),
                    tuple(operand.description for operand in sources),
                    tuple(scalars.split()), tuple(valid.split()),
                    tuple(filter(None, options.replace(' ', '').split(','))))
    if (results or sources) and bundle.operation not in _operations():
        raise Unsupported(f'there is no tile operation {bundle.operation}')
    for tile in local(bundle.results):
        if tile.size > _MOST_LOCAL_BYTES:
            raise Unsupported(f'a Local tile has at most {_MOST_LOCAL_BYTES} '
                              f'bytes, but {tile} needs {tile.size}')
    return bundle, results, [] if bundle.operation == 'TPREFETCH' else sources


@functools.cache
def _operations() -> dict[str, tuple[str, str]]:
    return {name: (mnemonic, engine) for name, mnemonic, _, _, engine
            in tables.rows('tile-ops.def', 'TILE_OP')}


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


def _valid_region(bundle: Bundle, *extents: int) -> list[int | str]:
    return [own if given == '-1' else given
            for given, own in zip(bundle.valid, extents)]


class _Header(NamedTuple):
    type: str
    attributes: list[str]
    lines: list[str]


def _matrix_header(bundle: Bundle) -> _Header:
    factors = [tile for tile in bundle.sources[bundle.operation.endswith(
        '_ACC'):] if tile.type != 'E8M0']
    if len(factors) < 2 or not bundle.results:
        raise Unsupported(f'{bundle.operation} needs a result and two factors')
    result, left, right = bundle.results[0], *factors[:2]
    defaults = {'pre_quant': _ROUND_TO.get(result.type, '0')}
    fields = [bundle.setting(name, defaults.get(name, '0'))
              for name in _FIXED_POINT]
    depth = left.rows if bundle.setting('trans_a') else left.columns
    return _Header(left.type, [right.type] * (right.type != left.type),
                   [f'B.FPATR\t{", ".join(fields)}',
                    *_dimensions(*_valid_region(bundle, result.rows,
                                                result.columns, depth))])


def _layout_conversion(bundle: Bundle, tile: Description) -> list[str]:
    before, after = 'ND', tile.layout
    if bundle.operation == 'TCVT':
        before = bundle.sources[0].layout
    elif tile.is_matrix() and not bundle.results:
        before, after = after, before
    if before == after or PREDICATE in (before, after) \
            or bundle.operation in ('TPUSH', 'TPOP', 'TFREE'):
        return []
    return [f'{before}2{after}']


def _plain_header(bundle: Bundle) -> _Header:
    name = bundle.operation
    tile = (bundle.sources if _SHAPE_OF_SOURCE.fullmatch(name)
            else bundle.results + bundle.sources)[0]
    attributes = _layout_conversion(bundle, tile)
    if group := bundle.setting('group'):
        lines = _dimensions(group)
    elif _NO_SHAPE.fullmatch(name):
        lines = []
    else:
        rows, columns = _valid_region(bundle, tile.rows, tile.columns)
        lines = _dimensions(columns, rows,
                            *[tile.physical_columns] * (not tile.is_matrix()))
    if _TWO_TYPES.fullmatch(name):
        return _Header(bundle.sources[0].type, [*attributes, tile.type], lines)
    return _Header(tile.type, attributes, lines)


def _bindings(bundle: Bundle, sources: Sequence[str],
              hands: Sequence[str]) -> list[str]:
    mask = 'mask=' + bundle.setting('mask', (bundle.results
                                             + bundle.sources)[0].mask)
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
    mnemonic, engine = _operations()[bundle.operation]
    header = _matrix_header(bundle) if engine == 'CUBE' \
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
