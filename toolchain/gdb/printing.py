# SPDX-License-Identifier: GPL-2.0-or-later
"""Tile variables in what GDB prints, and in expressions."""

import re
import struct
from typing import Any

import gdb

from . import places, variables

# What goes before the expression: options up to --, and a format.
_PREFIX = re.compile(r'\s*(-\w.*?\s--\s)?\s*(/\w+)?\s*')
_QUOTED = re.compile(r'"(\\.|[^"\\])*"|\'(\\.|[^\'\\])*\'')
_OPERAND_END = re.compile(r'([\w$]|\.|->|::)$')
_MAY_HAVE_EFFECTS = re.compile(r'\+\+|--|=|[\w)\]]\s*\(|^\s*$')
_SLICE = re.compile(r'(\$tile\(.*)\[([^][]*)\]\s*@(.+)')
_DISPLAY = re.compile(r'(?m)^(\d+): +[yn] +(.*)\n\Z')
# GDB's own limit is less than a C++ tile may have.
_LARGEST_VALUE = 1 << 22


class _Printer:
    def __init__(self, tile: variables.Tile) -> None:
        self._tile = tile

    def to_string(self) -> str:
        title, elements = self._tile
        options = gdb.print_options()   # type: ignore[attr-defined]
        if not elements or options['summary']:
            return title
        return f'{title} = {elements.array().format_string()}'


def _printer_for(value: gdb.Value) -> _Printer | None:
    if value.type.strip_typedefs().code not in (gdb.TYPE_CODE_PTR,
                                                gdb.TYPE_CODE_STRUCT):
        return None
    try:
        tile = variables.find(value)
    except gdb.error as error:
        tile = variables.Tile(f'<error: {error}>')
    return tile and _Printer(tile)


class _Tile(gdb.Function):
    """The elements of a tile variable, as an array of rows.
Usage: $tile(VARIABLE)"""

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        tile = variables.find(arguments[0]) if len(arguments) == 1 else None
        if not tile:
            raise gdb.GdbError('$tile takes one tile variable.')
        if not tile.elements:
            raise gdb.GdbError(f'The tile has no elements: {tile.title}')
        return tile.elements.array()


def _bytes_of(value: gdb.Value) -> bytes:
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return b''.join(_bytes_of(value[n])
                        for n in range(kind.range()[1] + 1))
    if kind.code == gdb.TYPE_CODE_FLT:
        return struct.pack('<d' if kind.sizeof == 8 else '<f', float(value))
    return struct.pack('<Q', int(value) % 2**64)[:kind.sizeof]


class _Slice(gdb.Function):
    """Part of an array that is not in memory, which @ cannot take.
Usage: $slice(ARRAY, FIRST, COUNT)"""

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        if len(arguments) != 3 \
                or arguments[0].type.code != gdb.TYPE_CODE_ARRAY:
            raise gdb.GdbError('$slice takes an array, an index and a count.')
        array, first, count = arguments[0], *map(int, arguments[1:])
        length, element = array.type.range()[1] + 1, array.type.target()
        if not 0 <= first < first + count <= length:
            raise gdb.GdbError(f'There are no {count} elements from {first} '
                               f'on, but {length} in all.')
        data = b''.join(_bytes_of(array[first + n]) for n in range(count))
        kind = element.array(count - 1)
        return gdb.Value(data, kind)    # type: ignore[call-arg, arg-type]


def _operand_start(text: str) -> int:
    """Of the postfix expression that ends the text."""
    at, depth = len(text), 0
    while at:
        depth += (text[at - 1] in ')]') - (text[at - 1] in '([')
        if depth < 0:
            break
        if depth or text[at - 1] in '([':
            at -= 1
        elif found := _OPERAND_END.search(text[:at]):
            at = found.start()
        else:
            break
        # What is in parentheses before a name is a cast.
        if not depth and text[at - 1:at] == ')' and text[at] not in '([.-':
            break
    return at


def _for_subscript(expression: str) -> str:
    if _MAY_HAVE_EFFECTS.search(expression):
        return expression
    try:
        value = gdb.parse_and_eval(expression)
        if variables.find(value):
            return f'$tile({expression})'
    except gdb.error:
        return expression
    # Its operator[] would need an address, which tiles in hands have not.
    name = value.type.strip_typedefs().name or ''
    return expression + '.__elems_' * name.startswith('std::__1::array<')


def with_subscripts(argument: str) -> str:
    """GDB would take a subscript for one of the pointer, or of the class."""
    prefix = _PREFIX.match(argument)
    assert prefix
    if _QUOTED.search(argument) or '[' not in argument:
        return argument
    text, *rest = argument[prefix.end():].split('[')
    for part in rest:
        start = _operand_start(text.rstrip())
        text = f'{text[:start]}{_for_subscript(text[start:])}[{part}'
    if whole := _SLICE.fullmatch(text):
        text = '$slice({}, {}, {})'.format(*whole.groups())
    return prefix[0] + text


class _Print(gdb.Command):
    def __init__(self) -> None:
        manual = gdb.execute('help print', to_string=True) or ''
        self.__doc__ = manual.partition('\n')[2].rstrip()
        super().__init__('print', gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        """`call` is the same command, but that it is silent about void."""
        history: Any = gdb
        count = history.history_count()
        try:
            gdb.execute(f'call {with_subscripts(argument)}', from_tty)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        if history.history_count() == count:
            number = history.add_history(gdb.parse_and_eval('(void) 0'))
            gdb.write(f'${number} = void\n')


def redisplay() -> None:
    """Replace a new display, if it has a subscript of a tile."""
    last = _DISPLAY.search(gdb.execute('info display', to_string=True) or '')
    if last and (better := with_subscripts(last[2])) != last[2]:
        gdb.write('That is part of a tile; instead:\n')
        gdb.execute(f'undisplay {last[1]}')
        gdb.execute(f'display {better}', from_tty=True)


def _on_objfile(event: Any) -> None:
    """Other programs keep GDB's own commands."""
    if places.has_tables(event.new_objfile):
        gdb.events.new_objfile.disconnect(_on_objfile)
        _Print()
        gdb.execute(f'define hookpost-display\npython import {__name__}; '
                    f'{__name__}.redisplay()\nend')


def install() -> None:
    gdb.execute(f'set max-value-size {_LARGEST_VALUE}')
    gdb.pretty_printers.append(_printer_for)
    _Tile('tile')
    _Slice('slice')
    gdb.events.new_objfile.connect(_on_objfile)
