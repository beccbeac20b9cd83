# SPDX-License-Identifier: GPL-2.0-or-later
"""Matching an instruction's operands against one form."""

import functools
import re
from typing import Mapping, NamedTuple, Sequence

from .expr import constant, evaluate
from ..isa.fields import Sign, deposit, width
from ..link.fixups import Fixup, Use, split
from ..host import ToolError
from ..isa.names import Names
from ..isa.syntax import Form, Operand

_OPERATOR = re.compile(r'%(\w+)\((.*)\)')
# What each takes from a value, and whether that is relative to an ADDTPC.
_OPERATORS = {
    'hi': (Use.HIGH, False),
    'lo': (Use.LOW, False),
    'tpcrel_hi': (Use.HIGH, True),
    'tpcrel_lo': (Use.LOW, True),
}
_TARGETS = {'target': Use.DISTANCE, 'word_target': Use.WORD_DISTANCE}
_REGISTER = re.compile(r'zero|sp|ra|a[0-7]|s[0-8]|x[0-3]|[tu]#[1-4]')
_MAX_LISTED = 10


class Instruction(NamedTuple):
    size: int
    word: int
    fixups: tuple[Fixup, ...] = ()


def _choices(names: Names) -> str:
    printed = [name for name in names.printed.values() if name]
    if len(printed) > _MAX_LISTED:
        printed[3:-1] = ['...']
    return ', '.join(printed)


def _named_value(names: Names, text: str, symbols: Mapping[str, int]) -> int:
    value = names.values.get(text.lower())
    if value is not None:
        return value
    if position := re.fullmatch(r'(\w#)(\(.*\))', text):
        value = names.values.get(
            f'{position[1].lower()}{constant(position[2], symbols)}')
    else:
        try:
            number = evaluate(text, symbols)
        except ToolError:
            number = None
        value = number if names.open else names.values.get(str(number))
    if value is None:
        raise ToolError(f"'{text}' is not a valid {names.title} "
                        f'({_choices(names)})')
    return value


def _number(operand: Operand, text: str,
            symbols: Mapping[str, int]) -> int | Fixup:
    number, _, kind, _ = operand
    if kind not in _TARGETS and text not in symbols \
            and _REGISTER.fullmatch(text):
        raise ToolError(f"'{text}' is a register, where a number belongs")
    if kind in _TARGETS:
        # As in LLVM, a plain number is the field and a symbol an address.
        value = evaluate(text, {})
        if value is None:
            return Fixup(text, number, _TARGETS[kind], True)
        return number._replace(shift=0, bias=0).encode(value)
    if kind == 'halfwords' and evaluate(text, {}) is None:
        number = number._replace(shift=1)
    use, relative = Use.VALUE, False
    if operator := _OPERATOR.fullmatch(text):
        if operator[1].lower() not in _OPERATORS:
            raise ToolError(f'unknown operator %{operator[1]}')
        (use, relative), text = _OPERATORS[operator[1].lower()], operator[2]
        if use == Use.LOW and number.limits()[1] >> number.shift \
                < 0xfff >> number.shift:
            raise ToolError(f'this operand cannot hold %{operator[1]}, '
                            'which is 0 to 4095')
        if use == Use.HIGH and number.sign == Sign.EITHER:
            number = number._replace(sign=Sign.SIGNED)
    value = evaluate(text, symbols)
    if value is None and kind == 'page' and not operator:
        use, relative = Use.HIGH, True
    if value is None or relative:
        return Fixup(text, number, use, relative)
    return number.encode(split(use, value))


def _shifted(operand: Operand, shift: Operand, text: str,
             symbols: Mapping[str, int]) -> int | Fixup:
    """Keep the writer's own 'N<<M' if it fits; else use the least shift."""
    low, high = operand.number.limits()
    most = shift.number.limits()[1]
    value = evaluate(text, symbols)
    if value is None:
        return _number(operand, text, symbols)
    amounts = list(range(most + 1))
    if written := re.fullmatch(r'-?\w+<<(\d\d?)', text):
        amounts.insert(0, min(int(written[1]), most))
    for amount in amounts:
        if low <= value >> amount <= high and not value % (1 << amount):
            return (operand.number.encode(value >> amount)
                    | shift.number.encode(amount))
    raise ToolError(f'{value} is not a {width(operand.number.pieces)}-bit '
                    f'number ({low} to {high}) shifted left by 0 to {most}')


def _expression(operand: Operand) -> str:
    if operand.kind == 'mantissa':
        return r'([^,]+)'
    if operand.names and ('' in operand.names.values
                          or not operand.number.pieces):
        return f'((?i:{"|".join(map(re.escape, operand.names.values))}))'
    return r'(?!->)([^][,]+?)'


def _literal(text: str) -> str:
    """To ignore case everywhere would make the expression slow to compile."""
    escaped = re.escape(text.replace(' ', ''))
    return escaped if text.lower() == text.upper() else f'(?i:{escaped})'


@functools.cache
def _known(operand: Operand, _shift: object) -> dict[str | None, int]:
    """The bits of those of its texts that mean the same everywhere."""
    return {None: deposit(operand.number.pieces, operand.default)}


class Matcher:
    def __init__(self, form: Form) -> None:
        self.form = form
        self.operands = [part for part in form.operands
                         if isinstance(part, Operand)]
        self._size = form.pattern.size
        self._known = [
            _known(operand, operand.kind == 'mantissa' and self.operands[-1])
            for operand in self.operands]
        first = form.operands[0] if form.operands else None
        self._start = first.replace(' ', '').lower() \
            if isinstance(first, str) and first != '(' else ''

    @functools.cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile(''.join(
            _expression(part) if isinstance(part, Operand)
            else {'(': '(?:', ')': ')?'}.get(part) or _literal(part)
            for part in self.form.operands))

    def describe(self) -> str:
        """The operands as a manual would show them."""
        def show(part: str | Operand) -> str:
            if isinstance(part, str):
                return {'(': '{', ')': '}'}.get(part, part)
            if not part.names:
                return 'LABEL' if part.kind in _TARGETS else 'NUMBER'
            if not part.number.pieces:
                return part.names.printed[0]
            if '' not in part.names.values:
                return part.names.title.upper().replace(' ', '_')
            choices = _choices(part.names).replace(', ', '|')
            return f'{{{choices}}}' if choices[0] == '.' else choices

        text = ''.join(map(show, self.form.operands))
        return re.sub(r'^(\{?), ', r'\1', text)

    def _in_any_order(self, text: str) -> list[str | None]:
        """A name finds its own place; anything else keeps its position."""
        texts: list[str | None] = [None] * len(self.operands)
        for position, item in enumerate(text.split(',')[1:]):
            if not item[:1].isdigit():
                places = [index for index, operand in enumerate(self.operands)
                          if operand.names
                          and item.lower() in operand.names.values]
                position = next((index for index in places
                                 if texts[index] is None),
                                places[0] if places else position)
            if position >= len(texts) or texts[position] is not None:
                raise ToolError(f"unexpected '{item}'; the operands are "
                                f'{self.describe()}')
            texts[position] = item
        return texts

    def match(self, word: int, text: str,
              symbols: Mapping[str, int]) -> Instruction | None:
        """None if the operands have another shape; an error if one is bad."""
        texts: Sequence[str | None]
        if self.form.unordered:
            texts = self._in_any_order(text)
        elif text[:len(self._start)].lower() == self._start \
                and (found := self._regex.fullmatch(text)):
            texts = found.groups()
        else:
            return None
        fixups: tuple[Fixup, ...] = ()
        for operand, known, item in zip(self.operands, self._known, texts):
            if item in known:
                word |= known[item]
                continue
            assert item is not None
            bits: int | Fixup
            if operand.names:
                bits = _named(operand, operand.names, item, symbols)
                is_fixed = item.lower() in operand.names.values
            else:
                bits = (_shifted(operand, self.operands[-1], item, symbols)
                        if operand.kind == 'mantissa'
                        else _number(operand, item, symbols))
                is_fixed = item.lstrip('-').isdecimal()
            if isinstance(bits, Fixup):
                fixups += bits,
            else:
                word |= bits
                if is_fixed:
                    known[item] = bits
        return Instruction(self._size, word, fixups)


def _named(operand: Operand, names: Names, text: str,
           symbols: Mapping[str, int]) -> int:
    value = _named_value(names, text, symbols)
    if names.open:
        if operand.number.limits()[1] < value < 1 << 24:
            raise ToolError(f'{text} is {value:#x}, which needs the HL. form')
        return operand.number.encode(value)
    return deposit(operand.number.pieces, value)


matcher = functools.cache(Matcher)
