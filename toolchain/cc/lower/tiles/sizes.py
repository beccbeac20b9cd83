# SPDX-License-Identifier: GPL-2.0-or-later
"""The physical shapes that operations demand.

A tile has at least 128 bytes, so small ones of different types have different
physical rows, which TCVT and others refuse. An operand that does not fit is
copied to one that does. Every variable thus keeps the size of its type, which
is what another function expects to find in a handoff slot.
"""

import re

from .bundles import REDUCTION, Bundle, local
from .description import PREDICATE, Description
from .diagnostics import Refusal
from .ir import Block
from .program import Program, Region, Step, Value
from .regions import unsure

ELEMENTWISE = (r'T(ADD|SUB|MUL|DIV|REM|MAX|MIN|AND|OR|XOR|SHL|SHR)S?'
               r'|T(ABS|NEG|NOT|RELU|EXP|LOG|RECIP|R?SQRT|FMA)')
# All the operands of these have one physical shape.
_ALIKE = re.compile(ELEMENTWISE + r'|T(CMP|SEL)S?|TCVT|[TG]MOV|TSORT'
                    r'|TEXPDIF|TLEA')
# The result and the first source of these do.
_FIRST_ALIKE = re.compile(r'T(ROW|COL)EXPAND\w+|TINSERT')
_MOST_LOCAL_BYTES = 64 << 10

_Shape = tuple[int, int]


def _common_shape(tiles: list[Description]) -> _Shape:
    columns = max(tile.physical_columns for tile in tiles)
    if len({tile.physical_columns for tile in tiles}) > 1:
        tiles = [tile.resized(tile.rows, columns) for tile in tiles]
    return max(tile.physical_rows for tile in tiles), columns


def _with_columns(tile: Description, columns: int) -> Description:
    return tile if tile.physical_columns == columns or tile.columns > columns \
        else tile.resized(tile.rows, columns)


def _demanded(name: str, tiles: list[Description]) -> list[Description]:
    """Given the results and then the sources."""
    tiles = list(tiles)
    alike = len(tiles) if _ALIKE.fullmatch(name) \
        else 2 * bool(_FIRST_ALIKE.fullmatch(name))
    if alike:
        predicates = [tile for tile in tiles if tile.layout == PREDICATE]
        shape = _common_shape(predicates or tiles[:alike])
        tiles[:alike] = [tile if (tile.physical_rows,
                                  tile.physical_columns) == shape
                         else tile.resized(*shape) for tile in tiles[:alike]]
    if name == 'TFILLPAD':
        result, source = tiles[0], tiles[-1]
        tiles[0] = result.resized(
            max(result.physical_rows, source.physical_rows),
            max(result.physical_columns, source.physical_columns))
    elif name.startswith(('TROWEXPAND', 'TCOLEXPAND')):
        tiles[-1] = _with_columns(tiles[-1], 1 if 'ROW' in name
                                  else tiles[0].physical_columns)
    elif REDUCTION.fullmatch(name):
        tiles[0] = _with_columns(tiles[0], 1 if 'ROW' in name
                                 else tiles[-1].physical_columns)
    return tiles


def _shape_predicates(program: Program) -> None:
    """No operation copies one, so it is made to suit all that meet it."""
    web = program.webs()
    met: dict[Value, list[Description]] = {}
    for step in program.all_steps():
        operands = step.results + step.sources
        numbers = [value.description for value in operands
                   if value.description.layout != PREDICATE]
        for value in operands:
            if value.description.layout == PREDICATE:
                met.setdefault(web[value], []).extend(
                    numbers * bool(_ALIKE.fullmatch(step.bundle.operation)))
    shapes = {first: _common_shape(tiles or [first.description._replace(
        layout='ND', bits=8).resized(first.description.rows,
                                     first.description.physical_columns)])
              for first, tiles in met.items()}
    for value, first in web.items():
        if first in shapes:
            value.description = value.description.resized(*shapes[first])


def derived(operation: str, like: Step, result: Value, sources: list[Value],
            scalars: tuple[int, ...] = (), *options: str) -> Step:
    """A step of the compiler's own, over the region of its result."""
    return Step(Bundle(operation, (result.description,),
                       tuple(value.description for value in sources),
                       options=(f'mask={like.bundle.mask():04b}', *options)),
                like.place, sources, [result],
                [f'i64 {scalar}' for scalar in scalars],
                extents=result.region[:2], guard=unsure(result.region))


def stand_in(value: Value, tile: Description, block: Block,
             step: Step) -> Value:
    return Value(tile, block, region=Region(
        value.region.rows, value.region.columns, step.bundle.mask()))


def _fit(step: Step, block: Block) -> list[Step]:
    bundle = step.bundle
    operands = step.results + step.sources
    tiles = [value.description for value in operands]
    if len(tiles) < 2 or len(tiles) != len(bundle.results + bundle.sources) \
            or any(tile.is_matrix() for tile in tiles):
        return [step]
    before, after = [], []
    count = len(step.results)
    tiles = _demanded(bundle.operation, tiles)
    for n, (value, tile) in enumerate(zip(operands, tiles)):
        if tile == value.description or tile.layout == PREDICATE:
            continue
        operands[n] = other = stand_in(value, tile, block, step)
        if n < count:
            after.append(derived('TEXTRACT', step, value, [other], (0, 0)))
        else:
            before.append(derived('TEXTRACT', step, other, [value], (0, 0)))
    step.results, step.sources = operands[:count], operands[count:]
    step.bundle = bundle._replace(results=tuple(tiles[:count]),
                                  sources=tuple(tiles[count:]))
    return [*before, step, *after]


def fit_sizes(program: Program) -> None:
    _shape_predicates(program)
    for block in program.order:
        program.steps[block] = [fitted for step in program.steps[block]
                                for fitted in _fit(step, block)]
    for step in program.all_steps():
        for tile in local(step.bundle.results):
            if tile.size > _MOST_LOCAL_BYTES:
                raise Refusal(f'a Local tile has at most {_MOST_LOCAL_BYTES} '
                              f'bytes, but {tile} needs {tile.size}',
                              step.place)
