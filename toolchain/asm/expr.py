# SPDX-License-Identifier: GPL-2.0-or-later
"""Constant expressions, with the operators and precedence of GNU as."""

import operator
import re
from collections.abc import Callable, Mapping

from ..host import ToolError

SYMBOL = r'(?:[^\W\d]|[.$])[\w.$]*'
_TOKEN = r'[\w.$]+|"[^"]*"|<<|>>|[<>=!]=|<>|&&|\|\||\S'
_NAME = re.compile(rf'{SYMBOL}|\d+[fb]|".+"')
_WORD = (1 << 64) - 1


def signed(value: int, bits: int = 64) -> int:
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half


def _divide(left: int, right: int) -> int:
    if not right:
        raise ToolError('division by zero')
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


# A comparison that holds is -1.
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    '*': (6, operator.mul),
    '/': (6, _divide),
    '%': (6, lambda a, b: a - b * _divide(a, b)),
    '<<': (6, lambda a, b: a << min(b & _WORD, 64)),
    '>>': (6, lambda a, b: (a & _WORD) >> min(b & _WORD, 64)),
    '|': (5, operator.or_),
    '&': (5, operator.and_),
    '^': (5, operator.xor),
    '+': (4, operator.add),
    '-': (4, operator.sub),
    '==': (3, lambda a, b: -(a == b)),
    '!=': (3, lambda a, b: -(a != b)),
    '<>': (3, lambda a, b: -(a != b)),
    '<': (3, lambda a, b: -(a < b)),
    '>': (3, lambda a, b: -(a > b)),
    '<=': (3, lambda a, b: -(a <= b)),
    '>=': (3, lambda a, b: -(a >= b)),
    '&&': (2, lambda a, b: int(bool(a and b))),
    '||': (1, lambda a, b: int(bool(a or b))),
}
_UNARY: dict[str, Callable[[int], int]] = {
    '-': operator.neg,
    '+': operator.pos,
    '~': operator.invert,
    '!': lambda a: int(not a),
}


def _number(token: str) -> int:
    digits = token.lower().rstrip('ul')
    try:
        value = int(digits, 8 if re.match(r'0\d', digits) else 0)
    except ValueError:
        raise ToolError(f"'{token}' is not a number") from None
    if value > _WORD:
        raise ToolError(f'{token} does not fit in 64 bits')
    return signed(value)


class _Parser:
    def __init__(self, text: str, symbols: Mapping[str, int]) -> None:
        self.text = text
        self.symbols = symbols
        self.tokens = [''] + re.findall(_TOKEN, text)[::-1]

    def malformed(self) -> ToolError:
        return ToolError(f"'{self.text}' is not an expression")

    def expect(self, token: str) -> None:
        if self.tokens.pop() != token:
            raise self.malformed()

    def operand(self) -> int | None:
        token = self.tokens.pop()
        if token in _UNARY:
            value = self.operand()
            return None if value is None else signed(_UNARY[token](value))
        if token == '(':
            value = self.expression(0)
            self.expect(')')
            return value
        if _NAME.fullmatch(token):
            return self.symbols.get(token)
        if token[:1].isdigit():
            return _number(token)
        raise self.malformed()

    def expression(self, floor: int) -> int | None:
        left = self.operand()
        while self.tokens[-1] in _BINARY:
            rank, apply = _BINARY[self.tokens[-1]]
            if rank <= floor:
                break
            self.tokens.pop()
            right = self.expression(rank)
            left = (None if left is None or right is None
                    else signed(apply(left, right)))
        return left


def evaluate(text: str, symbols: Mapping[str, int]) -> int | None:
    """The value, or None if it depends on a symbol that is not yet known."""
    digits = text.removeprefix('-')
    if digits.isdecimal() and (digits[0] != '0' or digits == '0') \
            and len(digits) < 19:
        return int(text)
    if _NAME.fullmatch(text):
        return symbols.get(text)
    parser = _Parser(text, symbols)
    try:
        value = parser.expression(0)
    except RecursionError:
        raise ToolError('the expression is nested too deeply') from None
    parser.expect('')
    return value


def constant(text: str, symbols: Mapping[str, int]) -> int:
    value = evaluate(text, symbols)
    if value is None:
        raise ToolError(f"'{text}' must be a constant that is known here")
    return value
