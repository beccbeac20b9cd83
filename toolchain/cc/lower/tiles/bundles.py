# SPDX-License-Identifier: GPL-2.0-or-later
"""A tile operation as a bundle: its header follows from types."""

import functools
import re
from typing import NamedTuple, Sequence

from ....isa import tables
from .description import PREDICATE, Description
from .releases import ASSEMBLE, OWN_OPTIONS, RELEASES, SUBVIEW, Release

HANDOFF = ('TPUSH', 'TPOP', 'TFREE')
REDUCTION = re.compile(r'T(ROW|COL)(SUM|PROD|(ARG)?(MAX|MIN))')
ROUNDINGS = ('RNE', 'RTZ', 'RTM', 'RTP', 'RNA', 'RTO', 'RHB')
# After the name of a source that a bundle does not consume.
KEPT = '.reuse'
# Those of 32 bits are for HiF4.
SCALES = ('E8M0', 'U32')
_SHORT_DIMENSION = 256

# Most headers have the type and shape of the result. These are the others.
_SHAPE_OF_SOURCE = re.compile(r'TCMPS?|TLEA|' + REDUCTION.pattern)
_VALUES_LAST = re.compile(r'MSCATTER_(?!MASK).*')
_TWO_TYPES = re.compile(r'TCVT|T(DE)?QUANT|.*EXPDIF|THISTOGRAM')
_NO_SHAPE = re.compile(r'THISTOGRAM|T(MRG)?SORT|GMOV|TMOV_L2S.*'
                       r'|TPUSH|TPOP|TFREE|TPERMUTE|TSHUF|T(UN)?PACK')
# Most headers on M16 and M32 tiles name that layout. These are the others.
_CONVERTS = re.compile(r'TLOAD|TSTORE|TIMG2COL_GM|TPUSH|TPOP|TFREE')
_FOLLOWS_LAYOUT = re.compile(r'T(CMP|SEL)S?|TPERMUTE|TSHUF|T(UN)?PACK|TGPR2T')

_ORDERING = ('atomic', 'aq', 'rl', 'aqrl', 'far')
_FIXED_POINT = ('pre_quant', 'relu', 'group_n', 'row_max', 'group_max',
                'row_max_init', 'max_abs', 'trans_a', 'trans_b')
_SETTINGS = ('mask', 'slot', 'group', 'scalars', 'ragged', 'view', 'spare',
             'blank', 'inverted', 'nchw', *_FIXED_POINT, *OWN_OPTIONS)
# The PreQuantMode that only rounds FP32 sums to a type.
_ROUND_TO = {'FP16': '1', 'BF16': '16'}


class Range(NamedTuple):
    """A subview of a source, or the part of a result that a bundle writes."""
    # It counts through the results and then the sources.
    operand: int
    # In cells: a number, or a value of the IR and later a register.
    offset: str
    size: int
    first: bool = True
    last: bool = True


class Bundle(NamedTuple):
    operation: str
    results: tuple[Description, ...] = ()
    sources: tuple[Description, ...] = ()
    scalars: tuple[str, ...] = ()
    # The header's rows, columns and K: each a register or a number.
    valid: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    ranges: tuple[Range, ...] = ()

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
        """Of a product: A and B, and perhaps sources after them."""
        return [tile for tile in self.sources[self.operation.endswith('_ACC'):]
                if tile.type not in SCALES]

    def shaped_like(self) -> Description:
        """The operand whose type and shape the header gives."""
        if self.operation == 'MSCATTER_POPC':
            return self.sources[0]._replace(type='U32', bits=32)
        if _VALUES_LAST.fullmatch(self.operation):
            return self.sources[-1]
        return (self.sources if _SHAPE_OF_SOURCE.fullmatch(self.operation)
                else self.results + self.sources)[0]


def local(tiles: Sequence[Description]) -> list[Description]:
    return [tile for tile in tiles if tile.shared is None]


@functools.cache
def operations() -> dict[str, tuple[str, str]]:
    """The mnemonic and the engine of each, in any release."""
    found = {name: (mnemonic, engine) for name, mnemonic, _, _, engine, _
             in tables.rows('tile-ops.def', 'TILE_OP')}
    return found | dict.fromkeys((SUBVIEW, ASSEMBLE), found['TMOV'])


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
              for name in _FIXED_POINT] + ['1'] * bundle.has('c_scale')
    return _Header(left.type, [right.type] * (right.type != left.type),
                   [f'B.FPATR\t{", ".join(fields)}',
                    *_dimensions(*bundle.valid)])


def _layout_conversion(bundle: Bundle, tile: Description,
                       release: Release) -> list[str]:
    name = bundle.operation
    before, after = 'ND', tile.layout
    if name == 'TCVT' or _crosses(bundle):
        before, after = bundle.sources[0].layout, bundle.results[0].layout
    elif name == 'TIMG2COL_GM' and bundle.has('nchw'):
        return [f'CUBE_{after}' if tile.is_matrix() else 'DN2ND']
    elif tile.is_matrix() and release.computes_on_cells \
            and not _CONVERTS.fullmatch(name):
        return [f'CUBE_{after}'] * (not _FOLLOWS_LAYOUT.fullmatch(name))
    elif tile.is_matrix() and not bundle.results:
        before, after = after, before
    if before == after or PREDICATE in (before, after) or name in HANDOFF:
        return []
    return [f'{before}2{after}']


def _crosses(bundle: Bundle) -> bool:
    """Between a Local tile and a Shared one."""
    return bundle.operation in ('TMOV', SUBVIEW) \
        and len(local(bundle.results + bundle.sources[:1])) == 1


def _plain_header(bundle: Bundle, release: Release) -> _Header:
    name = bundle.operation
    to_shared = _crosses(bundle) and not local(bundle.results)
    tile = bundle.sources[0] if to_shared else bundle.shaped_like()
    attributes = _layout_conversion(bundle, tile, release)
    if group := bundle.setting('group'):
        lines = _dimensions(group)
    elif _NO_SHAPE.fullmatch(name) \
            or name == 'TMOV' and release.inherits_shapes:
        lines = []
    else:
        rows, columns = bundle.valid[:2]
        lines = _dimensions(columns, rows, *[tile.physical_columns] * (
            not tile.is_matrix() or name == 'TIMG2COL_GM'))
    if _TWO_TYPES.fullmatch(name):
        return _Header(bundle.sources[0].type, [*attributes, tile.type], lines)
    return _Header(tile.type, attributes, lines)


def _modifiers(bundle: Bundle, operands: Sequence[int]) -> list[str]:
    """For a binding of these, which count from the first result."""
    lines = []
    for position, number in enumerate(operands):
        for operand, offset, size, first, last in bundle.ranges:
            place = f'zero, {offset}' if offset.isdigit() else f'{offset}, 0'
            if operand == number:
                lines.append(
                    f'B.SUBVIEW\t{position}, {place}, {size}B'
                    if number >= len(bundle.results) else
                    f'B.ASSEMBLE\t{first:d}, {last:d}, {place}, {size}B')
    return lines


def _bindings(bundle: Bundle, sources: Sequence[str], hands: Sequence[str],
              release: Release) -> list[str]:
    mask = f'mask={bundle.mask():04b}'
    kept = KEPT * (release.marks_last_uses and not bundle.has('consume'))
    inputs = list(enumerate(bundle.sources, len(bundle.results)))
    # A later part names its tile as the last source.
    goes_on = any(not part.operand and not part.first
                  for part in bundle.ranges * bool(bundle.results))
    lines: list[str] = []
    for n, tile in inputs:
        if tile.shared is not None:
            lines += (f'B.IOS\tS{tile.shared}{kept}, {mask}',
                      *_modifiers(bundle, [n]))
    for n, tile in enumerate(bundle.results):
        if tile.shared is not None:
            lines += (f'B.IOS\tS{tile.shared}{KEPT}, {mask}' if goes_on else
                      f'B.IOS\t{mask}, ->S{tile.shared}<{tile.size}B>',
                      *_modifiers(bundle, [n]))
    numbers = [n for n, tile in inputs if tile.shared is None]
    results = [f'->{hand}<{tile.size}B>'
               for hand, tile in zip(hands, local(bundle.results))]
    # Sources fill the first bindings in pairs, and results the last ones.
    count = max((len(sources) + 1) // 2, len(results))
    for n in range(count):
        parts = [*sources[2 * n:2 * n + 2], mask, *['last'] * (n == count - 1)]
        if count - n <= len(results):
            parts.append(results[n - count])
        lines += ('B.IOT\t' + ', '.join(parts),
                  *_modifiers(bundle, numbers[2 * n:2 * n + 2]))
    if local(bundle.results):
        lines += _modifiers(bundle, [0])
    registers = [f'B.IOR\t[{", ".join(bundle.scalars[n:n + 3])}]'
                 for n in range(0, len(bundle.scalars), 3)]
    # An operation that has two wants them first.
    return registers + lines if len(registers) > 1 else lines + registers


@functools.cache
def _write(bundle: Bundle, sources: tuple[str, ...], hands: tuple[str, ...],
           release: str) -> list[str]:
    mnemonic, engine = operations()[bundle.operation]
    header = _matrix_header(bundle) if bundle.is_product() \
        else _plain_header(bundle, RELEASES[release])
    ordering = [option for option in bundle.options if option in _ORDERING]
    attributes = header.attributes + [
        option for option in bundle.options if option not in _ORDERING
        and option.partition('=')[0] not in _SETTINGS]
    if bundle.has('masks'):
        attributes += ['predinv'] * bundle.has('inverted')
        attributes += ['zeroing'] * (bundle.setting('masks') == '1'
                                     and bool(bundle.results))
    return [f'BSTART.{engine}\t{mnemonic}, {header.type}'
            if engine in ('VEC', 'SFU')
            else f'BSTART.{mnemonic}\t{header.type}',
            *[f'B.CATR\t{", ".join(ordering)}'] * bool(ordering),
            *[f'B.DATR\t{", ".join(attributes)}'] * bool(attributes),
            *header.lines,
            *_bindings(bundle, sources, hands, RELEASES[release]),
            # Or the next source line would be blamed for a fault.
            'C.BSTOP']


def write(bundle: Bundle, sources: Sequence[str], hands: Sequence[str],
          release: Release) -> list[str]:
    """Given the names of its Local sources, and the hands of its results."""
    return list(_write(bundle, tuple(sources), tuple(hands), release.name))
