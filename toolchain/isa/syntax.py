# SPDX-License-Identifier: GPL-2.0-or-later
"""The forms of syntax.txt: each a decodetree pattern with a template."""

import functools
import re
from typing import Iterable, Iterator, NamedTuple

from . import tables
from .fields import Number, Pieces, Sign, deposit
from .names import Names, Tables

# The kinds of number, beside the plain one:
#   target       an address, encoded as its distance from the instruction
#   word_target  the same, from the instruction's address rounded down to 4
#   page         the same, in units of 4 KiB
#   halfwords    a number is the field, and a symbol is in bytes
#   bits         signed or unsigned, as the writer likes
#   mantissa     if it does not fit, the shift that follows makes it fit
KINDS = ('', 'target', 'word_target', 'page', 'halfwords', 'bits', 'mantissa')
_OPERAND = re.compile(r'''
    \{ (?P<fields>[\w,]+) (?:\[(?P<high>\d+):(?P<low>\d+)\])?
    (?:\*(?P<scale>\d+))? (?:\+(?P<bias>\d+))?
    (?:=(?P<fixed>\d+))? (?:\?(?P<default>\d+))? (?::(?P<kind>\w+))? \}
    ''', re.VERBOSE)


class Operand(NamedTuple):
    number: Number
    names: Names | None
    kind: str
    default: int


# Text, an operand, or '(' and ')' around what is optional.
Part = str | Operand


class Form:
    def __init__(self, pattern: tables.Pattern, template: str, printed: bool,
                 table: 'Syntax') -> None:
        self.pattern = pattern
        self.printed = printed
        self.unordered = template.startswith('unordered ')
        self._table = table
        mnemonic, _, self._operands = \
            template.removeprefix('unordered ').partition(' ')
        name = pattern.name.replace('_', '.')
        self._mnemonic = mnemonic.replace('$^', name.upper()) \
            .replace('$', name)
        self.stem = self._mnemonic.partition('{')[0].lower()

    def _pieces(self, spec: re.Match[str]) -> Pieces:
        pieces = tuple(piece for name in spec['fields'].split(',')
                       for piece in self.pattern.fields[name].pieces)
        if spec['high']:
            (position, _), = pieces
            low = int(spec['low'])
            return (position + low, int(spec['high']) - low + 1),
        return pieces

    def _operand(self, spec: re.Match[str]) -> Operand:
        named = self._table.tables
        field, kind = spec['fields'], spec['kind'] or ''
        if field in self.pattern.constants:
            return Operand(Number(()), named[field].only(
                self.pattern.constants[field]), '', 0)
        names = None
        if kind not in KINDS or not kind and field in named:
            names, kind = named[kind or field], ''
        sign = Sign(not names and self.pattern.fields[field].signed)
        number = Number(self._pieces(spec),
                        Sign.EITHER if kind == 'bits' else sign,
                        int(spec['scale'] or 1).bit_length() - 1,
                        int(spec['bias'] or 0))
        return Operand(number, names, kind, int(spec['default'] or 0))

    def _parse(self, text: str) -> list[Part]:
        parts: list[Part] = []
        for piece in re.split(r'(\{.*?\}|[()])', text):
            if spec := _OPERAND.fullmatch(piece):
                if not spec['fixed']:
                    parts.append(self._operand(spec))
            elif piece:
                parts.append(piece)
        return parts

    @property
    def role(self) -> str:
        return self._table.trait('role', self.pattern, 'other')

    @functools.cached_property
    def mnemonic(self) -> list[Part]:
        return self._parse(self._mnemonic)

    @functools.cached_property
    def operands(self) -> list[Part]:
        """The first operand follows a comma, like the others."""
        size = int(self._table.trait('size', self.pattern, '1')) \
            if '$s' in self._operands else 1
        shift = f'(<<{size.bit_length() - 1})' if size > 1 else ''
        text = self._operands.replace('$size', str(size)) \
            .replace('$shift', shift).replace(' (', '(')
        if text and not text.startswith('(,'):
            text = ', ' + text
        return self._parse(text)

    @functools.cached_property
    def fixed(self) -> tuple[int, int]:
        """The mask and the values of the bits that no operand sets."""
        mask, match = self.pattern.mask, self.pattern.match
        for spec in _OPERAND.finditer(self._operands):
            if spec['fixed']:
                mask |= deposit(self._pieces(spec), -1)
                match |= deposit(self._pieces(spec), int(spec['fixed']))
        return mask, match

    def spellings(self) -> dict[str, int]:
        """Each mnemonic, with the instruction before its operands are in."""
        found = {'': self.fixed[1]}
        for part in self.mnemonic:
            endings = {part.lower(): 0} if isinstance(part, str) else {
                name: deposit(part.number.pieces, value)
                for name, value in (part.names or Names('')).values.items()
                if value <= part.number.limits()[1]}
            found = {stem + ending: word | bits
                     for stem, word in found.items()
                     for ending, bits in endings.items()}
        return found


class _Rule(NamedTuple):
    selectors: list[str]
    templates: list[tuple[str, bool]]


def _glob(text: str) -> str:
    return text.replace('?', '.').replace('*', '.*')


class Syntax:
    def __init__(self, release: str, lines: Iterable[str],
                 patterns: Iterable[tables.Pattern]) -> None:
        """Of two lines that fit a pattern or name a table, the first holds."""
        self.tables = Tables(release)
        self._traits: list[tuple[str, str, str]] = []
        self._rules: list[_Rule] = []
        for line in lines:
            if line[0] in '|~':
                self._rules[-1].templates.append(
                    (line[1:].strip(), line[0] == '|'))
            elif line.startswith(('names ', 'size ', 'role ')):
                head, _, items = line.partition(':')
                keyword, *titles = head.split()
                if keyword == 'names':
                    self.tables.define(titles, items.split())
                else:
                    self._traits.append((keyword, titles[0],
                                         _glob('|'.join(items.split()))))
            else:
                selectors, _, template = line.partition(' -> ')
                self._rules.append(
                    _Rule(selectors.split(), [(template, True)]))
        self.forms = list(self._forms(patterns))

    def trait(self, keyword: str, pattern: tables.Pattern,
              default: str) -> str:
        """A pattern's size or role."""
        return next((value for kind, value, globs in self._traits
                     if kind == keyword
                     and (re.fullmatch(globs, pattern.name)
                          or re.fullmatch(globs, pattern.format))),
                    default)

    def _forms(self, patterns: Iterable[tables.Pattern]) -> Iterator[Form]:
        # Most selectors are plain, and a regular expression is slow to make.
        plain: dict[str, int] = {}
        globs: list[tuple[int, str]] = []
        for number, rule in enumerate(self._rules):
            for selector in rule.selectors:
                if re.fullmatch(r'@?\w+', selector):
                    plain.setdefault(selector, number)
                else:
                    name, _, layout = selector.partition('@')
                    globs.append((number, f'{name or "*"}@{layout or "*"}'))
        choose = re.compile('|'.join(f'{_glob(text)}()' for _, text in globs))
        none = len(self._rules)
        for pattern in patterns:
            found = choose.fullmatch(f'{pattern.name}@{pattern.format[1:]}')
            number = min(plain.get(pattern.name, none),
                         plain.get(pattern.format, none),
                         globs[found.lastindex - 1][0]
                         if found and found.lastindex else none)
            if number == none:
                raise LookupError(f'syntax.txt has no rule for {pattern.name}')
            for template in self._rules[number].templates:
                yield Form(pattern, *template, self)


def _lines(release: str) -> list[str]:
    return [line for file in tables.release_files('syntax.txt', release)
            for line in tables.lines(file)]


@functools.cache
def forms(release: str = tables.DEFAULT_RELEASE) -> list[Form]:
    return Syntax(release, _lines(release), tables.patterns(release)).forms


def dialect_forms(release: str) -> Iterator[tuple[str, list[Form]]]:
    """Each departure of dialects.txt, and all forms as they are under it."""
    common, *sections = '\n'.join(tables.lines('dialects.txt')).split('under ')
    for section in sections:
        departure, *lines = section.splitlines()
        own = {line.split()[0] for line in lines}
        added = [pattern for pattern in tables.dialect_patterns()
                 if pattern.name in own]
        yield departure, Syntax(
            release, [*lines, *common.splitlines(), *_lines(release)],
            [*tables.patterns(release), *added]).forms
