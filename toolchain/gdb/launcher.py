# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-gdb: become GDB, with the extension loaded."""

import argparse
import os
import re
import shlex
from typing import NamedTuple

from .. import elf
from ..isa.disassembler import LIBRARY
from ..host import ROOT, ToolError, built_file, read_bytes
from ..run.linux import is_for_linux

GDB = 'gdb-multiarch'
# GDB's options that take the next word.
_TAKES_VALUE = re.compile(
    r'--?(i?ex|i?x|(init-)?(eval-)?command|d|directory|cd|i|interpreter|l|b'
    r'|s|symbols|t|tty|D|data-directory)')
_ATTACHES = re.compile(r'(?m)(^|=)\s*tar\w*\s+(ext|rem)')


class Settings(NamedTuple):
    """What the extension is told."""
    library: str
    # Empty if there is none, or if it is no ELF file.
    program: str
    # The emulator's command line; empty to leave connecting to the user.
    emulator: list[str]
    # The program's name and its first arguments.
    words: list[str]
    reverse: bool
    # The program is for Linux, and the emulator is qemu-pto.
    is_process: bool


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        usage='%(prog)s [options] [PROGRAM] [GDB options]\n'
        '       %(prog)s [options] [GDB options] --args PROGRAM [ARGUMENT...]',
        description='Debug a PTO program: start it in qemu-system-pto, or '
        'in qemu-pto if it is for Linux, '
        f'stopped, under {GDB}. Other options go to GDB. If they hold a '
        '"target remote" command, no emulator is started.', allow_abbrev=False)
    parser.add_argument('--qemu', action='append', default=[],
                        metavar='OPTIONS', help='more options for the '
                        'emulator, as in --qemu="-smp 4"')
    parser.add_argument('--bios', action='store_true',
                        help='load the program with -bios, not -kernel')
    parser.add_argument('--reverse', action='store_true',
                        help='record a run, then debug its replay, in which '
                        'reverse-step and reverse-continue work')
    parser.add_argument('--attach', metavar='TARGET',
                        help='use an emulator that is running, such as :1234')
    return parser


def _split(arguments: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Our options, the file names, and GDB's options."""
    ours, files, theirs = [], [], []
    words = iter(arguments)
    for word in words:
        name, given, _ = word.partition('=')
        if name in ('--qemu', '--attach'):
            ours.append(word if given else f'{word}={next(words, "")}')
        elif word in ('--bios', '--reverse', '--help', '-h'):
            ours.append(word)
        elif _TAKES_VALUE.fullmatch(word):
            theirs += [word, next(words, '')]
        elif word.startswith('-'):
            theirs.append(word)
        else:
            files.append(word)
    return ours, files, theirs


def _attaches(options: list[str]) -> bool:
    """Whether GDB's commands, or its command files, connect by themselves."""
    scripts = [os.fsdecode(read_bytes(path))
               for option, path in zip(options, options[1:])
               if option.lstrip('-') in ('x', 'command')]
    return any(map(_ATTACHES.search, (*options, *scripts)))


def _emulator(program: str, options: argparse.Namespace) -> list[str]:
    try:
        extra = shlex.split(' '.join(options.qemu))
    except ValueError as error:
        raise ToolError(f'--qemu: {error}') from None
    if is_for_linux(program):
        if options.bios or options.reverse:
            raise ToolError('--bios and --reverse are not for a Linux program')
        return [built_file('qemu-pto'), *extra, '--', os.path.abspath(program)]
    console = [] if '-serial' in extra else ['-serial', 'none',
                                             '-M', 'host-stdio=on']
    return [built_file('qemu-system-pto'), '-display', 'none',
            '-monitor', 'none', '-semihosting', *console,
            '-bios' if options.bios else '-kernel', os.path.abspath(program),
            *extra]


def main(arguments: list[str]) -> None:
    end = next((at for at, word in enumerate(arguments)
                if word in ('--args', '-args')), len(arguments))
    ours, files, theirs = _split(arguments[:end])
    program_and_arguments = arguments[end + 1:]
    files += program_and_arguments[:1]
    options = _parser().parse_args(ours)
    if len(files) > 1:
        raise ToolError(f"'{files[1]}' would be a second program; give "
                        "arguments with --args, and the emulator's options "
                        "with --qemu")
    symbols = [path for path in files if elf.is_elf(read_bytes(path))]
    starts = files and not options.attach and not _attaches(theirs)
    if not starts and (options.qemu or options.bios or options.reverse):
        raise ToolError('--qemu, --bios and --reverse need a program to start')
    settings = Settings(built_file(LIBRARY), ''.join(symbols),
                        _emulator(files[0], options) if starts else [],
                        program_and_arguments or files, options.reverse,
                        any(map(is_for_linux, symbols)))
    connect = (['-ex', 'starti'] if starts
               else ['-ex', f'target remote {options.attach}']
               if options.attach else [])
    try:
        os.execvp(GDB, [
            GDB, '-q', '-iex', f'python import sys; sys.path += [{ROOT!a}]',
            '-iex', 'python from toolchain.gdb import extension; '
            f'extension.install(extension.{settings!a})',
            *connect, *theirs])
    except FileNotFoundError:
        raise ToolError(f'{GDB} is not installed') from None
