# SPDX-License-Identifier: GPL-2.0-or-later
"""Files of symbols, as GDB needs them."""

import os
import re

import gdb

from .. import elf
from ..host import ToolError, read_bytes, write_bytes
from ..isa import tables
from . import dwarf
from .registers import GPRS


def quote(path: str) -> str:
    return re.sub(r'([\s\'"\\])', r'\\\1', path)


def load(program: str, scratch: str) -> None:
    """Read the program, or a copy that has RISC-V's register numbers."""
    try:
        with elf.checked(program):
            image = elf.Elf(read_bytes(program))
            if GPRS.index('ra') in dwarf.read_frames(image).return_columns:
                dwarf.renumber(image, [register.riscv_number
                                       for register in tables.registers()])
                os.mkdir(directory := os.path.join(scratch, 'renumbered'))
                program = os.path.join(directory, os.path.basename(program))
                write_bytes(program, image.data)
    except ToolError as error:
        gdb.write(f'warning: {error}; backtraces and variables may be wrong\n')
    gdb.execute(f'file {quote(program)}')
