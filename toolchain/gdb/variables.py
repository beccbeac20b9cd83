# SPDX-License-Identifier: GPL-2.0-or-later
"""The tile that a value of C or C++ stands for, and its elements."""

import re
import struct
from typing import TYPE_CHECKING, Callable, Iterator, NamedTuple

import gdb

from ..cc.tile_table import (IN_MEMORY, OPAQUE_TILE, SET, UNSET, SavedTile,
                             entry_names)
from . import monitor, places
from .elements import Elements, unpack

if TYPE_CHECKING:
    from ..cc.lower.tiles.description import Description

_CLASSES = re.compile(r'pto::(Tile|SharedTile|detail::Value)<')
# A real array may be as long as a smaller description.
_LEAST_CERTAIN = 1 << 32
_PES = 4
_NOT_HELD = 'not held here'


class Absent(Exception):
    """Why a place has no elements to show."""


class Tile(NamedTuple):
    """As `FP32 4x8 in t#1`; or with no elements, and the reason."""
    title: str
    elements: Elements | None = None


def _plain(kind: gdb.Type) -> gdb.Type:
    kind = kind.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        return _plain(kind.target())
    return kind.unqualified()


def _description_number(kind: gdb.Type) -> int:
    """Zero if this is not the type of a tile."""
    kind = _plain(kind)
    if kind.code == gdb.TYPE_CODE_PTR:
        array = kind.target().strip_typedefs()
        if array.code != gdb.TYPE_CODE_ARRAY or array.target().name != 'char':
            return 0
        length = array.range()[1] + 1
        return length if length >> 16 & 0xffff and length & 0xffff else 0
    if kind.code != gdb.TYPE_CODE_STRUCT \
            or not _CLASSES.match(kind.name or ''):
        return 0
    for field in kind.fields():
        if field.is_base_class:
            return _description_number(field.type)
        if field.name == 'description':
            return int(gdb.Value(0).cast(kind.pointer())['description'])
    return 0


def _read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def _rows(data: bytes, width: int, rows: int, columns: int,
          stride: int) -> list[list[int]]:
    if rows < 1 or columns < 1:
        raise Absent('empty')
    return [unpack(data[n * stride:(n + 1) * stride], width, columns)
            for n in range(rows)]


class _Reader:
    """Reads the places of a tile with one description."""

    def __init__(self, tile: 'Description') -> None:
        self.tile = tile
        self.is_predicate = tile.layout == 'predicate'

    def _fits(self, rows: int, columns: int) -> bool:
        return rows <= self.tile.rows and columns <= self.tile.columns

    def _image(self, read: Callable[[int], bytes]) -> list[list[int]]:
        """See toolchain/cc/lower/tiles/images.py."""
        tile = self.tile
        start, stride = 16 * tile.varies, tile.row_bytes(tile.columns)
        data = read(start + tile.rows * stride)
        rows, columns = struct.unpack_from('<QQ', data) if tile.varies \
            else (tile.rows, tile.columns)
        if not self._fits(rows, columns):
            raise Absent('not yet set')
        return _rows(data[start:], tile.bits, rows, columns, stride)

    def _checked(self, kind: str, width: int,
                 rows: list[list[int]]) -> list[list[int]]:
        """The compiler may hold it in another form than the variable's."""
        tile, shape = self.tile, (len(rows), len(rows[0]))
        is_whole = shape == (tile.rows, tile.columns)
        if kind == 'U8' and rows == [[0]] and not is_whole:
            raise Absent('empty, or a single 0' if tile.type == 'U8'
                         else 'empty')
        if self._fits(*shape) and (width == tile.bits or self.is_predicate):
            return rows
        if kind == 'U8' and shape[1] == 16 and 16 * shape[0] >= \
                16 * tile.varies + tile.rows * tile.row_bytes(tile.columns):
            return self._image(lambda _: b''.join(map(bytes, rows)))
        raise Absent(_NOT_HELD)

    def in_memory(self, address: int) -> list[list[int]]:
        return self._image(lambda size: _read(address, size))

    def in_entry(self, name: str) -> list[list[int]]:
        try:
            title, *lines = monitor.info(f'pto-tiles -x {name}').splitlines()
        except gdb.GdbError:
            raise Absent('not yet set' if name[0] == 'S'
                         else _NOT_HELD) from None
        if 'consumed' in title:
            raise Absent('consumed by its last use')
        words = [line.partition(':')[2].split() for line in lines]
        if 'undefined' in title or not words:
            raise Absent('undefined on this PE')
        if 'assembled' in title or any(monitor.UNDEFINED in row
                                       for row in words):
            raise Absent(f'partly defined: see pto tile {name}')
        kind = title.removeprefix(name).split()[0]
        return self._checked(kind, 4 * len(words[0][0]), [
            [int(word, 16) for word in row] for row in words])

    def in_home(self, address: int, saved: SavedTile) -> list[list[int]]:
        rows, columns, mask = saved.region if isinstance(saved.region, list) \
            else struct.unpack('<3q', _read(address + saved.region, 24))
        if rows < 1 or columns < 1:
            raise Absent('empty')
        if isinstance(saved.region, int) and not self._fits(rows, columns):
            raise Absent(_NOT_HELD)
        # A PE that is alone acts for any mask.
        if len(gdb.selected_inferior().threads()) > 1 and not mask & 8 >> \
                monitor.pe_of(gdb.selected_thread()) % _PES:
            raise Absent('undefined on this PE')
        stride = (columns * saved.bits + 7) // 8
        return self._checked(saved.type, saved.bits, _rows(
            _read(address, rows * stride), saved.bits, rows, columns, stride))


def _constant(value: gdb.Value) -> int:
    """What DWARF gives as the first word of a tile that is not in memory."""
    word = gdb.lookup_type('unsigned long')
    if _plain(value.type).code == gdb.TYPE_CODE_STRUCT:
        value = value['image']
    if value.type.sizeof > word.sizeof:
        return int(value.cast(
            word.vector(value.type.sizeof // word.sizeof - 1))[0])
    return int(value.cast(word))


def _locate(value: gdb.Value, is_image: bool
            ) -> tuple[places.Places | None, int | None]:
    """Its places, if a table has them, and its address, if it has one."""
    if value.address is not None:
        address = int(value.address)
        if not gdb.selected_thread():
            return None, address
        return places.of_address(address, is_image), address
    try:
        return places.of_constant(_constant(value)) or (None, None)
    except gdb.error:
        return None, None


def _candidates(reader: _Reader, found: places.Places | None,
                address: int | None
                ) -> Iterator[tuple[str, Callable[[], list[list[int]]]]]:
    if address is not None and (not found or found.bits & IN_MEMORY):
        yield 'memory', lambda: reader.in_memory(address or 0)
    elif found:
        for name in entry_names(found.bits):
            yield name, lambda: reader.in_entry(name)
        for home, saved in found.homes():
            yield 'the frame', lambda: reader.in_home(home, saved)


def find(value: gdb.Value) -> Tile | None:
    """None if the value is no tile."""
    if _plain(value.type).name == OPAQUE_TILE:
        value = value['tile']
    number = _description_number(value.type)
    if not number:
        return None
    from ..cc.lower.tiles.description import describe   # slow to load

    if value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF,
                                            gdb.TYPE_CODE_RVALUE_REF):
        value = value.referenced_value()
    is_pointer = _plain(value.type).code == gdb.TYPE_CODE_PTR
    tile = describe(number)
    reader = _Reader(tile)
    has_image = not is_pointer and not reader.is_predicate
    found, address = _locate(value, has_image)
    if is_pointer and not found and number < _LEAST_CERTAIN:
        return None
    candidates = _candidates(reader, found, address if has_image else None)
    is_sure = not found or bool(found.bits & SET)
    if tile.shared is not None:
        name, is_sure = f'S{tile.shared}', True
        candidates = iter([(name, lambda: reader.in_entry(name))])
    elif found and found.bits & UNSET:
        # The optimiser may drop all trace of an object's first value.
        is_doubtful = has_image and not found.bits & IN_MEMORY
        return Tile(f'{tile} <not yet set{", or never read" * is_doubtful}>')
    reason = _NOT_HELD
    for place, read in candidates:
        try:
            rows = read()
        except Absent as absent:
            reason = f'not yet set, or {absent}' \
                if not is_sure and str(absent) == 'empty' else str(absent)
            continue
        # A path that sets no tile brings zeros to a join, or anything.
        if not is_sure:
            if not any(map(any, rows)):
                return Tile(f'{tile} <not yet set, or all zeros>')
            place += ' (if it was set)'
        valid = tile._replace(rows=len(rows), columns=len(rows[0]))
        return Tile(f'{valid} in {place}',
                    Elements(tile.type, max(tile.bits, 4), rows))
    return Tile(f'{tile} <{reason}>')
