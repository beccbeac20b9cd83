# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the program stops: see target-pto/stepping.c."""

import contextlib
import re

import gdb

# All that resume the program, but for stepi and nexti.  The reverse commands
# run these too.
_HIDE_COMMITS = ('step', 'next', 'until', 'advance', 'finish', 'continue',
                 'jump')


def hide_commits(hide: bool) -> None:
    """If the emulator has gone, the command that follows will say so."""
    with contextlib.suppress(gdb.error):
        # GDB 13 crashes if it first learns that while it writes a register.
        gdb.execute('maint packet qC', to_string=True)
        level = gdb.selected_frame().level()
        gdb.newest_frame().select()
        gdb.parse_and_eval(f'$hide_commits = {hide:d}')
        gdb.execute(f'select-frame {level}')


def break_at_entry() -> None:
    """Move a new breakpoint back, if GDB took PTO code for a prologue.

    Where it has no source lines, it skips what looks like RISC-V's.
    """
    *_, last = None, *gdb.breakpoints()
    places = last.locations if last else []  # type: ignore[attr-defined]
    if not (last and last.location and len(places) == 1
            and re.fullmatch(r'(-function )?[^\W\d][\w.$]*', last.location)):
        return
    name = last.location.split()[-1]
    address = places[0].address
    if (gdb.find_pc_line(address).symtab
            or address == int(gdb.parse_and_eval(f"(long) &'{name}'"))):
        return
    condition, thread, temporary = last.condition, last.thread, last.temporary
    gdb.write(f'That is inside {name}, which has no source lines; instead:\n')
    last.delete()
    moved = gdb.Breakpoint(f"*'{name}'", temporary=temporary)
    moved.condition, moved.thread = condition, thread


def _hook(name: str, call: str) -> None:
    gdb.execute(f'define {name}\npython import {__name__}; {__name__}.{call}\n'
                'end')


def install() -> None:
    for command in _HIDE_COMMITS:
        _hook(f'hook-{command}', 'hide_commits(True)')
    for command in ('stepi', 'nexti'):
        _hook(f'hook-{command}', 'hide_commits(False)')
    for command in ('break', 'tbreak'):
        _hook(f'hookpost-{command}', 'break_at_entry()')
    gdb.events.stop.connect(lambda _: hide_commits(False))
