# SPDX-License-Identifier: GPL-2.0-or-later
"""Turns GDB's view of a RISC-V into a view of PTO."""

from typing import Any

import gdb

from . import code, emulator, registers, stepping, tiles, unwinder
from .launcher import Settings


def _name_thread(event: Any) -> None:
    thread = event.inferior_thread
    thread.name = f'PE{tiles.pe_of(thread)}'


def install(settings: Settings) -> None:
    """Call before the program is loaded, whose machine GDB does not know."""
    gdb.execute('set architecture riscv:rv64', to_string=True)
    gdb.execute('set osabi none')
    gdb.events.new_thread.connect(_name_thread)
    guest = code.Code(settings.library)
    code.install(guest)
    unwinder.install(guest)
    registers.install()
    stepping.install()
    tiles.install()
    if settings.emulator:
        emulator.install(settings)
