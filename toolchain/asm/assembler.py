# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-as: instructions become data, and GNU as makes the object file."""

import argparse
import os
import re
import tempfile
from typing import Iterable, Sequence

from ..link import fixups
from ..elf import Elf
from .encoder import Instruction, encode
from .expr import SYMBOL
from ..link.fixups import Fixup, Use
from ..host import (BINUTILS, SourceError, ToolError, read_bytes,
                    refuse_overwrite, run, write_bytes)
from .macros import Expander, split_word
from ..source import (MAX_ERRORS, Statement, quote, read_source,
                      split_statements)

ISA_NOTE = ('{"encoding_abi":"pto-isa-0.58.3-mode-function-v1",'
            '"encoding_projection_sha256":"8a48b80e04484c70870f155bf9efc79d'
            '2a805cf99e809f4e4e8a7e6a7eb34172","release":"0.58.3"}')
# A group, so that an executable keeps one copy.
_PROLOGUE = f'''\
.pushsection .note.pto.isa,"G",@note,.note.pto.isa,comdat
.balign 4
.4byte 4,{len(ISA_NOTE)},1
.asciz "PTO"
.ascii {quote(ISA_NOTE)}
.balign 4,0
.popsection
.cfi_sections .debug_frame'''
# The C extension only lets code be aligned to two bytes.
_GNU_AS = [BINUTILS + 'as', '-march=rv64ic', '-mabi=lp64', '-mno-relax',
           '-mno-arch-attr', '--no-pad-sections']
# After these, the next instruction may be in another section.
_SECTION_CHANGES = ('.text', '.data', '.bss', '.section', '.pushsection',
                    '.popsection', '.previous', '.if', '.else', '.endif')
_OWN_LINES = re.compile(r'\.file[ \t]+\d')
_DOT = re.compile(r'(?<![\w.$])\.(?![\w.$])')
_FORWARD = re.compile(r'(?<![\w.$])(\d+)f\b')


def _data(instruction: Instruction) -> str:
    word = instruction.word
    if instruction.size == 6:
        return f'.2byte {word & 0xffff};.4byte {word >> 16}'
    return f'.{instruction.size}byte {word}'


class _Translator:
    """Writes the input of GNU as."""

    def __init__(self, constants: dict[str, int], debug: bool) -> None:
        self.constants = constants
        self.debug = debug
        self.lines = [_PROLOGUE]
        self.errors: list[str] = []
        # The first use of each numeric label that is still to come.
        self.awaited: dict[str, Statement] = {}
        self._encoded: dict[str, str] = {}
        self._file = self._quoted_file = ''
        self._debug_files: dict[str, int] = {}
        self._enter_fixups = ''
        self._fixups_file = ''
        self._anchors: dict[str, str] = {}

    def translate(self, statements: Iterable[Statement]) -> None:
        for statement in statements:
            text = statement.text
            data = self._encoded.get(text)
            if data and not self.debug:
                self.lines.append(data)
            elif text[-1] == ':':
                self.awaited.pop(text[:-1], None)
                self._emit(statement, text)
            elif text[0] == '.':
                self._directive(statement)
            else:
                try:
                    self._instruction(statement)
                except ToolError as error:
                    self.errors.append(statement.diagnostic(error))
                    if len(self.errors) == MAX_ERRORS:
                        return

    def _emit(self, statement: Statement, text: str) -> None:
        """Add a line that GNU as may have to complain about."""
        if statement.file != self._file:
            self._file = statement.file
            self._quoted_file = quote(statement.file)
        self.lines.append(f'# {statement.line} {self._quoted_file}\n{text}')

    def _label(self) -> str:
        return f'.L.pto{len(self.lines)}'

    def _directive(self, statement: Statement) -> None:
        word, rest = split_word(statement.text)
        if word.startswith(_SECTION_CHANGES):
            self._enter_fixups = ''
        elif word == '.loc' and 'view' not in rest:
            # With a view it takes effect at once, and not at the next
            # RISC-V instruction.
            rest += f' view {self._label()}'
        elif word.startswith('.cfi_'):
            # The debugger knows x0 to x3 as RISC-V's t0 to t3.
            rest = re.sub(r'\bx([0-3])\b', r't\1', rest)
        elif word in ('.align', '.p2align', '.balign'):
            # The default fill of code would be RISC-V's NOP.
            amount, fill, *limit = f'{rest},'.split(',')
            rest = ','.join([amount, fill.strip() or '0', *limit]).rstrip(',')
        self._emit(statement, f'{word} {rest}')

    def _locate(self, statement: Statement) -> None:
        if statement.file not in self._debug_files:
            number = len(self._debug_files) + 1
            self._debug_files[statement.file] = number
            self.lines.append(f'.file {number} {quote(statement.file)}')
        self.lines.append(f'.loc {self._debug_files[statement.file]} '
                          f'{statement.line} view {self._label()}')

    def _instruction(self, statement: Statement) -> None:
        text = statement.text
        instructions = encode(text, self.constants)
        if self.debug:
            self._locate(statement)
        if not any(instruction.fixups for instruction in instructions):
            data = ';'.join(map(_data, instructions))
            if self.constants.keys().isdisjoint(re.findall(SYMBOL, text)):
                self._encoded[text] = data
            self._emit(statement, data)
            return
        start = self._label()
        for instruction in instructions:
            place = self._label()
            self._emit(statement, f'{place}:{_data(instruction)}')
            for fixup in instruction.fixups:
                expression = _DOT.sub(start, fixup.expression)
                self._fixup(statement, fixup._replace(expression=expression),
                            place)

    def _fixup(self, statement: Statement, fixup: Fixup, place: str) -> None:
        value = fixup.expression
        for label in _FORWARD.findall(value):
            self.awaited.setdefault(label, statement)
        if fixup.relative:
            if fixup.use == Use.HIGH:
                self._anchors[fixup.expression] = place
            origin = (self._anchors.get(fixup.expression)
                      if fixup.use == Use.LOW else place)
            if not origin:
                raise ToolError('no %tpcrel_hi of '
                                f"'{fixup.expression}' comes before this")
            value = f'({value})-{origin}'
        if not self._enter_fixups:
            # Linked to its code, so that ld keeps or drops both, and in its
            # group (?). ld's garbage collector follows such links in one pass
            # only, but a relocation always.
            section = f'{fixups.SECTION}.{len(self.lines)}'
            self._enter_fixups = (
                f'.pushsection {section},"o?",@progbits,{place};')
            self.lines[-1] += (f';{self._enter_fixups}.popsection;'
                               f'.reloc {place},R_RISCV_NONE,{section}')
            self._fixups_file = ''
        records = fixups.record(fixup, place, value, statement.line)
        if self._fixups_file != statement.file:
            self._fixups_file = statement.file
            records = f'{fixups.file_record(statement.file)};{records}'
        self.lines[-1] += f';{self._enter_fixups}{records};.popsection'


def _reword(messages: str, name: str) -> str:
    messages = messages.replace('{standard input}', name) \
        .replace(': Fatal error: ', ': Error: ')
    messages = re.sub(r'(?m)^.*: Assembler messages:\n', '', messages)
    return re.sub(r': (Error|Warning): ', lambda m: m[0].lower(), messages)


def assemble(text: str, name: str, include_dirs: Sequence[str] = (),
             debug: bool = False) -> bytes:
    """The object file for a source text; name is for the diagnostics.

    With debug its lines are recorded, unless it describes another source's.
    """
    expander = Expander(include_dirs)
    translator = _Translator(expander.constants,
                             debug and not _OWN_LINES.search(text))
    translator.lines.append(f'.file {quote(os.path.basename(name))}')
    try:
        translator.translate(
            expander.expand(iter(split_statements(text, name))))
        translator.errors = translator.errors or [
            use.diagnostic(f'no label {label}: follows for {label}f')
            for label, use in translator.awaited.items()]
    except SourceError as error:
        translator.errors.append(str(error))
    if translator.errors:
        raise SourceError('\n'.join(translator.errors))
    directories = [os.path.dirname(path) or '.'
                   for path in (name, *expander.included)]
    with tempfile.TemporaryDirectory() as scratch:
        output = os.path.join(scratch, 'out.o')
        run([*_GNU_AS, '-o', output,
             *(f'-I{path}' for path in (*directories, *include_dirs))],
            '\n'.join(translator.lines).encode(errors='surrogateescape')
            + b'\n', lambda messages: _reword(messages, name))
        image = Elf(read_bytes(output))
    image.align_code(2)
    fixups.resolve_in_object(image)
    return bytes(image.data)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description='Assemble PTO source.')
    parser.add_argument('source', nargs='?', default='-',
                        help='the source file (default: standard input)')
    parser.add_argument('-o', dest='output', default='a.out', metavar='FILE',
                        help='the object file (default: a.out)')
    parser.add_argument('-I', dest='include_dirs', action='append',
                        default=[], metavar='DIR',
                        help='also look here for .include and .incbin')
    parser.add_argument('-g', dest='debug', action='store_true', default=True,
                        help='record source lines for a debugger (default)')
    parser.add_argument('-g0', dest='debug', action='store_false',
                        help='do not record them')
    parser.add_argument('--defsym', action='append', default=[],
                        metavar='NAME=VALUE', help='define a symbol')
    options = parser.parse_args(arguments)
    refuse_overwrite(options.output, [options.source])
    name = '<stdin>' if options.source == '-' else options.source
    text = read_source(options.source)
    if options.defsym:
        text = '\n'.join(['# 1 "<command line>"', *options.defsym,
                          f'# 1 {quote(name)}', text])
    write_bytes(options.output,
                assemble(text, name, options.include_dirs, options.debug))
