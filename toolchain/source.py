# SPDX-License-Identifier: GPL-2.0-or-later
"""Source text as a list of statements, without comments."""

import functools
import os
import re
import sys
from collections.abc import Iterable, Iterator

from .host import SourceError, ToolError
from .record import Record

MAX_ERRORS = 20
STRING = r'"(?:\\.|[^"\\\n])*"'
_SEPARATOR = '\0'
_ESCAPES = dict(zip(b'0 a b f n r t v'.split(),
                    b'\0,\a,\b,\f,\n,\r,\t,\v'.split(b',')))
# The '#' of t#1, t#\n or t#(N) starts no comment. The search is fast only
# while each choice starts with a plain character.
_LEXEME = rf'''(?mx)
      {STRING} (?P<string>)
    | \#(?<![^\n]\#) [ ]\d+[ ]{STRING}[ \d]*$ (?P<marker>)
    | '(?P<char> \\[0abfnrtv\\'"](?!\w) | [^\\\n] )'?
    | /(?P<block> \*[\s\S]*?(?:\*/|\Z) )
    | //[^\n]* | \#(?:(?<![\w)]\#)|(?![\d\\(]))[^\n]*
    | ;(?P<separator>)
    '''
_QUOTED = r"""\\[\s\S]|"(?:\\[\s\S]|[^"\\])*"|'(?:\\[\s\S]|[^'\\])*'"""


class Statement(Record):
    file: str
    line: int
    text: str
    # In a macro, file and line are its use; this names the line of its body.
    note: str = ''

    def diagnostic(self, cause: object) -> str:
        return f'{self.file}:{self.line}: error: {cause}{self.note}'


def split_word(text: str) -> tuple[str, str]:
    """A statement's first word, in lower case, and the rest."""
    word, *rest = text.split(None, 1)
    return word.lower(), rest[0] if rest else ''


@functools.cache
def quote(text: str) -> str:
    """A string literal for GNU as."""
    escaped = re.sub(r'["\\]', r'\\\g<0>', text)
    return '"' + escaped.replace('\n', '\\n') + '"'


@functools.cache
def unquote(text: str) -> str:
    if not re.fullmatch(STRING, text):
        return text
    # clang writes each byte that is not ASCII in octal.
    return os.fsdecode(re.sub(
        rb'\\(?:([0-3][0-7][0-7])|(.))',
        lambda m: bytes([int(m[1], 8)]) if m[1] else _ESCAPES.get(m[2], m[2]),
        os.fsencode(text[1:-1])))


def read_source(path: str) -> str:
    with open(sys.stdin.fileno() if path == '-' else path,
              encoding='utf-8-sig', errors='surrogateescape') as file:
        return file.read()


def with_response_files(arguments: Iterable[str],
                        within: tuple[str, ...] = ()) -> Iterator[str]:
    """Each @FILE gives way to its words, quoted as GCC reads them."""
    def unquoted(part: re.Match[str]) -> str:
        return re.sub(r'(?s)\\(.)', r'\1',
                      part[0][1:-1] if part[0][0] in '"\'' else part[0])

    for argument in arguments:
        if argument[:1] != '@' or os.path.exists(argument):
            yield argument
        elif argument in within:
            raise ToolError(f'{argument} includes itself')
        else:
            words = re.findall(rf'(?:{_QUOTED}|\S)+',
                               read_source(argument[1:]))
            yield from with_response_files(
                (re.sub(_QUOTED, unquoted, word) for word in words),
                (*within, argument))


@functools.cache
def _marked(line: str) -> tuple[str, int] | None:
    """The file that a line marker names, and the number of its own line."""
    marker = re.match(rf'# (\d+) ({STRING})', line)
    return (unquote(marker[2]), int(marker[1]) - 1) if marker else None


def split_statements(text: str, file: str) -> list[Statement]:
    """Character constants become numbers; cpp's line markers are obeyed."""
    def refuse(position: int, cause: str) -> SourceError:
        line = text.count('\n', 0, position) + 1
        return SourceError(Statement(file, line, '').diagnostic(cause))

    def clean(match: re.Match[str]) -> str:
        kind = match.lastgroup
        if kind in ('string', 'marker'):
            return match[0]
        if kind == 'char':
            return str(ord(unquote(f'"{match[kind]}"')
                           if len(match[kind]) > 1 else match[kind]))
        if kind == 'block':
            if not match[kind][1:].endswith('*/'):
                raise refuse(match.start(), 'this comment has no end')
            return ' ' + '\n' * match[kind].count('\n')
        return _SEPARATOR if kind else ''

    if _SEPARATOR in text:
        raise refuse(text.index(_SEPARATOR),
                     'the file holds a NUL byte; source must be UTF-8 text')
    return split_lines(re.sub(_LEXEME, clean, text), file)


def split_lines(text: str, file: str) -> list[Statement]:
    """For a text that has no comments."""
    statements: list[Statement] = []
    number = 0
    for line in text.split('\n'):
        number += 1
        if _SEPARATOR in line:
            statements += (Statement(file, number, part) for part
                           in map(str.strip, line.split(_SEPARATOR)) if part)
        elif line[:1] == '#' and (marked := _marked(line)):
            file, number = marked
        elif line := line.strip():
            statements.append(Statement(file, number, line))
    return statements
