# SPDX-License-Identifier: GPL-2.0-or-later
"""Through the frame, a tile can get any layout, size or type of its width."""

from collections import Counter

from .bundles import Bundle
from .description import Description
from .ir import Block
from .program import Program, Step, Value
from .regions import unsure
from .sizes import derived, stand_in


def _store(program: Program, value: Value, like: Step) -> Step:
    tile = value.description
    stride = tile.row_bytes(tile.physical_columns)
    room = program.scratch('recast', stride * tile.physical_rows)
    return Step(Bundle('TSTORE', (), (tile,),
                       options=(f'mask={like.bundle.mask():04b}', 'blank')),
                like.place, [value],
                scalars=[room, f'i64 {stride}'],
                extents=value.region[:2], guard=unsure(value.region))


def replace_extracts(program: Program) -> None:
    """Those that remain are the compiler's own, and take the top left."""
    for block in program.order:
        steps = []
        for step in program.steps[block]:
            if step.bundle.operation == 'TEXTRACT':
                steps.append(_store(program, step.sources[0], step))
                step.sources, step.scalars = [], steps[-1].scalars
                step.bundle = step.bundle._replace(operation='TLOAD',
                                                   sources=())
            steps.append(step)
        program.steps[block] = steps


class Recaster:
    """It gives a step other operands, and collects the steps that go round."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._uses = Counter(program.all_uses())
        self._loads = {step.results[0]: step for step in program.all_steps()
                       if step.bundle.operation == 'TLOAD' and step.results}
        self.before: list[Step] = []
        self.after: list[Step] = []

    def _copy(self, start: Value, end: Value, like: Step) -> list[Step]:
        store = _store(self._program, start, like)
        load = derived('TLOAD', like, end, [])
        load.scalars = store.scalars
        return [store, load]

    def recast(self, step: Step, block: Block, number: int,
               tile: Description) -> None:
        """number counts through the results and then the sources."""
        bundle = step.bundle
        tiles = [*bundle.results, *bundle.sources]
        at = sum(other.shared is None for other in tiles[:number])
        values = step.results + step.sources
        value, count = values[at], len(step.results)
        if at >= count and value in self._loads and self._uses[value] == 1:
            load = self._loads[value]
            value.description = tile
            load.bundle = load.bundle._replace(results=(tile,))
        else:
            values[at] = stand_in(value, tile, block, step)
            if at < count:
                self.after += self._copy(values[at], value, step)
            else:
                self.before += self._copy(value, values[at], step)
        tiles[number] = tile
        step.results, step.sources = values[:count], values[count:]
        step.bundle = bundle._replace(
            results=tuple(tiles[:len(bundle.results)]),
            sources=tuple(tiles[len(bundle.results):]))
