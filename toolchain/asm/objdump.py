# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-objdump: disassemble an executable, an object or a raw image."""

import argparse
import bisect
import re
import signal
import sys
from typing import Iterator, NamedTuple

from .. import elf
from ..host import ToolError, built_file, read_bytes
from ..isa import tables
from ..isa.disassembler import LIBRARY, MAX_LENGTH, Disassembler
from ..link import fixups

_ZEROS = re.compile(rb'(?:\0\0){8,}')


class _Labels:
    """The best name of each address."""

    def __init__(self, symbols: list[elf.Symbol]) -> None:
        ranked = sorted(symbols, key=lambda symbol: (
            symbol.type != elf.STT_NOTYPE, symbol.binding != elf.STB_LOCAL))
        self.names = {symbol.value % (1 << 64): symbol.name
                      for symbol in ranked}
        self.addresses = sorted(self.names)

    def describe(self, address: int) -> str:
        index = bisect.bisect(self.addresses, address)
        if not index:
            return f'{address:#x}'
        base = self.addresses[index - 1]
        offset = f'+{address - base:#x}' if address > base else ''
        return f'{address:#x} <{self.names[base]}{offset}>'


class _Code(NamedTuple):
    name: str
    address: int
    data: bytes
    labels: _Labels
    # What the linker has still to fill in, by address.
    unresolved: dict[int, str]


def _elf_code(image: elf.Elf, options: argparse.Namespace) -> Iterator[_Code]:
    every = image.symbols()
    symbols = [symbol for symbol in every
               if symbol.type in (elf.STT_NOTYPE, elf.STT_OBJECT, elf.STT_FUNC)
               and elf.SHN_UNDEF < symbol.section < elf.SHN_LORESERVE
               and not symbol.name.startswith(('$', '.L'))]
    relocatable = elf.is_relocatable(image.data)
    unresolved = fixups.unresolved(image, every) if relocatable else {}
    labels = _Labels(symbols)
    wanted = elf.SHF_ALLOC if options.all else elf.SHF_EXECINSTR
    for number, section in enumerate(image.sections):
        if section.size and section.type != elf.SHT_NOBITS and (
                section.name in options.sections if options.sections
                else section.flags & wanted):
            if relocatable:
                labels = _Labels([symbol for symbol in symbols
                                  if symbol.section == number])
            yield _Code(section.name, section.address, image.contents(section),
                        labels, unresolved.get(number, {}))


def _load(path: str, data: bytes, options: argparse.Namespace) -> list[_Code]:
    if options.format:
        return [_Code('.data', options.adjust_vma, data, _Labels([]), {})]
    if not elf.is_elf(data):
        raise ToolError(f'{path} is not a 64-bit little-endian ELF file; '
                        'a raw image needs -b binary')
    with elf.checked(path):
        image = elf.Elf(data)
        if not (elf.machine(data) in elf.PTO_MACHINES or image.has_isa_note()):
            raise ToolError(f'{path} is for machine {elf.machine(data):#x}, '
                            'not for PTO')
        return list(_elf_code(image, options))


def _lines(code: _Code, disassemble: Disassembler,
           options: argparse.Namespace) -> Iterator[str]:
    """Decoding starts afresh at each label, so that data cannot derail it."""
    end = min(code.address + len(code.data), options.stop_address)
    address = max(code.address, options.start_address)
    for stop in (*code.labels.addresses, end):
        stop = min(stop, end)
        if stop <= address:
            continue
        name = code.labels.names.get(address)
        if not options.symbol or options.symbol == name:
            if name:
                yield f'\n{address:016x} <{name}>:'
            yield from _instructions(code, address, stop, disassemble, options)
        address = stop


def _instructions(code: _Code, start: int, stop: int,
                  disassemble: Disassembler,
                  options: argparse.Namespace) -> Iterator[str]:
    data = code.data[start - code.address:stop - code.address]
    offset = 0
    while offset < len(data):
        if not options.zeroes and (zeros := _ZEROS.match(data, offset)):
            yield '\t...'
            offset = zeros.end()
            continue
        address = start + offset
        length, text, target = disassemble(
            address, data[offset:offset + MAX_LENGTH])
        raw = data[offset:offset + length]
        if len(raw) < length:
            text = '.byte ' + ', '.join(f'{byte:#04x}' for byte in raw)
        elif address in code.unresolved:
            text += f'  # to be linked: {code.unresolved[address]}'
        elif target is not None:
            text += f'  # {code.labels.describe(target)}'
        shown = '' if options.no_show_raw_insn else f'{raw.hex(" "):<17}\t'
        yield f'{address:8x}:\t{shown}{text}'
        offset += length


def main(arguments: list[str]) -> None:
    def address(text: str) -> int:
        return int(text, 0)

    def cpu(name: str) -> str:
        return f'release={tables.release_of_cpu(name)}'

    parser = argparse.ArgumentParser(description='Disassemble PTO code.')
    parser.add_argument('files', nargs='+', metavar='FILE')
    parser.add_argument('-d', action='store_true',
                        help='the sections of code (the default)')
    parser.add_argument('-D', dest='all', action='store_true',
                        help='every section that is loaded')
    parser.add_argument('-j', dest='sections', action='append', metavar='NAME',
                        help='only this section')
    parser.add_argument('--disassemble', dest='symbol', metavar='SYMBOL',
                        help='only from this symbol to the next')
    parser.add_argument('-z', dest='zeroes', action='store_true',
                        help='do not skip runs of zeros')
    parser.add_argument('-b', dest='format', choices=['binary'],
                        help='the file is a raw image')
    parser.add_argument('-M', dest='settings', action='append', default=[],
                        metavar='NAME=VALUE', help='a property of the CPU, '
                        'such as dialect=linxv5, in place of what the file '
                        'shows')
    parser.add_argument('-mcpu', dest='settings', action='append', type=cpu,
                        metavar='vRELEASE', help='as -M release=RELEASE')
    for option, default in (('--adjust-vma', 0), ('--start-address', 0),
                            ('--stop-address', 1 << 64)):
        parser.add_argument(option, type=address, default=default,
                            metavar='ADDRESS')
    parser.add_argument('--no-show-raw-insn', action='store_true',
                        help='leave out the bytes')
    options = parser.parse_args(
        ['-d' if word == '--disassemble' else word for word in arguments])

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    disassemble = Disassembler(built_file(LIBRARY))
    for path in options.files:
        data = read_bytes(path)
        sections = _load(path, data, options)
        if assumed := disassemble.follow(b'' if options.format else data,
                                         ','.join(options.settings)):
            print(f'{parser.prog}: warning: {path}: {assumed}',
                  file=sys.stderr)
        if options.symbol and not any(
                options.symbol in code.labels.names.values()
                for code in sections):
            raise ToolError(f"{path} has no symbol '{options.symbol}'")
        kind = 'binary' if options.format else 'elf64-pto'
        print(f'\n{path}:     file format {kind}\n')
        for code in sections:
            if lines := list(_lines(code, disassemble, options)):
                print(f'\nDisassembly of section {code.name}:', *lines,
                      sep='\n')
