# SPDX-License-Identifier: GPL-2.0-or-later
"""The types and shapes that each operation takes, for the warnings."""

import functools
import re
from typing import NamedTuple

from .bundles import Bundle
from .description import MATRIX_LAYOUTS, PREDICATE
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


class Operand(NamedTuple):
    type: str
    rows: str
    columns: str
    layouts: tuple[str, ...]


def _row(table: dict[str, str], operation: str) -> str:
    return next((row for names, row in table.items()
                 if re.fullmatch(names, operation)), '')


@functools.cache
def types_of(operation: str) -> list[str]:
    return _row(_TYPES, operation).split()


def _operand(text: str, layouts: tuple[str, ...] = ('ND',)) -> Operand:
    kind, rows, columns = text.split()
    return Operand('_', rows, columns, (PREDICATE,)) if kind == '?' \
        else Operand(kind, rows, columns, layouts)


def _product_operands(bundle: Bundle) -> list[Operand]:
    name, has = bundle.operation, bundle.has
    left, right = bundle.factors()[:2]
    sums = _SUMS.get(left.type[0], 'FP32')
    kin = '|'.join(kind for kind in types_of(name)
                   if _SUMS.get(kind[0], 'FP32') == sums)
    m = '1' if name.startswith('TGEMV') else 'M'
    scaled = '_MX' in name
    result = '_' if has('pre_quant') else \
        'FP32|FP16|BF16' if sums == 'FP32' else sums
    operands = [
        _operand(f'{result} {m} N', _ROWS),
        *[_operand(f'{sums} {m} 1')] * has('row_max'),
        *[_operand(f'{sums} {m} _')] * has('group_max'),
        *[_operand(f'{sums} {m} N', _ROWS)] * name.endswith('_ACC'),
        _operand(f'T {m} K', _ROWS) if left.shared is None
        else _operand('T _ _'),
        *[_operand('E8M0 _ _')] * (scaled and left.bits <= 8),
        _operand(f'{kin} K N', ('N8',)) if right.shared is None
        else _operand(f'{kin} _ _' if has('trans_b') else f'{kin} _ N'),
        *[_operand('E8M0 _ _')] * (scaled and right.bits <= 8),
        *[_operand(f'{sums} 1 N')] * name.endswith('_BIAS'),
        *[_operand(f'{sums} {m} 1')] * has('row_max_init')]
    # The parameters of quantization and of PReLU may follow.
    extra = len(bundle.results + bundle.sources) - len(operands)
    return operands + [_operand('U64 1 N')] * min(extra, 2)


@functools.cache
def operands_of(bundle: Bundle) -> list[Operand]:
    """Empty if the operation takes any tile."""
    if bundle.is_product():
        return _product_operands(bundle)
    for table, layouts in (_ROW_MAJOR, ('ND',)), (_NO_MATRIX, _PLAIN):
        if row := _row(table, bundle.operation):
            return [_operand(text, layouts) for text in row.split(', ')]
    if bundle.operation in ('TLOAD', 'TPOP'):
        return [_operand('T R C', _PLAIN + MATRIX_LAYOUTS)]
    return []
