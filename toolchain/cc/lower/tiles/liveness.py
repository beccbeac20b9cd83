# SPDX-License-Identifier: GPL-2.0-or-later
"""Where each tile is live, its last uses, and how often each block runs."""

from collections import Counter

from .ir import Block
from .program import Program, Step, Value
from .statements import EMPTY

_LOOP_WEIGHT = 8.0
_DEEPEST_LOOP = 16
_RARE = 1 / 1024


def reads(step: Step) -> list[Value]:
    """A question about a tile's region does not need its elements."""
    return step.sources if step.is_operation() else []


def source(merge: Value, before: Block, block: Block) -> Value | None:
    """What a tile that is live at the start of a block is on an edge to it."""
    return merge.inputs[before] if merge.inputs and merge.block is block \
        else merge


class Liveness:
    def __init__(self, program: Program) -> None:
        self.program = program
        # These keep their order, so that the code is the same in every run.
        self.live_in: dict[Block, dict[Value, None]] = {
            block: {} for block in program.order}
        self.live_out: dict[Block, dict[Value, None]] = {
            block: {} for block in program.order}
        for block in program.order:
            for step in program.steps[block]:
                for value in reads(step):
                    self._mark_live(value, block)
        for block in program.order:
            self._mark_last_uses(block)
        self.weight = self._weigh_blocks()
        self.span = self._find_spans()

    def _mark_live(self, used: Value, start: Block) -> None:
        waiting = [(used, start)]
        while waiting:
            value, block = waiting.pop()
            if value in self.live_in[block] \
                    or value.block is block and not value.inputs:
                continue
            self.live_in[block][value] = None
            for before in block.predecessors:
                if brought := source(value, before, block):
                    self.live_out[before][brought] = None
                    waiting.append((brought, before))

    def _mark_last_uses(self, block: Block) -> None:
        live = set(self.live_out[block])
        for step in reversed(self.program.steps[block]):
            step.last_uses = [
                value for value in dict.fromkeys(step.results + reads(step))
                if value not in live]
            live.update(reads(step))

    def _weigh_blocks(self) -> dict[Block, float]:
        order = self.program.order
        number = {block: n for n, block in enumerate(order)}
        depth: Counter[Block] = Counter()
        rare = set()
        for head in order:
            waiting = [block for block in head.predecessors
                       if number[block] >= number[head]]
            loop = {head} if waiting else set()
            while waiting:
                block = waiting.pop()
                if block not in loop and number[block] > number[head]:
                    loop.add(block)
                    waiting += block.predecessors
            depth.update(loop)
            if any(step.bundle.operation == EMPTY
                   for step in self.program.steps[head]) \
                    or head.predecessors and all(
                        block in rare or number[block] >= number[head]
                        for block in head.predecessors):
                rare.add(head)
        return {block: _LOOP_WEIGHT ** min(depth[block], _DEEPEST_LOOP)
                * (_RARE if block in rare else 1) for block in order}

    def _find_spans(self) -> dict[Value, list[int]]:
        """The first and the last step of each tile, by their order."""
        span: dict[Value, list[int]] = {}
        now = 0

        def touch(*values: Value) -> None:
            for value in values:
                span.setdefault(value, [now, now])[1] = now

        for block in self.program.order:
            touch(*self.live_in[block])
            for step in self.program.steps[block]:
                now += 1
                touch(*step.results, *reads(step))
            touch(*self.live_out[block])
            # A merge is written on the edges that lead to it.
            for successor in block.successors:
                touch(*self.program.merges[successor])
            now += 1
        return span

    def edge_weight(self, before: Block, block: Block) -> float:
        return min(self.weight[before], self.weight[block])
