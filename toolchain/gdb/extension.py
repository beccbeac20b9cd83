# SPDX-License-Identifier: GPL-2.0-or-later
"""Turns GDB's view of a RISC-V into a view of PTO."""

import tempfile
from typing import Any

import gdb

from . import (code, emulator, monitor, printing, registers, stepping, symbols,
               tiles, traps, unwinder)
from ..host import ROOT
from .launcher import Settings


def _name_thread(event: Any) -> None:
    thread = event.inferior_thread
    thread.name = f'PE{monitor.pe_of(thread)}'


def install(settings: Settings) -> None:
    """Loads the program too, whose machine GDB does not know."""
    gdb.execute('set architecture riscv:rv64', to_string=True)
    gdb.execute('set osabi none')
    # The C library names its sources by no folder of any machine.
    for folder in 'guest/runtime', 'guest/musl':
        gdb.execute(f'set substitute-path pto/{folder} "{ROOT}/{folder}"')
    if not settings.is_process:
        gdb.events.new_thread.connect(_name_thread)
    guest = code.Code(settings.library)
    code.install(guest)
    unwinder.install(guest)
    registers.install()
    stepping.install()
    tiles.install()
    printing.install()
    scratch = tempfile.TemporaryDirectory(prefix='pto-gdb')
    exiting = gdb.events.gdb_exiting  # type: ignore[attr-defined]
    traps.install(scratch.name)
    if settings.program:
        guest.follow_file(settings.program)
        symbols.load(settings.program, scratch.name)
    if settings.emulator:
        emulator.install(settings, scratch.name)
    exiting.connect(lambda _: scratch.cleanup())
