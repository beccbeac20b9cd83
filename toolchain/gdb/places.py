# SPDX-License-Identifier: GPL-2.0-or-later
"""The places of a tile variable, by the tables of toolchain/cc/tile_table."""

import bisect
import contextlib
import functools
import json
import os
import re
import zlib
from typing import Iterator, NamedTuple

import gdb

from .. import elf
from ..cc import tile_table
from ..cc.tile_table import (ALL_HANDS, FIRST_HOME, IN_MEMORY, SET,
                             FrameAddress, SavedTile, Table)
from ..host import ToolError, read_bytes
from . import monitor

_SHF_COMPRESSED, _COMPRESSION_HEADER = 0x800, 24
_BASES = {2: 'sp', 8: 'fp', 9: 's1'}
_GOES_ELSEWHERE = re.compile(r'transfer: (?!FALL)\w+ to (?!.*not taken)')
_STARTS_BLOCK = re.compile(r'\S*BSTART|FENTRY|FEXIT|FRET|MCOPY|MSET')


class _Function:
    def __init__(self, addresses: tuple[int, ...], text: bytes) -> None:
        self.addresses, self._text = addresses, text

    @functools.cached_property
    def table(self) -> Table:
        return Table(*json.loads(self._text))

    def row(self, address: int) -> int:
        return bisect.bisect_right(self.addresses, address)

    def places(self, tile: int, address: int) -> int:
        return next((int(places, 16) for changes
                     in reversed(self.table.changes[:self.row(address)])
                     for number, places in changes if number == tile), 0)


@functools.cache
def _functions(objfile: gdb.Objfile) -> list[_Function]:
    """In the order of their addresses."""
    path, found = objfile.filename or '', []
    data = read_bytes(path) if os.path.isfile(path) else b''
    with contextlib.suppress(ToolError, zlib.error), elf.checked(path):
        image = elf.Elf(data)
        for section in image.sections:
            if section.name == tile_table.SECTION:
                contents = image.contents(section)
                if section.flags & _SHF_COMPRESSED:
                    contents = zlib.decompress(contents[_COMPRESSION_HEADER:])
                found += [_Function(*table)
                          for table in tile_table.tables_in(contents)]
    return sorted(found, key=lambda function: function.addresses[0])


def has_tables(objfile: gdb.Objfile) -> bool:
    return bool(_functions(objfile))


def _function_at(address: int) -> _Function | None:
    for functions in map(_functions, gdb.objfiles()):
        at = bisect.bisect_right(functions, address,
                                 key=lambda function: function.addresses[0])
        if at and address < functions[at - 1].addresses[-1]:
            return functions[at - 1]
    return None


def _is_passing(frame: gdb.Frame) -> bool:
    """Whether it only commits a block, which goes elsewhere."""
    pc = int(frame.pc())
    if int(frame.read_register('bpcn')) in (0, pc):
        return False
    text = frame.architecture().disassemble(pc)[0]['asm']
    return bool(_STARTS_BLOCK.match(str(text))
                and _GOES_ELSEWHERE.search(monitor.info('pto-block')))


class Places(NamedTuple):
    """Those of one tile, at the address where its frame now is."""
    bits: int
    frame: gdb.Frame
    table: Table

    def address(self, place: FrameAddress) -> int:
        number, offset = place
        return (int(self.frame.read_register(_BASES[number])) + offset) % 2**64

    def homes(self) -> list[tuple[int, SavedTile]]:
        return [(self.address(place), SavedTile(*saved))
                for n, (place, saved) in enumerate(self.table.homes)
                if place and self.bits & FIRST_HOME << n]


class _Activation(NamedTuple):
    frame: gdb.Frame
    function: _Function
    address: int
    # A trap handler, or a call by GDB, may have shifted the hands.
    is_interrupted: bool
    is_selected: bool

    def places(self, tile: int) -> Places:
        bits = self.function.places(tile, self.address)
        return Places(bits & ~ALL_HANDS if self.is_interrupted else bits,
                      self.frame, self.function.table)


def _activations() -> Iterator[_Activation]:
    """The selected frame and those beyond it, if they have tables."""
    selected = gdb.selected_frame().level()
    frame: gdb.Frame | None = gdb.newest_frame()
    inner: list[int] = []
    is_selected = True
    while frame:
        if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
            is_interrupted = any(kind != gdb.NORMAL_FRAME for kind in inner)
            address = int(frame.pc()) - (inner[-1:] == [gdb.NORMAL_FRAME])
            if frame.level() >= selected:
                if not inner and _function_at(address - 1):
                    address -= _is_passing(frame)
                if function := _function_at(address):
                    yield _Activation(frame, function, address, is_interrupted,
                                      is_selected)
                is_selected = False
            inner.append(frame.type())
        frame = frame.older()


def of_constant(identity: int) -> tuple[Places, int | None] | None:
    """With them, the tile's own address, if it has one."""
    for activation in _activations():
        table = activation.function.table
        if 0 <= (tile := identity - table.identity) < len(table.tiles):
            places, own = activation.places(tile), table.tiles[tile]
            return places, own and places.address(own)
    return None


def of_address(address: int, is_image: bool) -> Places | None:
    """An object's address is another's before and after its lifetime."""
    for activation in _activations():
        frame = Places(0, activation.frame, activation.function.table)
        found = [activation.places(tile)
                 for tile, own in enumerate(frame.table.tiles)
                 if own and frame.address(own) == address]
        for places in found:
            if places.bits & (IN_MEMORY | SET if is_image else ~0):
                return places
        if found:
            return frame if activation.is_selected or not is_image else None
    return None
