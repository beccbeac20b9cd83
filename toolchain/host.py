# SPDX-License-Identifier: GPL-2.0-or-later
"""What every tool shares: errors, the project's files and other programs.

pto-run starts with this module, and has no time for slow imports.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, NoReturn, Sequence, TypeVar
    Started = TypeVar('Started', bound='Program')

ROOT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
BINUTILS = 'riscv64-unknown-elf-'
_SIGKILL = 9
_PIPE_SIZE = 64 << 10
_SILENCE_MS = 100
# Huge pages and long free lists save clang a twelfth of its time.
_MALLOC = ':'.join(f'glibc.malloc.{setting}' for setting in (
    'hugetlb=1', f'top_pad={16 << 20}', 'tcache_count=4000'))


class ToolError(Exception):
    """A failure whose text is the cause."""


class SourceError(ToolError):
    """One or more whole diagnostics, each naming its own place."""


class Program:
    """Another program, which is started at once and given its input later.

    To import subprocess would take a tenth of a small compilation.
    """

    def __init__(self, command: Sequence[str]) -> None:
        self._name = command[0]
        stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
        theirs = stdin[0], stdout[1], stderr[1]
        self._open = [stdin[1], stdout[0], stderr[0]]
        try:
            self._pid = os.posix_spawnp(
                command[0], list(command),
                {'GLIBC_TUNABLES': _MALLOC, **os.environ, 'LC_ALL': 'C'},
                file_actions=[(os.POSIX_SPAWN_DUP2, pipe, number)
                              for number, pipe in enumerate(theirs)])
        except FileNotFoundError:
            raise ToolError(f'{command[0]} is not installed; '
                            'scripts/demo installs what is missing') from None
        finally:
            for pipe in theirs:
                os.close(pipe)

    def __enter__(self: Started) -> Started:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pid:
            os.kill(self._pid, _SIGKILL)
            os.waitpid(self._pid, 0)
        for pipe in self._open:
            os.close(pipe)

    def _communicate(self, stdin: bytes,
                     watch: Callable[[], None] | None) -> list[bytes]:
        import select

        feed, *drains = self._open
        left = memoryview(stdin)
        received: dict[int, list[bytes]] = {pipe: [] for pipe in drains}
        os.set_blocking(feed, False)
        poller = select.poll()
        for pipe in self._open:
            poller.register(pipe)
        while self._open:
            events = poller.poll(_SILENCE_MS if watch else None)
            if watch and not events:
                watch()
            for pipe, _ in events:
                if pipe != feed:
                    received[pipe].append(os.read(pipe, _PIPE_SIZE))
                    goes_on = bool(received[pipe][-1])
                else:
                    try:
                        left = left[os.write(pipe, left):]
                        goes_on = bool(left)
                    except BrokenPipeError:
                        goes_on = False
                if not goes_on:
                    poller.unregister(pipe)
                    self._open.remove(pipe)
                    os.close(pipe)
        return [b''.join(parts) for parts in received.values()]

    def finish(self, stdin: bytes, reword: Callable[[str], str],
               watch: Callable[[], None] | None = None) -> bytes:
        """Return its output; pass on what it complains of.

        watch is called whenever it is silent for a while, and may raise.
        """
        output, errors = self._communicate(stdin, watch)
        status, self._pid = os.waitpid(self._pid, 0)[1], 0
        messages = reword(errors.decode(errors='replace'))
        if status:
            raise SourceError(messages.rstrip() or f'{self._name} failed')
        sys.stderr.write(messages)
        return output


def run(command: Sequence[str], stdin: bytes = b'',
        reword: Callable[[str], str] = str) -> bytes:
    with Program(command) as program:
        return program.finish(stdin, reword)


def built_file(name: str) -> str:
    """Find what the build left beside this tool, or beside a link to it."""
    path = os.path.abspath(sys.argv[0])
    directories = [os.path.dirname(path)]
    while os.path.islink(path):
        path = os.path.join(os.path.dirname(path), os.readlink(path))
        directories.append(os.path.dirname(path))
    for directory in (*directories, os.path.join(ROOT, 'build')):
        if os.path.exists(found := os.path.join(directory, name)):
            return found
    raise ToolError(f'{name} has not been built; run ninja -C build')


def read_bytes(path: str) -> bytes:
    with open(path, 'rb') as file:
        return file.read()


def write_bytes(path: str, data: bytes | bytearray, mode: int = 0o666) -> None:
    """Make a new file, so that a running program keeps the old one.

    If that fails, no part of it stays for make to take as up to date.
    """
    if os.path.isfile(path) and not os.path.islink(path):
        os.unlink(path)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode)
    try:
        with open(descriptor, 'wb') as file:
            file.write(data)
    except (OSError, KeyboardInterrupt) as error:
        if os.path.isfile(path):
            os.unlink(os.path.realpath(path))
        if isinstance(error, OSError):
            error.filename = path
        raise


def refuse_overwrite(output: str, inputs: Sequence[str]) -> None:
    for path in inputs:
        if (os.path.isfile(path) and os.path.isfile(output)
                and os.path.samefile(path, output)):
            raise ToolError(f'{path} is both an input and the output')


def version_line(name: str) -> str:
    version = read_bytes(os.path.join(ROOT, 'VERSION')).decode().strip()
    return f'{name} (qemu-system-pto) {version}'


def run_tool(main: Callable[[list[str]], None],
             own_version: bool = False) -> NoReturn:
    """Call main with the command line, and turn failures into messages."""
    name = os.path.basename(sys.argv[0])
    try:
        if sys.argv[1:] == ['--version'] and not own_version:
            print(version_line(name))
        else:
            main(sys.argv[1:])
        if sys.stdout:  # None if it was closed
            sys.stdout.flush()
    except SourceError as error:
        sys.exit(str(error))
    except ToolError as error:
        sys.exit(f'{name}: error: {error}')
    except OSError as error:
        path = f'{error.filename}: ' if error.filename else ''
        sys.exit(f'{name}: error: {path}{error.strerror}')
    except KeyboardInterrupt:
        sys.exit(130)
    os._exit(0)     # Python would take long to free every object
