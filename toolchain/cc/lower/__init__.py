# SPDX-License-Identifier: GPL-2.0-or-later
"""From the RISC-V assembly that clang writes for C, to PTO's.

clang is held to the registers that PTO has, in the same roles, so a function
keeps its register allocation and its debug information.  Before that,
the package tiles has made bundles of its tile operations.  It goes through:

    inline_asm      operands are marked in the IR, and found again
    addresses       the two halves of a symbol's address become one
    reader, rules   each instruction becomes PTO operations
    known           all else is a directive that we know, or is refused
    memory          the fences and the scopes that the release needs
    frames          prologues and epilogues become FENTRY, FEXIT and FRET
    flow            blocks, and the registers that are live between them
    signatures      and at calls and returns
    landing         the way from a call that throws to its landing pad
    constants       constants in registers become immediates
    combine         extensions, shifts and indexes join their users
    queues          what is local to a block may move to the T and U queues
    unwind          call-frame information for every path
    writer, forms   block starts, and the shortest form of each instruction
"""

import os
import re
from collections.abc import Callable, Sequence

from ...asm.assembler import ONLY_DATA_FOLLOWS, PLAIN_LINES_FOLLOW
from ...host import SourceError
from ...source import STRING, quote, unquote
from .addresses import Symbols, widen_table_entries
from .combine import combine
from .constants import fold_constants
from .flow import find_blocks, find_live_registers, join_indirect_jumps
from .frames import use_frame_instructions
from .gnu_as import for_gnu_as
from .inline_asm import bracket_operands
from .known import check_between_functions, check_module, with_cause
from .landing import LandingPads
from .lines import merge_line_rows
from .memory import MemoryModel
from .ops import TILE_MARKER, Kind, Op, Unsupported
from .queues import use_queues
from .reader import read_function
from .register_variables import with_globals_in_asm
from .rules import with_saturation
from .signatures import Signatures
from .unwind import complete_unwind_information
from .writer import write_function

# Words before its label are for a sanitizer to find.
_FUNCTION = re.compile(
    r'(\t\.type\t(.+),@function\n(?:\t\.word\t.*\n)*\2:).*\n'
    r'((?:(?!\.Lfunc_end\d+:).*\n)*+)')
_TABLE_ENTRY = re.compile(r'\t\.(?:word|quad)\t(\.LBB\w+)')
_FILE = re.compile(rf'\t\.file\t(\d+) ({STRING})')
_FOR_SIZE = re.compile(r' optsize\b.*\ndefine [^@\n]*@([\w.$]+)\(')
_RISCV_ONLY = re.compile(r'\t\.(?:attribute|option)\t.*\n')
_START_OF_ASM = '# Start of file scope inline assembly\n'
_END_OF_ASM = '# End of file scope inline assembly'
# clang may put any character in these, even a NUL.
_BYTE_COMMENT = re.compile(r'(\n\t\.byte\t\d+) +#.*')
_COMMENT = re.compile(r'#[^"\n]*(?=\n)')
_SCALAR = (Kind.FALL, Kind.COND, Kind.DIRECT, Kind.CALL, Kind.INDIRECT,
           Kind.RETURN)


def with_bundles(ir: str, with_lines: Callable[[], str], source: str,
                 options: Sequence[str], release: str) -> str:
    if TILE_MARKER not in ir and ' x fp128>' not in ir:
        return ir
    from .tiles import lower_tiles      # slow to load, and seldom needed
    return lower_tiles(ir, with_lines, source, options, release)


class _Unit:
    def __init__(self, text: str, ir: str, source: str,
                 model: MemoryModel, mark_lines: bool) -> None:
        self.model = model
        self.signatures = Signatures(ir)
        self.landing_pads = LandingPads(text, ir)
        self.symbols = Symbols(text)
        self.saturates = 'i.sat.' in ir
        self.small = set(_FOR_SIZE.findall(ir))
        self.source = source
        self.mark_lines = mark_lines
        self.in_tables = set(_TABLE_ENTRY.findall(text))
        self.tile_tables = None
        if '\n; pto.recording ' in ir:
            from .tiles.debug.rows import Tables
            self.tile_tables = Tables(ir, self.in_tables)
        self.files = {
            int(number): unquote(name).removeprefix(os.getcwd() + os.sep)
            for number, name in _FILE.findall(text)}

    def locate(self, place: Op | None) -> tuple[str, int]:
        return (self.files[place.width], place.imm) if place \
            else (self.source, 0)

    def marker(self, place: Op | None) -> str:
        file, line = self.locate(place)
        return f'# {line} {quote(file)}'

    def file_scope_asm(self, text: str) -> str:
        if not self.mark_lines:
            return text
        return ''.join(f'\n{self.marker(None)}\n{line}'
                       for line in text.split('\n'))

    def function(self, name: str, body: str) -> str:
        if self.tile_tables:
            body = self.tile_tables.add(body)
        body = self.model.without_reservations(
            self.symbols.name_in_second_halves(body))
        try:
            ops = read_function(with_saturation(body) if self.saturates
                                else body)
        except Unsupported as error:
            raise with_cause(error, body) from None
        if '\tfence' in body:
            ops = self.model.fenced(ops)
        blocks = find_blocks(use_frame_instructions(ops), self.in_tables)
        self.landing_pads.connect(blocks)
        if '%lo(.LJTI' in body:
            widen_table_entries(
                blocks, self.signatures.may_jump_through_pointer(name))
        join_indirect_jumps(blocks)
        fold_constants(blocks)
        find_live_registers(blocks, name, self.signatures)
        for block in blocks:
            if block.ops and block.kind in _SCALAR:
                combine(block)
                use_queues(block, name in self.small)
                block.ops = self.model.scoped(block.ops)
        complete_unwind_information(blocks)
        code = write_function(blocks, self.marker if self.mark_lines else None,
                              self.model.release)
        return '\n'.join(['', *code, ''])

    def lower(self, text: str) -> str:
        """Variables and debug information come after the last function."""
        head, found, rest = text.partition(_START_OF_ASM)
        if found:
            own, _, text = rest.partition(_END_OF_ASM)
            pieces = [_between_functions(head), self.file_scope_asm(own)]
        else:
            pieces = []
        # Users' own assembly, and a name in quotes, may hold anything.
        is_plain = self.mark_lines and not (found or '#APP' in text
                                            or '\n"' in text)
        pieces += [PLAIN_LINES_FOLLOW] * is_plain
        *parts, data = _FUNCTION.split(merge_line_rows(for_gnu_as(text)))
        for gap, heading, name, body in zip(*[iter(parts)] * 4):
            gap = _between_functions(gap)
            pieces += (_COMMENT.sub('', gap) if is_plain else gap, heading,
                       self.function(name, body))
        return ''.join([*pieces, ONLY_DATA_FOLLOWS * self.mark_lines,
                        _between_functions(data), self.symbols.pool(),
                        self.tile_tables.assembly if self.tile_tables else ''])


def _between_functions(text: str) -> str:
    text = _BYTE_COMMENT.sub(r'\1', _RISCV_ONLY.sub('', text))
    check_between_functions(text)
    return text


def lower(ir: str, generate_code: Callable[[str], str], source: str,
          model: MemoryModel, mark_lines: bool) -> str:
    """PTO assembly for a source's LLVM IR, given the way to RISC-V's.

    Errors name line 0 of the source unless the IR has line tables.
    mark_lines makes the assembler and the linker name the C source too.
    """
    try:
        check_module(ir)
        ir = with_globals_in_asm(ir)
    except Unsupported as error:
        raise SourceError(f'{source}: error: {error}') from None
    text = generate_code(bracket_operands(ir))
    unit = _Unit(text, ir, source, model, mark_lines)
    try:
        return unit.lower(text)
    except Unsupported as error:
        raise SourceError('{}:{}: error: {}'.format(
            *unit.locate(error.place), error)) from None
