# SPDX-License-Identifier: GPL-2.0-or-later
"""A function's blocks as PTO assembly."""

import re
from collections.abc import Callable

from ...asm import encoder
from .forms import render, size_of, symbol
from .ops import SILENT, Block, Kind, Op

_SHORT_REACH = 1 << 12
_STOP = 'C.BSTOP'
_STARTS = {Kind.FALL: 'C.BSTART.STD', Kind.SYSTEM: 'C.BSTART.SYS',
           Kind.CALL: 'C.BSTART.STD\tIND', Kind.INDIRECT: 'C.BSTART.STD\tIND',
           Kind.RETURN: 'C.BSTART.STD\tRET'}
_WHOLE = (Kind.COMMAND, Kind.FRET)
_RA = r'(?i)\b(ra|r10)\b'
_OWN_START = (
    r'(?i)\s*((C\.)?BSTART|FENTRY|FEXIT|FRET|MCOPY|MSET|call|ret)\b(?!:)')

# A line marker for the assembler's diagnostics, given the latest .loc.
Marker = Callable[[Op | None], str]


def _writes_ra(blocks: list[Block]) -> bool:
    return any(
        'ra' in op.dst or op.name == 'asm' and re.search(_RA, op.text)
        for block in blocks if block.kind not in _WHOLE for op in block.ops)


class _Writer:
    def __init__(self, marker: Marker | None, release: str) -> None:
        self.marker = marker
        self.release = release
        self.lines: list[str] = []
        self.place: Op | None = None
        self.open = False
        # Both count every local branch as long, so distances can only shrink.
        self.address = 0
        self.labels: dict[str, int] = {}
        self.branches: list[tuple[int, int, str]] = []

    def put(self, text: str) -> None:
        self.lines.append('\t' + text)
        self.address += size_of(text)

    def mark(self) -> None:
        if self.marker:
            self.lines.append(self.marker(self.place))

    def stop(self) -> None:
        if self.open:
            self.put(_STOP)
        self.open = False

    def start(self, block: Block) -> None:
        if block.target:
            if block.target.startswith('.LBB'):
                self.branches.append((len(self.lines), self.address,
                                      block.target))
            else:
                self.mark()
            transfer = 'COND' if block.kind == Kind.COND else 'DIRECT'
            self.put(f'BSTART\t{transfer}, {symbol(block.target)}')
        elif block.kind in _STARTS:
            self.put(_STARTS[block.kind])
        self.open = block.kind not in _WHOLE

    def asm(self, text: str) -> None:
        if not re.match(_OWN_START, text):
            self.put(_STARTS[Kind.FALL])
        for line in text.split('\n'):
            self.mark()
            self.lines.append(line)
            # A directive or a macro may be of any size.
            if line := line.strip():
                self.address += encoder.size_of(line, self.release) \
                    or _SHORT_REACH

    def block(self, block: Block) -> None:
        for label in block.labels:
            self.labels[label] = self.address
        started = False
        for op in block.ops:
            if op.name in SILENT:
                if op.name == 'loc':
                    self.place = op
                if op.text:
                    self.lines.append(op.text)
                continue
            if not started:
                self.start(block)
                started = True
            if op.name == 'asm':
                self.asm(op.text)
                continue
            if op.text:
                self.mark()
            self.put(render(op))
        if not started and block.kind != Kind.FALL:
            self.start(block)
        if block.kind == Kind.CALL:
            self.put('c.setret\t1, ->ra')

    def shorten_branches(self) -> None:
        for line, address, label in self.branches:
            if -_SHORT_REACH <= self.labels[label] - address < _SHORT_REACH:
                self.lines[line] = '\tC.' + self.lines[line][1:]


def write_function(blocks: list[Block], marker: Marker | None,
                   release: str) -> list[str]:
    writer = _Writer(marker, release)
    ra_holds_data = any(block.kind == Kind.RETURN for block in blocks) \
        and _writes_ra(blocks)
    for block in blocks:
        if block.kind == Kind.RETURN and ra_holds_data:
            # A RET start takes ra at once, and refuses an odd one even if
            # control only comes by to commit the block before.
            block.kind = Kind.INDIRECT
            block.ops.append(Op('setc.tgt', src=('ra',)))
        if block is blocks[-1] and block.is_empty():
            writer.stop()
        writer.block(block)
    writer.stop()
    writer.shorten_branches()
    return writer.lines
