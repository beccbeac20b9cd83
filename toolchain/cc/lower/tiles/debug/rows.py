# SPDX-License-Identifier: GPL-2.0-or-later
"""From the points in a function's RISC-V assembly to the rows of its table.

The back end may copy and reorder blocks, so the places at an address are those
that hold on every way to it. It may also move a comment past a bundle; then
the bundles that it was meant to follow are not the last, and it adds nothing.
"""

import itertools
import json
import re
from dataclasses import dataclass, field
from typing import Callable, Container, NamedTuple

from .... import tile_table
from ....tile_table import (ALL_HANDS, IN_MEMORY, SET, UNSET, FrameAddress,
                            Table)
from ..calls import Calls, asm_shifts
from ..ir import Instruction
from ..statements import MARKER
from .places import OUTSIDE, common, without
from .recorder import POINT, RECORDING, ROOM, Recording

_COMMENT = '\t#DEBUG_VALUE: '
_IDENTITY = re.compile(rf'{_COMMENT}{POINT}\.of <- (\d+)')
_POINT = re.compile(rf'{_COMMENT}{POINT} <- (\d+)')
_ROOM = re.compile(
    rf'{_COMMENT}{ROOM}(\d+) <- (?:\[(?:DW_OP_plus_uconst (\d+), '
    r'|DW_OP_constu (\d+), DW_OP_minus, )?DW_OP_stack_value\] )?\$x(\d+)\n')
_LABEL = re.compile(r'\.L\w+')
_CALLS = ('call', 'call.via', 'jalr')
_ENDS = ('j', 'jump', 'jr', 'ret', 'tail', 'tail.via', 'unimp')
_SP = 2
_SETS_SP = re.compile(r'\t(?!sd\b)\S+\tsp, ')
_FREES_FRAME = re.compile(r'\taddi\tsp, sp, \d')
_IN_FRAME = ~(ALL_HANDS | UNSET | SET)


class _State(NamedTuple):
    places: dict[int, int]
    # The actions whose bundles may have been the last.
    last: frozenset[int] = frozenset([OUTSIDE])


class _Change(NamedTuple):
    """It takes effect before a line, or so many bytes earlier."""
    line: int
    apply: Callable[[_State], _State]
    early: int = 0


@dataclass(eq=False)
class _Block:
    line: int
    changes: list[_Change] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    falls: bool = True


class _Function:
    def __init__(self, lines: list[str], recording: Recording, calls: Calls,
                 in_tables: Container[str], uses_sp: bool) -> None:
        self._lines, self._calls = lines, calls
        self._is_exact = not recording.is_optimised
        self._ends_frame = _SETS_SP if uses_sp else _FREES_FRAME
        self._points = {
            number: _State({tile: int(text, 16) for tile, text in places},
                           frozenset(last))
            for number, (last, places) in recording.points}
        self._before_calls = {number: (touched, returns)
                              for number, touched, returns in recording.calls}
        self._next_call: tuple[list[int], bool] = [], True
        self._blocks = [_Block(0)]
        self._labelled: dict[str, _Block] = {}
        self._indirect: list[str] = []
        at = 0
        while at < len(lines):
            at = self._read(at, in_tables)

    def _add(self, line: int, apply: Callable[[_State], _State],
             early: int = 0) -> None:
        self._blocks[-1].changes.append(_Change(line, apply, early))

    def _end_block(self, line: int, targets: list[str], falls: bool) -> None:
        self._blocks[-1].targets, self._blocks[-1].falls = targets, falls
        self._blocks.append(_Block(line))
        self._next_call = [], True

    def _point(self, at: int, number: int) -> None:
        known = self._points.get(number, _State({}))
        self._next_call = self._before_calls.get(number, ([], True))
        self._add(at, lambda state: state._replace(
            places=known.places if self._is_exact or state.last <= known.last
            else common(state.places, known.places)))

    def _bundle(self, start: int, end: int) -> None:
        before, after, action = map(int, self._lines[start + 1].split()[1:])
        self._lines[start + 1] = f'\t{MARKER}'
        for at, number in (start, before), (end, after):
            def apply(state: _State, number: int = number) -> _State:
                return _State(self._points[number].places
                              if number in self._points
                              else without(state.places, ALL_HANDS),
                              frozenset([action]))
            self._add(at, apply)

    def _call(self, end: int, shifts: bool, early: int) -> None:
        """Its row starts at its last byte, where an outer frame is."""
        touched, returns = self._next_call

        def apply(state: _State) -> _State:
            places = state.places | {
                tile: state.places[tile] & ~UNSET for tile in touched
                if state.places.get(tile, 0) & IN_MEMORY}
            return _State(without(places, ALL_HANDS)) if shifts \
                else state._replace(places=places)

        self._add(end, apply, early)
        if shifts and not returns:
            self._end_block(end, [], False)

    def _read_asm(self, start: int) -> int:
        end = self._lines.index('\t#NO_APP', start) + 1
        text = '\n'.join(self._lines[start:end])
        if self._lines[start + 1].startswith(f'\t{MARKER} '):
            self._bundle(start, end)
            return end
        if asm_shifts(text):
            self._call(start, True, 0)
        if targets := _LABEL.findall(text):
            self._end_block(end, targets, True)
        return end

    def _read(self, at: int, in_tables: Container[str]) -> int:
        """Returns the number of the next line."""
        line = self._lines[at]
        name, _, operands = line[1:].partition('#')[0].strip().partition('\t')
        if line == '\t#APP':
            return self._read_asm(at)
        if point := _POINT.match(line):
            self._point(at, int(point[1]))
        elif line.startswith('.LBB') or line[:1] == '.' \
                and 'address taken' in line:
            label = line.partition(':')[0]
            self._end_block(at + 1, [], True)
            self._labelled[label] = self._blocks[-1]
            if label in in_tables or not label.startswith('.LBB'):
                self._indirect.append(label)
        elif line[:1] != '\t':
            pass
        elif name in _CALLS:
            self._call(at + 1, name != 'call' or self._calls.shifts(
                Instruction(f'  call void @{operands}()')), 1)
        elif name in _ENDS or name[:1] == 'b' and '.LBB' in operands:
            self._end_block(at + 1, self._indirect if name == 'jr'
                            else _LABEL.findall(operands), name not in _ENDS)
        elif self._ends_frame.match(line):
            self._add(at + 1, lambda state: state._replace(
                places=without(state.places, _IN_FRAME)))
        return at + 1

    def _entries(self) -> dict[_Block, _State]:
        successors = {
            block: [*(self._labelled[label] for label in block.targets
                      if label in self._labelled),
                    *[following] * block.falls]
            for block, following in itertools.pairwise(self._blocks)}
        entries: dict[_Block, _State] = {}
        waiting = set()

        def arrive(block: _Block, state: _State) -> None:
            old = entries.get(block, state)
            new = _State(common(old.places, state.places),
                         old.last | state.last)
            if new != entries.get(block):
                entries[block] = new
                waiting.add(block)

        # No instruction leads to the entry, nor to a landing pad.
        targeted = {label for block in self._blocks for label in block.targets}
        pads = (block for label, block in self._labelled.items()
                if label not in targeted)
        for start in itertools.chain(self._blocks[:1], pads):
            if start not in entries:
                arrive(start, _State({}))
            while waiting:
                for block in filter(waiting.__contains__, self._blocks):
                    waiting.remove(block)
                    state = entries[block]
                    for change in block.changes:
                        state = change.apply(state)
                    for successor in successors.get(block, ()):
                        arrive(successor, state)
        return entries

    def rows(self) -> list[tuple[int, int, list[tuple[int, str]]]]:
        """The line of each, its bytes before that, and what changes."""
        entries = self._entries()
        rows: list[tuple[int, int, list[tuple[int, str]]]] = [(0, 0, [])]
        old: dict[int, int] = {}
        for block in filter(entries.__contains__, self._blocks):
            state = entries[block]
            for line, apply, early in (_Change(block.line, lambda same: same),
                                       *block.changes):
                state = apply(state)
                new = state.places
                if new != old:
                    rows.append((line, early, [
                        (tile, f'{new.get(tile, 0):x}')
                        for tile in sorted(new.keys() | old.keys())
                        if new.get(tile) != old.get(tile)]))
                    old = new
        return [*rows, (len(self._lines), 0, [])]


class Tables:
    """Those of a module's functions."""

    def __init__(self, ir: str, in_tables: Container[str]) -> None:
        recordings = (Recording(*json.loads(text)) for text in re.findall(
            rf'\n{re.escape(RECORDING)}(.*)', ir))
        self._recordings = {item.identity: item for item in recordings}
        self._calls = Calls(ir)
        self._in_tables = in_tables
        self._numbers = itertools.count()
        self.assembly = ''

    def add(self, body: str) -> str:
        """Returns it with labels in the place of its points."""
        identity = _IDENTITY.search(body)
        if not identity:
            return body
        recording = self._recordings[int(identity[1])]
        rooms = {int(number): (int(base), int(above or 0) - int(below or 0))
                 for number, above, below, base in _ROOM.findall(body)}

        def address(room: int, offset: int = 0) -> FrameAddress | None:
            return (rooms[room][0], rooms[room][1] + offset) \
                if room in rooms else None

        lines = body.split('\n')
        rows = _Function(lines, recording, self._calls, self._in_tables,
                         any(base == _SP for base, _ in rooms.values())).rows()
        labels = {line: f'.Lpto.row.{next(self._numbers)}'
                  for line, _, _ in rows}
        self.assembly += tile_table.assembly(
            [labels[line] + f'-{early}' * early for line, early, _ in rows],
            Table(recording.identity,
                  [tile and address(*tile) for tile in recording.tiles],
                  [(address(room), saved) for room, saved in recording.homes],
                  [changes for _, _, changes in rows]))
        return ''.join(
            (f'{labels[at]}:\n' if at in labels else '')
            + ('' if line.startswith(f'{_COMMENT}pto.') else line + '\n')
            for at, line in enumerate([*lines, '']))
