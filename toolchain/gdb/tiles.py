# SPDX-License-Identifier: GPL-2.0-or-later
"""The `pto` commands, which ask the emulator's monitor."""

import contextlib
import os
import re
import struct

import gdb

from ..host import write_bytes
from . import variables
from .monitor import UNDEFINED, info

_NPY_ALIGNMENT = 64
_INTEGER_CODES = {8: 'b', 16: 'h', 32: 'i', 64: 'q'}


def _listing(name: str, as_bits: bool = False) -> str:
    """Of an entry, a Shared tile or a variable."""
    tile = None
    if not re.fullmatch(r'(?i).*#.*|S\d+', name):
        with contextlib.suppress(gdb.error):
            tile = variables.find(gdb.parse_and_eval(name))
    if not tile:
        return info(f'pto-tiles {"-x " * as_bits}{name}')
    if not tile.elements:
        raise gdb.GdbError(f'{name} is {tile.title}')
    return (f'{"".join(name.split())}  {tile.title}\n'
            + tile.elements.listing(as_bits))


def _element_format(name: str) -> tuple[str, str]:
    """NumPy's type and struct's code; float32 holds all the narrow floats."""
    if integer := re.fullmatch(r'([SU])(\d+)(X2)?', name):
        bits = max(int(integer[2]), 8)
        if integer[1] == 'S':
            return f'<i{bits // 8}', _INTEGER_CODES[bits]
        return f'<u{bits // 8}', _INTEGER_CODES[bits].upper()
    return {'FP64': ('<f8', 'd'), 'FP16': ('<f2', 'e'),
            'predicate': ('|b1', '?')}.get(name, ('<f4', 'f'))


def _save(listing: str, path: str) -> None:
    title, *lines = listing.splitlines()
    rows = [line.partition(':')[2].split() for line in lines]
    words = [word for row in rows for word in row]
    descr, code = _element_format(title.split()[1])
    parse, blank = (float, 'nan') if 'f' in descr else (int, '0')
    shape = len(rows), len(rows[0]) if rows else 0
    header = repr({'descr': descr, 'fortran_order': False, 'shape': shape})
    header += ' ' * (-(len(header) + 11) % _NPY_ALIGNMENT) + '\n'
    try:
        write_bytes(os.path.expanduser(path), struct.pack(
            f'<8sH{len(header)}s{len(words)}{code}', b'\x93NUMPY\1\0',
            len(header), header.encode(),
            *(parse(blank if word == UNDEFINED else word) for word in words)))
    except OSError as error:
        raise gdb.GdbError(f'{path}: {error.strerror}') from None
    gdb.write(f'Saved {shape[0]}x{shape[1]} elements to {path}\n')
    if undefined := words.count(UNDEFINED):
        gdb.write(f'{undefined} of them are undefined, and saved as {blank}\n')


class _Pto(gdb.Command):
    """Show the PTO state of the selected thread's PE."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        gdb.execute('help pto')


class _Tiles(gdb.Command):
    """List the capacity, the four hands and the Shared tiles."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        gdb.write(info('pto-tiles'))


class _Block(gdb.Command):
    """Show the open block, its header and the queues."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        gdb.write(info('pto-block'))


class _Tile(gdb.Command):
    """Print the valid region of a tile, or save it for NumPy.
Usage: pto tile [/x] NAME
       pto tile NAME FILE.npy
NAME is such as t#1 or S0, or a variable.  With /x, print the elements' bits.
An undefined element is printed as ?, and saved as NaN or 0."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        match gdb.string_to_argv(argument):
            case ['/x', name]:
                gdb.write(_listing(name, as_bits=True))
            case [name] if name != '/x':
                gdb.write(_listing(name))
            case [name, path]:
                _save(_listing(name), path)
            case _:
                raise gdb.GdbError('Usage: pto tile [/x] NAME, or '
                                   'pto tile NAME FILE.npy')


def install() -> None:
    _Pto('pto', gdb.COMMAND_DATA, prefix=True)
    _Tiles('pto tiles', gdb.COMMAND_DATA, gdb.COMPLETE_NONE)
    _Block('pto block', gdb.COMMAND_DATA, gdb.COMPLETE_NONE)
    _Tile('pto tile', gdb.COMMAND_DATA, gdb.COMPLETE_FILENAME)
