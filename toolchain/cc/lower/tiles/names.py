# SPDX-License-Identifier: GPL-2.0-or-later
"""The relative name of every tile, along every path.

The blocks are walked in order, with a model of the hands. A live tile is
always in a hand, or saved in its home in the frame, or both: one that is about
to be shifted out is first copied or saved, and one that is needed is restored.
Each join has a layout, which every edge to it brings about by pushing at most
a handful of entries, or at worst all 16. So naming cannot fail.
"""

from typing import Container, Iterable, NamedTuple

from .description import PREDICATE
from .hands import DEPTH, HANDS, choose_hands
from .ir import Block
from .liveness import Liveness, reads, source
from .program import BLANK, CALL, Step, Value
from .regions import unsure

# A pass learns from the one before what the ends of loops bring.
_PASSES = 3
# Beyond so many copies, it is cheaper to save a tile.
_MOST_RENEWALS = 4
_MOST_CANDIDATES = 3
# The default TILE_CAPACITY, as a PE sees it when every mask is 1111.
_CAPACITY = 64 << 10


class Home(NamedTuple):
    """A merge also has an inbox, for when its home is still to be read."""
    value: Value
    inbox: bool = False


class Run(NamedTuple):
    step: Step
    names: list[str]
    hands: list[str]


class Copy(NamedTuple):
    value: Value
    name: str
    hand: str


class Save(NamedTuple):
    value: Value
    name: str
    home: Home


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


Action = Run | Copy | Save | Restore | Move | Blank
_COSTS = {Run: 0, Blank: 1, Copy: 1, Save: 4, Restore: 4, Move: 6}

# The entries of each hand, from #1.
_Entries = list[Value | None]
# Where each tile is on one edge, as a hand and an index; None if only saved.
_Arrival = dict[Value, tuple[str, int] | None]


class _State(NamedTuple):
    hands: dict[str, _Entries]
    saved: set[Value]

    def find(self, value: Value) -> tuple[str, int] | None:
        return next(((hand, entries.index(value))
                     for hand, entries in self.hands.items()
                     if value in entries), None)

    def only(self, live: Container[Value]) -> '_State':
        return _State({hand: [value if value in live else None
                              for value in entries]
                       for hand, entries in self.hands.items()},
                      {value for value in self.saved if value in live})


def _empty_hands() -> dict[str, _Entries]:
    return {hand: [None] * DEPTH for hand in HANDS}


def _can_copy(value: Value | None) -> bool:
    return bool(value and not value.description.is_matrix()
                and value.description.layout != PREDICATE)


def needs_blank(merge: Value) -> bool:
    """Whether a path that sets no tile must make one, in case it is moved."""
    return merge.description.layout != PREDICATE and not unsure(merge.region)


def _pushes_needed(wanted: dict[int, int | None]) -> int:
    """Given, for each index to be filled, where in the hand its tile is."""
    return next(count for count in range(DEPTH + 1)
                if all(index < count or now == index - count
                       for index, now in wanted.items()))


class Naming:
    """The actions of each step and each edge, and their cost."""

    def __init__(self, liveness: Liveness, hands: dict[Value, str],
                 earlier: 'Naming | None') -> None:
        self.liveness = liveness
        self.cost = 0.0
        self.step_code: dict[Step, list[Action]] = {}
        self.edge_code: dict[tuple[Block, Block], list[Action]] = {}
        self.entry_code: dict[Block, list[Action]] = {}
        # All that has had to be copied or saved.
        self.moved: set[Value] = set()
        self._program = liveness.program
        self._hand = hands
        # Tiles that are cheaper to save when they are made than later.
        self._eager: set[Value] = set(earlier._eager) if earlier else set()
        self._expected = earlier._returning if earlier else {}
        self._returning: dict[Block, list[tuple[float, _Arrival]]] = {}
        self._entries: dict[Block, _State] = {}
        self._exits: dict[Block, _State] = {}
        for block in self._program.order:
            self._name_block(block)

    def _begin(self, state: _State, weight: float) -> list[Action]:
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
                self._eager.add(value)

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
            *{*self._held(), *sources}, *results]) - _CAPACITY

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

    def _make_room(self, hand: str, count: int, dying: list[Value]) -> None:
        """So that results shift out nothing that is still needed."""
        entries = self._state.hands[hand]
        blocking = next((n for n, value in enumerate(reversed(entries))
                         if not value or value in dying), DEPTH)
        if count == 1 and 0 < blocking <= _MOST_RENEWALS \
                and all(map(_can_copy, entries[-blocking:])):
            for value in filter(None, entries[:-blocking - 1:-1]):
                self._bring(value, hand)
        for value in filter(None, self._state.hands[hand][-count:]):
            if value not in dying:
                self._save(value)

    def _call(self, step: Step, block: Block) -> None:
        for entries in self._state.hands.values():
            for value in filter(None, entries):
                self._save(value)
        self._state.hands.update(_empty_hands())
        if step.place is block.code[-1]:
            for successor in self._program.abnormal_successors(block):
                for merge in self._live_merges(successor):
                    if brought := merge.inputs[block]:
                        self._emit(Move(Home(brought), Home(merge, True)))

    def _run(self, step: Step) -> None:
        sources = reads(step)
        if step.bundle.operation == 'TFREE' and not all(
                value in step.last_uses and self._state.find(value)
                for value in sources):
            return
        self._fit_capacity(sources, step.results)
        while missing := [value for value in sources
                          if not self._state.find(value)]:
            self._bring(missing[0], self._hand[missing[0]])
        hands = [self._hand[value] for value in step.results]
        for hand in dict.fromkeys(hands):
            self._make_room(hand, hands.count(hand), step.last_uses)
        self._emit(Blank(step.results[0], hands[0])
                   if step.bundle.operation == BLANK
                   else Run(step, list(map(self._name, sources)), hands))
        for hand, value in zip(hands, step.results):
            self._shift(hand, value)
        self._save_eagerly(value for value in step.results
                           if value not in step.last_uses)

    def _save_eagerly(self, values: Iterable[Value]) -> None:
        for value in filter(self._eager.__contains__, values):
            self._save(value)

    def _live_merges(self, block: Block) -> list[Value]:
        return [merge for merge in self._program.merges[block]
                if merge in self.liveness.live_in[block]]

    def _name_block(self, block: Block) -> None:
        live = self.liveness.live_in[block]
        before = [edge for edge in block.predecessors if edge in self._exits]
        if block in self._program.abnormal:
            entry = _State(_empty_hands(), set(live))
        elif len(block.predecessors) == 1:
            entry = self._exits[before[0]].only(live)
        else:
            entry = self._choose_layout(block, before)
        self._entries[block] = entry
        if len(block.predecessors) > 1:
            for edge in before:
                self._cross(edge, block)

        self.entry_code[block] = self._begin(entry.only(live),
                                             self.liveness.weight[block])
        if block in self._program.abnormal:
            for merge in self._live_merges(block):
                self.moved.add(merge)
                self._emit(Move(Home(merge, True), Home(merge)))
        self._save_eagerly(self._live_merges(block))
        for step in self._program.steps[block]:
            self.step_code[step] = self._begin(self._state, self._weight)
            if step.bundle is CALL:
                self._call(step, block)
            else:
                self._run(step)
            for value in step.last_uses:
                self._forget(value)
        self._exits[block] = self._state
        for successor in filter(self._entries.__contains__, block.successors):
            self._expect(block, successor)
            self._cross(block, successor)

    def _arrival(self, before: Block, block: Block) -> _Arrival:
        places = {value: (hand, index)
                  for hand, entries in self._exits[before].hands.items()
                  for index, value in enumerate(entries) if value}
        return {value: places.get(brought)
                for value in self.liveness.live_in[block]
                if (brought := source(value, before, block))}

    def _expect(self, before: Block, block: Block) -> None:
        """Note for the next pass what the end of a loop brings."""
        arrival = self._arrival(before, block)
        # A tile that only waits in a hand that shifts is never where it was.
        drifting = {place[0] for value, place in arrival.items()
                    if place and source(value, before, block) is value
                    and self._entries[block].find(value) not in (None, place)}
        for value, place in arrival.items():
            if place and place[0] in drifting:
                arrival[value] = place[0], place[1] + DEPTH
        self._returning.setdefault(block, []).append(
            (self.liveness.edge_weight(before, block), arrival))

    def _choose_layout(self, block: Block, before: list[Block]) -> _State:
        """Each tile has the hand that it has on the busiest edge."""
        edges: list[tuple[float, _Arrival]] = [
            *((self.liveness.edge_weight(edge, block),
               self._arrival(edge, block)) for edge in before),
            *self._expected.get(block, ())]
        edges.sort(key=lambda edge: -edge[0])
        members: dict[str, list[tuple[int, Value]]] = {
            hand: [] for hand in HANDS}
        live = self.liveness.live_in[block]
        for value in live:
            if place := next((arrival[value] for _, arrival in edges
                              if value in arrival), (self._hand[value], 0)):
                members[place[0]].append((place[1], value))
        layout = _State(_empty_hands(), set(live))
        for hand, found in members.items():
            found.sort(key=lambda member: member[0])
            values = [value for _, value in found[:DEPTH]]
            for value, index in self._cheapest(hand, values, edges).items():
                layout.hands[hand][index] = value
                if value.block is block or not all(
                        value in self._exits[edge].saved for edge in before):
                    layout.saved.discard(value)
        return layout

    @staticmethod
    def _cheapest(hand: str, values: list[Value],
                  edges: list[tuple[float, _Arrival]]) -> dict[Value, int]:
        """As some edge has them, or else as the newest of the hand."""
        found = [{value: place[1] for value in values
                  if (place := arrival.get(value))
                  and place[0] == hand and place[1] < DEPTH}
                 for _, arrival in edges]
        candidates = [indices for indices in found[:_MOST_CANDIDATES]
                      if len(set(indices.values())) == len(values)]
        candidates.append({value: n for n, value in enumerate(values)})
        return min(candidates, key=lambda layout: sum(
            weight * _pushes_needed({index: indices.get(value)
                                     for value, index in layout.items()
                                     if value in arrival
                                     or needs_blank(value)})
            for indices, (weight, arrival) in zip(found, edges)))

    def _cross(self, before: Block, block: Block) -> None:
        if block in self._program.abnormal_successors(before):
            return
        target = self._entries[block]
        sources = {value: source(value, before, block)
                   for value in self.liveness.live_in[block]}
        brought = set(filter(None, sources.values()))
        self.edge_code[before, block] = self._begin(
            self._exits[before].only(brought),
            self.liveness.edge_weight(before, block))
        abnormal = block in self._program.abnormal
        late = []
        for value, origin in sources.items():
            if not origin or value not in target.saved:
                continue
            if origin is value and not (abnormal and value.block is block):
                self._save(value)
                continue
            home = Home(value, abnormal or value in brought)
            self.moved.update((value, origin))
            self._emit(Save(origin, self._name(origin), home)
                       if self._state.find(origin)
                       else Move(Home(origin), home))
            late += [value] * (home.inbox and not abnormal)
        self._arrange(target, sources)
        for value in late:
            self._emit(Move(Home(value, True), Home(value)))

    def _arrange(self, target: _State,
                 sources: dict[Value, Value | None]) -> None:
        pushes: list[tuple[str, Value | None]] = []
        for hand, entries in target.hands.items():
            now = self._state.hands[hand]
            count = _pushes_needed({
                index: now.index(origin)
                if (origin := sources[value]) and origin in now else None
                for index, value in enumerate(entries)
                if value and (sources[value] or needs_blank(value))})
            pushes += [(hand, value) for value in reversed(entries[:count])]
        for n, (hand, value) in enumerate(pushes):
            needed = {origin for _, later in pushes[n + 1:]
                      if later and (origin := sources[later])}
            if value and (origin := sources[value]):
                self._bring(origin, hand, needed)
            else:
                self._push(hand, Blank(value, hand), needed)


def name_tiles(liveness: Liveness) -> Naming:
    hands = choose_hands(liveness)
    best = latest = Naming(liveness, hands, None)
    for _ in range(_PASSES - 1):
        if best.cost:
            latest = Naming(liveness, hands, latest)
            best = min(best, latest, key=lambda naming: naming.cost)
    return best
