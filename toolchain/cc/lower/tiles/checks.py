# SPDX-License-Identifier: GPL-2.0-or-later
"""Warnings of what is sure to trap, or to give no meaningful result."""

from collections import defaultdict
from typing import Iterator

from .calls import Calls
from .description import Description
from .diagnostics import Remark
from .ir import Block
from .liveness import reads
from .program import BLANK, CALL, Program, Step, Value
from .regions import is_whole
from .rules import Operand, not_in_layout, operands_of, types_of
from .statements import BEGIN, END

_LAYOUT_NAMES = {'ND': 'row-major', 'predicate': 'a predicate'}


def _is_restricted(step: Step) -> bool:
    return any(extent is not None for extent in step.valid) \
        or any(value.ragged for value in step.sources)


def _check_tile(tile: Description, release: str) -> Iterator[str]:
    if tile.layout in ('M16', 'M32') and tile.rows > tile.physical_rows:
        yield f'{tile} has more rows than its layout'
    elif tile.type in not_in_layout(tile.layout, release):
        yield f'the layout {tile.layout} does not hold {tile.type}'
    elif tile.columns > tile.physical_columns \
            or tile.rows > tile.physical_rows \
            or tile.physical_rows * tile.physical_columns * tile.bits \
            > tile.size * 8:
        yield f'{tile} does not fit its PTO_COLUMNS or PTO_BYTES'


def _check_kinds(step: Step, operands: list[tuple[Operand, Description]],
                 release: str) -> Iterator[str]:
    name = step.bundle.operation
    main = next((tile for wanted, tile in operands if wanted.type == 'T'),
                step.bundle.shaped_like())
    if main.type not in types_of(name, release):
        yield f'{name} does not take {main.type}'
    for wanted, tile in operands:
        if tile.layout not in wanted.layouts:
            layouts = ' or '.join(_LAYOUT_NAMES.get(layout, layout)
                                  for layout in wanted.layouts)
            yield f'{name} needs the {tile} tile to be {layouts}'
        types = dict.fromkeys(main.type if kind == 'T' else kind
                              for kind in wanted.type.split('|'))
        if '_' not in types and tile.type not in types:
            yield f'{name} needs the {tile} tile to be {" or ".join(types)}'


def _check_shapes(step: Step, operands: list[tuple[Operand, Description]]
                  ) -> Iterator[str]:
    name = step.bundle.operation
    extents = [(wanted, extent, tile, unit) for operand, tile in operands
               for wanted, extent, unit in (
                   (operand.rows, tile.rows, 'rows'),
                   (operand.columns, tile.columns, 'columns'))]
    first = {wanted: (extent, tile)
             for wanted, extent, tile, _ in reversed(extents)}
    for wanted, extent, tile, unit in extents:
        limit, other = first.get(wanted.lstrip('<'), (extent, tile))
        if wanted.isdigit() and extent != int(wanted):
            yield f'{name} needs the {unit} of the {tile} tile to be {wanted}'
        elif wanted != '_' and (extent > limit
                                or extent < limit and wanted[0] != '<'):
            yield f'{name} cannot take both {other} and {tile}'
    widths = [tile.columns for _, tile in operands]
    if name in ('TCONCAT', 'TMRGSORT') and widths[0] != sum(widths[1:]):
        yield f'{name} makes {sum(widths[1:])} columns here, not {widths[0]}'
    shapes = [(tile.rows, tile.columns) for _, tile in operands]
    if name.startswith('TPART') and shapes[0] not in shapes[1:]:
        yield f'{name} needs one source with the shape of its result'
    if name == 'TGATHER' and shapes[0] != shapes[2]:
        yield f'{name} needs an index for each element of its result'
    layouts = sorted({tile.layout for wanted, tile in operands
                      if 'M16' in wanted.layouts and tile.shared is None})
    if len(layouts) > 1 and layouts[0] in ('M16', 'M32'):
        yield f'{name} cannot take both {layouts[0]} and {layouts[1]}'


def _check_operation(step: Step, release: str) -> Iterator[str]:
    bundle, name = step.bundle, step.bundle.operation
    tiles = bundle.results + bundle.sources
    wanted = operands_of(bundle, release)
    if wanted and len(wanted) != len(tiles):
        yield f'{name} takes {len(wanted)} tiles here, not {len(tiles)}'
        return
    for tile in bundle.results:
        yield from _check_tile(tile, release)
    operands = list(zip(wanted, tiles))
    yield from _check_kinds(step, operands, release)
    if not _is_restricted(step) and all(map(is_whole, step.sources)):
        yield from _check_shapes(step, operands)
    tile = bundle.shaped_like()
    for given, room in zip(step.valid, (tile.physical_rows,
                                        tile.physical_columns)):
        if isinstance(given, int) and given > room and not tile.is_matrix():
            yield f'the valid region is larger than the {tile} tile'
    for value in step.sources:
        if isinstance(value.region.mask, int) \
                and not value.region.mask & bundle.mask():
            yield (f'no PE that runs this {name} has the {value.description} '
                   'tile')


def _written_tiles(program: Program) -> set[Value]:
    """Those that on some path come from nothing but written tiles."""
    users: dict[Value, list[Step | Value]] = defaultdict(list)
    lacking = {}
    written = []
    for merge in program.all_merges():
        for value in filter(None, merge.inputs.values()):
            users[value].append(merge)
    for step in program.all_steps():
        needed = set() if step.bundle.has('blank') \
            else set(step.sources + step.masks)
        lacking[step] = len(needed)
        for value in needed:
            users[value].append(step)
        if not needed and step.bundle.operation != BLANK:
            written += step.results
    found = set()
    for value in written:       # which grows
        if value not in found:
            found.add(value)
            for user in users[value]:
                if isinstance(user, Value):
                    written.append(user)
                else:
                    lacking[user] -= 1
                    written += user.results * (not lacking[user])
    return found


def _is_read_on_every_turn(value: Value, block: Block) -> bool:
    """Of a merge that is unset when its loop starts."""
    waiting = [before for before, brought in value.inputs.items() if brought]
    seen = {block}
    for before in waiting:      # which grows
        if before not in seen:
            if before is value.block or not before.predecessors:
                return False
            seen.add(before)
            waiting += before.predecessors
    return True


def _check_unwritten(program: Program) -> Iterator[Remark]:
    written = _written_tiles(program)
    made = {value for step in program.all_steps() if step.is_operation()
            for value in step.results}
    number = {block: n for n, block in enumerate(program.order)}
    heads = {merge for merge in program.all_merges()
             if all(not value or number[before] >= number[merge.block]
                    for before, value in merge.inputs.items())}
    # The optimiser may copy a statement onto a path that is never taken.
    sound = {step.place.attached('srcloc') for step in program.all_steps()
             if written.issuperset(step.sources)} \
        if program.function.is_optimised else set()
    for block in program.order:
        for step in program.steps[block]:
            is_doubtful = block is not program.order[0] \
                and step.place.attached('srcloc') in sound
            for value in [] if step.bundle.has('blank') else reads(step):
                if value not in made and (
                        value not in written and not is_doubtful
                        or value in heads
                        and _is_read_on_every_turn(value, block)):
                    made.add(value)
                    yield Remark(f'this {value.description} tile is read '
                                 'before anything is written to it',
                                 step.place)


def _check_reach(program: Program, calls: Calls) -> Iterator[Remark]:
    """PTO_VALID works by hiding names, which other functions do not see."""
    starts: dict[Block, list[Step]] = {program.order[0]: []}
    for block in program.order:
        inside = list(starts[block])
        for step in program.steps[block]:
            if step.bundle.operation == BEGIN:
                inside.append(step)
            elif step.bundle.operation == END:
                del inside[-1:]
            elif not inside:
                continue
            elif step.bundle == CALL:
                if (name := step.place.callee()) in calls.with_tiles:
                    yield Remark(f'PTO_VALID does not reach into {name}',
                                 step.place)
            elif step.extents and step.is_operation() \
                    and not _is_restricted(step):
                yield Remark('PTO_VALID does not reach into the function that '
                             'is called here, which works on whole tiles; '
                             'PTO_RAGGED makes tiles that carry their region',
                             inside[-1].place)
        for successor in block.successors:
            starts.setdefault(successor, inside)


def find_warnings(program: Program, calls: Calls) -> Iterator[Remark]:
    yield from program.warnings
    yield from _check_unwritten(program)
    yield from _check_reach(program, calls)


def check_operands(steps: list[Step], release: str) -> Iterator[Remark]:
    for step in steps:
        if step.extents and step.is_operation():
            if text := next(_check_operation(step, release), None):
                yield Remark(text, step.place)
