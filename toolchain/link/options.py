# SPDX-License-Identifier: GPL-2.0-or-later
"""The options of GNU ld that matter to pto-ld. It passes the others on."""

import os
from typing import Sequence

from ..host import ToolError
from ..isa import tables
from ..source import with_response_files

# ld takes one dash or two before a long name; these have one.
_STATIC = 'a program is one static executable at a fixed address'
_REFUSED = {
    '-shared': _STATIC, '-Bshareable': _STATIC, '-pie': _STATIC,
    '-pic-executable': _STATIC,
    **dict.fromkeys(('-q', '-emit-relocs'),
                    "ELF has no relocations for PTO's instructions"),
    '-noinhibit-exec': 'a program with errors would not run right',
}
_RELOCATABLE = ('-r', '-i', '-relocatable', '-Ur')
_ADDRESSES = ('-Ttext', '-Tdata', '-Tbss', '-Ttext-segment',
              '-Trodata-segment', '-Tldata-segment')
# The next argument is no input, even if it names a file.
_WITH_VALUE = ('-Map', '-R', '-T', '-e', '-entry', '-just-symbols', '-l',
               '-script', '-u', '-y')
_FORMATS = {'binary': 'binary', 'ihex': 'ihex', 'srec': 'srec',
            'verilog': 'verilog', 'elf64-littleriscv': ''}


class Options:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.output = 'a.out'
        self.query = ''
        self.release = ''       # that every object must be for
        self.format = ''        # for objcopy, if it is not ELF
        self.relocatable = self.has_script = self.chose_collection = False
        self.files: list[str] = []
        self.passed_on: list[str] = []
        remaining = with_response_files(arguments)
        for argument in remaining:
            name, _, value = argument.partition('=')
            name = name[name.startswith('--'):]
            if name in _REFUSED:
                raise ToolError(f"unsupported option '{argument}': "
                                f'{_REFUSED[name]}')
            if name in ('-version', '-help'):
                self.query = f'-{name}'
            elif name in _RELOCATABLE:
                self.relocatable = True
            elif name == '-mcpu':
                self.release = tables.release_of_cpu(value)
            elif name == '-oformat':
                self._set_format(value or next(remaining, ''))
            elif name in ('-o', '-output'):
                self.output = value or next(remaining, '')
            elif argument[:2] == '-o':
                self.output = argument[2:]
            else:
                self._pass_on(argument, name)
        # Build systems ask in this way whether an option is known.
        self.only_asks = not {'-v', '-V'}.isdisjoint(self.passed_on) and all(
            item[:1] == '-' and item[:2] != '-l' for item in self.passed_on)

    def _set_format(self, name: str) -> None:
        if name not in _FORMATS:
            raise ToolError(f"unknown format '{name}' for --oformat")
        self.format = _FORMATS[name]

    def _pass_on(self, argument: str, name: str) -> None:
        self.chose_collection |= name in ('-gc-sections', '-no-gc-sections')
        self.has_script |= name.startswith(('-T', '-script')) \
            and name not in _ADDRESSES
        before = self.passed_on[-1] if self.passed_on else ''
        if os.path.isfile(argument) \
                and before[before.startswith('--'):] not in _WITH_VALUE:
            self.files.append(argument)
        self.passed_on.append(argument)
