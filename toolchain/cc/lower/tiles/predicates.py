# SPDX-License-Identifier: GPL-2.0-or-later
"""Predicates that must be moved are kept as tiles of ones and zeros.

TMOV refuses a predicate, and nothing loads one.
"""

from typing import Container

from .description import PREDICATE, Description
from .program import BLANK, Program, Value
from .sizes import derived, stand_in


def _as_numbers(tile: Description) -> Description:
    """Of the narrowest type that can have its physical shape."""
    shape = tile.physical_rows, tile.physical_columns
    choices = [tile._replace(type=f'U{bits}', bits=bits, layout='ND')
               .resized(*shape) for bits in (8, 16, 32, 64)]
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
        value.description = _as_numbers(tile)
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
