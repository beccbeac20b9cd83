# SPDX-License-Identifier: GPL-2.0-or-later
"""The writer of a function, which also numbers the points of its code.

A bundle has its points on its first line, which is no instruction. The others
are values of a variable that has no scope: the back end keeps them in order,
prints them as comments, and leaves them out of the DWARF. The addresses of the
homes come back in the same way.
"""

import itertools
import json
import re
import zlib
from typing import NamedTuple, Sequence

from ....tile_table import SavedTile
from ..calls import CALLS, Calls
from ..code import FunctionWriter
from ..homes import region_offset
from ..ir import WORD, Block, Instruction, split
from ..model import Action, Home, Move, Save
from ..names import Naming
from ..program import Region, Value
from ..statements import MARKER, is_statement
from .assignments import Assignments, Tile
from .metadata import Metadata
from .places import Done, Event, Events, Known, Overwrite, Places, Point

POINT, ROOM = 'pto.point', 'pto.room.'
# A comment of the IR, with a Recording after it.
RECORDING = '; pto.recording '
# Between two bundles of one action.
MIDWAY = -2
# No program has such an address, nor many a tile such elements.
_IDENTITIES = 0x7d7 << 52
_IDENTITY_BITS = 20


class Recording(NamedTuple):
    """All that is known before the back end has run."""
    identity: int
    is_optimised: bool
    # The number of each tile's room and its offset there, if it has one.
    tiles: list[tuple[int, int] | None]
    homes: list[tuple[int, SavedTile]]
    points: list[tuple[int, Known]]
    # Points before calls: the objects that each may write, and whether it
    # returns.
    calls: list[tuple[int, list[int], bool]]


def _saved(home: Home) -> SavedTile:
    tile, region = home.value.description, home.value.region
    offset = region_offset(home.value)
    return SavedTile(tile.type, tile.bits,
                     list(map(int, region)) if offset is None else offset)


class Recorder(FunctionWriter):
    def __init__(self, naming: Naming, own: dict[Value, Region],
                 assignments: Assignments, metadata: Metadata,
                 calls: Calls) -> None:
        super().__init__(naming, own)
        self._assignments, self._metadata = assignments, metadata
        self._calls = calls
        heading = self._program.function.heading
        subprogram = re.findall(r' !dbg (!\d+)', heading)[0]
        # An instruction may inherit the second, but never the first.
        self._nowhere = [f'!DILexicalBlock(scope: {subprogram}, line: {line})'
                         for line in (1, 2)]
        self._identity = _IDENTITIES | zlib.crc32(
            (metadata.field(metadata.field(subprogram, 'file'), 'filename')
             + heading).encode(errors='surrogateescape')) << _IDENTITY_BITS
        self._numbers = itertools.count()
        self._all_events: Events = {}
        self._events: list[Event] = []
        self._block = self._program.order[0]
        self._edges: list[Block] = []
        self._has_begun = self._is_leaving = False
        # Of the action that is being written: each bundle's line and label.
        self._bundles: list[tuple[int, str]] = []
        self._call_points: list[tuple[int, list[int], bool]] = []

    def _comment(self, name: str, value: str) -> str:
        return (f'    #dbg_value({value}, !DILocalVariable(name: "{name}", '
                f'scope: {self._nowhere[0]}), !DIExpression(), '
                f'!DILocation(scope: {self._nowhere[1]}))')

    def _point(self) -> int:
        self._events.append(point := Point(next(self._numbers)))
        return point.number

    def _mark(self) -> int:
        number = self._point()
        self._lines.append(self._comment(POINT, f'i64 {number}'))
        return number

    def _number(self, tiles: Sequence[Tile]) -> None:
        """Give DWARF the constants that these are known by."""
        metadata = self._metadata
        for tile in tiles:
            scope, call = tile.scope
            size = metadata.size(metadata.field(tile.variable, 'type'))
            part = f'DW_OP_LLVM_fragment, {tile.offset * 8}, {WORD * 8}'
            self._lines.append(
                f'    #dbg_value(i64 {self._identity + tile.number}, '
                f'{tile.variable}, !DIExpression({part * (size > WORD)}), '
                f'!DILocation(scope: {scope}, inlinedAt: {call or "null"}))')

    def _begin(self) -> None:
        """The back end forgets a constant wherever its scope is left."""
        self._has_begun = True
        scopes = self._assignments.scopes.get(self._block, frozenset())
        self._number([tile for tile in self._assignments.tiles
                      if tile.is_numbered and tile.scope in scopes])
        self._mark()

    def _asm(self, lines: list[str], operands: list[str]) -> None:
        self._bundles.append((len(self._lines), self._label))
        super()._asm(lines, operands)

    def _act(self, action: Action) -> None:
        if isinstance(action, (Save, Move)):
            self._events.append(Overwrite(
                action.home if isinstance(action, Save) else action.end))
            self._mark()
        before, label, self._bundles = self._point(), self._label, []
        super()._act(action)
        has_branched = self._label != label
        self._events.append(action)
        if self._bundles:
            self._events.append(Done(before, not has_branched))
        after = self._point()
        for _, group in itertools.groupby(self._bundles, lambda item: item[1]):
            lines = [line for line, _ in group]
            for line in lines:
                points = (before if line == lines[0] else MIDWAY,
                          after if line == lines[-1] else MIDWAY, before)
                self._lines[line] = self._lines[line].replace(
                    MARKER, ' '.join(map(str, (MARKER, *points))), 1)
        if has_branched:
            self._begin()
        else:
            self._mark()

    def _do(self, actions: Sequence[Action]) -> None:
        if self._edges:
            self._events = self._all_events[self._block,
                                            self._edges.pop(0)] = []
            self._has_begun = False
        if not self._has_begun:
            self._begin()
        super()._do(actions)

    def _returns(self, call: Instruction) -> bool:
        block = self._block
        following = block.successors[0].code if call is block.code[-1] \
            else block.code[block.code.index(call) + 1:]
        return next(item.opcode for item in following
                    if item.opcode[0] != '#') != 'unreachable'

    def _pass(self, instruction: Instruction) -> bool:
        """Note an instruction. Returns whether it may change any places."""
        touched = self._assignments.touched_by.get(instruction, [])
        is_call = instruction.opcode in CALLS \
            and not is_statement(instruction) and (
                self._calls.shifts(instruction) or bool(touched))
        if is_call:
            self._call_points.append((self._mark(),
                                      [tile.number for tile in touched],
                                      self._returns(instruction)))
        matters = is_call or bool(touched) \
            or instruction in self._assignments.made_by
        if matters:
            self._events.append(instruction)
        return matters

    def _keep(self, instruction: Instruction) -> None:
        if self._is_leaving:
            super()._keep(instruction)
            return
        matters = self._pass(instruction)
        if instruction in self._assignments.misleading:
            variable, *_, location = split(instruction.rest[1:])[1:]
            self._lines.append(f'    #dbg_value(ptr poison, {variable}, '
                               f'!DIExpression(), {location})')
        elif instruction not in self._assignments.replaced:
            super()._keep(instruction)
        self._number(self._assignments.hiding.get(instruction, ()))
        if matters:
            self._mark()

    def _leave(self, block: Block) -> None:
        self._pass(block.code[-1])
        self._is_leaving = True
        self._edges = [successor for successor in block.successors
                       if self._naming.edge_code.get((block, successor))]
        super()._leave(block)

    def _body(self, block: Block) -> list[str]:
        self._block, self._has_begun, self._is_leaving = block, False, False
        self._events = self._all_events[block] = []
        return super()._body(block)

    def write(self) -> str:
        heading, label, *lines = super().write().split('\n')
        tiles = self._assignments.tiles
        homes = {home: self.rooms[name] for home, name in self._homes.items()}
        rooms = {name: n for n, name in enumerate(dict.fromkeys([
            *homes.values(),
            *(tile.address.variable for tile in tiles if tile.address)]))}
        points = Places(self._naming, self._assignments, self._calls,
                        homes).at_points(self._all_events)
        recording = Recording(
            self._identity, self._program.function.is_optimised,
            [(rooms[tile.address.variable], tile.address.offset)
             if tile.address else None for tile in tiles],
            [(rooms[room], _saved(home)) for home, room in homes.items()],
            list(points.items()), self._call_points)
        text = [heading, label,
                self._comment(f'{POINT}.of', f'i64 {self._identity}')]
        for line in lines:
            text.append(line)
            if (name := line[2:].partition(' = alloca ')[0]) in rooms:
                text.append(self._comment(f'{ROOM}{rooms[name]}',
                                          f'ptr {name}'))
        return '\n'.join([*text, RECORDING + json.dumps(recording)])
