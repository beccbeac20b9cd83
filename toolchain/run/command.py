# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-run: become the emulator, set up to behave as a command of the host.

Importing argparse would take longer than all the rest.
"""

import fcntl
import os

from ..host import ToolError, built_file, read_bytes
from .linux import is_for_linux

HELP = """\
Usage: pto-run [OPTIONS] PROGRAM [ARGUMENT...]

Run a PTO program in qemu-system-pto as if it were a command of the host. It
gets the arguments, the environment, the standard streams and your rights to
files. The status is the program's, and is 0 only if the program exits with 0.
A program for Linux runs in qemu-pto, and by default may use 4 PEs.

Options:
  --pes=N               run N PEs: 1 (default), or 4, 8, ... 64
  --max-instructions=N  fail if a PE is to run more than N instructions
  --check               report overruns of tile accesses, null pointers, stack
                        overflows and data races; if there are any, exit with 1
  --check-report=FILE   the same, and write the findings to FILE as JSON
  --stats               print each PE's instructions, bundles and time at exit
  --profile=FILE        count the work of each line, function and PE: a table
                        goes to standard error, and all of it to FILE as JSON
  --callgrind=FILE      write that profile for KCachegrind
  --timeline=FILE       write a timeline of the PEs for Perfetto
  --qemu=OPTIONS        more options for the emulator, as in --qemu="-m 1G"
  -h, --help            show this help
  --version             show the version"""

AS_A_COMMAND = ['-nodefaults', '-display', 'none', '-no-reboot',
                '-semihosting', '-M', 'host-stdio=on,strict-exit=on']


def _count(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 1 << 63):
        raise ValueError(f"'{text}' is not a count from 1 to 2^63 - 1")
    return int(text)


def _words(text: str) -> list[str]:
    import shlex
    return shlex.split(text)


def _output(path: str) -> str:
    """As a property's value. Without its FILE, an option takes the program."""
    if os.path.isfile(path):
        with open(path, 'rb') as file:
            if file.read(4) == b'\x7fELF':
                raise ValueError(f'{path} is a program, which would be lost')
    return path.replace(',', ',,')


# The emulator's options for each of ours.
_FLAGS = {'--check': ['-M', 'check=on'], '--stats': ['-M', 'stats=on']}
_WITH_VALUE = {
    '--pes': lambda text: ['-smp', str(_count(text))],
    '--max-instructions':
        lambda text: ['-M', f'max-instructions={_count(text)}'],
    '--check-report': lambda text: ['-M', f'check-report={_output(text)}'],
    '--profile':
        lambda text: ['-M', f'profile={_output(text)},profile-table=on'],
    '--callgrind': lambda text: ['-M', f'callgrind={_output(text)}'],
    '--timeline': lambda text: ['-M', f'timeline={_output(text)}'],
    '--qemu': _words,
}


def _take_option(word: str, rest: list[str]) -> tuple[str, list[str]]:
    name, given, value = word.partition('=')
    if word in _FLAGS:
        return name, _FLAGS[word]
    if name not in _WITH_VALUE:
        raise ToolError(f"unknown option '{word}'; see --help")
    if not given and not rest:
        raise ToolError(f'{name} needs a value')
    try:
        return name, _WITH_VALUE[name](value if given else rest.pop(0))
    except ValueError as error:
        raise ToolError(f'{name}: {error}') from None


def _as_file(data: bytes) -> str:
    """Its descriptor is none of the standard three, which may be closed."""
    with open(os.memfd_create('pto-run'), 'wb') as file:
        file.write(data)
        return f'/dev/fd/{fcntl.fcntl(file, fcntl.F_DUPFD, 3)}'


def _become_process(options: list[tuple[str, list[str]]],
                    arguments: list[str]) -> None:
    import signal

    words, properties = ['-cpu', 'max'], ''
    for name, given in options:
        if name == '--pes':
            properties = f',pes={given[-1]}'
        elif name == '--qemu':
            words += given
        else:
            raise ToolError(f'{name} is not for a Linux program')
    # The last -cpu counts.
    words = [word + properties * (before == '-cpu')
             for before, word in zip(['', *words], words)]
    # Python has ignored these, and added a locale to os.environ.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    pairs = (entry.partition(b'=')
             for entry in read_bytes('/proc/self/environ').split(b'\0'))
    emulator = built_file('qemu-pto')
    os.execve(emulator, [emulator, *words, '--', *arguments],
              {name: value for name, _, value in pairs if name})


def main(arguments: list[str]) -> None:
    options = []
    while arguments and arguments[0].startswith('-'):
        word = arguments.pop(0)
        if word == '--':
            break
        if word in ('-h', '--help'):
            return print(HELP)
        options.append(_take_option(word, arguments))
    if not arguments:
        raise ToolError('no program to run; see --help')
    os.stat(arguments[0])  # the emulator would look among its examples too
    if is_for_linux(arguments[0]):
        return _become_process(options, arguments)
    words = _as_file(b''.join(os.fsencode(word) + b'\0' for word in arguments))
    # As it was given: Python adds a locale to os.environ.
    environment = _as_file(read_bytes('/proc/self/environ'))
    emulator = built_file('qemu-system-pto')
    os.execv(emulator, [
        emulator, *AS_A_COMMAND, '-kernel', arguments[0],
        '-M', f'arguments={words},environment={environment}',
        *(word for _, given in options for word in given)])
