# SPDX-License-Identifier: GPL-2.0-or-later
"""Last uses of the hands' entries, for a release that has marks for them.

Copies and spills give one tile several entries, so this follows the entries
themselves, backwards through the actions that naming has chosen. One that dies
with no read that could consume it is freed by a store that nothing loads.
"""

from .description import PREDICATE
from .hands import DEPTH
from .ir import Block
from .model import Action, Blank, Copy, Free, Restore, Run, Save
from .names import Naming, needs_blank
from .program import Value
from .releases import LEAST_FREED

# A hand, and an index from 0.
_Entry = tuple[str, int]


def _entry(name: str) -> _Entry:
    return name[0], int(name[2:]) - 1


def _reads(action: Action) -> list[tuple[_Entry, Value]]:
    match action:
        case Run(step, names):
            return list(zip(map(_entry, names), step.sources))
        case Copy(value, name) | Save(value, name):
            return [(_entry(name), value)]
    return []


def _pushes(action: Action) -> list[tuple[str, Value | None]]:
    match action:
        case Run(step, _, hands):
            return list(zip(hands, step.results))
        case Copy(value, _, hand) | Restore(value, hand):
            return [(hand, value)]
        case Blank(blank, hand):
            return [(hand, blank if blank and needs_blank(blank) else None)]
    return []


def _can_consume(action: Action, value: Value) -> bool:
    """Every PE that has the tile must take part, and read it as an operand."""
    if not isinstance(action, Run):
        return True
    step = action.step
    return value not in step.masks and value.region.mask == step.bundle.mask()


def _free(value: Value | None, entry: _Entry) -> list[Action]:
    if not value or value.description.size < LEAST_FREED \
            or value.description.layout == PREDICATE:
        return []
    return [Free(value, f'{entry[0]}#{entry[1] + 1}')]


def _mark(code: list[Action], needed: set[_Entry]
          ) -> tuple[list[Action], set[_Entry]]:
    """Given the entries that are read after it; gives those before it."""
    marked: list[Action] = []
    for action in reversed(code):
        shifts: dict[str, int] = {}
        for hand, value in reversed(_pushes(action)):
            entry = hand, shifts.get(hand, 0)
            marked += _free(value, entry) * (entry not in needed)
            shifts[hand] = entry[1] + 1
        if shifts:
            needed = {(hand, index - shifts.get(hand, 0))
                      for hand, index in needed
                      if index >= shifts.get(hand, 0)}
        last = {entry: value for entry, value in _reads(action)
                if entry not in needed}
        consumed = []
        for (hand, index), value in last.items():
            if _can_consume(action, value):
                consumed.append(f'{hand}#{index + 1}')
            elif index + shifts.get(hand, 0) < DEPTH:
                marked += _free(value, (hand, index + shifts.get(hand, 0)))
        if consumed and isinstance(action, (Run, Copy, Save)):
            action = action._replace(consumes=tuple(consumed))
        marked.append(action)
        needed = needed | last.keys()
    return marked[::-1], needed


class _Marker:
    def __init__(self, naming: Naming) -> None:
        self._naming = naming
        self._program = naming.liveness.program
        self._needed: dict[Block, set[_Entry]] = {
            block: set() for block in self._program.order}

    def _edge(self, block: Block, successor: Block
              ) -> tuple[list[Action], set[_Entry]]:
        return _mark(self._naming.edge_code.get((block, successor), []),
                     self._needed[successor])

    def _at_exit(self, block: Block) -> set[_Entry]:
        return {entry for successor in block.successors
                for entry in self._edge(block, successor)[1]}

    def _stretches(self, block: Block) -> list[list[Action]]:
        """From the last."""
        return [*(self._naming.step_code[step]
                  for step in reversed(self._program.steps[block])),
                self._naming.entry_code[block]]

    def settle(self) -> None:
        waiting = dict.fromkeys(self._program.order)
        while waiting:
            block, _ = waiting.popitem()
            needed = self._at_exit(block)
            for code in self._stretches(block):
                _, needed = _mark(code, needed)
            if needed != self._needed[block]:
                self._needed[block] = needed
                waiting.update(dict.fromkeys(block.predecessors))

    def rewrite(self, block: Block) -> None:
        needed = self._at_exit(block)
        hands = self._naming.exits[block].hands
        for successor in block.successors:
            code, kept = self._edge(block, successor)
            code[:0] = (free for hand, index in sorted(needed - kept)
                        for free in _free(hands[hand][index], (hand, index)))
            self._naming.edge_code[block, successor] = code
        for code in self._stretches(block):
            code[:], needed = _mark(code, needed)


def mark_last_uses(naming: Naming) -> None:
    marker = _Marker(naming)
    marker.settle()
    for block in naming.liveness.program.order:
        marker.rewrite(block)
