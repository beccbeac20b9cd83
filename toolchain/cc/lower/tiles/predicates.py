# SPDX-License-Identifier: GPL-2.0-or-later
"""Predicates that must be moved are kept as tiles of ones and zeros.

TMOV refuses a predicate, and nothing loads one. In M16 and M32 a predicate has
the type of such a tile, so it is also kept so if it is read as one.
"""

from collections import Counter
from typing import Container

from .description import PREDICATE, Description
from .ir import Block
from .program import BLANK, Program, Step, Value
from .sizes import derived, stand_in


def as_numbers(tile: Description, bits: int) -> Description:
    return tile._replace(type=f'U{bits}', bits=bits, layout='ND').resized(
        tile.physical_rows, tile.physical_columns)


def _as_narrowest(tile: Description) -> Description:
    """Of the types that can have its physical shape."""
    choices = [as_numbers(tile, bits) for bits in (8, 16, 32, 64)]
    return next((numbers for numbers in choices
                 if numbers.physical_rows == tile.physical_rows), choices[-1])


def _tests(step: Step) -> list[int]:
    """Which of its sources are M16 or M32 predicates."""
    places = [0] * (step.bundle.operation in ('TSEL', 'TSELS')) \
        + [len(step.sources) - len(step.masks)] * bool(step.masks)
    return [n for n in places if step.sources[n].description.is_matrix()]


def _compare(step: Step, block: Block, number: int, tile: Description) -> Step:
    """To go before the step, and make a predicate of a source."""
    value = step.sources[number]
    step.sources[number] = stand_in(value, tile, block, step)
    if step.masks:
        step.masks = step.sources[-len(step.masks):]
    return derived('TCMPS', step, step.sources[number], [value], (0,), 'NE')


def _select(step: Step, block: Block, tile: Description) -> list[Step]:
    """To go after the step, and make numbers of its predicate."""
    value, = step.results
    step.results = [stand_in(value, tile, block, step)]
    ones = stand_in(value, value.description, block, step)
    return [derived('TEXPANDS', step, ones, [], (1,)),
            derived('TSELS', step, value, [*step.results, ones], (0,))]


def keep_as_numbers(program: Program, chosen: Container[Value] | None) -> None:
    """Those that merge with a chosen one, or else all."""
    web = program.webs()
    webs = {first for value, first in web.items()
            if value.description.layout == PREDICATE
            and (chosen is None or value in chosen)}
    predicates = {value: value.description
                  for value, first in web.items() if first in webs}
    for value, tile in predicates.items():
        value.description = _as_narrowest(tile)
    for block in program.order:
        steps = []
        for step in program.steps[block]:
            steps += [_compare(step, block, n, predicates[value])
                      for n, value in enumerate(step.sources)
                      if value in predicates and step.is_operation()]
            steps.append(step)
            if step.results and step.results[0] in predicates \
                    and step.bundle.operation != BLANK:
                steps += _select(step, block, predicates[step.results[0]])
        program.steps[block] = steps


def settle_cells(program: Program, moved: Container[Value]) -> bool:
    """Likewise in M16 and M32. Returns whether anything has changed."""
    uses = Counter(value for step in program.all_steps()
                   for value in step.sources)
    uses.update(value for merge in program.all_merges()
                for value in merge.inputs.values() if value)
    uses.subtract(step.sources[n] for step in program.all_steps()
                  for n in _tests(step))
    compared = {value for step in program.all_steps() for value in step.results
                if step.bundle.operation in ('TCMP', 'TCMPS')
                and value.description.is_matrix()}
    genuine = {value for value in compared
               if value not in moved and not uses[value]}
    changed = False
    for block in program.order:
        steps = []
        for step in program.steps[block]:
            steps += [_compare(step, block, n, step.sources[n].description)
                      for n in _tests(step) if step.sources[n] not in genuine]
            steps.append(step)
            if step.results and step.results[0] in compared \
                    and step.results[0] not in genuine:
                steps += _select(step, block, step.results[0].description)
        changed |= len(steps) > len(program.steps[block])
        program.steps[block] = steps
    return changed
