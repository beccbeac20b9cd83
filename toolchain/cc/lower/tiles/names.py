# SPDX-License-Identifier: GPL-2.0-or-later
"""The relative name of every tile, along every path.

The blocks are walked in order, with a model of the hands. Each join has a
layout, which every edge to it brings about by pushing a few entries, or at
worst all 16. So naming cannot fail.
"""

from .description import PREDICATE
from .hands import DEPTH, HANDS, choose_hands
from .ir import Block
from .liveness import Liveness, source
from .model import Action, Blank, Home, Model, Move, Save, State, empty_hands
from .program import CALL, Step, Value
from .regions import unsure

# A pass learns from the one before what the ends of loops bring.
_PASSES = 3
_MOST_CANDIDATES = 3

# Where each tile is on one edge, as a hand and an index; None if only saved.
_Arrival = dict[Value, tuple[str, int] | None]


def needs_blank(merge: Value) -> bool:
    """Whether a path that sets no tile must make one, in case it is moved."""
    return merge.description.layout != PREDICATE and not unsure(merge.region)


def _pushes_needed(wanted: dict[int, int | None]) -> int:
    """Given, for each index to be filled, where in the hand its tile is."""
    return next(count for count in range(DEPTH + 1)
                if all(index < count or now == index - count
                       for index, now in wanted.items()))


class Naming(Model):
    """The actions of each step and each edge, and their cost."""

    def __init__(self, liveness: Liveness, hands: dict[Value, str],
                 earlier: 'Naming | None') -> None:
        super().__init__(liveness, hands,
                         set(earlier.eager) if earlier else set())
        self.step_code: dict[Step, list[Action]] = {}
        self.edge_code: dict[tuple[Block, Block], list[Action]] = {}
        self.entry_code: dict[Block, list[Action]] = {}
        self._expected = earlier._returning if earlier else {}
        self._returning: dict[Block, list[tuple[float, _Arrival]]] = {}
        self.entries: dict[Block, State] = {}
        self.exits: dict[Block, State] = {}
        for block in self._program.order:
            self._name_block(block)

    def _call(self, step: Step, block: Block) -> None:
        for entries in self._state.hands.values():
            for value in filter(None, entries):
                self._save(value)
        self._state.hands.update(empty_hands())
        if step.place is block.code[-1]:
            for successor in self._program.abnormal_successors(block):
                for merge in self._live_merges(successor):
                    if brought := merge.inputs[block]:
                        self._emit(Move(Home(brought), Home(merge, True)))

    def _live_merges(self, block: Block) -> list[Value]:
        return [merge for merge in self._program.merges[block]
                if merge in self.liveness.live_in[block]]

    def _name_block(self, block: Block) -> None:
        live = self.liveness.live_in[block]
        before = [edge for edge in block.predecessors if edge in self.exits]
        if block in self._program.abnormal:
            entry = State(empty_hands(), set(live))
        elif len(block.predecessors) == 1:
            entry = self.exits[before[0]].only(live)
        else:
            entry = self._choose_layout(block, before)
        self.entries[block] = entry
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
            if step.bundle == CALL:
                self._call(step, block)
            else:
                self._run(step)
            for value in step.last_uses:
                self._forget(value)
        self.exits[block] = self._state
        for successor in filter(self.entries.__contains__, block.successors):
            self._expect(block, successor)
            self._cross(block, successor)

    def _arrival(self, before: Block, block: Block) -> _Arrival:
        places = {value: (hand, index)
                  for hand, entries in self.exits[before].hands.items()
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
                    and self.entries[block].find(value) not in (None, place)}
        for value, place in arrival.items():
            if place and place[0] in drifting:
                arrival[value] = place[0], place[1] + DEPTH
        self._returning.setdefault(block, []).append(
            (self.liveness.edge_weight(before, block), arrival))

    def _choose_layout(self, block: Block, before: list[Block]) -> State:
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
        layout = State(empty_hands(), set(live))
        for hand, found in members.items():
            found.sort(key=lambda member: member[0])
            values = [value for _, value in found[:DEPTH]]
            for value, index in self._cheapest(hand, values, edges).items():
                layout.hands[hand][index] = value
                if value.block is block or not all(
                        value in self.exits[edge].saved for edge in before):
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
        target = self.entries[block]
        sources = {value: source(value, before, block)
                   for value in self.liveness.live_in[block]}
        brought = set(filter(None, sources.values()))
        self.edge_code[before, block] = self._begin(
            self.exits[before].only(brought),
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

    def _arrange(self, target: State,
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
