# SPDX-License-Identifier: GPL-2.0-or-later
"""Starting the emulator, in place of GDB's commands that start a process."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import threading
from typing import Sequence

import gdb

from ..host import write_bytes
from . import relay
from .launcher import Settings


def _property(text: str) -> str:
    return text.replace(',', ',,')


def _arguments() -> str:
    """As `set args` or `run` gave them, for the shell."""
    shown = gdb.execute('show args', to_string=True) or ''
    return shown[shown.index('"') + 1:shown.rindex('"')]


def _environment() -> bytes:
    shown = gdb.execute('show environment', to_string=True) or ''
    return os.fsencode(re.sub(r'\n(?=[^\s=]+=|\Z)', '\0', shown))


class _Emulator:
    def __init__(self, settings: Settings, scratch: str) -> None:
        self._settings = settings
        self._scratch = scratch
        self._process: subprocess.Popen[bytes] | None = None
        # The arguments that a run was recorded with.
        self._recorded: str | None = None

    def _path(self, name: str) -> str:
        return os.path.join(self._scratch, name)

    def _command(self, arguments: str) -> list[str]:
        """The shell expands the arguments and redirects, as in any GDB."""
        words, environment = self._path('arguments'), self._path('environment')
        write_bytes(environment, _environment())
        command = [*self._settings.emulator,
                   '-M', f'environment={_property(environment)}']
        if _arguments():
            command += ['-M', f'arguments={_property(words)}']
        if not arguments:
            return command
        write = (f'printf "%s\\0" {shlex.quote(self._settings.words[0])} "$@" '
                 f'> {shlex.quote(words)}')
        return ['bash', '-c', f'emulator=("$0" "$@"); run() {{ {write} && '
                f'exec "${{emulator[@]}}"; }}; run {arguments}', *command]

    def _spawn(self, command: list[str], files: Sequence[int] = (),
               environment: dict[bytes, bytes] | None = None
               ) -> subprocess.Popen[bytes]:
        """The keyboard is GDB's, and the emulator does not outlive GDB."""
        self._process = subprocess.Popen(
            [shutil.which('setpriv') or 'setpriv', '--pdeathsig', 'KILL',
             *command], env=environment,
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
        process = self._spawn(self._command(_arguments())
                              + self._replay_options('record'))
        previous = signal.signal(signal.SIGINT, lambda *_: process.terminate())
        process.wait()
        signal.signal(signal.SIGINT, previous)
        self._recorded = _arguments()
        gdb.write('Replaying.\n')

    def start(self) -> None:
        self.stop()
        options, arguments = [], _arguments()
        if self._settings.reverse:
            if self._recorded != arguments:
                self._record()
            # Its redirections have been made once.
            options, arguments = self._replay_options('replay'), ''
        self._connect(self._command(arguments) + options)
        # A bare line number is to mean main's file, not the start-up code's.
        if gdb.lookup_global_symbol('main'):
            with contextlib.suppress(gdb.error):
                gdb.execute('list main,main', to_string=True)

    def _connect(self, command: list[str]) -> None:
        # A socket's path must be short, and that of the directory may not be.
        directory = os.open(self._scratch, os.O_PATH)
        address = f'/proc/self/fd/{directory}/gdb'
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            listener.listen()
            threading.Thread(target=self._serve, args=(listener, command),
                             daemon=True).start()
            try:
                gdb.execute(f'target remote {address}')
            except gdb.error:
                raise gdb.GdbError('The emulator did not start.') from None
            finally:
                os.unlink(address)
                os.close(directory)

    def _run(self, command: list[str], connection: socket.socket) -> None:
        descriptor = connection.fileno()
        self._spawn([*command, '-S', '-gdb', 'chardev:gdb', '-chardev',
                     f'socket,id=gdb,fd={descriptor}'], [descriptor]).wait()

    def _serve(self, listener: socket.socket, command: list[str]) -> None:
        """Hold the connection open after the emulator has gone.

        GDB would lose the exit status if it could not acknowledge it.
        """
        connection, _ = listener.accept()
        with connection:
            self._run(command, connection)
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


class _Process(_Emulator):
    """qemu-pto, whose arguments and environment are the program's."""

    def _command(self, arguments: str) -> list[str]:
        emulator, *rest = self._settings.emulator
        return ['/bin/bash', '-c', f'exec "$0" "$@" {arguments}', emulator,
                '-0', self._settings.words[0], *rest]

    def _run(self, command: list[str], connection: socket.socket) -> None:
        # A socket's path must be short, and that of the directory may not be.
        directory = os.open(self._scratch, os.O_PATH)
        address = f'/proc/{os.getpid()}/fd/{directory}/stub'
        after = command.index(self._settings.emulator[0]) + 1
        command[after:after] = '-g', address
        with contextlib.suppress(FileNotFoundError):
            os.unlink(address)
        process = self._spawn(command, environment=self._variables)
        subprocess.run(
            ['/usr/bin/python3', '-IS', relay.__file__,
             str(connection.fileno()), address, str(process.pid)],
            pass_fds=[connection.fileno()], start_new_session=True)
        process.wait()
        os.close(directory)

    def start(self) -> None:
        pairs = (entry.partition(b'=')
                 for entry in _environment().split(b'\0'))
        self._variables = {name: value for name, _, value in pairs if name}
        super().start()


class _Start(gdb.Command):
    """Start the program afresh in a new emulator.
`run` lets it go, `start` stops it at main, and `starti` at its entry.
Each takes the program's arguments, which may hold shell redirections."""

    def __init__(self, name: str, emulator: _Emulator, *then: str) -> None:
        super().__init__(name, gdb.COMMAND_RUNNING)
        self._emulator = emulator
        self._then = then

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        if argument:
            gdb.execute(f'set args {argument}')
        self._emulator.start()
        try:
            for command in self._then:
                gdb.execute(command)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None


def install(settings: Settings, scratch: str) -> None:
    emulator = (_Process if settings.is_process else _Emulator)(settings,
                                                                scratch)
    gdb.execute(f'set args {shlex.join(settings.words[1:])}')
    _Start('starti', emulator)
    _Start('start', emulator, 'tbreak main', 'continue')
    _Start('run', emulator, 'continue')
    exiting = gdb.events.gdb_exiting  # type: ignore[attr-defined]
    exiting.connect(lambda _: emulator.stop())
