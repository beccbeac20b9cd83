# SPDX-License-Identifier: GPL-2.0-or-later
"""Questions to the emulator's monitor, about the selected thread's PE."""

import gdb

UNDEFINED = '?'


def pe_of(thread: gdb.InferiorThread) -> int:
    return max(thread.ptid[1:]) - 1


def info(request: str) -> str:
    thread = gdb.selected_thread()
    if not thread:
        raise gdb.GdbError('The program is not being run.')
    gdb.execute(f'monitor cpu {pe_of(thread)}')
    reply = gdb.execute(f'monitor info {request}', to_string=True) or ''
    reply = reply.replace('\r', '')
    if reply.startswith('Error: '):
        raise gdb.GdbError(reply.removeprefix('Error: ').strip())
    return reply
