# SPDX-License-Identifier: GPL-2.0-or-later
"""Includes, macros, repeats and conditionals, in the manner of GNU as.

They are expanded here because every instruction must be whole before it can
be encoded.  A condition on labels is left to GNU as, with both its branches.
"""

import enum
import os
import re
from collections.abc import Callable, Iterator, Sequence

from .expr import SYMBOL, constant, evaluate
from ..host import SourceError, ToolError
from ..record import Record
from ..source import (STRING, Statement, read_source, split_statements,
                      split_word, unquote)

_MAX_DEPTH = 100
_MAX_REPEATS = 1 << 24
_LABEL = re.compile(rf'([\w.$]+|{STRING})\s*:\s*')
_ASSIGNMENT = re.compile(rf'({SYMBOL})\s*=(?!=)(.*)')
_PARAMETER = r'(\w+)(?::(req|vararg))?(?:=(.*))?'
_ARGUMENT_TOKEN = (
    rf'{STRING}|(?<=[\w")\]])\s+(?=[\w".\[]|->)|[][(),]')
_SIGN_TESTS: dict[str, Callable[[int], bool]] = {
    '.if': bool,
    '.ifne': bool,
    '.ifeq': lambda value: value == 0,
    '.ifgt': lambda value: value > 0,
    '.ifge': lambda value: value >= 0,
    '.iflt': lambda value: value < 0,
    '.ifle': lambda value: value <= 0,
}
_FREQUENT = ('.cfi_', '.loc')      # and of no interest here
_REPEATS = ('.rept', '.irp', '.irpc')


class _Branch(enum.Enum):
    TAKEN = enum.auto()
    SEEKING = enum.auto()
    FINISHED = enum.auto()
    DEFERRED = enum.auto()


class _ExitMacro(Exception):
    pass


class _Macro(Record):
    name: str
    defaults: dict[str, str]
    required: set[str]
    vararg: str | None
    body: list[Statement]


def _split_arguments(text: str) -> list[str]:
    """Split at commas and between words, but not inside [], () or ""."""
    arguments = []
    start = depth = 0
    for match in re.finditer(_ARGUMENT_TOKEN, text):
        token = match[0]
        depth += (token in '[(') - (token in '])')
        if not depth and (token == ',' or token.isspace()):
            arguments.append(text[start:match.start()].strip())
            start = match.end()
    return arguments + [text[start:].strip()] if text else []


def _strip_quotes(text: str) -> str:
    return text[1:-1] if re.fullmatch(STRING, text) else text


def _without_labels(text: str) -> str:
    while label := _LABEL.match(text):
        text = text[label.end():]
    return text


def _take_body(statements: Iterator[Statement], openers: Sequence[str],
               closer: str) -> list[Statement]:
    body = []
    depth = 0
    for statement in statements:
        text = _without_labels(statement.text)
        word = split_word(text)[0] if text else ''
        depth += (word in openers) - (word == closer)
        if depth < 0:
            if labels := statement.text[:-len(text)].strip():
                body.append(statement._replace(text=labels))
            return body
        body.append(statement)
    raise ToolError(f'this has no {closer}')


def _substitute(body: list[Statement],
                values: dict[str, str]) -> Iterator[Statement]:
    for statement in body:
        if '\\' not in statement.text:
            yield statement
            continue
        text = re.sub(r'\\(\w+|@|\(\))',
                      lambda match: values.get(match[1], match[0]),
                      statement.text)
        # A \() after a name that is still to be replaced belongs to that.
        text = re.sub(r'(\\\w+\\\(\))|\\\(\)', lambda m: m[1] or '', text)
        for part in split_statements(text, statement.file):
            yield statement._replace(text=part.text)


def _bind(macro: _Macro, text: str) -> dict[str, str]:
    values = dict(macro.defaults)
    names = iter(macro.defaults)
    arguments = _split_arguments(text)
    for position, argument in enumerate(arguments):
        keyword = _ASSIGNMENT.fullmatch(argument)
        if keyword and keyword[1] in values:
            values[keyword[1]] = _strip_quotes(keyword[2].strip())
            continue
        name = next(names, None)
        if name is None:
            raise ToolError(f'too many arguments for macro {macro.name}')
        if name == macro.vararg:
            values[name] = ', '.join(arguments[position:])
            break
        if argument:
            values[name] = _strip_quotes(argument)
    for name in macro.required:
        if not values[name]:
            raise ToolError(f"macro {macro.name} needs a value for '{name}'")
    return values


class Expander:
    """Yields labels, instructions and the directives left for GNU as."""

    def __init__(self, include_dirs: Sequence[str], constants: dict[str, int],
                 included: list[str]) -> None:
        """It fills the last two as it goes."""
        self.include_dirs = include_dirs
        self.constants = constants
        self.included = included
        self._defined: set[str] = set()
        self._macros: dict[str, _Macro] = {}
        self._expansions = 0
        self._depth = 0
        self._deferred = 0

    def expand(self, statements: Iterator[Statement]) -> Iterator[Statement]:
        branches: list[tuple[_Branch, Statement]] = []
        skipping = False
        for statement in statements:
            text = statement.text
            while ':' in text and (label := _LABEL.match(text)):
                if not skipping:
                    self._defined.add(label[1])
                    yield Statement(statement.file, statement.line,
                                    label[1] + ':')
                text = text[label.end():]
                statement = Statement(statement.file, statement.line, text,
                                      statement.note)
            if not text:
                continue
            if not (text[0] == '.' and not text.startswith(_FREQUENT)
                    or '=' in text or self._macros or skipping):
                yield statement
                continue
            word, rest = split_word(text)
            try:
                if word.startswith('.if') or word in ('.else', '.elseif',
                                                      '.endif'):
                    yield from self._branch(branches, statement, skipping)
                    skipping = bool(branches) and branches[-1][0] in (
                        _Branch.SEEKING, _Branch.FINISHED)
                elif not skipping:
                    yield from self._statement(statement, word, rest,
                                               statements)
            except SourceError:
                raise
            except ToolError as error:
                raise SourceError(statement.diagnostic(error)) from None
        if branches:
            raise SourceError(branches[-1][1].diagnostic('this has no .endif'))

    def _nested(self, statements: Iterator[Statement]) -> Iterator[Statement]:
        if self._depth == _MAX_DEPTH:
            raise ToolError('macros, repeats and includes are nested too '
                            f'deeply; the limit is {_MAX_DEPTH} levels')
        self._depth += 1
        try:
            yield from self.expand(statements)
        finally:
            self._depth -= 1

    def _statement(self, statement: Statement, word: str, rest: str,
                   following: Iterator[Statement]) -> Iterator[Statement]:
        if assignment := _ASSIGNMENT.match(statement.text):
            self._assign(assignment[1], assignment[2])
            yield statement._replace(
                text=f'.set {assignment[1]}, {assignment[2]}')
        elif word in self._macros:
            yield from self._call(self._macros[word], rest, statement)
        elif word == '.macro':
            self._define(rest, _take_body(following, ['.macro'], '.endm'))
        elif word == '.purgem':
            self._macros.pop(rest.lower(), None)
        elif word == '.exitm' and self._expansions and statement.note:
            raise _ExitMacro
        elif word in _REPEATS:
            body = _take_body(following, _REPEATS, '.endr')
            for values in self._rounds(word, rest):
                yield from self._nested(_substitute(body, values))
        elif word == '.include':
            yield from self._nested(iter(self._include(rest, statement)))
        elif word in ('.endm', '.endr', '.exitm'):
            raise ToolError(f'{word} has nothing to end')
        else:
            if word in ('.equ', '.set', '.equiv'):
                name, _, value = rest.partition(',')
                self._assign(name.strip(), value)
            yield statement

    def _assign(self, name: str, text: str) -> None:
        value = evaluate(text.strip(), self.constants)
        self._defined.add(name)
        if value is None or self._deferred or name == '.':
            self.constants.pop(name, None)
        else:
            self.constants[name] = value

    def _include(self, name: str, statement: Statement) -> list[Statement]:
        name = unquote(name)
        for directory in (os.path.dirname(statement.file), '',
                          *self.include_dirs):
            path = os.path.join(directory, name)
            if os.path.isfile(path):
                self.included.append(path)
                return split_statements(read_source(path), path)
        raise ToolError(f"cannot find '{name}' to include")

    def _rounds(self, word: str, rest: str) -> Iterator[dict[str, str]]:
        if word == '.rept':
            count = constant(rest, self.constants)
            if not 0 <= count <= _MAX_REPEATS:
                raise ToolError(f'cannot repeat {count} times; the limit is '
                                f'{_MAX_REPEATS}')
            return ({} for _ in range(count))
        name, *values = _split_arguments(rest) or ['']
        values = [_strip_quotes(value) for value in values]
        if word == '.irpc':
            values = list(''.join(values))
        return ({name: value} for value in values or [''])

    def _define(self, header: str, body: list[Statement]) -> None:
        name, *parameters = _split_arguments(
            re.sub(r'\s*([=:])\s*', r'\1', header)) or ['']
        if not name:
            raise ToolError('.macro needs a name')
        if name.lower() in self._macros:
            raise ToolError(f'macro {name} is already defined')
        macro = _Macro(name, {}, set(), None, body)
        for text in parameters:
            parameter = re.fullmatch(_PARAMETER, text)
            if not parameter:
                raise ToolError(f"'{text}' is not a macro parameter")
            macro.defaults[parameter[1]] = _strip_quotes(parameter[3] or '')
            if parameter[2] == 'req':
                macro.required.add(parameter[1])
            elif parameter[2]:
                macro = macro._replace(vararg=parameter[1])
        self._macros[name.lower()] = macro

    def _call(self, macro: _Macro, arguments: str,
              use: Statement) -> Iterator[Statement]:
        values = {**_bind(macro, arguments), '@': str(self._expansions)}
        self._expansions += 1
        deferred = self._deferred
        try:
            yield from self._nested(
                Statement(use.file, use.line, line.text,
                          f'\n{line.file}:{line.line}: note: '
                          f'in macro {macro.name}')
                for line in _substitute(macro.body, values))
        except _ExitMacro:
            if self._deferred != deferred:
                raise ToolError('.exitm needs a constant condition') from None

    def _branch(self, branches: list[tuple[_Branch, Statement]],
                statement: Statement, skipping: bool) -> Iterator[Statement]:
        word, rest = split_word(statement.text)
        if word.startswith('.if'):
            state = _Branch.FINISHED if skipping else _Branch.SEEKING
            opener = statement
        elif branches:
            state, opener = branches.pop()
        else:
            raise ToolError(f'{word} without .if')

        if state is _Branch.DEFERRED:
            self._deferred -= word == '.endif'
            yield statement
        elif state is not _Branch.SEEKING:
            state = _Branch.FINISHED
        elif word == '.else':
            state = _Branch.TAKEN
        elif word != '.endif':
            test = '.if' if word == '.elseif' else word
            holds = self._holds(test, rest)
            if holds is None:
                state = _Branch.DEFERRED
                self._deferred += 1
                yield statement._replace(text=f'{test} {rest}')
            elif holds:
                state = _Branch.TAKEN
        if word != '.endif':
            branches.append((state, opener))

    def _holds(self, test: str, text: str) -> bool | None:
        if test in _SIGN_TESTS:
            value = evaluate(text, self.constants)
            return None if value is None else _SIGN_TESTS[test](value)
        if test in ('.ifdef', '.ifndef', '.ifnotdef'):
            return (text in self._defined) == (test == '.ifdef')
        if test in ('.ifb', '.ifnb'):
            return (not text) == (test == '.ifb')
        if test in ('.ifc', '.ifnc', '.ifeqs', '.ifnes'):
            texts = [_strip_quotes(part) for part in _split_arguments(text)]
            if len(texts) != 2:
                raise ToolError(f'{test} compares two strings')
            return (texts[0] == texts[1]) == (test in ('.ifc', '.ifeqs'))
        raise ToolError(f'unknown directive {test}')
