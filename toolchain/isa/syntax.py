# SPDX-License-Identifier: GPL-2.0-or-later
"""The forms of syntax.txt: each a decodetree pattern with a template."""

import functools
import re
from collections.abc import Iterable, Iterator

from ..record import Record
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


class Operand(Record):
    number: Number
    names: Names | None
    kind: str
    default: int


# Text, an operand, or '(' and ')' around what is optional.
Part = str | Operand


def _stem(template: str) -> str:
    """What every spelling of its mnemonic starts with."""
    mnemonic = template.removeprefix('unordered ').partition(' ')[0]
    return mnemonic.partition('{')[0].lower()


@functools.cache
def _pieces_of(text: str) -> list[tuple[str, re.Match[str] | None]]:
    """Each piece of a template that has text, and the operand that it is."""
    return [(piece, spec) for piece in re.split(r'(\{.*?\}|[()])', text)
            if piece and not ((spec := _OPERAND.fullmatch(piece))
                              and spec['fixed'])]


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
        self._stem = _stem(self._mnemonic)

    def may_spell(self, mnemonic: str) -> bool:
        return mnemonic.startswith(self._stem) if '{' in self._mnemonic \
            else mnemonic == self._stem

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
        """Many patterns have the same fields and the same text."""
        key = text, *self.pattern.fields.items(), \
            *self.pattern.constants.items()
        if key not in self._table.parsed:
            self._table.parsed[key] = [
                self._operand(spec) if spec else piece
                for piece, spec in _pieces_of(text)]
        return self._table.parsed[key]

    @property
    def role(self) -> str:
        return self._table.trait('role', self.pattern, 'other')

    @functools.cached_property
    def mnemonic(self) -> list[Part]:
        return self._parse(self._mnemonic) if '{' in self._mnemonic \
            else [self._mnemonic]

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


class _Rule(Record):
    selectors: list[str]
    templates: list[tuple[str, bool]]


def _glob(text: str) -> str:
    return text.replace('?', '.').replace('*', '.*')


class Syntax:
    def __init__(self, release: str, lines: Iterable[str],
                 patterns: Iterable[tables.Pattern]) -> None:
        """Of two lines that fit a pattern or name a table, the first holds."""
        self.tables = Tables(release)
        self.parsed: dict[object, list[Part]] = {}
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
        self._patterns = list(patterns)
        self._forms: dict[int, list[Form]] = {}
        self._index_rules()
        self._index_stems()

    def trait(self, keyword: str, pattern: tables.Pattern,
              default: str) -> str:
        """A pattern's size or role."""
        return next((value for kind, value, globs in self._traits
                     if kind == keyword
                     and (re.fullmatch(globs, pattern.name)
                          or re.fullmatch(globs, pattern.format))),
                    default)

    def _index_rules(self) -> None:
        """Most selectors are plain, and a regular expression is slow."""
        self._plain: dict[str, int] = {}
        self._globs: list[tuple[int, str]] = []
        for number, rule in enumerate(self._rules):
            for selector in rule.selectors:
                if selector.removeprefix('@').isidentifier():
                    self._plain.setdefault(selector, number)
                else:
                    name, _, layout = selector.partition('@')
                    self._globs.append(
                        (number, f'{name or "*"}@{layout or "*"}'))
        self._choose = re.compile(
            '|'.join(f'{_glob(text)}()' for _, text in self._globs))

    def _index_stems(self) -> None:
        """A mnemonic starts with its pattern's name, or as a rule has it."""
        self._by_name: dict[str, list[int]] = {}
        for number, pattern in enumerate(self._patterns):
            self._by_name.setdefault(pattern.name, []).append(number)
        self._by_stem: dict[str, list[str]] = {}
        for selectors, templates in self._rules:
            for template, _ in templates:
                if (stem := _stem(template))[0] != '$':
                    self._by_stem.setdefault(stem, []).extend(selectors)
        self._longest_stem = max(map(len, [*self._by_name, *self._by_stem]))

    def _rule(self, pattern: tables.Pattern) -> _Rule:
        none, layout = len(self._rules), pattern.format
        found = self._choose.fullmatch(f'{pattern.name}@{layout[1:]}')
        number = min(self._plain.get(pattern.name, none),
                     self._plain.get(layout, none),
                     self._globs[found.lastindex - 1][0]
                     if found and found.lastindex else none)
        if number == none:
            raise LookupError(f'syntax.txt has no rule for {pattern.name}')
        return self._rules[number]

    def _forms_of(self, numbers: Iterable[int]) -> Iterator[Form]:
        for number in numbers:
            if number not in self._forms:
                pattern = self._patterns[number]
                self._forms[number] = [
                    Form(pattern, *template, self)
                    for template in self._rule(pattern).templates]
            yield from self._forms[number]

    def forms(self) -> list[Form]:
        return list(self._forms_of(range(len(self._patterns))))

    def forms_starting(self, mnemonic: str) -> list[Form]:
        """Those that may spell it. Few other forms are made for that."""
        numbers: set[int] = set()
        for end in range(1, min(len(mnemonic), self._longest_stem) + 1):
            start = mnemonic[:end]
            numbers.update(self._by_name.get(start.replace('.', '_'), ()))
            for selector in self._by_stem.get(start, ()):
                numbers.update(self._by_name.get(selector, ())
                               if selector.isidentifier()
                               else range(len(self._patterns)))
        return [form for form in self._forms_of(sorted(numbers))
                if form.may_spell(mnemonic)]


def _lines(release: str) -> list[str]:
    return [line for file in tables.release_files('syntax.txt', release)
            for line in tables.lines(file)]


@functools.cache
def syntax_of(release: str) -> Syntax:
    return Syntax(release, _lines(release), tables.patterns(release))


@functools.cache
def forms(release: str = tables.DEFAULT_RELEASE) -> list[Form]:
    return syntax_of(release).forms()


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
            [*tables.patterns(release), *added]).forms()
