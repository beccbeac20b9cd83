# SPDX-License-Identifier: GPL-2.0-or-later
"""The places that hold each variable's tile, whichever way control has gone.

This follows what the actions do to the hands and the homes, and asks nothing
of naming. So a tile that is dead keeps its place until something takes it.
"""

from typing import Callable, NamedTuple, TypeVar

from ....tile_table import (ALL_HANDS, FIRST_HOME, HAND_DEPTH, HAND_NAMES,
                            IN_MEMORY, SET, UNSET, entry_bit)
from ..calls import CALLS, Calls
from ..ir import Block, Instruction
from ..model import Action, Blank, Copy, Home, Move, Restore, Run, Save
from ..names import Naming
from .assignments import Assignments, Name, Source, Tile

# In place of an action: the function's entry, or a call that shifts the hands.
OUTSIDE = -1

_Key = TypeVar('_Key')


class Point(NamedTuple):
    number: int


class Done(NamedTuple):
    """The bundles of an action have run, or on some path none has."""
    action: int
    is_certain: bool


class Overwrite(NamedTuple):
    home: Home


Event = Action | Instruction | Point | Done | Overwrite
# Those of each block, and of each edge that has any.
Events = dict[Block | tuple[Block, Block], list[Event]]


class Known(NamedTuple):
    """At a point: the actions that may have been the last, and the places."""
    last: list[int]
    places: list[tuple[int, str]]


def common(a: dict[_Key, int], b: dict[_Key, int]) -> dict[_Key, int]:
    return {name: both for name, places in a.items()
            if (both := places & b.get(name, 0)) & ~SET}


def without(names: dict[_Key, int], lost: int) -> dict[_Key, int]:
    return {name: places & ~lost for name, places in names.items()
            if places & ~(lost | SET)}


class Places:
    def __init__(self, naming: Naming, assignments: Assignments,
                 calls: Calls, rooms: dict[Home, str]) -> None:
        self._naming, self._program = naming, naming.liveness.program
        self._assignments, self._calls = assignments, calls
        self._bits = {home: FIRST_HOME << n for n, home in enumerate(rooms)}
        sharing = dict.fromkeys(rooms.values(), 0)
        for home, room in rooms.items():
            sharing[room] |= self._bits[home]
        self._sharing = {home: sharing[room] for home, room in rooms.items()}
        self._names: dict[Name, int] = {}
        self._last = frozenset[int]()

    def _copy(self, start: int, end: int, lost: int) -> None:
        self._names = {
            name: kept for name, places in self._names.items()
            if (kept := places & ~lost | end * bool(places & start)) & ~SET}

    def _push(self, hand: str, start: int = 0) -> None:
        """The new entry is a copy of the place `start`."""
        first = 1 << HAND_NAMES.index(hand) * HAND_DEPTH
        entries = (first << HAND_DEPTH) - first
        self._names = {
            name: kept for name, places in self._names.items()
            if (kept := places & ~entries | (places & entries) << 1 & entries
                | (first if places & start else 0)) & ~SET}

    def _run(self, run: Run) -> None:
        step = run.step
        if slot := step.bundle.setting('slot'):
            entry = entry_bit(f'n#{int(slot) + 1}')
            fills = step.bundle.operation == 'TPUSH' and not step.guard
            self._copy(entry_bit(run.names[0]) if fills else 0, entry, entry)
        elif step.bundle.operation == 'TFREE':
            self._copy(0, 0, entry_bit(run.names[0]))
        for hand, value in zip(run.hands, step.results):
            self._push(hand)
            if made := self._assignments.results.get(value):
                entry = entry_bit(f'{hand}#1')
                self._names[made] = entry | SET
                for tile in self._assignments.read_by[made.instruction]:
                    if self._names.get(tile, 0) & IN_MEMORY:
                        self._names[tile] |= entry

    def _assign(self, assignments: list[tuple[Name, list[Source]]]) -> None:
        """All at once, as the phis of a block do."""
        found = []
        for name, sources in assignments:
            places = -1
            for source in sources:
                places &= source if isinstance(source, int) \
                    else self._names.get(source, 0)
            found.append((name, places))
        self._names.update(found)

    def _execute(self, instruction: Instruction) -> None:
        for tile in self._assignments.touched_by.get(instruction, ()):
            if self._names.get(tile, 0) & IN_MEMORY:
                self._names[tile] = IN_MEMORY | SET
        self._assign(self._assignments.made_by.get(instruction, []))
        if instruction.opcode in CALLS and self._calls.shifts(instruction):
            self._names = without(self._names, ALL_HANDS)
            self._last = frozenset([OUTSIDE])

    def _follow(self, events: list[Event],
                at_point: Callable[[int], None]) -> None:
        for event in events:
            match event:
                case Point(number):
                    at_point(number)
                case Instruction():
                    self._execute(event)
                case Done(action, is_certain):
                    self._last = frozenset(
                        [action, *(() if is_certain else self._last)])
                case Run():
                    self._run(event)
                case Copy(_, name, hand):
                    self._push(hand, entry_bit(name))
                case Restore(value, hand):
                    self._push(hand, self._bits.get(Home(value), 0))
                case Blank(_, hand):
                    self._push(hand)
                case Overwrite(home):
                    self._copy(0, 0, self._sharing.get(home, 0))
                case Save(_, name, home):
                    self._copy(entry_bit(name), self._bits.get(home, 0), 0)
                case Move(start, end):
                    self._copy(self._bits[start], self._bits[end], 0)

    def _enter(self, block: Block, before: Block) -> None:
        """What is unset on this edge is where the other edges have it."""
        layout = self._naming.entries[block]
        unset = UNSET
        for merge in self._program.merges[block]:
            if not merge.inputs.get(before):
                if entry := layout.find(merge):
                    unset |= entry_bit(f'{entry[0]}#{entry[1] + 1}')
                if merge in layout.saved:
                    unset |= self._bits.get(Home(merge), 0)
        self._copy(UNSET, unset, 0)
        edge = block.predecessors.index(before)
        self._assign([
            (join, [unset if inputs[edge] == UNSET else inputs[edge]])
            for join, inputs in self._assignments.joins.get(block, ())])

    def at_points(self, events: Events) -> dict[int, Known]:
        order = self._program.order
        first: dict[Name, int] = {tile: tile.first_places
                                  for tile in self._assignments.tiles}
        entries = {order[0]: (first, frozenset([OUTSIDE]))}
        waiting = {order[0]}
        found: dict[int, Known] = {}

        def note(number: int) -> None:
            found[number] = Known(sorted(self._last), [
                (name.number, f'{places:x}')
                for name, places in self._names.items()
                if isinstance(name, Tile) and places])

        def cross(block: Block, at_point: Callable[[int], None]) -> None:
            names, self._last = entries[block]
            self._names = dict(names)
            self._follow(events[block], at_point)
            leaving = self._names, self._last
            for successor in block.successors:
                self._names, self._last = dict(leaving[0]), leaving[1]
                self._follow(events.get((block, successor), []), at_point)
                self._enter(successor, block)
                names, last = entries.get(successor, (self._names, self._last))
                merged = common(names, self._names), last | self._last
                if merged != entries.get(successor):
                    entries[successor] = merged
                    waiting.add(successor)

        while waiting:
            for block in filter(waiting.__contains__, order):
                waiting.remove(block)
                cross(block, lambda _: None)
        for block in order:
            cross(block, note)
        return found
