# SPDX-License-Identifier: GPL-2.0-or-later
"""The hand of each result. Any choice works; a good one saves copies.

A tile that outlasts a loop or a branch must be in one entry whichever way
control went, so it is best in a hand that gets no results meanwhile. A tile
that lasts long is best in one that gets few.
"""

from collections import Counter, defaultdict

from .liveness import Liveness
from .program import Value

# N holds the handoff slots.
HANDS = 'tum'
DEPTH = 16
_ROUNDS = 2


def _conflicts(liveness: Liveness, web: dict[Value, Value]
               ) -> dict[Value, dict[Value, float]]:
    """What it costs for two webs to have one hand."""
    program = liveness.program
    crossing = {value for block in program.order
                if len(block.predecessors) > 1
                for value in liveness.live_in[block]
                if value.block is not block}
    crossing |= {value for merge in program.all_merges()
                 for before, value in merge.inputs.items()
                 if value and value.block is not before}
    costs: dict[Value, dict[Value, float]] = defaultdict(
        lambda: defaultdict(float))
    for block in program.order:
        live = dict(liveness.live_in[block])
        for step in program.steps[block]:
            for value in step.last_uses:
                live.pop(value, None)
            # With more, there are spills whatever is chosen.
            for value in live if len(live) <= DEPTH * len(HANDS) else ():
                first, last = liveness.span[value]
                cost = liveness.weight[block] * (
                    1 if value in crossing and value.block is not block
                    else (last - first >= DEPTH) / DEPTH)
                for result in step.results if cost else ():
                    if web[result] is not web[value]:
                        costs[web[value]][web[result]] += cost
                        costs[web[result]][web[value]] += cost
            live.update((value, None) for value in step.results
                        if value not in step.last_uses)
    return costs


def choose_hands(liveness: Liveness) -> dict[Value, str]:
    """Tiles that merge get the same one."""
    program = liveness.program
    web = program.webs()
    costs = _conflicts(liveness, web)
    weight: dict[Value, float] = defaultdict(float)
    for value, first in web.items():
        weight[first] = max(weight[first], liveness.weight[value.block])
    merged = Counter(web[merge] for merge in program.all_merges())
    hands: dict[Value, str] = {}
    busiest_first = sorted(weight, key=lambda first: (-weight[first],
                                                      first in merged))
    for first in busiest_first * _ROUNDS:
        total = dict.fromkeys('utm' if first in merged else HANDS, 0.0)
        for other, cost in costs[first].items():
            if other in hands:
                total[hands[other]] += cost
        hands[first] = min(total, key=total.__getitem__)
    return {value: hands[first] for value, first in web.items()}
