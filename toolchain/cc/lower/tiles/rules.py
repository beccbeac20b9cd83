# SPDX-License-Identifier: GPL-2.0-or-later
"""The types and shapes that each operation takes, for the warnings."""

import functools
import re
from typing import NamedTuple

from .bundles import Bundle
from .description import MATRIX_LAYOUTS, PREDICATE, Description
from .releases import RELEASES
from .sizes import ELEMENTWISE

_INTEGER = 'S64 S32 S16 S8 U64 U32 U16 U8'
_FLOAT = 'FP64 FP32 TF32 HF32 FP16 BF16 E4M3 E5M2'
_ARITHMETIC = f'{_FLOAT} {_INTEGER}'
_COMMON = 'FP32 FP16 BF16 S32 S16 S8 U32 U16 U8'
_SMALL = 'HIF8 E3M2 E2M3 E8M0'
_NIBBLES = 'E2M1X2 E1M2X2 S4X2 U4X2'
_ALL = f'{_ARITHMETIC} {_SMALL} {_NIBBLES} HIF4X2'
_NARROW = f'{_COMMON} TF32 HF32 E4M3 E5M2 {_SMALL}'
_FACTORS = ('FP32 TF32 HF32 FP16 BF16 HIF8 E4M3 E5M2 E3M2 E2M3 '
            f'{_NIBBLES} S16 S8 U16 U8')

# The types of the block start. The first row that matches counts.
_TYPES = {
    'T(AND|OR|XOR|SHL|SHR)S?|TNOT': _INTEGER,
    'T(EXP|LOG|RECIP|R?SQRT)': _FLOAT,
    '.*EXPDIF': 'FP32 FP16 BF16',
    'TPART.*|.*ARG(MAX|MIN)': _COMMON,
    'TQUANT': 'FP32',
    'TDEQUANT': 'S8 U8',
    'TCI': 'S32 S16 U32 U16',
    'TTRI': 'FP32 FP16 S32 S16 U32 U16',
    'T(MRG)?SORT': 'FP32 FP16',
    'THISTOGRAM': 'U32 U16',
    'TTRANS|TCONCAT|TEXTRACT|TINSERT': f'{_ARITHMETIC} {_SMALL} {_NIBBLES}',
    'TFILLPAD|TIMG2COL': _NARROW,
    '[TM](GATHER|SCATTER).*': f'{_ARITHMETIC} {_SMALL}',
    'TPREFETCH|GMOV': f'{_NARROW} {_NIBBLES} HIF4X2',
    'TCVT|TLOAD|TSTORE.*|TMOV.*|TPUSH|TPOP|TFREE': _ALL,
    '.*_MX.*': 'FP16 BF16 E4M3 E5M2 E2M1X2 E1M2X2',
    'TMATMUL.*|TGEMV.*': _FACTORS,
    '.*': _ARITHMETIC,
}

# The results, and then the sources, each as a type, rows and columns. A letter
# stands for the same wherever it occurs, and T is the type of the block start.
# <R is at most R, _ is anything, and a ? marks a predicate.
_ROW_MAJOR = {
    'TFMA': 'T R C, T R C, T R C, T R C',
    'T(ADD|SUB|MUL|DIV|REM|MAX|MIN|AND|OR|XOR|SHL|SHR)': 'T R C, T R C, T R C',
    ELEMENTWISE: 'T R C, T R C',
    'TPART.*': 'T R C, T <R <C, T <R <C',
    'TCMP': '? R C, T R C, T R C',
    'TCMPS': '? R C, T R C',
    'TSEL': 'T R C, ? R C, T R C, T R C',
    'TSELS': 'T R C, ? R C, T R C',
    'TROWARG.*': 'U32 R 1, T R C',
    'TCOLARG.*': 'U32 1 C, T R C',
    'TROW(SUM|PROD|MAX|MIN)': 'T R 1, T R C',
    'TCOL(SUM|PROD|MAX|MIN)': 'T 1 C, T R C',
    'TROWEXPAND': 'T R C, T R 1',
    'TCOLEXPAND': 'T R C, T 1 C',
    'TROWEXPANDEXPDIF': 'T|FP32 R C, T R C, T R 1',
    'TCOLEXPANDEXPDIF': 'T|FP32 R C, T R C, T 1 C',
    'TROWEXPAND.*': 'T R C, T R C, T R 1',
    'TCOLEXPAND.*': 'T R C, T R C, T 1 C',
    'TQUANT': 'S8|U8 R C, T R C',
    'TDEQUANT': 'FP32 R C, T R C',
    'TEXPANDS|TTRI': 'T R C',
    'TCI': 'T 1 C',
    'TSORT': 'T R C, U32 R C, T R C',
    'TMRGSORT': 'T 1 C, T 1 <C, T 1 <C',
    'THISTOGRAM': 'U32 R 256, T R _, U8 _ _',
}
_OFFSETS = '|'.join([*_INTEGER.split(), 'S4X2', 'U4X2'])
_INDICES = 'S64|S32|S16|U64|U32|U16'
_NO_MATRIX = {
    'TCVT': '_ R C, T R C',
    '[TG]MOV': 'T R C, T R C',
    'TTRANS': 'T R C, T C R',
    'TCONCAT': 'T R C, T R <C, T R <C',
    'TEXTRACT': 'T <R <C, T R C',
    'TINSERT': 'T R C, T R C, T <R <C',
    'TFILLPAD': 'T R C, T <R <C',
    'TGATHER': f'T R <C, T _ C, {_INDICES} R <C',
    'TSCATTER': f'T _ C, T R C, {_INDICES} R C',
    'MGATHER': f'T R C, {_OFFSETS} R C',
    'MGATHER_MASK': f'T R C, {_OFFSETS} R C, ? R C',
    'MGATHER_CAS': f'T R C, {_OFFSETS} R C, T R C, T R C',
    'MSCATTER': f'T R C, {_OFFSETS} R C',
    'MSCATTER_MASK': f'T R C, {_OFFSETS} R C, ? R C',
}
_PLAIN = ('ND', 'DN', 'ZN', 'NZ')
_ROWS = MATRIX_LAYOUTS[:2]
# By the first letter of the factors' type.
_SUMS = {'S': 'S32', 'U': 'U32'}
_UNSIGNED = 'U64 U32'
_E6M2 = 'E6M2 RCPE6M2'
_WIDE = 'S64 S32 U64 U32'
_WIDE_OFFSETS = _WIDE.replace(' ', '|')
_64_BIT = ('FP64', 'S64', 'U64')


class _Rules(NamedTuple):
    """A release's rows, which come before those above."""
    types: dict[str, str]
    shapes: dict[str, str]
    # Those that the rows of _ROW_MAJOR take, and its predicates.
    layouts: tuple[str, ...]
    predicates: tuple[str, ...]
    # The types that each matrix layout lacks.
    not_in_layout: dict[str, tuple[str, ...]]


_RULES = {
    '0.58.3': _Rules({}, {}, ('ND',), (PREDICATE,), dict.fromkeys(
        MATRIX_LAYOUTS, (*_64_BIT, 'HIF4X2'))),
    '0.59.1': _Rules({
        '.*ARG(MAX|MIN)': f'{_COMMON} FP64 S64 U64',
        'TCI': 'S64 S32 S16 U64 U32 U16',
        'TTRI': 'FP64 FP32 FP16 S64 S32 S16 U64 U32 U16',
        'TLEA|M(GATHER|SCATTER)_(MAX|MIN)': _WIDE,
        'M(GATHER|SCATTER)_ADD': f'FP64 FP32 FP16 BF16 S32 {_UNSIGNED}',
        'M(GATHER|SCATTER)_(EXCH|AND|OR|XOR)': _UNSIGNED,
        'M(GATHER|SCATTER)_(INC|DEC|POPC)': 'U32',
        'MGATHER_CAS': f'{_UNSIGNED} U16',
        'T(UN)?PACK': f'{_UNSIGNED} U16 U8',
        'TGPR2T': 'U8',
        'TIMG2COL_GM': f'{_COMMON} TF32 HF32 HIF8 E4M3 E5M2 E8M0',
        'TCVT': f'{_ARITHMETIC} {_SMALL} {_NIBBLES} {_E6M2}',
        'TMOV|TSUBVIEW|TASSEMBLE|TPERMUTE|TSHUF': f'{_ALL} {_E6M2}',
        'T(GATHER|SCATTER)': f'{_ARITHMETIC} {_SMALL} {_E6M2}',
        'TPREFETCH|GMOV|M(GATHER|SCATTER)(_MASK)?': _ALL,
        '.*_MX.*': 'FP16 BF16 E4M3 E5M2 E2M1X2 E1M2X2 HIF4X2',
    }, {
        'TEXPDIF': 'T|FP32 R C, T R C, T R C',
        'TLEA': 'S64|U64 R C, T R C',
        'TCI': 'T R C',
        'TCVT': '_ R C, T R C',
        'TMOV': 'T R C, T R C',
        'MGATHER': f'T R C, {_WIDE_OFFSETS} R C',
        'MGATHER_MASK': f'T R C, {_WIDE_OFFSETS} R C, U8 R C',
        'MGATHER_CAS': f'T R C, {_WIDE_OFFSETS} R C, T R C, T R C',
        'MGATHER_.*': f'T R C, {_WIDE_OFFSETS} R C, T R C',
        'MSCATTER': f'T R C, {_WIDE_OFFSETS} R C',
        'MSCATTER_MASK': f'T R C, {_WIDE_OFFSETS} R C, U8 R C',
        'MSCATTER_POPC': f'{_WIDE_OFFSETS} R C',
        'MSCATTER_.*': f'{_WIDE_OFFSETS} R C, T R C',
    }, ('ND', *_ROWS), (PREDICATE, *_ROWS),
        {'M16': _64_BIT, 'N8': ('FP64', 'S64')}),
}


class Operand(NamedTuple):
    type: str
    rows: str
    columns: str
    layouts: tuple[str, ...]
    # Of a product: it is neither a factor nor the sums.
    is_minor: bool = False


def _row(table: dict[str, str], operation: str) -> str:
    return next((row for names, row in table.items()
                 if re.fullmatch(names, operation)), '')


@functools.cache
def types_of(operation: str, release: str) -> list[str]:
    return (_row(_RULES[release].types, operation)
            or _row(_TYPES, operation)).split()


def not_in_layout(layout: str, release: str) -> tuple[str, ...]:
    return _RULES[release].not_in_layout.get(layout, ())


def _operand(text: str, layouts: tuple[str, ...] = ('ND',),
             predicates: tuple[str, ...] = (PREDICATE,)) -> Operand:
    kind, rows, columns = text.split()
    return Operand('U8', rows, columns, predicates) if kind == '?' \
        else Operand(kind, rows, columns, layouts)


def _product_operands(bundle: Bundle, release: str) -> list[Operand]:
    name, has = bundle.operation, bundle.has
    left, right = bundle.factors()[:2]
    sums = _SUMS.get(left.type[0], 'FP32')
    kin = '|'.join(kind for kind in types_of(name, release)
                   if _SUMS.get(kind[0], 'FP32') == sums)
    m = '1' if name.startswith('TGEMV') else 'M'
    scaled = '_MX' in name
    result = '_' if has('pre_quant') else \
        'FP32|FP16|BF16' if sums == 'FP32' else sums
    on_cells = RELEASES[release].computes_on_cells
    made = bundle.results[0]
    maxima = sums if not on_cells else \
        made.type if made.type in ('FP16', 'BF16') else 'FP32'

    def minor(text: str, layout: str) -> list[Operand]:
        return [_operand(text, (layout if on_cells else 'ND',))
                ._replace(is_minor=True)]

    def scales(factor: Description) -> list[Operand]:
        kind = 'U32' if factor.type == 'HIF4X2' else 'E8M0'
        return minor(f'{kind} _ _', 'M32' if factor.shared is None else 'ND') \
            * (scaled and factor.bits <= 8)

    shared_right = ('N K', 'K N') if on_cells else ('_ N', '_ _')
    operands = [
        _operand(f'{result} {m} N', _ROWS),
        *minor(f'{maxima} {m} 1', made.layout) * has('row_max'),
        *minor(f'{maxima} {m} _', made.layout) * has('group_max'),
        *[_operand(f'{sums} {m} N', _ROWS)] * name.endswith('_ACC'),
        _operand(f'T {m} K', _ROWS) if left.shared is None
        else _operand('T _ _'),
        *scales(left),
        _operand(f'{kin} K N', ('N8',)) if right.shared is None
        else _operand(f'{kin} {shared_right[has("trans_b")]}'),
        *scales(right),
        *minor(f'{sums} 1 N', 'N8') * name.endswith('_BIAS'),
        *minor(f'U8 {m} 1', 'M32') * has('c_scale'),
        *minor(f'{maxima} {m} 1', made.layout) * has('row_max_init')]
    # The parameters of quantization and of PReLU may follow.
    extra = len(bundle.results + bundle.sources) - len(operands)
    return operands + minor('U64 1 N', 'N8') * min(extra, 2)


@functools.cache
def operands_of(bundle: Bundle, release: str) -> list[Operand]:
    """Empty if the operation takes any tile."""
    rules = _RULES[release]
    if bundle.is_product():
        return _product_operands(bundle, release)
    # An index of four-bit elements in memory names a pair.
    if bundle.has('part') or bundle.operation[0] == 'M' \
            and bundle.shaped_like().bits == 4:
        return []
    for table, layouts in ((rules.shapes, _PLAIN + _ROWS),
                           (_ROW_MAJOR, rules.layouts), (_NO_MATRIX, _PLAIN)):
        if row := _row(table, bundle.operation):
            return [_operand(text, layouts, rules.predicates)
                    for text in row.split(', ')]
    if bundle.operation in ('TLOAD', 'TPOP'):
        return [_operand('T R C', _PLAIN + MATRIX_LAYOUTS)]
    return []
