# SPDX-License-Identifier: GPL-2.0-or-later
"""Readers for the emulator's own tables, in target-pto/isa."""

import functools
import os
import re
from collections.abc import Iterator

from .fields import Pieces
from ..host import ROOT, ToolError
from ..record import Record

DIRECTORY = os.path.join(ROOT, 'target-pto', 'isa')
_ROW = re.compile(r'(?m)^(\w+)\((.*)\)')
_MASK = str.maketrans('01.-', '1100')
_MATCH = str.maketrans('.-', '00')


class Field(Record):
    pieces: Pieces
    signed: bool


def _read(name: str) -> str:
    with open(os.path.join(DIRECTORY, name), encoding='utf-8') as file:
        return file.read()


def lines(name: str) -> list[str]:
    """A table's lines, joined at backslashes and without comment lines."""
    text = ''.join(map(str.lstrip, _read(name).split('\\\n')))
    return [line for line in map(str.strip, text.splitlines())
            if line and line[0] != '#']


def release_files(name: str, release: str) -> list[str]:
    """A table, after the release's own part of it if there is one."""
    own = name.replace('.', f'-{release}.')
    return [own, name] if os.path.exists(os.path.join(DIRECTORY, own)) \
        else [name]


def rows(name: str, macro: str, release: str | None = None) -> list[list[str]]:
    """The arguments of each use of a macro in a .def file.

    Given a release, only the rows whose last column includes it.
    """
    found = [[argument.strip(' "') for argument in row.split(',')]
             for used, row in _ROW.findall(_read(name)) if used == macro]
    return [row for row in found
            if not release or release in releases_in(row[-1])]


_HASHES = {name: digest for _, name, digest in rows('releases.def', 'RELEASE')}
RELEASES = tuple(_HASHES)
DEFAULT_RELEASE = RELEASES[0]


@functools.cache
def releases_in(column: str) -> tuple[str, ...]:
    """Those that ALL, SINCE_x or UNTIL_x stands for."""
    bound, *version = column.split('_')
    if bound == 'ALL':
        return RELEASES
    index = RELEASES.index('.'.join(version))
    return RELEASES[index:] if bound == 'SINCE' else RELEASES[:index + 1]


@functools.cache
def has_feature(release: str, feature: str) -> bool:
    return any(row[0] == feature
               for row in rows('features.def', 'FEATURE', release))


def release_of_cpu(cpu: str) -> str:
    """The release that -mcpu=CPU stands for."""
    for release in RELEASES:
        if cpu.lower() == f'v{release}':
            return release
    raise ToolError(f"unknown CPU '{cpu}'; -mcpu takes "
                    + ' or '.join(f'v{release}' for release in RELEASES))


def _named_field(words: list[str]) -> Field:
    pieces = [word.split(':') for word in words if word[0].isdigit()]
    return Field(tuple((int(position), int(length.lstrip('s')))
                       for position, length in reversed(pieces)),
                 pieces[0][1][0] == 's')


def _length(first: int) -> int:
    return (4 if first & 1 else 2) + (4 if first & 0xe == 0xe else 0)


class _Encoding(Record):
    mask: int
    match: int
    fields: dict[str, Field]
    constants: dict[str, int]


class Pattern:
    """A line of a .decode file. A program uses few, so each is read late."""

    def __init__(self, line: str, bits: int,
                 definitions: dict[str, 'Pattern']) -> None:
        self.name, _, self._rest = line.partition(' ')
        self._bits = bits
        self._definitions = definitions

    @property
    def _words(self) -> list[str]:
        return self._rest.partition('#')[0].split()

    @property
    def format(self) -> str:
        _, at, rest = self._rest.partition('#')[0].partition('@')
        return at + rest.partition(' ')[0]

    @functools.cached_property
    def _encoding(self) -> _Encoding:
        base = self._definitions[self.format]._encoding if self.format \
            else _Encoding(0, 0, {}, {})
        fields, constants = dict(base.fields), dict(base.constants)
        layout = ''
        for word in self._words:
            if word[0] in '01.-':
                layout += word
            elif '%' in word:
                alias, _, field = word.partition('%')
                fields[alias[:-1] or field] = _named_field(
                    self._definitions[f'%{field}']._words)
            elif '=' in word:
                field, _, text = word.partition('=')
                constants[field] = int(text)
            elif ':' in word:
                field, _, text = word.partition(':')
                length = int(text.lstrip('s'))
                layout += '.' * length
                position = self._bits - len(layout)
                fields[field] = Field(((position, length),), text[0] == 's')
        return _Encoding(base.mask | int(layout.translate(_MASK) or '0', 2),
                         base.match | int(layout.translate(_MATCH) or '0', 2),
                         fields, constants)

    @property
    def mask(self) -> int:
        return self._encoding.mask

    @property
    def match(self) -> int:
        return self._encoding.match

    @property
    def size(self) -> int:
        return _length(self.match)

    @property
    def fields(self) -> dict[str, Field]:
        return self._encoding.fields

    @property
    def constants(self) -> dict[str, int]:
        return self._encoding.constants


def _decode_file(file: str, bits: int) -> Iterator[Pattern]:
    definitions: dict[str, Pattern] = {}
    for line in lines(file):
        if line[0] not in '&{}[]':
            pattern = Pattern(line, bits, definitions)
            if line[0] in '%@':
                definitions[pattern.name] = pattern
            else:
                yield pattern


@functools.cache
def patterns(release: str = DEFAULT_RELEASE) -> list[Pattern]:
    """Every decodetree pattern; of two that overlap, the first wins."""
    widths = {16: 16, 32: 32, 48: 64, 64: 64}
    return [pattern for bits, padded in widths.items()
            for file in reversed(release_files(f'insn{bits}.decode', release))
            for pattern in _decode_file(file, padded)]


def dialect_patterns() -> list[Pattern]:
    return list(_decode_file('dialects.decode', 64))


class Register(Record):
    name: str
    riscv_name: str
    riscv_number: int


@functools.cache
def registers() -> list[Register]:
    """The GPRs, by number."""
    return [Register(name, riscv, int(number))
            for _, name, riscv, number in rows('registers.def', 'GPR')]


def isa_note(release: str) -> str:
    """What an ELF file's note says."""
    return (f'{{"encoding_abi":"pto-isa-{release}-mode-function-v1",'
            f'"encoding_projection_sha256":"{_HASHES[release]}",'
            f'"release":"{release}"}}')
