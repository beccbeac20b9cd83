# SPDX-License-Identifier: GPL-2.0-or-later
"""Joins GDB to qemu-pto, which listens at a socket of its own.

Usage: relay.py DESCRIPTOR ADDRESS PID

It is a process, since no thread runs while GDB's Python waits for the stub.
"""

import contextlib
import os
import select
import signal
import socket
import sys

_INTERRUPT = b'\3'
_POLL_SECONDS = 0.01


def _relay(debugger: socket.socket, address: str, pid: int) -> None:
    stub, ended = socket.socket(socket.AF_UNIX), os.pidfd_open(pid)
    while stub.connect_ex(address):
        if select.select([ended], [], [], _POLL_SECONDS)[0]:
            return
    while True:
        source = select.select([stub, debugger], [], [])[0][0]
        data = source.recv(1 << 16)
        if not data:
            return
        if source is stub:
            debugger.sendall(data)
        elif data.lstrip(b'+') == _INTERRUPT:
            # The stub reads nothing while the program runs.
            os.kill(pid, signal.SIGTRAP)
        else:
            stub.sendall(data)


if __name__ == '__main__':
    with contextlib.suppress(ConnectionError):
        _relay(socket.socket(fileno=int(sys.argv[1])), sys.argv[2],
               int(sys.argv[3]))
