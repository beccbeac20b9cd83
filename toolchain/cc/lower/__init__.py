# SPDX-License-Identifier: GPL-2.0-or-later
"""From the RISC-V assembly that clang writes for C, to PTO's.

clang is held to the registers that PTO has, in the same roles, so a function
keeps its register allocation and its debug information.  Before that,
the package tiles has made bundles of its tile operations.  It goes through:

    reader, rules   each instruction becomes PTO operations
    frames          prologues and epilogues become FENTRY, FEXIT and FRET
    flow            blocks, and the registers that are live between them
    signatures      and at calls and returns
    landing         the way from a call that throws to its landing pad
    constants       constants in registers become immediates
    combine         extensions, shifts and indexes join their users
    queues          what is local to a block moves to the T and U queues
    unwind          call-frame information for every path
    writer, forms   block starts, and the shortest form of each instruction
"""

import os
import re
from typing import Callable, Sequence

from ...asm.assembler import ONLY_DATA_FOLLOWS
from ...host import SourceError
from ...source import STRING, quote, unquote
from .combine import combine
from .constants import fold_constants
from .flow import find_blocks, find_live_registers, join_indirect_jumps
from .frames import use_frame_instructions
from .gnu_as import for_gnu_as
from .landing import LandingPads
from .lines import merge_line_rows
from .ops import TILE_MARKER, Kind, Op, Unsupported
from .queues import use_queues
from .reader import read_function
from .signatures import Signatures
from .unwind import complete_unwind_information
from .writer import write_function

_FUNCTION = re.compile(
    r'\t\.type\t(.+),@function\n\1: +# @.*\n((?:(?!\.Lfunc_end\d+:).*\n)*+)')
_TABLE_ENTRY = re.compile(r'\t\.(?:word|quad)\t(\.LBB\w+)')
_FILE = re.compile(rf'\t\.file\t(\d+) ({STRING})')
_ATTRIBUTE = re.compile(r'\t\.attribute\t.*\n')
# clang may put any character in these, even a NUL.
_FILE_SCOPE_ASM = re.compile(
    r'(?s)(?<=# Start of file scope inline assembly\n).*?(?= *# End of file)')
_END_OF_ASM = '# End of file scope inline assembly'
_BYTE_COMMENT = re.compile(r'(\n\t\.byte\t\d+) +#.*')
_SCALAR = (Kind.FALL, Kind.COND, Kind.DIRECT, Kind.CALL, Kind.INDIRECT,
           Kind.RETURN)


def with_bundles(ir: str, with_lines: Callable[[], str], source: str,
                 options: Sequence[str]) -> str:
    if TILE_MARKER not in ir and ' x fp128>' not in ir:
        return ir
    from .tiles import lower_tiles      # slow to load, and seldom needed
    return lower_tiles(ir, with_lines, source, options)


class _Unit:
    def __init__(self, text: str, ir: str, source: str,
                 mark_lines: bool) -> None:
        self.signatures = Signatures(ir)
        self.landing_pads = LandingPads(text, ir)
        self.source = source
        self.mark_lines = mark_lines
        self.in_tables = set(_TABLE_ENTRY.findall(text))
        self.files = {
            int(number): unquote(name).removeprefix(os.getcwd() + os.sep)
            for number, name in _FILE.findall(text)}

    def locate(self, place: Op | None) -> tuple[str, int]:
        return (self.files[place.width], place.imm) if place \
            else (self.source, 0)

    def marker(self, place: Op | None) -> str:
        file, line = self.locate(place)
        return f'# {line} {quote(file)}'

    def mark_each_line(self, match: re.Match[str]) -> str:
        return ''.join(f'{self.marker(None)}\n{line}\n'
                       for line in match[0].split('\n'))

    def diagnostic(self, error: Unsupported) -> str:
        return '{}:{}: error: {}'.format(*self.locate(error.place), error)

    def lower_function(self, match: re.Match[str]) -> str:
        name, body = match.groups()
        try:
            blocks = find_blocks(use_frame_instructions(read_function(body)),
                                 self.in_tables)
            self.landing_pads.connect(blocks)
        except Unsupported as error:
            raise SourceError(self.diagnostic(error)) from None
        join_indirect_jumps(blocks)
        fold_constants(blocks)
        find_live_registers(blocks, name, self.signatures)
        for block in blocks:
            if block.ops and block.kind in _SCALAR:
                combine(block)
                use_queues(block)
        complete_unwind_information(blocks)
        code = write_function(blocks, self.marker if self.mark_lines else None)
        return '\n'.join([f'\t.type\t{name},@function', f'{name}:', *code, ''])


def _with_data_marked(text: str) -> str:
    """Variables and debug information come last."""
    end = text.find('\n', max(text.rfind('\n.Lfunc_end') + 1,
                              text.rfind(_END_OF_ASM), 0))
    return text[:end] + ONLY_DATA_FOLLOWS + text[end + 1:]


def lower(ir: str, generate_code: Callable[[str], str], source: str,
          mark_lines: bool) -> str:
    """PTO assembly for a source's LLVM IR, given the way to RISC-V's.

    Errors name line 0 of the source unless the IR has line tables.
    mark_lines makes the assembler and the linker name the C source too.
    """
    text = generate_code(ir)
    unit = _Unit(text, ir, source, mark_lines)
    text = _BYTE_COMMENT.sub(r'\1', _ATTRIBUTE.sub('', text, 2))
    text = for_gnu_as(text)
    if mark_lines:
        text = _FILE_SCOPE_ASM.sub(unit.mark_each_line, text, 1)
    text = _FUNCTION.sub(unit.lower_function, merge_line_rows(text))
    return _with_data_marked(text) if mark_lines else text
