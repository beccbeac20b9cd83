# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-ar, pto-nm and the rest: GNU's tools for RISC-V, by other names.

To them an object is RISC-V's, and an executable is ELF for no machine.
"""

import os
import shutil
import subprocess
import sys

from . import elf
from .host import BINUTILS, ToolError, version_line
from .source import with_response_files

# These rewrite a file for no machine only if told to, and clear e_machine.
_REWRITERS = ('objcopy', 'strip')


def _header(path: str) -> bytes:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b''
    with open(path, 'rb') as file:
        header = file.read(64)
    return header if len(header) == 64 and elf.is_elf(header) else b''


def _is_for(machine: int, path: str) -> bool:
    header = _header(path)
    return bool(header) and elf.machine(header) == machine \
        and not elf.is_relocatable(header)


def _mark(path: str) -> None:
    header = bytearray(_header(path))
    elf.mark_as_pto(header)
    status = os.stat(path)
    with open(path, 'r+b') as file:
        file.write(header)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _rewrite(name: str, program: str, arguments: list[str]) -> int:
    def call(*arguments: str) -> int:
        return subprocess.call([name, *arguments], executable=program)

    files = [item for before, item in zip(['', *arguments], arguments)
             if _header(item) or item.endswith('.a')
             if before not in ('-o', '--add-gnu-debuglink')]
    if name.endswith('objcopy'):
        del files[1:]
    executables = [path for path in files if _is_for(elf.EM_PTO, path)]
    if not executables:
        return call(*arguments)
    status = 0
    if objects := set(files).difference(executables):
        status = call(*(item for item in arguments if item not in executables))
    status |= call('--input-target=elf64-little',
                   *(item for item in arguments if item not in objects))
    for item in arguments:
        if _is_for(0, path := item.removeprefix('-o')):
            _mark(path)
    return status


def main(arguments: list[str]) -> None:
    name = os.path.basename(sys.argv[0])
    tool = name.rpartition('-')[2]
    program = shutil.which(BINUTILS + tool)
    if not program:
        raise ToolError(f'{BINUTILS}{tool} is not installed')
    if arguments == ['--version']:
        print(version_line(name), flush=True)
    if tool in _REWRITERS:
        sys.exit(_rewrite(name, program, list(with_response_files(arguments))))
    os.execv(program, [name, *arguments])
