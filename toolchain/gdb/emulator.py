# SPDX-License-Identifier: GPL-2.0-or-later
"""Starting the emulator, in place of GDB's commands that start a process."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import threading
from typing import Sequence

import gdb

from .launcher import Settings


def _property(text: str) -> str:
    return text.replace(',', ',,')


class _Emulator:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._scratch = tempfile.TemporaryDirectory(prefix='pto-gdb')
        self._process: subprocess.Popen[bytes] | None = None
        self._recorded = False

    def _path(self, name: str) -> str:
        return os.path.join(self._scratch.name, name)

    def _spawn(self, options: list[str],
               files: Sequence[int] = ()) -> subprocess.Popen[bytes]:
        """The keyboard is GDB's, and the emulator does not outlive GDB."""
        self._process = subprocess.Popen(
            ['setpriv', '--pdeathsig', 'KILL', *self._settings.emulator,
             *options],
            stdin=subprocess.DEVNULL, pass_fds=files, start_new_session=True)
        return self._process

    def _replay_options(self, mode: str) -> list[str]:
        """Going back loads a snapshot, which needs a disk to be kept on."""
        return ['-icount', f'shift=0,rr={mode},rrsnapshot=start,'
                f'rrfile={_property(self._path("events"))}',
                '-drive', 'if=none,format=qcow2,'
                f'file={_property(self._path("snapshots"))}']

    def _record(self) -> None:
        try:
            subprocess.run(['qemu-img', 'create', '-q', '-f', 'qcow2',
                            self._path('snapshots'), '1M'], check=True)
        except FileNotFoundError:
            raise gdb.GdbError('--reverse needs qemu-img, which is in the '
                               'package qemu-utils') from None
        gdb.write('Recording until the program ends, or Ctrl-C.\n')
        gdb.flush()
        process = self._spawn(self._replay_options('record'))
        previous = signal.signal(signal.SIGINT, lambda *_: process.terminate())
        process.wait()
        signal.signal(signal.SIGINT, previous)
        self._recorded = True
        gdb.write('Replaying.\n')

    def start(self) -> None:
        self.stop()
        if self._settings.reverse and not self._recorded:
            self._record()
        options = self._replay_options('replay') if self._recorded else []
        address = self._path('gdb')
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            listener.listen()
            threading.Thread(target=self._serve, args=(listener, options),
                             daemon=True).start()
            try:
                gdb.execute(f'target remote {address}')
            except gdb.error:
                raise gdb.GdbError('The emulator did not start.') from None
            finally:
                os.unlink(address)
        # A bare line number is to mean main's file, not the start-up code's.
        if gdb.lookup_global_symbol('main'):
            with contextlib.suppress(gdb.error):
                gdb.execute('list main,main', to_string=True)

    def _serve(self, listener: socket.socket, options: list[str]) -> None:
        """Hold the connection open after the emulator has gone.

        GDB would lose the exit status if it could not acknowledge it.
        """
        connection, _ = listener.accept()
        with connection:
            descriptor = connection.fileno()
            self._spawn([*options, '-S', '-gdb', 'chardev:gdb', '-chardev',
                         f'socket,id=gdb,fd={descriptor}'],
                        [descriptor]).wait()
            connection.shutdown(socket.SHUT_WR)
            connection.setblocking(True)
            with contextlib.suppress(ConnectionError):
                while connection.recv(1):
                    pass

    def stop(self) -> None:
        if not self._process:
            return
        if gdb.selected_thread():
            gdb.execute('disconnect', to_string=True)
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.stop()
        self._scratch.cleanup()


class _Start(gdb.Command):
    """Start the program afresh in a new emulator.
`run` lets it go, `start` stops it at main, and `starti` at its entry."""

    def __init__(self, name: str, emulator: _Emulator, *then: str) -> None:
        super().__init__(name, gdb.COMMAND_RUNNING)
        self._emulator = emulator
        self._then = then

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        if argument:
            raise gdb.GdbError("A program's arguments go with pto-gdb --qemu.")
        self._emulator.start()
        try:
            for command in self._then:
                gdb.execute(command)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None


def install(settings: Settings) -> None:
    emulator = _Emulator(settings)
    _Start('starti', emulator)
    _Start('start', emulator, 'tbreak main', 'continue')
    _Start('run', emulator, 'continue')
    exiting = gdb.events.gdb_exiting  # type: ignore[attr-defined]
    exiting.connect(lambda _: emulator.close())
