# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's code, for x/i and disassemble."""

import contextlib
from typing import Iterator

import gdb
import gdb.disassembler  # type: ignore[import]

from ..host import ToolError, read_bytes
from ..isa.disassembler import Disassembler, Disassembly

_FIRST_PE = '/machine/core[0]/pe[0]'


def describe(address: int) -> str:
    """Such as '0x1234 <main+20>'."""
    return str(gdb.format_address(address))  # type: ignore[attr-defined]


class Code:
    def __init__(self, library: str) -> None:
        self._disassemble = Disassembler(library)
        self._has_asked = False

    def follow_file(self, path: str) -> None:
        """The emulator will say what is wrong with it, or was assumed."""
        with contextlib.suppress(ToolError):
            self._disassemble.follow(read_bytes(path))

    def follow_emulator(self) -> None:
        """Its options may have chosen another dialect than the file's."""
        if not self._has_asked:
            self._has_asked = True
            settings = gdb.execute(f'monitor qom-get {_FIRST_PE} isa',
                                   to_string=True) or ''
            with contextlib.suppress(ToolError):
                self._disassemble.follow(settings=settings.strip('"\r\n'))

    def at(self, address: int) -> Disassembly:
        """Reads no further than the instruction, which may end the memory."""
        address %= 1 << 64
        read = gdb.selected_inferior().read_memory
        length = self._disassemble(address, bytes(read(address, 2))).length
        return self._disassemble(address, bytes(read(address, length)))

    def following(self, address: int) -> Iterator[str]:
        while True:
            length, text, _ = self.at(address)
            yield text
            address += length


class _Printer(gdb.disassembler.Disassembler):  # type: ignore[misc]
    def __init__(self, code: Code) -> None:
        super().__init__('PTO')
        self._code = code

    def __call__(self, info: gdb.disassembler.DisassembleInfo
                 ) -> gdb.disassembler.DisassemblerResult:
        length, text, target = self._code.at(info.address)
        if target is not None:
            text += '  # ' + describe(target)
        return gdb.disassembler.DisassemblerResult(length, text)


def install(code: Code) -> None:
    gdb.disassembler.register_disassembler(_Printer(code))
    gdb.events.stop.connect(lambda _: code.follow_emulator())
