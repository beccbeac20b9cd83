# SPDX-License-Identifier: GPL-2.0-or-later
"""One statement's text to its instructions."""

import functools
import re
from typing import Mapping

from ..isa import tables
from .calls import respelled
from .expr import constant
from ..host import ToolError
from .operands import Instruction, matcher
from .pseudo import PSEUDO
from ..isa.syntax import Form, forms

__all__ = ['Instruction', 'encode', 'size_of']

# Space between two words stays, and is then an error.
_SPACE = re.compile(r'(?<!\w)\s+|\s+(?!\w)')
_MAX_STEM = 32
_spellings = functools.cache(Form.spellings)


@functools.cache
def _by_stem() -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for number, form in enumerate(forms()):
        numbers.setdefault(form.stem, []).append(number)
    return numbers


@functools.cache
def _forms_of(mnemonic: str) -> list[tuple[Form, int]]:
    numbers = sorted(number for end in range(min(len(mnemonic), _MAX_STEM) + 1)
                     for number in _by_stem().get(mnemonic[:end], ()))
    return [(form, word) for form in map(forms().__getitem__, numbers)
            if (word := _spellings(form).get(mnemonic)) is not None]


@functools.cache
def _mnemonics() -> list[str]:
    return [*PSEUDO, *(text for form in forms() for text in form.spellings())]


def _unknown(mnemonic: str) -> ToolError:
    import difflib

    name = mnemonic.upper()
    for deleted, successor in tables.rows('reserved.def', 'DELETED'):
        if name == deleted:
            return ToolError(f'{name} was deleted from PTO; use {successor}')
    if name.startswith('V.') or any(
            name == row[0].split()[0]
            for row in tables.rows('reserved.def', 'RESERVED')):
        return ToolError(f'{name} is reserved for an extension of PTO')
    known = _mnemonics()
    near = [text for text in known if text.startswith(f'{mnemonic}.')] \
        or difflib.get_close_matches(mnemonic, known, 1, 0.75)
    hint = f"; did you mean '{near[0]}'?" if near else ''
    return ToolError(f"unknown instruction '{mnemonic}'{hint}")


def _encode_form(mnemonic: str, operands: str,
                 symbols: Mapping[str, int]) -> Instruction:
    candidates = _forms_of(mnemonic)
    if not candidates:
        raise _unknown(mnemonic)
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
        operands = _SPACE.sub('', operands)
    if operands[:1] == '{' and operands[-1] == '}':
        operands = operands[1:-1]
    return mnemonic.lower(), operands


def encode(text: str, symbols: Mapping[str, int] = {}) -> list[Instruction]:
    """Encode an instruction or pseudo-instruction, or raise ToolError.

    The text has no label or comment.  Any symbol that is not among the given
    constants leaves a fix-up.
    """
    mnemonic, operands = _split(text)
    if mnemonic not in PSEUDO:
        if 'bstart' in mnemonic and (
                mnemonic[0] in 'hl' or 'call' in operands[:5].lower()) \
                and (lines := respelled(mnemonic, operands)):
            return [_encode_form(*_split(line), symbols) for line in lines]
        return [_encode_form(mnemonic, operands, symbols)]
    shape, expand = PSEUDO[mnemonic]
    pattern = re.sub('[A-Z]+', '([^,]+)', shape.replace(' ', ''))
    found = re.fullmatch(pattern, operands, re.IGNORECASE)
    if not found:
        raise ToolError(f'bad operands for {mnemonic}; expected '
                        + (f"'{shape}'" if shape else 'none'))
    return [_encode_form(*_split(line), symbols)
            for line in expand(symbols, *found.groups())]


@functools.cache
def size_of(text: str) -> int:
    """The bytes that a statement takes, or 0 if it cannot be encoded."""
    mnemonic = _split(text)[0]
    if not (mnemonic in PSEUDO or _forms_of(mnemonic)):
        return 0
    try:
        return sum(instruction.size for instruction in encode(text))
    except ToolError:
        return 0
