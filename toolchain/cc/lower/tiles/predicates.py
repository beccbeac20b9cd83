# SPDX-License-Identifier: GPL-2.0-or-later
"""Predicates that must be moved are kept as tiles of ones and zeros.

TMOV refuses a predicate, and nothing loads one. In M16 and M32 a predicate is
such a tile already, but only if a comparison has made it.
"""

from typing import Container

from .description import PREDICATE, Description
from .program import BLANK, Program, Value
from .sizes import derived, stand_in


def as_numbers(tile: Description, bits: int) -> Description:
    return tile._replace(type=f'U{bits}', bits=bits, layout='ND').resized(
        tile.physical_rows, tile.physical_columns)


def _as_narrowest(tile: Description) -> Description:
    """Of the types that can have its physical shape."""
    choices = [as_numbers(tile, bits) for bits in (8, 16, 32, 64)]
    return next((numbers for numbers in choices
                 if numbers.physical_rows == tile.physical_rows), choices[-1])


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
            for n, value in enumerate(step.sources):
                if value in predicates and step.is_operation():
                    step.sources[n] = stand_in(value, predicates[value], block,
                                               step)
                    steps.append(derived('TCMPS', step, step.sources[n],
                                         [value], (0,), 'NE'))
            steps.append(step)
            for n, value in enumerate(step.results):
                if value in predicates and step.bundle.operation != BLANK:
                    step.results[n] = stand_in(value, predicates[value], block,
                                               step)
                    ones = stand_in(value, value.description, block, step)
                    steps += (derived('TEXPANDS', step, ones, [], (1,)),
                              derived('TSELS', step, value,
                                      [step.results[n], ones], (0,)))
        program.steps[block] = steps


def compare_again(program: Program, moved: Container[Value]) -> bool:
    """Before each use of an M16 or M32 predicate that may be mere numbers."""
    genuine = {value for step in program.all_steps() for value in step.results
               if step.bundle.operation in ('TCMP', 'TCMPS')
               and value not in moved}
    changed = False
    for block in program.order:
        steps = []
        for step in program.steps[block]:
            places = [0] * (step.bundle.operation in ('TSEL', 'TSELS')) \
                + [-len(step.masks)] * bool(step.masks)
            for n in places:
                value = step.sources[n]
                if value.description.is_matrix() and value not in genuine:
                    step.sources[n] = stand_in(value, value.description, block,
                                               step)
                    steps.append(derived('TCMPS', step, step.sources[n],
                                         [value], (0,), 'NE'))
                    changed = True
            if step.masks:
                step.masks = step.sources[-len(step.masks):]
            steps.append(step)
        program.steps[block] = steps
    return changed
