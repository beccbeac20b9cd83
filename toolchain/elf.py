# SPDX-License-Identifier: GPL-2.0-or-later
"""As much of little-endian ELF64 as it takes to patch a file in place."""

import contextlib
import re
import struct
from collections.abc import Iterator

from .host import ToolError
from .record import Record

EM_PTO = 0xe9
EM_RISCV = 0xf3
# As older compilers wrote it, too.
PTO_MACHINES = (EM_PTO, 0x105)
ISA_NOTE = '.note.pto.isa'
SHT_SYMTAB = 2
SHT_RELA = 4
SHT_NOBITS = 8
SHF_ALLOC = 2
SHF_EXECINSTR = 4
SHN_UNDEF = 0
SHN_LORESERVE = 0xff00
SHN_ABS = 0xfff1
STB_LOCAL = 0
STB_WEAK = 2
STT_NOTYPE = 0
STT_OBJECT = 1
STT_FUNC = 2
_SECTION = struct.Struct('<IIQQQQIIQQ')


class Section(Record):
    name: str
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int


class Symbol(Record):
    name: str
    type: int
    binding: int
    section: int
    value: int
    size: int


def is_elf(data: bytes | bytearray) -> bool:
    return data.startswith(b'\x7fELF\x02\x01')


def is_relocatable(data: bytes | bytearray) -> bool:
    return data[16] == 1


@contextlib.contextmanager
def checked(path: str) -> Iterator[None]:
    """Report what goes wrong in reading a file that may be damaged."""
    try:
        yield
    except (struct.error, ValueError, LookupError, OverflowError):
        raise ToolError(f'{path} is a damaged ELF file') from None


def machine(data: bytes | bytearray) -> int:
    return int.from_bytes(data[18:20], 'little')


def mark_as_pto(data: bytearray) -> None:
    """Set e_machine, and clear e_flags."""
    struct.pack_into('<H', data, 18, EM_PTO)
    struct.pack_into('<I', data, 48, 0)


class Elf:
    def __init__(self, data: bytes) -> None:
        self.data = bytearray(data)
        table, count, names = struct.unpack_from('<Q12xHH', data, 40)
        # The first header holds the counts that outgrow 16 bits.
        first = _SECTION.unpack_from(data, table)
        headers = [_SECTION.unpack_from(data, table + n * _SECTION.size)
                   for n in range(count or first[5])]
        strings = headers[first[6] if names == 0xffff else names][4]
        self._table = table
        self.sections = [Section(self._string(strings + name), *fields[:8])
                         for name, *fields in headers]

    def _string(self, offset: int) -> str:
        end = self.data.index(0, offset)
        return self.data[offset:end].decode(errors='replace')

    def has_isa_note(self) -> bool:
        return any(section.name == ISA_NOTE for section in self.sections)

    def releases(self) -> set[str]:
        """Those that its notes name."""
        return {name.decode()
                for section in self.sections if section.name == ISA_NOTE
                for name in re.findall(rb'"release":"([\d.]+)"',
                                       self.contents(section))}

    def has_code(self) -> bool:
        return any(section.flags & SHF_EXECINSTR and section.size
                   for section in self.sections)

    def align_code(self, alignment: int) -> None:
        for number, section in enumerate(self.sections):
            if section.flags & SHF_EXECINSTR and section.alignment < alignment:
                header = self._table + number * _SECTION.size
                struct.pack_into('<Q', self.data, header + 48, alignment)

    def contents(self, section: Section) -> bytes:
        return bytes(self.data[section.offset:section.offset + section.size])

    def symbols(self) -> list[Symbol]:
        return [Symbol(self._string(self.sections[section.link].offset + name),
                       info & 15, info >> 4, index, value, size)
                for section in self.sections if section.type == SHT_SYMTAB
                for name, info, index, value, size in struct.iter_unpack(
                    '<IBxHqQ', self.contents(section))]

    def relocations(self, section: Section) -> Iterator[tuple[int, ...]]:
        """Offset, type, symbol number and addend of each."""
        return struct.iter_unpack('<QIIq', self.contents(section))
