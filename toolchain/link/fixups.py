# SPDX-License-Identifier: GPL-2.0-or-later
"""Operands that only the linker knows.

GNU ld has no PTO relocations, so each such operand is a record in a side
section.  ld fills in the record's place and value, and the instruction is
patched afterwards.  A record describes its own field, so that linking needs
no instruction tables.  Records follow one that names their source file.
"""

import bisect
import enum
import functools
import os
import struct
from collections.abc import Iterator

from .. import elf
from ..isa.fields import Number, Sign, deposit
from ..host import SourceError, ToolError
from ..record import Record
from ..source import MAX_ERRORS, Statement, quote

SECTION = '.pto.fixups'
# Only pto-ld defines this, so another linker fails, and says why.
GUARD = '__link_with_pto_cc_or_pto_ld'
_RECORD = struct.Struct('<QqI12s')
_VALUE_OFFSET = 8
_FILE_NAME = bytes(12)
# R_RISCV_64, R_RISCV_ADD64 and R_RISCV_SUB64
_RELOCATION_SIGNS = {2: 1, 36: 1, 40: -1}


class Use(enum.IntEnum):
    """What of a record's value goes into the field."""
    VALUE = 1
    DISTANCE = 2
    WORD_DISTANCE = 3       # from the instruction's address, rounded down
    HIGH = 4
    LOW = 5


class Fixup(Record):
    expression: str
    number: Number
    use: Use
    # Subtract the address of this instruction, or of an earlier ADDTPC.
    relative: bool = False


def split(use: Use, value: int) -> int:
    """ADDI is unsigned, so the high part needs no rounding."""
    if use == Use.HIGH:
        return value >> 12
    return value & 0xfff if use == Use.LOW else value


def file_record(file: str) -> str:
    size = len(os.fsencode(file))
    return (f'.8byte {GUARD},{size},0,0;.ascii {quote(file)};'
            f'.balign {_RECORD.size},0')


@functools.cache
def _describe(number: Number, use: Use) -> str:
    layout = bytes(n for piece in number.pieces for n in piece)
    packed = struct.pack('<BBBb8s', use, *number[1:], layout)
    return ','.join(map(str, struct.unpack('<3I', packed)))


@functools.cache
def _field(description: bytes) -> tuple[Number, Use, int]:
    use, sign, shift, bias, layout = struct.unpack('<BBBb8s', description)
    pieces = tuple(piece for piece in zip(layout[::2], layout[1::2])
                   if piece[1])
    return Number(pieces, Sign(sign), shift, bias), Use(use), \
        deposit(pieces, -1)


def record(fixup: Fixup, place: str, value: str, line: int) -> str:
    return (f'.8byte {place},{value};'
            f'.4byte {line},{_describe(fixup.number, fixup.use)}')


class _Record(Record):
    offset: int
    place: int
    value: int
    file: str
    line: int
    description: bytes


def _records(data: bytes) -> Iterator[_Record]:
    offset = 0
    file = ''
    while offset < len(data):
        place, value, line, description = _RECORD.unpack_from(data, offset)
        end = offset + _RECORD.size
        if description == _FILE_NAME:
            file = os.fsdecode(data[end:end + value])
            end += abs(value) + -value % _RECORD.size
        else:
            yield _Record(offset, place, value, file, line, description)
        offset = end


class _Patcher:
    def __init__(self, image: elf.Elf) -> None:
        self.data = image.data
        self.errors: list[str] = []

    def patch(self, entry: _Record, offset: int) -> None:
        number, use, mask = _field(entry.description)
        value = entry.value
        what = 'the distance to the target: '
        if use == Use.WORD_DISTANCE:
            value += entry.place & 3
        elif use != Use.DISTANCE:
            value, what = split(use, value), 'the value '
        try:
            bits = number.encode(value, what)
        except ToolError as error:
            self.errors.append(
                Statement(entry.file, entry.line, '').diagnostic(error))
            return
        size = (mask.bit_length() + 7) // 8
        word = int.from_bytes(self.data[offset:offset + size], 'little')
        self.data[offset:offset + size] = (word & ~mask | bits).to_bytes(
            size, 'little')

    def finish(self) -> None:
        if self.errors:
            raise SourceError('\n'.join(self.errors[:MAX_ERRORS]))


class _Sum(Record):
    value: int
    bases: int
    name: str


_NOTHING = _Sum(0, 0, '')


def _local_sums(image: elf.Elf, relocations: elf.Section,
                symbols: list[elf.Symbol]) -> dict[int, _Sum]:
    """For each relocated word: its value, and the bases still to be added.

    Each section, and each symbol that the link may change, counts as a large
    number of its own, so the bases of a distance in one section cancel out.
    """
    sums: dict[int, _Sum] = {}
    for offset, kind, number, addend in image.relocations(relocations):
        symbol = symbols[number]
        if symbol.section == elf.SHN_ABS or not number:
            base = 0
        elif (symbol.binding == elf.STB_WEAK
              or not elf.SHN_UNDEF < symbol.section < elf.SHN_LORESERVE):
            base = number << 32
        else:
            base = symbol.section
        sign = _RELOCATION_SIGNS[kind]
        value, bases, name = sums.get(offset, _NOTHING)
        sums[offset] = _Sum(
            value + sign * (symbol.value + addend), bases + sign * base,
            name or symbol.name + (f'{addend:+}' if addend else ''))
    return sums


class _Pending(Record):
    """A record of an object file, whose place is an offset in a section."""
    entry: _Record
    section: int
    known: bool
    target: str


def _pending(image: elf.Elf, symbols: list[elf.Symbol]) -> Iterator[_Pending]:
    for relocations in image.sections:
        if relocations.type != elf.SHT_RELA:
            continue
        section = image.sections[relocations.info]
        if not section.name.startswith(SECTION):
            continue
        sums = _local_sums(image, relocations, symbols)
        for entry in _records(image.contents(section)):
            total = sums.get(entry.offset + _VALUE_OFFSET, _NOTHING)
            entry = entry._replace(place=sums[entry.offset].value,
                                   value=entry.value + total.value)
            yield _Pending(entry, section.link, not total.bases
                           and entry.description[0] != Use.WORD_DISTANCE,
                           total.name)


def resolve_in_object(image: elf.Elf, symbols: list[elf.Symbol]) -> None:
    """Patch what does not depend on the link, such as a local branch."""
    patcher = _Patcher(image)
    for entry, section, known, _ in _pending(image, symbols):
        if known:
            patcher.patch(entry, image.sections[section].offset + entry.place)
    patcher.finish()


def unresolved(image: elf.Elf,
               symbols: list[elf.Symbol]) -> dict[int, dict[int, str]]:
    """What each other operand names, by section number and offset."""
    found: dict[int, dict[int, str]] = {}
    for entry, section, known, target in _pending(image, symbols):
        if not known:
            found.setdefault(section, {})[entry.place] = target
    return found


def resolve_in_executable(image: elf.Elf) -> None:
    patcher = _Patcher(image)
    loaded = sorted((section for section in image.sections
                     if section.flags & elf.SHF_ALLOC and section.size
                     and section.type != elf.SHT_NOBITS),
                    key=lambda section: section.address)
    starts = [section.address for section in loaded]
    for section in image.sections:
        if not section.name.startswith(SECTION):
            continue
        for entry in _records(image.contents(section)):
            index = bisect.bisect(starts, entry.place) - 1
            offset = entry.place - starts[index] if index >= 0 else -1
            if not 0 <= offset < (loaded[index].size if loaded else 0):
                raise SourceError(Statement(entry.file, entry.line, '')
                                  .diagnostic('this instruction is in a '
                                              'section that is not loaded'))
            patcher.patch(entry, loaded[index].offset + offset)
    patcher.finish()


def source_of(image: elf.Elf, name: str, offset: int) -> str | None:
    """The file and line of the record that holds a section's offset."""
    for section in image.sections:
        if section.name == name:
            for entry in _records(image.contents(section)):
                if 0 <= offset - entry.offset < _RECORD.size:
                    return f'{entry.file}:{entry.line}'
    return None
