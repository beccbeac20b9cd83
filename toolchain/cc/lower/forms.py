# SPDX-License-Identifier: GPL-2.0-or-later
"""An operation as the text of the shortest instruction that holds it."""

import functools
from collections.abc import Callable

from ...asm.pseudo import load_constant
from .ops import (COMPARISONS, LOADS, REGISTERS, SIZES, STORES, Op, fits,
                  size_of_access, values_of)

_SHORT = 5
_NORMAL = 12
_SIZES = {'c.': 2, 'C.': 2, 'hl': 6}
_SCOPED = 8
_T = ('t',)
_T1 = ('t#1',)


@functools.cache
def size_of(text: str) -> int:
    return _SCOPED if '.intra\t' in text or '.inter\t' in text \
        else _SIZES.get(text[:2], 4)


def symbol(text: str) -> str:
    """C may give a variable the name of a register."""
    return f'({text})' if text in (*REGISTERS, 'zero') else text


def _line(name: str, op: Op, *operands: object) -> str:
    if op.dst:
        operands += '->' + ', '.join(op.dst),
    return f'{name}\t{", ".join(map(str, operands))}'


def _sources(op: Op) -> list[str]:
    return [*op.src[:-1],
            op.src[-1] + op.mod + (f'<<{op.shift}' if op.shift else '')]


def _plain(op: Op) -> str:
    return _line(op.name, op, *_sources(op))


def _registers(op: Op) -> str:
    short = op.dst in (_T, ()) and not (op.mod or op.shift)
    return 'c.' * short + _plain(op)


def _immediate(op: Op, unsigned: bool = False) -> str:
    return 'hl.' * (not fits(op.imm, _NORMAL, unsigned)) + _with_number(op)


def _with_number(op: Op) -> str:
    return _line(op.name, op, *op.src, op.imm)


def _add_immediate(op: Op) -> str:
    if op.name == 'addi' and not op.imm:
        return _line('c.movr', op, *op.src)
    if op.name == 'addi' and op.dst == _T and fits(op.imm, _SHORT):
        return 'c.' + _with_number(op)
    if op.imm < 0:
        op = op.replace(name=op.name.replace('add', 'sub'), imm=-op.imm)
    return _immediate(op, unsigned=True)


def _and_immediate(op: Op) -> str:
    return _extension(op.replace(name='zext.b')) if op.imm == 0xff \
        else _immediate(op)


def _shift(op: Op) -> str:
    short = (op.dst, op.src) == (_T, _T1) and fits(op.imm, _SHORT, True)
    return 'c.' * short + _with_number(op)


def _equality(op: Op) -> str:
    if (op.dst, op.src) == (_T, _T1) and fits(op.imm, _SHORT):
        return 'c.' + _with_number(op)
    return _immediate(op)


def _extension(op: Op) -> str:
    if op.dst == _T:
        return 'c.' + _plain(op)
    return _line('bxs' if op.name[0] == 's' else 'bxu', op, *op.src, 0,
                 8 * SIZES[op.name[-1]])


def _field(op: Op) -> str:
    if op.name in ('bxs', 'bxu') and not op.imm:
        for letter in 'bhw':
            if op.width == 8 * SIZES[letter]:
                return _extension(op.replace(
                    name=f'{"s" if op.name == "bxs" else "z"}ext.{letter}'))
    return _line(op.name, op, *op.src, op.imm, op.width)


def _offset(op: Op) -> str:
    """Also the forms that write the address back, such as ldi.po."""
    name, _, step = op.name.partition('.')
    size = size_of_access(name)
    units, odd = divmod(op.imm, size)
    suffix = 'u' * bool(odd) + step
    if step or not fits(op.imm if odd else units, _NORMAL):
        name = 'hl.' + name
    elif name[1:] in ('wi', 'di') and not odd and fits(units, _SHORT) \
            and (op.dst == _T or op.src[:-1] == _T1):
        name = 'c.' + name
    return _line(f'{name}.{suffix}' if suffix else name, op, *op.src[:-1],
                 f'[{op.src[-1]}, {op.imm}]')


def _indexed(op: Op) -> str:
    *value, base, index = _sources(op)
    unscaled = op.name in STORES[1:] and not op.shift
    return _line(op.name + '.u' * unscaled, op, *value, f'[{base}, {index}]')


def _frame(op: Op) -> str:
    first, *_, last = (op.src if op.name == 'FENTRY' else op.dst)[:-1] * 2
    return f'{op.name}\t[{first} ~ {last}], sp!, {op.imm}'


def _named(op: Op) -> str:
    return _line(op.name, op, *op.src, symbol(op.text))


def _constant(op: Op) -> str:
    text, = load_constant(op.imm, op.dst[0])
    return text.replace(' ', '\t', 1)


def _each(names: str, form: Callable[[Op], str]
          ) -> dict[str, Callable[[Op], str]]:
    return dict.fromkeys(names.split(), form)


_FORMS: dict[str, Callable[[Op], str]] = {
    'li': _constant,
    'mv': lambda op: _line('c.movr', op, *op.src),
    **_each('add sub and or setc.eq setc.ne setc.tgt', _registers),
    **_each('addi addiw', _add_immediate),
    'andi': _and_immediate,
    **_each('ori xori andiw oriw xoriw setc.andi cmp.andi', _immediate),
    **{f'{name}i': functools.partial(_immediate, unsigned=name[-1] == 'u')
       for name in COMPARISONS},
    **_each('cmp.eqi cmp.nei', _equality),
    **_each('slli srli', _shift),
    **_each('srai slliw srliw sraiw hl.ccatw c.ebreak', _with_number),
    **_each('sext.b sext.h sext.w zext.b zext.h zext.w', _extension),
    **_each('bxs bxu bic bis clz ctz bcnt rev fence.d', _field),
    'hl.bfi': lambda op: _line(op.name, op, *op.src, op.imm,
                               op.imm + op.width - 1),
    **_each('hl.liu hl.lis addtpc ssrget ssrset', _named),
    'addi.low': lambda op: _named(op.replace(name='addi')),
    **dict.fromkeys(LOADS + STORES, _indexed),
    **{f'{name}i{step}': _offset
       for name in LOADS + STORES for step in ('', '.po', '.pr')},
    **{f'{name}.pcr': lambda op: _line(f'hl.{op.name}', op, *op.src,
                                       f'[{symbol(op.text)}]')
       for name in LOADS + STORES},
    'atomic': lambda op: _line(op.text, op, f'[{op.src[0]}]', *op.src[1:]),
    'conditional': lambda op: _line(op.text, op, op.src[0], f'[{op.src[1]}]'),
    **_each('FENTRY FEXIT FRET.STK FRET.RA', _frame),
}


_rendered: dict[tuple[object, ...], str] = {}


def render(op: Op) -> str:
    values = values_of(op)
    text = _rendered.get(values)
    if text is None:
        text = _FORMS.get(op.name, _plain)(op)
        if op.scope not in ('', 'private'):
            text = text.replace('\t', f'.{op.scope}\t', 1)
        _rendered[values] = text
    return text
