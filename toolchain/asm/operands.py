# SPDX-License-Identifier: GPL-2.0-or-later
"""Matching an instruction's operands against one form."""

import functools
import re
from collections.abc import Mapping, Sequence

from .expr import constant, evaluate
from ..isa.fields import Sign, deposit, width
from ..link.fixups import Fixup, Use, split
from ..host import ToolError
from ..isa.names import Names
from ..isa.syntax import Form, Operand, Part
from ..record import Record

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


class Instruction(Record):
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


def _split_at_commas(parts: Sequence[Part]) -> list[tuple[Part, ...]]:
    """From an optional part that has a comma, the rest is one item."""
    items: list[list[Part]] = [[]]
    for at, part in enumerate(parts):
        if part == '(' and any(isinstance(later, str) and ',' in later
                               for later in parts[at:parts.index(')', at)]):
            items[-1] += parts[at:]
            break
        if isinstance(part, str) and ',' in part:
            first, *others = part.split(',')
            items[-1].append(first)
            items += ([text] for text in others)
        else:
            items[-1].append(part)
    return [tuple(item) for item in items]


class _Item:
    """What stands between two commas.

    Forms share most of these, and a program has few texts for each.
    """

    def __init__(self, parts: tuple[Part, ...]) -> None:
        self._operands = [part for part in parts if isinstance(part, Operand)]
        self.expression = ''.join(
            _expression(part) if isinstance(part, Operand)
            else {'(': '(?:', ')': ')?'}.get(part) or _literal(part)
            for part in parts)
        # The bits of the texts that mean the same everywhere.
        self.known: dict[str, int] = {}

    def encode(self, found: re.Match[str],
               symbols: Mapping[str, int]) -> tuple[int, tuple[Fixup, ...]]:
        texts = found.groups()
        bits, fixups = _encode(self._operands, texts, symbols)
        if all(map(_is_fixed, self._operands, texts)):
            self.known[found[0]] = bits
        return bits, fixups


_item = functools.cache(_Item)


class Matcher:
    def __init__(self, form: Form) -> None:
        self.form = form
        self._size = form.pattern.size
        self._items = list(map(_item, _split_at_commas(form.operands)))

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

    def _in_any_order(self, word: int, text: str,
                      symbols: Mapping[str, int]) -> Instruction:
        """A name finds its own place; anything else keeps its position."""
        operands = [part for part in self.form.operands
                    if isinstance(part, Operand)]
        texts: list[str | None] = [None] * len(operands)
        for position, item in enumerate(text.split(',')[1:]):
            if not item[:1].isdigit():
                places = [index for index, operand in enumerate(operands)
                          if operand.names
                          and item.lower() in operand.names.values]
                position = next((index for index in places
                                 if texts[index] is None),
                                places[0] if places else position)
            if position >= len(texts) or texts[position] is not None:
                raise ToolError(f"unexpected '{item}'; the operands are "
                                f'{self.describe()}')
            texts[position] = item
        bits, fixups = _encode(operands, texts, symbols)
        return Instruction(self._size, word | bits, fixups)

    def match(self, word: int, text: str,
              symbols: Mapping[str, int]) -> Instruction | None:
        """None if the operands have another shape; an error if one is bad."""
        if self.form.unordered:
            return self._in_any_order(word, text, symbols)
        texts = text.split(',', len(self._items) - 1)
        if len(texts) < len(self._items):
            return None
        new = []
        for item, text in zip(self._items, texts):
            if text in item.known:
                word |= item.known[text]
            elif found := re.fullmatch(item.expression, text):
                new.append((item, found))
            else:
                return None
        fixups: tuple[Fixup, ...] = ()
        for item, found in new:
            bits, unknown = item.encode(found, symbols)
            word |= bits
            fixups += unknown
        return Instruction(self._size, word, fixups)


def _is_fixed(operand: Operand, text: str | None) -> bool:
    return text is None or (text.lower() in operand.names.values
                            if operand.names else text.lstrip('-').isdecimal())


def _encode(operands: Sequence[Operand], texts: Sequence[str | None],
            symbols: Mapping[str, int]) -> tuple[int, tuple[Fixup, ...]]:
    word = 0
    fixups: tuple[Fixup, ...] = ()
    for operand, text in zip(operands, texts):
        bits: int | Fixup
        if text is None:
            bits = deposit(operand.number.pieces, operand.default)
        elif operand.names:
            bits = _named(operand, operand.names, text, symbols)
        elif operand.kind == 'mantissa':
            bits = _shifted(operand, operands[-1], text, symbols)
        else:
            bits = _number(operand, text, symbols)
        if isinstance(bits, Fixup):
            fixups += bits,
        else:
            word |= bits
    return word, fixups


def _named(operand: Operand, names: Names, text: str,
           symbols: Mapping[str, int]) -> int:
    value = _named_value(names, text, symbols)
    if names.open:
        if operand.number.limits()[1] < value < 1 << 24:
            raise ToolError(f'{text} is {value:#x}, which needs the HL. form')
        return operand.number.encode(value)
    return deposit(operand.number.pieces, value)


matcher = functools.cache(Matcher)
