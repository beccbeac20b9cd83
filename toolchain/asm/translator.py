# SPDX-License-Identifier: GPL-2.0-or-later
"""The input of GNU as: instructions become data, and fix-ups records."""

import re
import struct
from collections.abc import Iterable

from ..elf import SHT_RELA, Elf, Symbol
from ..host import ToolError
from ..link import fixups
from ..link.fixups import Fixup, Use
from ..source import MAX_ERRORS, Statement, quote, split_word
from .encoder import Instruction, encode
from .expr import SYMBOL

# After these, the next instruction may be in another section.
_SECTION_CHANGES = ('.text', '.data', '.bss', '.section', '.pushsection',
                    '.popsection', '.previous', '.if', '.else', '.endif')
_DOT = re.compile(r'(?<![\w.$])\.(?![\w.$])')
_FORWARD = re.compile(r'(?<![\w.$])(\d+)f\b')
_OWN_LABEL = '.L.pto'
_R_RISCV_SUB16 = 38
_RELOCATION_PAIR = struct.Struct('<QIIqQIIq')
_SYMBOL = re.compile(r'[A-Za-z_.][\w.]+')


def _data(size: int, word: int) -> str:
    if size == 6:
        return f'.2byte {word & 0xffff};.4byte {word >> 16}'
    return f'.{size}byte {word}'


def _records_from(place: str) -> str:
    return f'{fixups.SECTION}.{place.removeprefix(_OWN_LABEL)}'


def _is_local_branch(instruction: Instruction) -> bool:
    target, _, use, _ = instruction.fixups[0]
    return target[:2] == '.L' and use == Use.DISTANCE \
        and len(instruction.fixups) == 1 and bool(_SYMBOL.fullmatch(target))


def _mapped(path: str, prefix_maps: list[str]) -> str:
    """By the last OLD=NEW that fits, as GNU as maps debug information."""
    for old, _, new in (item.partition('=') for item in reversed(prefix_maps)):
        if path.startswith(old):
            return new + path.removeprefix(old)
    return path


class Translator:
    """A run is a stretch of code whose every size is known here.

    A branch within its run is encoded at once, and needs no record.
    """

    def __init__(self, constants: dict[str, int], debug: bool,
                 prefix_maps: list[str], release: str) -> None:
        self._release = release
        self.constants = constants
        self.debug = debug
        self._prefix_maps = prefix_maps
        self.lines: list[str] = []
        self.errors: list[str] = []
        # The first use of each numeric label that is still to come.
        self.awaited: dict[str, Statement] = {}
        self._encoded: dict[str, tuple[str, int]] = {}
        # Jumps, by their text before the target.
        self._jumps: dict[str, Instruction] = {}
        self._file = self._quoted_file = ''
        self._debug_files: dict[str, int] = {}
        self._enter_fixups = ''
        self._fixups_file = ''
        self._anchors: dict[str, str] = {}
        self._address = 0
        self._run_labels: dict[str, int] = {}
        # With the number of its line, and its address.
        self._run_branches: list[tuple[Statement, Instruction, int, int]] = []

    def translate(self, statements: Iterable[Statement]) -> None:
        for statement in statements:
            text = statement.text
            if known := self._encoded.get(text):
                if self.debug:
                    self._locate(statement)
                self.lines.append(known[0])
                self._address += known[1]
            elif text[-1] == ':':
                self.awaited.pop(text[:-1], None)
                self._run_labels[text[:-1]] = self._address
                self._emit(statement, text)
            elif text.startswith('.cfi_') and 'x' not in text:
                self._emit(statement, text)
            elif text[0] == '.':
                self._directive(statement)
            else:
                try:
                    self._instruction(statement)
                except ToolError as error:
                    self.errors.append(statement.diagnostic(error))
                    if len(self.errors) >= MAX_ERRORS:
                        return
        self._end_run()

    def _emit(self, statement: Statement, text: str) -> None:
        """Add a line that GNU as may have to complain about."""
        if statement.file != self._file:
            self._file = statement.file
            self._quoted_file = quote(statement.file)
        self.lines.append(f'# {statement.line} {self._quoted_file}\n{text}')

    def _label(self) -> str:
        return f'{_OWN_LABEL}{len(self.lines)}'

    def _directive(self, statement: Statement) -> None:
        word, rest = split_word(statement.text)
        if word == '.loc':
            if 'view' not in rest:
                # With a view it takes effect at once, and not at the next
                # RISC-V instruction.
                rest += f' view {self._label()}'
        elif word.startswith('.cfi_'):
            # The debugger knows x0 to x3 as RISC-V's t0 to t3.
            rest = re.sub(r'\bx([0-3])\b', r't\1', rest)
        else:
            self._end_run()
            if word.startswith(_SECTION_CHANGES):
                self._enter_fixups = ''
            elif word in ('.align', '.p2align', '.balign'):
                # The default fill of code would be RISC-V's NOP.
                amount, fill, *limit = f'{rest},'.split(',')
                rest = ','.join([amount, fill.strip() or '0',
                                 *limit]).rstrip(',')
        self._emit(statement, f'{word} {rest}')

    def _locate(self, statement: Statement) -> None:
        if statement.file not in self._debug_files:
            number = len(self._debug_files) + 1
            self._debug_files[statement.file] = number
            self.lines.append(f'.file {number} {quote(statement.file)}')
        self.lines.append(f'.loc {self._debug_files[statement.file]} '
                          f'{statement.line} view {self._label()}')

    def _encode(self, text: str) -> list[Instruction]:
        """Most jumps differ from an earlier one in their symbol alone."""
        head, _, target = text.rpartition(', ')
        if head in self._jumps and _SYMBOL.fullmatch(target):
            size, word, (fixup,) = self._jumps[head]
            return [Instruction(size, word, (Fixup(target, *fixup[1:]),))]
        found = encode(text, self.constants, self._release)
        first = found[0].fixups
        if head and len(found) == len(first) == 1 \
                and first[0].use == Use.DISTANCE \
                and first[0].expression == target:
            self._jumps[head] = found[0]
        return found

    def _instruction(self, statement: Statement) -> None:
        text = statement.text
        instructions = self._encode(text)
        if self.debug:
            self._locate(statement)
        start = len(self.lines)
        for instruction in instructions:
            size, word, unknown = instruction
            if not unknown:
                data = _data(size, word)
                self._emit(statement, data)
                if len(instructions) == 1 and not (
                        self.constants and self.constants.keys()
                        & re.findall(SYMBOL, text)):
                    self._encoded[text] = data, size
            elif _is_local_branch(instruction):
                self._run_branches.append((statement, instruction,
                                           len(self.lines), self._address))
                self.lines.append('')
            else:
                place = self._label()
                self._emit(statement, self._placed(instruction, place))
                for fixup in unknown:
                    if '.' in fixup.expression:
                        fixup = fixup._replace(expression=_DOT.sub(
                            f'{_OWN_LABEL}{start}', fixup.expression))
                    self.lines[-1] += self._record(statement, fixup, place)
            self._address += size

    def _end_run(self) -> None:
        for statement, instruction, line, address in self._run_branches:
            size, word, (fixup,) = instruction
            target = self._run_labels.get(fixup.expression)
            if target is None:
                place = f'{_OWN_LABEL}{line}'
                self.lines[line] = self._placed(instruction, place)
                self._emit(statement, self._record(statement, fixup, place))
                continue
            try:
                self.lines[line] = _data(size, word | fixup.number.encode(
                    target - address, 'the distance to the target: '))
            except ToolError as error:
                self.errors.append(statement.diagnostic(error))
        self._run_branches.clear()
        self._run_labels.clear()

    def _placed(self, instruction: Instruction, place: str) -> str:
        """The first with a record refers to its section; see tie_records."""
        size, word, _ = instruction
        if self._enter_fixups:
            return f'{place}:{_data(size, word)}'
        rest = _data(size - 2, word >> 16) if size > 2 else ''
        return (f'{place}:.2byte {_records_from(place)}-{place}'
                f'+{word & 0xffff};{rest}')

    def _record(self, statement: Statement, fixup: Fixup, place: str) -> str:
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
            # group (?).
            self._enter_fixups = (
                f'.pushsection {_records_from(place)},"o?",@progbits,{place};')
            self._fixups_file = ''
        records = fixups.record(fixup, place, value, statement.line)
        if self._fixups_file != statement.file:
            self._fixups_file = statement.file
            name = _mapped(statement.file, self._prefix_maps)
            records = f'{fixups.file_record(name)};{records}'
        return f';{self._enter_fixups}{records};.popsection'


def tie_records(image: Elf, symbols: list[Symbol]) -> None:
    """Give code an R_RISCV_NONE relocation that names its records.

    ld's garbage collector follows a section's link in one pass only, but a
    relocation always. GNU as takes quadratic time over .reloc, so it was given
    a difference instead, with the instruction's first half as the addend.
    """
    with_records = {section.link for section in image.sections
                    if section.name.startswith(fixups.SECTION)}
    for table in image.sections:
        if table.type != SHT_RELA or table.info not in with_records:
            continue
        code = image.sections[table.info].offset
        entries = list(image.relocations(table))
        for number, (offset, kind, symbol, _) in enumerate(entries):
            if kind == _R_RISCV_SUB16 \
                    and symbols[symbol].name.startswith(_OWN_LABEL):
                _, _, records, half = entries[number - 1]
                struct.pack_into('<H', image.data, code + offset, half)
                _RELOCATION_PAIR.pack_into(
                    image.data,
                    table.offset + (number - 1) * _RELOCATION_PAIR.size // 2,
                    offset, 0, records, 0, offset, 0, 0, 0)
