# SPDX-License-Identifier: GPL-2.0-or-later
"""The relative name of every tile, given the hand that each goes to.

Where paths join, all must leave the live tiles in the same entries.  If they
do not of themselves, each path copies what it has to, so that those tiles
are the newest of their hand.
"""

from collections import Counter
from typing import Iterable, Mapping, Sequence

from ..ops import Block, Unsupported
from . import spills
from .bundles import Bundle, write
from .description import PREDICATE, Description
from .values import Step, Value, Values

# N holds the handoff slots.
HANDS = 'tum'
# A hand has 16 entries, and a copy may need one more than the tile's own.
_DEPTH = 15
_FULL = 1 << 40
_LOOP_WEIGHT = 8
# How often each change of hand is tried, and how many blocks may be named.
_ROUNDS = 2
_SEARCH_EFFORT = 3000
_PLACEHOLDER = Description('U8', 1, 1, 1, 1, 'ND', 128, '1111', None)

Edge = tuple[Block, Block]
# The n of hand#n, for each live tile.
_Positions = dict[Value, int]


def described(value: Value) -> Description:
    assert value.description
    return value.description


def _needs_slot(tile: Description) -> bool:
    """TMOV takes neither of these, but TPUSH takes anything."""
    return tile.is_matrix() or tile.layout == PREDICATE


def _allocation(tile: Description, hand: str) -> list[str]:
    """A tile whose contents do not matter."""
    if _needs_slot(tile) and not tile.is_matrix():
        tile = _PLACEHOLDER._replace(mask=tile.mask)
    return write(Bundle('TLOAD', (tile,), scalars=('zero', 'zero')), [],
                 [hand])


def _handoff(operation: str, tile: Description, *names: str) -> list[str]:
    return write(Bundle(operation, sources=(tile,)), names, [])


def _slot_code(bundle: Bundle, names: Sequence[str],
               hands: Sequence[str]) -> list[str]:
    slot = f'n#{int(bundle.setting("slot")) + 1}'
    tile = (*bundle.results, *bundle.sources, _PLACEHOLDER)[0]
    if bundle.operation != 'TPOP':
        return _handoff(bundle.operation, tile, *names, slot)
    # TPOP fills a tile that already has the slot's shape.
    return [*(_allocation(tile, hands[0]) if tile.is_matrix() else
              write(Bundle('TMOV', (tile,), (tile,)), [slot], hands)),
            *_handoff('TPOP', tile, slot, f'{hands[0]}#1')]


class Flow:
    """What does not depend on the hands: liveness, webs and loops."""

    def __init__(self, values: Values) -> None:
        self.order = values.order
        self.steps = values.steps
        self.merges = values.merges
        self.predecessors = values.predecessors
        self.live_in: dict[Block, list[Value]] = {
            block: [] for block in self.order}
        self.live_out: dict[Block, set[Value]] = {
            block: set() for block in self.order}
        for block, step in self.steps.items():
            for value in step.sources:
                self._mark_live(block, value)
        self.web = self._find_webs()
        self.weight = self._weigh_blocks()
        self.room = self._check_spills()

    def _mark_live(self, start: Block, used: Value) -> None:
        waiting = [(start, used)]
        while waiting:
            block, value = waiting.pop()
            if value in self.live_in[block]:
                continue
            self.live_in[block].append(value)
            for before in self.predecessors[block]:
                if source := self.source((before, block), value):
                    self.live_out[before].add(source)
                    if before not in self.steps \
                            or source not in self.steps[before].results:
                        waiting.append((before, source))

    def source(self, edge: Edge, value: Value) -> Value | None:
        return value.inputs[edge[0]] if value in self.merges[edge[1]] \
            else value

    def _find_webs(self) -> dict[Value, Value]:
        """Tiles that merge must be of one hand, so one stands for them all."""
        merges = [merge for block in self.order
                  for merge in self.merges[block]]
        web = {value: value for block in self.order if block in self.steps
               for value in self.steps[block].results}
        web |= {merge: merge for merge in merges}
        for merge in merges:
            joined = {web[value] for value in merge.inputs.values() if value}
            web |= {value: web[merge] for value in web if web[value] in joined}
        return web

    def _check_spills(self) -> int:
        """Returns the most bytes that are spilled at once."""
        # Memory keeps neither a run-time shape nor what is undefined.
        irregular = {self.web[value] for step in self.steps.values()
                     for value in step.results if not step.bundle.is_regular()}
        room = 0
        for block, step in self.steps.items():
            if step.bundle.operation != spills.SPILL:
                continue
            for value in self.live_out[block]:
                if self.web[value] in irregular:
                    raise Unsupported(
                        f'the {described(value)} tile that is live across '
                        'this call cannot be spilled: it is a predicate, or '
                        'was made with PTO_VALID or a mask', step.place)
            room = max(room, spills.room_for(map(described,
                                                 self.live_out[block])))
        return room

    def _weigh_blocks(self) -> dict[Block, int]:
        number = {block: n for n, block in enumerate(self.order)}
        depth: Counter[Block] = Counter()
        for head in self.order:
            waiting = [block for block in self.predecessors[head]
                       if number[block] >= number[head]]
            loop = {head} if waiting else set()
            while waiting:
                if (block := waiting.pop()) not in loop:
                    loop.add(block)
                    waiting += self.predecessors[block]
            depth.update(loop)
        return {block: _LOOP_WEIGHT ** depth[block] for block in self.order}


class Naming:
    """The code of each step and each edge, and the cost of its copies."""

    def __init__(self, flow: Flow, hands: Mapping[Value, str]) -> None:
        self.flow = flow
        self.hand = {value: hands[web] for value, web in flow.web.items()}
        # Where paths disagree about a hand, and the order that they adopt.
        self._disputed: set[tuple[Block, str]] = set()
        self._orders: dict[tuple[Block, str], list[Value]] = {}
        # Webs that TPUSH copies. A slot is charged until it is freed.
        self._in_slots: set[Value] = set()
        known = None
        while known != (known := (len(self._disputed), len(self._in_slots))):
            self._name_all()
            if not (self._disputed or self._in_slots):
                break

    def is_possible(self) -> bool:
        return self.cost < _FULL

    def _name_all(self) -> None:
        flow = self.flow
        self.cost = 0
        self.step_code: dict[Block, list[str]] = {}
        self.edge_code: dict[Edge, list[str]] = {}
        self.crowded: Block | None = None
        entry: dict[Block, _Positions] = {flow.order[0]: {}}
        busiest: dict[Block, tuple[int, dict[Value, int]]] = {}
        for block in flow.order:
            positions = dict(entry[block])
            self._block = block
            if block in flow.steps:
                self._begin(positions, flow.weight[block])
                self._step(flow.steps[block], flow.live_out[block])
                self.step_code[block] = self._code
            for successor in dict.fromkeys(block.successors):
                edge = block, successor
                if len(flow.predecessors[successor]) == 1 \
                        and positions.keys() == set(flow.live_in[successor]):
                    entry[successor] = positions
                    continue
                self._begin(dict(positions), min(map(flow.weight.__getitem__,
                                                     edge)))
                sources = {value: flow.source(edge, value)
                           for value in flow.live_in[successor]}
                arriving = {value: positions[source] if source else _DEPTH + 1
                            for value, source in sources.items()}
                if self._weight >= busiest.get(successor, (0,))[0]:
                    busiest[successor] = self._weight, arriving
                self._cross(successor, sources)
                self.edge_code[edge] = self._code
                agreed = entry.setdefault(successor, self._positions)
                self._disputed.update(
                    (successor, self.hand[value]) for value in sources
                    if not sources[value] or agreed[value]
                    != self._positions[value]
                    or list(sources.values()).count(sources[value]) > 1)
        for block, hand in self._disputed:
            arriving = busiest[block][1]
            self._orders[block, hand] = sorted(
                self._of_hand(arriving, hand), key=arriving.__getitem__)

    def _begin(self, positions: _Positions, weight: int) -> None:
        self._positions = positions
        self._weight = weight
        self._code: list[str] = []

    def _of_hand(self, values: Iterable[Value], hand: str) -> list[Value]:
        return [value for value in values if self.hand[value] == hand]

    def _name(self, value: Value, later: int = 0) -> str:
        position = self._positions[value] + later
        if position > _DEPTH + later:
            self.cost += _FULL
            self.crowded = self._block
        return f'{self.hand[value]}#{position}'

    def _shift(self, hand: str) -> None:
        for value in self._of_hand(self._positions, hand):
            self._positions[value] += 1

    def _copy(self, source: Value | None, like: Value) -> None:
        """Make the hand's #1 a copy of source."""
        tile, hand = described(like), self.hand[like]
        self.cost += self._weight
        if not source:
            self._code += _allocation(tile, hand)
        elif not _needs_slot(tile):
            self._code += write(Bundle('TMOV', (tile,), (tile,)),
                                [self._name(source)], [hand])
        else:
            self.cost += 3 * self._weight
            self._in_slots.add(self.flow.web[like])
            self._code += [
                *_allocation(_PLACEHOLDER._replace(mask=tile.mask), hand),
                *_handoff('TFREE', tile, f'{hand}#1'),
                *_handoff('TPUSH', tile, self._name(source, 1), f'{hand}#1')]
        self._shift(hand)

    def _forget(self, values: Iterable[Value]) -> None:
        for value in list(values):
            position = self._positions.pop(value)
            if self.flow.web[value] in self._in_slots \
                    and position <= _DEPTH + 1:
                self._code += _handoff('TFREE', described(value),
                                       f'{self.hand[value]}#{position}')

    def _make_room(self, hand: str, pushes: Mapping[Value, int]) -> None:
        """Renew each tile that so many more pushes would put out of reach."""
        for value in sorted(self._of_hand(pushes, hand),
                            key=self._positions.__getitem__, reverse=True):
            if all(self._positions[other] + pushes[other] <= _DEPTH
                   for other in self._of_hand(pushes, hand)):
                return
            self._copy(value, value)
            self._forget([value])
            self._positions[value] = 1

    def _spill(self, step: Step) -> None:
        """Or reload: no name changes in between, so the two orders agree."""
        base, = step.bundle.scalars
        oldest_first = sorted(self._positions, key=lambda value: (
            self.hand[value], -self._positions[value]))
        offset = 0
        for value in oldest_first:
            tile, hand = described(value), self.hand[value]
            if step.bundle.operation == spills.SPILL:
                name = self._name(value)
                self._code += spills.transfer(tile, base, offset, [name], [])
                if self.flow.web[value] in self._in_slots:
                    self._code += _handoff('TFREE', tile, name)
            else:
                self._code += spills.transfer(tile, base, offset, [], [hand])
                self._shift(hand)
                self._positions[value] = 1
            offset += spills.room_for([tile])

    def _step(self, step: Step, live: set[Value]) -> None:
        if step.bundle.operation in (spills.SPILL, spills.RELOAD):
            self._spill(step)
            return
        hands = [self.hand[value] for value in step.results]
        for hand in dict.fromkeys(hands):
            self._make_room(hand, {value: hands.count(hand) * (value in live)
                                   for value in self._positions})
        names = list(map(self._name, step.sources))
        code = _slot_code if step.bundle.setting('slot') else write
        self._code += code(step.bundle, names, hands)
        if step.bundle.operation == 'TFREE':
            for value in set(step.sources) - live:
                del self._positions[value]
        for value in step.results:
            self._shift(self.hand[value])
            self._positions[value] = 1
        self._forget(value for value in self._positions if value not in live)

    def _cross(self, block: Block,
               sources: Mapping[Value, Value | None]) -> None:
        self._forget(value for value in self._positions
                     if value not in sources.values())
        result: _Positions = {}
        for hand in HANDS:
            if order := self._orders.get((block, hand)):
                self._arrange(hand, order, [sources[value] for value in order])
                result |= {value: n + 1 for n, value in enumerate(order)}
            else:
                for value in self._of_hand(sources, hand):
                    source = sources[value]
                    result[value] = self._positions[source] if source else 1
        self._positions = result

    def _copies_needed(self, sources: list[Value | None]) -> int:
        return next(count for count in range(len(sources) + 1)
                    if all(source and self._positions[source] == n + 1
                           for n, source in enumerate(sources[count:])))

    def _arrange(self, hand: str, order: list[Value],
                 sources: list[Value | None]) -> None:
        """Put these at #1, #2 and so on."""
        count = self._copies_needed(sources)
        waits = {source: count - 1 - n
                 for n, source in reversed(list(enumerate(sources[:count])))
                 if source}
        if any(self._positions[source] + wait > _DEPTH
               for source, wait in waits.items()):
            self._make_room(hand, dict.fromkeys(self._positions, len(order)))
            count = self._copies_needed(sources)
        for n in reversed(range(count)):
            self._copy(sources[n], order[n])
        self._forget(value for value in self._of_hand(self._positions, hand)
                     if value not in sources[count:])


def best_naming(flow: Flow) -> Naming:
    """Start from a guess at the hands, and keep each change that saves."""
    merged = {flow.web[merge] for merges in flow.merges.values()
              for merge in merges}
    lasting: Counter[Value] = Counter()
    for block in flow.order:
        if len(flow.predecessors[block]) > 1:
            for value in flow.live_in[block]:
                lasting[flow.web[value]] += flow.weight[block]
    webs = list(dict.fromkeys(flow.web.values()))
    hands = {web: HANDS[1 if web in merged else 2 if web in lasting else 0]
             for web in webs}
    best = Naming(flow, hands)
    if not best.is_possible():
        hands = {web: HANDS[n % len(HANDS)] for n, web in enumerate(webs)}
        best = Naming(flow, hands)
    changes = [(web, hand) for web, _ in lasting.most_common()
               for hand in HANDS] * _ROUNDS
    trials = _SEARCH_EFFORT // len(flow.order)
    for web, hand in changes:
        if trials and best.cost and hand != hands[web]:
            trials -= 1
            trial = Naming(flow, hands | {web: hand})
            if trial.cost < best.cost:
                best, hands[web] = trial, hand
    return best
