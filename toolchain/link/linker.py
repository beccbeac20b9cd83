# SPDX-License-Identifier: GPL-2.0-or-later
"""Link with GNU ld, patch the fix-ups, and mark the result as PTO."""

import os
import re
from typing import Mapping, Sequence

from .. import elf
from . import fixups
from ..host import BINUTILS, ToolError, read_bytes, run, write_bytes

# Read before the program's script, which then cannot discard the fix-ups.
_FIXUP_SCRIPT = (f'SECTIONS {{ {fixups.SECTION} 0 : '
                 f'{{ *({fixups.SECTION}.*) }} }}')
GNU_LD = [BINUTILS + 'ld', '--no-relax', '--discard-locals',
          '--no-warn-rwx-segments']
_REFERENCE = re.compile(
    rf'(?m)^(.+):\(({re.escape(fixups.SECTION)}\.\d+)'
    r'(?:\[.*\])?\+0x(\w+)\): ')       # C++ has a group's name there


def check_object(path: str) -> None:
    """Refuse an ELF file that pto-as did not make: ld might accept it."""
    data = read_bytes(path)
    if not data.startswith(b'\x7fELF'):
        return
    with elf.checked(path):
        if not (elf.is_elf(data) and elf.machine(data) != elf.EM_PTO
                and elf.Elf(data).has_isa_note()):
            raise ToolError(f'{path} is not an object file from pto-as')


def _reword(messages: str, names: Mapping[str, str]) -> str:
    """Name source lines and files in place of fix-ups and scratch files."""
    def source(match: re.Match[str]) -> str:
        place = None
        if os.path.isfile(match[1]):
            place = fixups.source_of(elf.Elf(read_bytes(match[1])), match[2],
                                     int(match[3], 16))
        # C that was compiled without -g has line 0.
        return f'{(place or match[1]).removesuffix(":0")}: error: '

    messages = _REFERENCE.sub(source, messages.replace(f'{GNU_LD[0]}: ', ''))
    for path, name in names.items():
        messages = messages.replace(path, name)
    return messages


def link(arguments: Sequence[str], output: str, binary: bool = False,
         names: Mapping[str, str] = {}) -> None:
    """Make an executable, or a raw image, from arguments for GNU ld.

    names gives the source of each scratch object, for the diagnostics.
    """
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        script = os.path.join(scratch, 'fixups.ld')
        linked = os.path.join(scratch, 'linked')
        write_bytes(script, _FIXUP_SCRIPT.encode())
        run([*GNU_LD, '-T', script, *arguments, '-o', linked],
            reword=lambda messages: _reword(messages, names))
        image = elf.Elf(read_bytes(linked))
        fixups.resolve_in_executable(image)
        write_bytes(linked, image.data)
        # $d is GNU as's mark for data among code, as all of ours is to it.
        run([BINUTILS + 'objcopy', f'--remove-section={fixups.SECTION}',
             '--strip-symbol=$d',
             *(['-O', 'binary'] if binary else []), linked])
        result = bytearray(read_bytes(linked))
    if not binary:
        elf.mark_as_pto(result)
    write_bytes(output, result, 0o666 if binary else 0o777)
