# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-ld: link with GNU ld, patch the fix-ups, and mark the result as PTO."""

import os
import re
import sys
import tempfile
from typing import Mapping, Sequence

from .. import elf
from . import fixups
from ..host import (BINUTILS, ROOT, SourceError, ToolError, read_bytes,
                    refuse_overwrite, run, version_line, write_bytes)
from .options import Options

DEFAULT_SCRIPT = os.path.join(ROOT, 'guest', 'runtime', 'pto.ld')
GNU_LD = [BINUTILS + 'ld', '--no-relax', '--discard-locals',
          '--no-warn-rwx-segments']
# Read before the program's script, which then cannot discard these.
_FIXUP_SCRIPT = (f'HIDDEN({fixups.GUARD} = 0); SECTIONS {{ {fixups.SECTION} 0 '
                 f': {{ *({fixups.SECTION}.*) }} {elf.ISA_NOTE} 0 '
                 f': {{ KEEP(*({elf.ISA_NOTE})) }} }}')
# This places nothing, as every object has a .data that is not read-only. But
# the collector heeds the KEEP.
_KEEP_SCRIPT = ('SECTIONS {{ .pto.kept : ONLY_IF_RO {{ KEEP('
                'INPUT_SECTION_FLAGS(SHF_ALLOC) EXCLUDE_FILE({}) *(*)) }} }}')
_REACH = 1 << 30
_REFERENCE = re.compile(
    rf'(?m)^(.+):\(({re.escape(fixups.SECTION)}\.\d+)'
    r'(?:\[.*\])?\+0x(\w+)\): ')       # C++ has a group's name there


def _check_object(path: str) -> None:
    """Refuse code that pto-as did not make: ld might accept it."""
    data = read_bytes(path)
    if not data.startswith(b'\x7fELF'):
        return
    with elf.checked(path):
        if not (elf.is_elf(data) and elf.machine(data) == elf.EM_RISCV
                and ((image := elf.Elf(data)).has_isa_note()
                     or not image.has_code())):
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


def _explained(error: SourceError, image: elf.Elf) -> ToolError:
    """When code cannot reach its data, the line that tried is not at fault."""
    if 'out of range' not in str(error):
        return error
    loaded = [item for item in image.sections if item.flags & elf.SHF_ALLOC]
    size = sum(section.size for section in loaded)
    if size >= _REACH:
        largest = max(image.symbols(), key=lambda symbol: symbol.size)
        return ToolError(
            f"the program is too large: '{largest.name}' is {largest.size} of "
            f'its {size} bytes, and code reaches only 1 GiB; use malloc')
    if any(section.address + section.size > 1 << 31 for section in loaded):
        return SourceError(f'{error}\nnote: at this address, code may need '
                           '-mcmodel=medany')
    return error


class _Link:
    def __init__(self, options: Options, scratch: str,
                 names: Mapping[str, str]) -> None:
        self.options = options
        self.scratch = scratch
        self.linked = os.path.join(scratch, 'linked')
        self.names = {**names, self.linked: options.output}

    def _file(self, name: str, text: str) -> str:
        path = os.path.join(self.scratch, name)
        write_bytes(path, os.fsencode(text))
        return path

    def _run_ld(self, *first: str) -> None:
        # A file holds more arguments than a command line.
        listed = self._file('arguments', '\n'.join(
            '"' + re.sub(r'["\\]', r'\\\g<0>', argument) + '"'
            for argument in self.options.passed_on))
        sys.stdout.buffer.write(run(
            [*GNU_LD, *first, f'@{listed}', '-o', self.linked],
            reword=lambda messages: _reword(messages, self.names)))

    def _check_releases(self, image: elf.Elf) -> None:
        """The same word may mean one thing in each."""
        wanted = self.options.release
        linked = image.releases()
        if len(linked | ({wanted} if wanted else set())) < 2:
            return
        sources = {release: 'a member of a library' for release in linked}
        for path in reversed(self.options.files):
            if elf.is_elf(data := read_bytes(path)):
                sources |= dict.fromkeys(elf.Elf(data).releases(),
                                         self.names.get(path, path))
        if wanted:
            sources[wanted] = '-mcpu'
        raise ToolError('releases of the ISA cannot be linked together: '
                        + ', and '.join(f'{source} is for {release}' for
                                        release, source in sorted(
                                            sources.items())))

    def relocatable(self) -> bytes:
        # Each must stay apart, to go with its own code.
        self._run_ld('-r', f'--unique={fixups.SECTION}.*')
        result = read_bytes(self.linked)
        self._check_releases(elf.Elf(result))
        return result

    def _run_ld_trimming(self, scripts: list[str],
                         libraries: Sequence[str]) -> None:
        keep = self._file('keep.ld', _KEEP_SCRIPT.format(
            ' '.join(f'*/lib{name}.a:*' for name in libraries)))
        try:
            self._run_ld('--gc-sections', '-T', keep, *scripts)
        except SourceError as error:
            missing = re.search('undefined reference to (.*)', str(error))
            if not missing:
                raise
            self._run_ld('--gc-sections', *scripts)
            print(f'warning: nothing defines {missing[1]}, so all sections '
                  'that are not used were left out, as by -Wl,--gc-sections',
                  file=sys.stderr)

    def executable(self, trimmed: Sequence[str],
                   script: str) -> bytes | bytearray:
        options = self.options
        scripts = ['-T', self._file('fixups.ld', _FIXUP_SCRIPT)]
        if not options.has_script:
            scripts += ['-T', script]
        if trimmed and not options.has_script and not options.chose_collection:
            self._run_ld_trimming(scripts, trimmed)
        else:
            self._run_ld(*scripts)
        image = elf.Elf(read_bytes(self.linked))
        if any(item.name == '.riscv.attributes' for item in image.sections):
            raise ToolError('an archive holds RISC-V code, not from pto-as; '
                            '-Wl,-t,-t lists the members that were linked')
        self._check_releases(image)
        try:
            fixups.resolve_in_executable(image)
        except SourceError as error:
            raise _explained(error, image) from None
        write_bytes(self.linked, image.data)
        # $d is GNU as's mark for data among code, as all of ours is to it.
        run([BINUTILS + 'objcopy', f'--remove-section={fixups.SECTION}',
             '--strip-symbol=$d', f'--strip-symbol={fixups.GUARD}',
             *(['-O', options.format] if options.format else []), self.linked])
        result = bytearray(read_bytes(self.linked))
        if not options.format:
            elf.mark_as_pto(result)
        return result


def link(arguments: Sequence[str], names: Mapping[str, str] = {},
         trimmed: Sequence[str] = (), script: str = DEFAULT_SCRIPT) -> None:
    """Do what GNU ld would with these arguments, if it knew PTO.

    names gives the source of each scratch object, for the diagnostics. What
    is not used of the trimmed libraries is left out. The script is used if the
    arguments name none.
    """
    options = Options(arguments)
    if options.query or options.only_asks:
        question = [options.query] if options.query else options.passed_on
        sys.stdout.buffer.write(run([GNU_LD[0], *question]).replace(
            GNU_LD[0].encode(), b'pto-ld'))
        return
    for path in options.files:
        if path not in names:
            _check_object(path)
    refuse_overwrite(options.output, options.files)
    with tempfile.TemporaryDirectory() as scratch:
        job = _Link(options, scratch, names)
        result = job.relocatable() if options.relocatable \
            else job.executable(trimmed, script)
    write_bytes(options.output, result,
                0o666 if options.relocatable or options.format else 0o777)


def main(arguments: list[str]) -> None:
    if arguments == ['--version']:
        print(version_line('pto-ld'), flush=True)
    link(arguments)
