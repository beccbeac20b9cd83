# SPDX-License-Identifier: GPL-2.0-or-later
"""One statement's text to its instructions."""

import contextlib
import functools
import re
from collections.abc import Mapping

from ..isa import tables
from .calls import respelled
from .expr import constant
from ..host import ToolError
from .operands import Instruction, matcher
from .pseudo import PSEUDO
from .scopes import split_scope, wrapped
from ..isa.syntax import Form, forms, syntax_of

__all__ = ['Instruction', 'encode', 'size_of']

# Space between two words stays, and is then an error.
_SPACE = r'(?<!\w)\s+|\s+(?!\w)'
_spellings = functools.cache(Form.spellings)


@functools.cache
def _forms_of(mnemonic: str, release: str) -> list[tuple[Form, int]]:
    return [(form, word)
            for form in syntax_of(release).forms_starting(mnemonic)
            if (word := _spellings(form).get(mnemonic)) is not None]


@functools.cache
def _mnemonics(release: str) -> list[str]:
    return [*PSEUDO,
            *(text for form in forms(release) for text in form.spellings())]


class _Unknown(ToolError):
    def __init__(self, mnemonic: str) -> None:
        super().__init__(f"unknown instruction '{mnemonic}'")
        self.mnemonic = mnemonic

    def hint(self, release: str) -> str:
        import difflib

        known = _mnemonics(release)
        near = [text for text in known if text.startswith(f'{self.mnemonic}.')]
        near = near or difflib.get_close_matches(self.mnemonic, known, 1, 0.75)
        return f"; did you mean '{near[0]}'?" if near else ''


def _unknown(mnemonic: str, release: str) -> ToolError:
    name = mnemonic.upper()
    for deleted, successor in tables.rows('reserved.def', 'DELETED'):
        if name == deleted:
            return ToolError(f'{name} was deleted from PTO; use {successor}')
    if name.startswith('V.') or any(
            name == row[0].split()[0]
            for row in tables.rows('reserved.def', 'RESERVED', release)):
        return ToolError(f'{name} is reserved for an extension of PTO')
    return _Unknown(mnemonic)


def _encode_scoped(mnemonic: str, operands: str, symbols: Mapping[str, int],
                   release: str) -> Instruction:
    bare, scope = split_scope(mnemonic)
    candidates = _forms_of(bare, release)
    if not (candidates and tables.has_feature(release, 'SCOPES')):
        raise _unknown(mnemonic, release)
    if candidates[0][0].role != 'access':
        raise ToolError(f'{bare} takes no scope: only loads, stores and '
                        'atomics do')
    return wrapped(_encode_form(bare, operands, symbols, release), scope)


def _encode_form(mnemonic: str, operands: str, symbols: Mapping[str, int],
                 release: str) -> Instruction:
    candidates = _forms_of(mnemonic, release)
    if not candidates:
        return _encode_scoped(mnemonic, operands, symbols, release)
    text, _, spare = (operands and ',' + operands).partition(',spare=')
    errors = []
    for form, word in candidates:
        try:
            instruction = matcher(form).match(word, text, symbols)
        except ToolError as error:
            errors.append(error)
            continue
        if not instruction:
            continue
        if spare:
            bits = constant(spare, symbols)
            if bits & form.fixed[0] or bits >> 8 * instruction.size:
                raise ToolError(f'{spare} is not among the spare bits')
            return instruction._replace(word=instruction.word ^ bits)
        return instruction
    if errors:
        raise ToolError(f'{mnemonic}: {errors[0]}')
    shown = [form for form, _ in candidates if form.printed] \
        or [form for form, _ in candidates]
    raise ToolError(f'bad operands for {mnemonic}; expected ' + ' or '.join(
        f"'{matcher(form).describe()}'" if form.operands else 'none'
        for form in shown))


def _split(text: str) -> tuple[str, str]:
    mnemonic, *rest = text.split(None, 1)
    operands = rest[0].replace(', ', ',') if rest else ''
    if ' ' in operands or not operands.isprintable():
        operands = re.sub(_SPACE, '', operands)
    if operands[:1] == '{' and operands[-1] == '}':
        operands = operands[1:-1]
    return mnemonic.lower(), operands


def _encode(text: str, symbols: Mapping[str, int],
            release: str) -> list[Instruction]:
    def each(lines: list[str]) -> list[Instruction]:
        return [_encode_form(*_split(line), symbols, release)
                for line in lines]

    mnemonic, operands = _split(text)
    if mnemonic not in PSEUDO:
        if 'bstart' in mnemonic and (
                mnemonic[0] in 'hl' or 'call' in operands[:5].lower()) \
                and (lines := respelled(mnemonic, operands,
                                        _has_call_starts(release))):
            return each(lines)
        return [_encode_form(mnemonic, operands, symbols, release)]
    shape, expand = PSEUDO[mnemonic]
    pattern = re.sub('[A-Z]+', '([^,]+)', shape.replace(' ', ''))
    found = re.fullmatch(pattern, operands, re.IGNORECASE)
    if not found:
        raise ToolError(f'bad operands for {mnemonic}; expected '
                        + (f"'{shape}'" if shape else 'none'))
    return each(expand(symbols, *found.groups()))


def _has_call_starts(release: str) -> bool:
    return any(form.pattern.name == 'bstart_std_call'
               for form, _ in _forms_of('bstart.std', release))


def _advice(error: ToolError, text: str, symbols: Mapping[str, int],
            release: str) -> str:
    for other in tables.RELEASES:
        with contextlib.suppress(ToolError):
            if other != release and _encode(text, symbols, other):
                return (f'; release {release} lacks this, but -mcpu=v{other} '
                        'has it')
    return error.hint(release) if isinstance(error, _Unknown) else ''


def encode(text: str, symbols: Mapping[str, int] = {},
           release: str = tables.DEFAULT_RELEASE) -> list[Instruction]:
    """Encode an instruction or pseudo-instruction, or raise ToolError.

    The text has no label or comment.  Any symbol that is not among the given
    constants leaves a fix-up.
    """
    try:
        return _encode(text, symbols, release)
    except ToolError as error:
        raise ToolError(f'{error}{_advice(error, text, symbols, release)}') \
            from None


@functools.cache
def size_of(text: str, release: str = tables.DEFAULT_RELEASE) -> int:
    """The bytes that a statement takes, or 0 if it cannot be encoded."""
    mnemonic = split_scope(_split(text)[0])[0]
    if not (mnemonic in PSEUDO or _forms_of(mnemonic, release)):
        return 0
    try:
        return sum(each.size for each in _encode(text, {}, release))
    except ToolError:
        return 0
