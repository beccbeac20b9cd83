# SPDX-License-Identifier: GPL-2.0-or-later
"""Readers for the emulator's own tables, in target-pto/isa."""

import functools
import os
import re
from typing import Iterator, NamedTuple

from .fields import Pieces
from ..host import ROOT

DIRECTORY = os.path.join(ROOT, 'target-pto', 'isa')
_MASK = str.maketrans('01.-', '1100')
_MATCH = str.maketrans('.-', '00')


class Field(NamedTuple):
    pieces: Pieces
    signed: bool


class Pattern(NamedTuple):
    name: str
    format: str
    size: int
    mask: int
    match: int
    fields: dict[str, Field]


def _read(name: str) -> str:
    with open(os.path.join(DIRECTORY, name), encoding='utf-8') as file:
        return file.read()


def lines(name: str) -> Iterator[str]:
    """A table's lines, joined at backslashes and without comment lines."""
    for line in re.sub(r'\s*\\\n\s*', ' ', _read(name)).splitlines():
        if (line := line.strip()) and line[0] != '#':
            yield line


def rows(name: str, macro: str) -> list[list[str]]:
    """The arguments of each use of a macro in a .def file."""
    return [[argument.strip(' "') for argument in row.split(',')]
            for row in re.findall(rf'(?m)^{macro}\((.*)\)', _read(name))]


def _named_field(words: list[str]) -> Field:
    pieces = [word.split(':') for word in words if word[0].isdigit()]
    return Field(tuple((int(position), int(length.lstrip('s')))
                       for position, length in reversed(pieces)),
                 pieces[0][1][0] == 's')


def _decode_file(bits: int) -> Iterator[Pattern]:
    named: dict[str, Field] = {}
    formats: dict[str, Pattern] = {}
    for line in lines(f'insn{bits}.decode'):
        name, *words = line.partition('#')[0].split()
        if name[0] == '%':
            named[name[1:]] = _named_field(words)
        if name[0] in '%&{}[]':
            continue
        base = Pattern('', '', 0, 0, 0, {})
        fields = {}
        layout = ''
        for word in words:
            if word[0] in '01.-':
                layout += word
            elif word[0] == '@':
                base = formats[word]
            elif '%' in word:
                alias, _, field = word.partition('%')
                fields[alias[:-1] or field] = named[field]
            elif ':' in word:
                field, _, text = word.partition(':')
                length = int(text.lstrip('s'))
                layout += '.' * length
                # 48 bits are padded to 64.
                position = (64 if bits == 48 else bits) - len(layout)
                fields[field] = Field(((position, length),), text[0] == 's')
        pattern = Pattern(name, base.name, bits // 8,
                          base.mask | int(layout.translate(_MASK) or '0', 2),
                          base.match | int(layout.translate(_MATCH) or '0', 2),
                          base.fields | fields)
        if name[0] == '@':
            formats[name] = pattern
        else:
            yield pattern


@functools.cache
def patterns() -> list[Pattern]:
    """Every decodetree pattern; of two that overlap, the first wins."""
    return [pattern for bits in (16, 32, 48, 64)
            for pattern in _decode_file(bits)]
