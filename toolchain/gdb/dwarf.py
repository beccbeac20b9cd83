# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding the register numbers in a file's DWARF, and changing them.

GDB takes them for RISC-V's, which pto-cc's are.  The LLVM fork writes the
ISA's.  Either kind fits one byte, so a copy can be patched in place.
"""

import struct
from typing import Iterator, NamedTuple, Sequence

from .. import elf

_LONG_FORMAT = 0xffffffff
_SHF_COMPRESSED = 0x800
_PC_RELATIVE = 0x10


def _table(codes: dict[str, Sequence[int]]) -> dict[int, str]:
    return {code: operands for operands in codes for code in codes[operands]}


# Operands are strings of: 1 2 3 4 8 bytes, o an offset, u a LEB128, z a
# string, r a register; e an expression and b a block, each after its length in
# LEB128; E and B, whose length has the number of bytes that follows.
_OPERATIONS = _table({
    '1': (0x08, 0x09, 0x15, 0x94, 0x95), '2': (0x0a, 0x0b, 0x28, 0x2f, 0x98),
    '4': (0x0c, 0x0d, 0x99, 0xfa), '8': (0x03, 0x0e, 0x0f), 'o': (0x9a,),
    'u': (0x10, 0x11, 0x23, *range(0x70, 0x90), 0x91, 0x93, 0xa1, 0xa2, 0xa8,
          0xa9, 0xfb, 0xfc),
    'r': (0x90,), 'ru': (0x92, 0xa5), 'uu': (0x9d,), 'b': (0x9e,),
    'ou': (0xa0, 0xf2), 'e': (0xa3, 0xf3), 'uB1': (0xa4,), '1u': (0xa6, 0xa7)})
_OP_REG0, _OP_BREG0 = 0x50, 0x70

_FRAME_OPERATIONS = _table({
    '8': (0x01,), '1': (0x02,), '2': (0x03,), '4': (0x04,),
    'ru': (0x05, 0x0c, 0x11, 0x12, 0x14, 0x15), 'r': (0x06, 0x07, 0x08, 0x0d),
    'rr': (0x09,), 'u': (0x0e, 0x13, 0x2e, *range(0x80, 0xc0)), 'e': (0x0f,),
    're': (0x10, 0x16)})
_CFA_OFFSET, _CFA_RESTORE = 0x80, 0xc0

_FORMS = _table({
    '': (0x19, 0x21), '1': (0x0b, 0x0c, 0x11, 0x25, 0x29),
    '2': (0x05, 0x12, 0x26, 0x2a), '3': (0x27, 0x2b),
    '4': (0x06, 0x13, 0x1c, 0x28, 0x2c), '8': (0x01, 0x07, 0x14, 0x20, 0x24),
    '88': (0x1e,), 'o': (0x0e, 0x10, 0x17, 0x1d, 0x1f), 'z': (0x08,),
    'u': (0x0d, 0x0f, 0x15, 0x1a, 0x1b, 0x22, 0x23),
    'B1': (0x0a,), 'B2': (0x03,), 'B4': (0x04,), 'b': (0x09,), 'e': (0x18,)})
_FORM_IMPLICIT_CONST = 0x21
# Before DWARF 4, these attributes have their expressions in blocks.
_AT_LOCATION, _AT_FRAME_BASE = 0x02, 0x40
# What follows the common part of a unit's header, by DWARF 5's unit type.
_UNIT_HEADERS = {2: '8o', 4: '8', 5: '8', 6: '8o'}

_LIST_ENTRIES = ('', 'u', 'uue', 'uue', 'uue', 'e', '8', '88e', '8ue')
_POINTERS = {0: '<q', 3: '<I', 4: '<q', 11: '<i', 12: '<q'}


class _Reader:
    """Each register that it reads past is replaced, if it is among numbers."""

    def __init__(self, data: bytearray, at: int, size: int,
                 numbers: Sequence[int]) -> None:
        self.data, self.at, self.end = data, at, at + size
        self.numbers = numbers
        self.offset_size = 4

    def __bool__(self) -> bool:
        return self.at < self.end

    def part(self, size: int) -> '_Reader':
        if self.at + size > self.end:
            raise ValueError
        part = _Reader(self.data, self.at, size, self.numbers)
        part.offset_size = self.offset_size
        self.at += size
        return part

    def fixed(self, size: int) -> int:
        self.at += size
        return int.from_bytes(self.data[self.at - size:self.at], 'little')

    def leb(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7f) << shift
            if byte < 0x80:
                return value
        raise ValueError

    def string(self) -> bytes:
        start, self.at = self.at, self.data.index(0, self.at) + 1
        return bytes(self.data[start:self.at - 1])

    def pointer(self, encoding: int) -> int:
        layout = _POINTERS[encoding & 15]
        value: int = struct.unpack_from(layout, self.data, self.at)[0]
        self.at += struct.calcsize(layout)
        return value

    def units(self) -> Iterator['_Reader']:
        while self:
            size = self.fixed(4)
            self.offset_size = 8 if size == _LONG_FORMAT else 4
            yield self.part(self.fixed(8) if size == _LONG_FORMAT else size)

    def renumber(self, first: int = 0) -> None:
        """The next byte, if it is first + the number of a register."""
        if 0 <= (number := self.data[self.at] - first) < len(self.numbers):
            self.data[self.at] = first + self.numbers[number]

    def operations(self, table: dict[int, str], *with_register: int) -> None:
        while self:
            for first in with_register:
                self.renumber(first)
            self.read(table.get(self.fixed(1), ''))

    def read(self, operands: str) -> None:
        kinds = iter(operands)
        for kind in kinds:
            if kind.isdigit():
                self.at += int(kind)
            elif kind == 'o':
                self.at += self.offset_size
            elif kind == 'z':
                self.string()
            elif kind in 'ur':
                if kind == 'r':
                    self.renumber()
                self.leb()
            else:
                block = self.part(self.leb() if kind.islower()
                                  else self.fixed(int(next(kinds))))
                if kind in 'eE':
                    block.operations(_OPERATIONS, _OP_REG0, _OP_BREG0)


def _sections(image: elf.Elf, numbers: Sequence[int], *names: str
              ) -> Iterator[tuple[elf.Section, _Reader]]:
    for section in image.sections:
        if section.name in names and not section.flags & _SHF_COMPRESSED:
            yield section, _Reader(image.data, section.offset,
                                   min(section.size,
                                       len(image.data) - section.offset),
                                   numbers)


class Frames(NamedTuple):
    """What the call-frame information covers, and its numbers for ra."""
    code: list[range]
    return_columns: set[int]


class _Common(NamedTuple):
    """Of a CIE."""
    is_augmented: bool
    encoding: int


def _read_common(entry: _Reader, frames: Frames) -> _Common:
    version, augmentation = entry.fixed(1), entry.string()
    entry.read('11uu' if version >= 4 else 'uu')
    frames.return_columns.add(entry.data[entry.at])
    entry.read('r')
    encoding = 0
    if augmentation.startswith(b'z'):
        data = entry.part(entry.leb())
        for letter in augmentation[1:].decode().partition('R')[0]:
            if letter == 'P':
                data.pointer(data.fixed(1))
            data.at += letter == 'L'
        encoding = data.fixed(1) if b'R' in augmentation else 0
    return _Common(augmentation.startswith(b'z'), encoding)


def read_frames(image: elf.Elf, numbers: Sequence[int] = ()) -> Frames:
    frames = Frames([], set())
    for section, table in _sections(image, numbers, '.debug_frame',
                                    '.eh_frame'):
        is_eh = section.name == '.eh_frame'
        commons = {}
        following = table.at
        for entry in table.units():
            start, following, place = following, entry.end, entry.at
            if not entry:
                continue
            link = entry.fixed(entry.offset_size)
            if link == (0 if is_eh else 256 ** entry.offset_size - 1):
                commons[start] = _read_common(entry, frames)
            else:
                common = commons[place - link if is_eh
                                 else section.offset + link]
                base = section.address + entry.at - section.offset
                first = entry.pointer(common.encoding) + (
                    base if common.encoding & _PC_RELATIVE else 0)
                size = entry.pointer(common.encoding)
                # The linker leaves those of discarded functions at address 0.
                if first:
                    frames.code.append(range(first, first + size))
                entry.read('b' * common.is_augmented)
            if numbers:
                entry.operations(_FRAME_OPERATIONS, _CFA_OFFSET, _CFA_RESTORE)
    return frames


def _read_abbreviations(table: _Reader) -> dict[int, str]:
    """The operands of each."""
    result = {0: ''}
    while code := table.leb():
        table.read('u1')
        result[code] = ''
        while (attribute := (table.leb(), table.leb())) != (0, 0):
            name, form = attribute
            table.read('u' * (form == _FORM_IMPLICIT_CONST))
            result[code] += (
                _FORMS[form].replace('B', 'E').replace('b', 'e')
                if name in (_AT_LOCATION, _AT_FRAME_BASE) else _FORMS[form])
    return result


def _read_unit(unit: _Reader, image: elf.Elf) -> None:
    version = unit.fixed(2)
    kind = unit.fixed(2) & 0xff if version >= 5 else None
    offset = unit.fixed(unit.offset_size)
    unit.read('1' if kind is None else _UNIT_HEADERS.get(kind, ''))
    (_, table), = _sections(image, (), '.debug_abbrev')
    table.at += offset
    abbreviations = _read_abbreviations(table)
    while unit:
        unit.read(abbreviations[unit.leb()])


def _read_locations(image: elf.Elf, numbers: Sequence[int]) -> None:
    for _, table in _sections(image, numbers, '.debug_info'):
        for unit in table.units():
            _read_unit(unit, image)
    for _, table in _sections(image, numbers, '.debug_loc'):
        while table:
            start, end = table.fixed(8), table.fixed(8)
            if (start or end) and start != 2**64 - 1:
                table.read('E2')
    for _, table in _sections(image, numbers, '.debug_loclists'):
        for unit in table.units():
            unit.read('211')
            unit.part(unit.fixed(4) * unit.offset_size)
            while unit:
                unit.read(_LIST_ENTRIES[unit.fixed(1)])


def renumber(image: elf.Elf, numbers: Sequence[int]) -> None:
    """Make every register n of the file's DWARF numbers[n]."""
    read_frames(image, numbers)
    _read_locations(image, numbers)
