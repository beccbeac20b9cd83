# SPDX-License-Identifier: GPL-2.0-or-later
"""A model of the hands, and the actions that keep live tiles within reach.

A live tile is always in a hand, or saved in its home in the frame, or both:
one that is about to be shifted out is first copied or saved, and one that is
needed is restored.
"""

from typing import Container, Iterable, NamedTuple

from .description import PREDICATE
from .hands import DEPTH, HANDS
from .liveness import Liveness, reads
from .program import BLANK, Step, Value
from .releases import ASSEMBLE

# Beyond so many copies, it is cheaper to save a tile.
_MOST_RENEWALS = 4


class Home(NamedTuple):
    """A merge also has an inbox, for when its home is still to be read."""
    value: Value
    inbox: bool = False


class Run(NamedTuple):
    step: Step
    names: list[str]
    hands: list[str]
    # The names that it is the last to read.
    consumes: tuple[str, ...] = ()


class Copy(NamedTuple):
    value: Value
    name: str
    hand: str
    consumes: tuple[str, ...] = ()


class Save(NamedTuple):
    value: Value
    name: str
    home: Home
    consumes: tuple[str, ...] = ()


class Restore(NamedTuple):
    value: Value
    hand: str


class Move(NamedTuple):
    start: Home
    end: Home


class Blank(NamedTuple):
    """A tile that nothing has written, or with no value only a shift."""
    value: Value | None
    hand: str


class Free(NamedTuple):
    value: Value
    name: str


Action = Run | Copy | Save | Restore | Move | Blank | Free
_COSTS = {Run: 0, Blank: 1, Copy: 1, Save: 4, Restore: 4, Move: 6}

# The entries of each hand, from #1.
_Entries = list[Value | None]


class State(NamedTuple):
    hands: dict[str, _Entries]
    saved: set[Value]

    def find(self, value: Value) -> tuple[str, int] | None:
        return next(((hand, entries.index(value))
                     for hand, entries in self.hands.items()
                     if value in entries), None)

    def only(self, live: Container[Value]) -> 'State':
        return State({hand: [value if value in live else None
                             for value in entries]
                      for hand, entries in self.hands.items()},
                     {value for value in self.saved if value in live})


def empty_hands() -> dict[str, _Entries]:
    return {hand: [None] * DEPTH for hand in HANDS}


def _can_copy(value: Value | None) -> bool:
    return bool(value and not value.description.is_matrix()
                and value.description.layout != PREDICATE)


class Model:
    """It follows one stretch of code at a time, and adds up the cost."""

    def __init__(self, liveness: Liveness, hands: dict[Value, str],
                 eager: set[Value]) -> None:
        self.liveness = liveness
        self.cost = 0.0
        # All that has had to be copied or saved.
        self.moved: set[Value] = set()
        # Tiles that are cheaper to save when they are made than later.
        self.eager = eager
        self._program = liveness.program
        self._hand = hands

    def _begin(self, state: State, weight: float) -> list[Action]:
        self._state = state
        self._weight = weight
        self._code: list[Action] = []
        return self._code

    def _emit(self, action: Action) -> None:
        self._code.append(action)
        self.cost += self._weight * _COSTS[type(action)]

    def _name(self, value: Value) -> str:
        place = self._state.find(value)
        assert place
        return f'{place[0]}#{place[1] + 1}'

    def _save(self, value: Value) -> None:
        if value not in self._state.saved:
            self._emit(Save(value, self._name(value), Home(value)))
            self._state.saved.add(value)
            self.moved.add(value)
            if self._weight > self.liveness.weight[value.block]:
                self.eager.add(value)

    def _shift(self, hand: str, value: Value | None) -> None:
        self._state.hands[hand] = [value, *self._state.hands[hand][:-1]]

    def _push(self, hand: str, action: Copy | Restore | Blank,
              needed: Container[Value] | None = None) -> None:
        """What this shifts out is saved first, if it is needed."""
        leaving = self._state.hands[hand][-1]
        value = None if isinstance(action, Blank) else action.value
        if leaving and leaving is not value \
                and (needed is None or leaving in needed):
            self._save(leaving)
        self._emit(action)
        self._shift(hand, value)

    def _bring(self, value: Value, hand: str,
               needed: Container[Value] | None = None) -> None:
        """Make a hand's #1 this tile."""
        self.moved.add(value)
        if _can_copy(value) and self._state.find(value) \
                and self._excess([], [value]) <= 0:
            self._push(hand, Copy(value, self._name(value), hand), needed)
        else:
            self._save(value)
            self._push(hand, Restore(value, hand), needed)

    def _held(self) -> list[Value]:
        return [value for entries in self._state.hands.values()
                for value in entries if value]

    def _excess(self, sources: list[Value], results: list[Value]) -> int:
        """Of the bytes that a step would keep live, over the capacity.

        In C that is the program's affair. C++ has no masks to save room with,
        and its header adds tiles that the program does not see.
        """
        if not self._program.has_objects:
            return 0
        return sum(value.description.size for value in [
            *{*self._held(), *sources}, *results]) \
            - self._program.release.capacity

    def _fit_capacity(self, sources: list[Value],
                      results: list[Value]) -> None:
        """A tile counts until it is last read, so saving it frees its room."""
        while self._excess(sources, results) > 0 and (others := [
                value for value in self._held() if value not in sources
                and value.description.layout != PREDICATE]):
            value = max(others, key=lambda other: (
                other.description.size, self.liveness.span[other][1]))
            self._save(value)
            self._forget(value)
            self._state.saved.add(value)

    def _forget(self, value: Value) -> None:
        self._state.saved.discard(value)
        if place := self._state.find(value):
            self._state.hands[place[0]][place[1]] = None

    def _make_room(self, hand: str, count: int, step: Step) -> None:
        """So that results shift out nothing that is still needed."""
        dying = step.last_uses
        entries = self._state.hands[hand]
        blocking = next((n for n, value in enumerate(reversed(entries))
                         if not value or value in dying), DEPTH)
        if count == 1 and 0 < blocking <= _MOST_RENEWALS \
                and all(map(_can_copy, entries[-blocking:])) \
                and not step.masks and step.bundle.operation != ASSEMBLE:
            for value in filter(None, entries[:-blocking - 1:-1]):
                self._bring(value, hand)
        for value in filter(None, self._state.hands[hand][-count:]):
            if value not in dying:
                self._save(value)

    def _misplaced(self, step: Step) -> tuple[Value, str] | None:
        """A source that must be brought to a hand before the step can run."""
        for value in reads(step):
            place = self._state.find(value)
            # The first part shifts the hand before the others are read.
            if not place or step.bundle.operation == ASSEMBLE \
                    and place == (self._hand[step.results[0]], DEPTH - 1):
                return value, place[0] if place else self._hand[value]
        for base in step.masks[1:]:
            hand = self._hand[step.results[0]]
            if self._state.hands[hand][0] is not base:
                return base, hand
        return None

    def _run(self, step: Step) -> None:
        sources = reads(step)
        if step.bundle.operation == 'TFREE' and not all(
                value in step.last_uses and self._state.find(value)
                for value in sources):
            return
        self._fit_capacity(sources, step.results)
        while misplaced := self._misplaced(step):
            self._bring(*misplaced)
        hands = [self._hand[value] for value in step.results]
        for hand in dict.fromkeys(hands):
            self._make_room(hand, hands.count(hand), step)
        names = list(map(self._name, sources))
        if step.masks[1:]:
            names[-1] = f'{hands[0]}#1'
        self._emit(Blank(step.results[0], hands[0])
                   if step.bundle.operation == BLANK
                   else Run(step, names, hands))
        for hand, value in zip(hands, step.results):
            self._shift(hand, value)
        self._save_eagerly(value for value in step.results
                           if value not in step.last_uses)

    def _save_eagerly(self, values: Iterable[Value]) -> None:
        for value in filter(self.eager.__contains__, values):
            self._save(value)
