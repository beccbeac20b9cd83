# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-run: become the emulator, set up to behave as a command of the host.

Importing argparse would take longer than all the rest.
"""

import os

from ..host import ToolError, built_file

HELP = """\
Usage: pto-run [OPTIONS] PROGRAM [ARGUMENT...]

Run a PTO program in qemu-system-pto as if it were a command of the host.

Options:
  --pes=N               run N PEs: 1 (default), or 4, 8, ... 64
  --qemu=OPTIONS        more options for the emulator, as in --qemu="-m 1G"
  -h, --help            show this help
  --version             show the version"""


def _words(text: str) -> list[str]:
    import shlex
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ToolError(f'--qemu: {error}') from None


def main(arguments: list[str]) -> None:
    options = []
    while arguments and arguments[0].startswith('-'):
        name, given, value = arguments.pop(0).partition('=')
        if name == '--':
            break
        if name in ('-h', '--help'):
            return print(HELP)
        if name not in ('--pes', '--qemu'):
            raise ToolError(f"unknown option '{name}'; see --help")
        if not given and arguments:
            value = arguments.pop(0)
        options += ['-smp', value] if name == '--pes' else _words(value)
    if not arguments:
        raise ToolError('no program to run; see --help')
    emulator = built_file('qemu-system-pto')
    quoted = ("'" + word.replace("'", r"'\''") + "'" for word in arguments[1:])
    os.execv(emulator, [
        emulator, '-display', 'none', '-monitor', 'none', '-serial', 'stdio',
        '-semihosting', '-kernel', os.path.abspath(arguments[0]),
        '-append', ' '.join(quoted), *options])
