# SPDX-License-Identifier: GPL-2.0-or-later
"""A function as steps that make and read tiles, each tile being made once."""

import re
from dataclasses import dataclass, field
from typing import Iterator, NamedTuple

from . import images, statements
from .bundles import REDUCTION, Bundle, local, operations
from .calls import CALLS, Calls
from .description import ALL_PES, Description
from .diagnostics import Refusal, Remark
from .ir import IMAGE, Block, Function, Instruction, Types, typed
from .releases import OWN_OPTIONS, Release
from .statements import Number
from .variables import UNSET, Join, Made, Origin, Variables, settled

# Steps that are no operation of the ISA: after the first, any hand may have
# shifted; the second stands for a tile that nothing has written.
CALL = Bundle('CALL')
BLANK = 'BLANK'
_UNKNOWN_TILE = ('cannot tell which tile this is: it must be set in this '
                 'function, and an array of tiles needs constant indices')


class Region(NamedTuple):
    """What of a tile is defined. It is empty if any of these is zero."""
    rows: Number
    columns: Number
    mask: Number = ALL_PES


@dataclass(eq=False)
class Value:
    """A result of a step, or a merge at the start of a block."""
    description: Description
    block: Block
    # For a merge: what each predecessor brings, if anything.
    inputs: dict[Block, 'Value | None'] = field(default_factory=dict)
    region: Region = Region(0, 0)
    # Whether operations take their region from it.
    ragged: bool = False


@dataclass(eq=False)
class Step:
    bundle: Bundle
    # Its code goes before this instruction, or takes its place.
    place: Instruction
    # Its Local operands.
    sources: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    scalars: list[str] = field(default_factory=list)
    # The rows, columns and K that PTO_VALID gives, and those of its header.
    valid: tuple[Number | None, ...] = (None,) * 3
    extents: tuple[Number, ...] = ()
    # IR that computes its scalars and what PTO_VALID would give; IR for its
    # extents and regions; and what must be above zero for it to run.
    setup: list[str] = field(default_factory=list)
    prelude: list[str] = field(default_factory=list)
    guard: list[Number] = field(default_factory=list)
    # Its execution mask, and the tile that gives the elements outside that.
    masks: list[Value] = field(default_factory=list)
    # The sources and results that nothing reads after it.
    last_uses: list[Value] = field(default_factory=list)

    def is_operation(self) -> bool:
        return self.bundle.operation in operations()


class Selects(Exception):
    """Tiles are chosen by these instructions, which must become branches."""

    def __init__(self, selects: set[Instruction]) -> None:
        super().__init__()
        self.selects = selects


def _check_release(bundle: Bundle, place: Instruction,
                   release: Release) -> None:
    lacking = [meaning for option, meaning in OWN_OPTIONS.items()
               if bundle.has(option) and option not in release.options]
    # A view has a substitute.
    if not release.has(bundle.operation) and not bundle.has('view'):
        lacking.append(bundle.operation)
    lacking += (f'Shared tile {tile.shared}'
                for tile in bundle.results + bundle.sources
                if (tile.shared or 0) >= release.shared_tiles)
    if lacking:
        raise Refusal(f'PTO {release.name} has no {lacking[0]}', place)
    if bundle.has('masks') and (
            bundle.is_product() or REDUCTION.fullmatch(bundle.operation)
            or bundle.shaped_like().layout not in ('M16', 'M32')):
        raise Refusal('an execution mask is for M16 and M32 tiles, and not '
                      'for a product or a reduction', place)


def _check_form(bundle: Bundle, place: Instruction) -> None:
    name = bundle.operation
    if name not in operations():
        raise Refusal(f'there is no tile operation {name}', place)
    if not re.fullmatch('[01]{4}', bundle.setting('mask', '0000')):
        raise Refusal('a mask is four binary digits, such as 1100', place)
    if bundle.is_product() and (len(bundle.factors()) < 2
                                or not bundle.results):
        raise Refusal(f'{name} needs a result and two factors', place)
    if not bundle.setting('slot'):
        try:
            bundle.shaped_like()
        except IndexError:
            raise Refusal(f'{name} lacks a tile', place) from None


class Program:
    def __init__(self, function: Function, types: Types, calls: Calls,
                 release: Release) -> None:
        self.function = function
        self.release = release
        # The size of each area of the frame that scratch() has given out.
        self.scratches: dict[str, int] = {}
        self.order = function.order
        self.steps: dict[Block, list[Step]] = {}
        self.merges: dict[Block, list[Value]] = {
            block: [] for block in self.order}
        self.warnings: list[Remark] = []
        # Blocks that are reached by an edge on which no code can be put.
        self.abnormal = {successor for block in self.order
                         for successor in self.abnormal_successors(block)}
        self.variables = Variables(function, types)
        self.values: dict[Origin, Value] = {}
        self._blocks = {instruction: block for block in self.order
                        for instruction in block.code}
        # Whether its tiles are those of C++.
        self.has_objects = any(IMAGE.search(instruction.rest)
                               for instruction in self._blocks)
        self._steps: dict[Instruction, list[Step]] = {}
        self._selects: set[Instruction] = set()
        self._dropped: set[Instruction] = set()
        self._read(calls)

    @staticmethod
    def abnormal_successors(block: Block) -> list[Block]:
        opcode = block.code[-1].opcode
        return block.successors[1:] if opcode == 'invoke' \
            else block.successors * (opcode in ('callbr', 'indirectbr'))

    def all_steps(self) -> Iterator[Step]:
        for block in self.order:
            yield from self.steps[block]

    def all_merges(self) -> Iterator[Value]:
        for block in self.order:
            yield from self.merges[block]

    def all_uses(self) -> Iterator[Value]:
        for step in self.all_steps():
            yield from step.sources + step.masks
        for merge in self.all_merges():
            yield from filter(None, merge.inputs.values())

    def scratch(self, purpose: str, size: int) -> str:
        """Room in the frame, which all uses for one purpose share."""
        name = f'%pto.{purpose}'
        self.scratches[name] = max(self.scratches.get(name, 0), size)
        return f'ptr {name}'

    def webs(self) -> dict[Value, Value]:
        """For each tile, the one that stands for all that it merges with."""
        related: dict[Value, list[Value]] = {
            value: [] for block in self.order
            for value in (*self.merges[block],
                          *(result for step in self.steps[block]
                            for result in step.results))}
        for merge in self.all_merges():
            for value in filter(None, merge.inputs.values()):
                related[merge].append(value)
                related[value].append(merge)
        web: dict[Value, Value] = {}
        for first in related:
            members = [first]
            for value in members:       # which grows
                if value not in web:
                    web[value] = first
                    members += related[value]
        return web

    def _read(self, calls: Calls) -> None:
        uses, stores = [], []
        for instruction, block in self._blocks.items():
            if statements.is_statement(instruction):
                uses += self._read_statement(instruction, block)
            elif instruction.opcode == 'store':
                stores += [instruction] * bool(
                    IMAGE.match(instruction.operands()[0]))
            elif instruction.opcode in ('callbr', 'indirectbr', 'invoke') or \
                    instruction.opcode in CALLS and calls.shifts(instruction):
                self._steps[instruction] = [Step(CALL, instruction)]
        for step, values, operand, description in uses:
            values.append(self._source(
                self.variables.origin(operand), description, step.place))
        self._read_stores(stores)
        if self._selects:
            raise Selects(self._selects)
        self.steps = {block: [step for instruction in block.code
                              for step in self._steps.get(instruction, ())]
                      for block in self.order}
        self._check_escapes()

    def _read_statement(self, instruction: Instruction, block: Block
                        ) -> list[tuple[Step, list[Value], str, Description]]:
        bundle, outputs, sources, masks, scalars, valid = \
            statements.parse(instruction)
        if bundle.operation not in (statements.BEGIN, statements.END,
                                    statements.EMPTY, *statements.QUESTIONS):
            _check_form(bundle, instruction)
            _check_release(bundle, instruction, self.release)
            # Such a bundle would not even shift a hand.
            if (bundle.results or bundle.sources) and not bundle.mask():
                self._dropped.add(instruction)
                return []
        step = Step(bundle, instruction, scalars=scalars, valid=valid,
                    results=[Value(tile, block)
                             for tile in local(bundle.results)])
        self._steps[instruction] = [step]
        for output, value in zip(outputs, step.results):
            self.values[Made(instruction, output)] = value
        return [*((step, step.sources, operand, tile)
                  for operand, tile in zip(sources, local(bundle.sources))),
                *((step, step.masks, operand, tile)
                  for operand, tile in masks[:1 + bool(step.results)])]

    def _behind(self, origin: Origin, seen: set[Origin]) -> Iterator[Origin]:
        """It, and all that joins bring to it, but for what has been seen."""
        waiting = [settled(origin)]
        for origin in waiting:      # which grows
            if origin not in seen:
                seen.add(origin)
                yield origin
                if isinstance(origin, Join):
                    waiting += map(settled, origin.inputs)

    def _read_stores(self, stores: list[Instruction]) -> None:
        """A C++ tile that is only copied has no type here: it is bytes."""
        origins = {store: self.variables.origin(
            typed(store.operands()[0]).value) for store in stores}
        related: dict[Origin, list[Origin]] = {}
        seen: set[Origin] = {UNSET}
        for stored in origins.values():
            for origin in self._behind(stored, seen):
                for brought in map(settled, getattr(origin, 'inputs', ())):
                    if brought != UNSET:
                        related.setdefault(origin, []).append(brought)
                        related.setdefault(brought, []).append(origin)
        known = {origin: value.description
                 for origin, value in self.values.items()}
        waiting = list(known)
        for origin in waiting:      # which grows
            for other in related.get(origin, ()):
                if other not in known:
                    known[other] = known[origin]
                    waiting.append(other)
        for store, origin in origins.items():
            tile = known.get(origin) or images.as_bytes(store)
            self._add_transfer(
                Bundle('TSTORE', sources=(tile,), options=('blank',)), store,
                [self._source(origin, tile, store)], [])

    def _add_transfer(self, bundle: Bundle, place: Instruction,
                      sources: list[Value], results: list[Value]) -> None:
        setup, scalars, valid = images.access(place, bundle.shaped_like(),
                                              self.function.new_name)
        self._steps.setdefault(place, []).append(
            Step(bundle, place, sources, results, scalars, valid, setup=setup))

    def _source(self, origin: Origin, tile: Description,
                place: Instruction) -> Value:
        fresh: list[Join] = []
        value = self._value(origin, tile, place, fresh)
        for join in fresh:      # which grows
            inputs = [self._value(brought, tile, place, fresh)
                      for brought in join.inputs]
            merge = self.values[join]
            merge.inputs = dict(zip(merge.block.predecessors, inputs))
        if not value:
            value = Value(tile, self._blocks[place])
            self._steps.setdefault(place, []).insert(0, Step(
                Bundle(BLANK, (tile,)), place, results=[value]))
        return value

    def _value(self, origin: Origin, tile: Description, place: Instruction,
               fresh: list[Join]) -> Value | None:
        origin = settled(origin)
        if origin == UNSET or isinstance(origin, Made) \
                and origin.instruction in self._dropped:
            return None
        if origin in self.values:
            pass
        elif isinstance(origin, Join):
            block = origin.at
            if isinstance(block, Instruction):
                self._selects.add(block)
                block = self._blocks[block]
            self.values[origin] = Value(tile, block)
            self.merges[block].append(self.values[origin])
            fresh.append(origin)
        elif isinstance(origin, Made) and origin.instruction.opcode == 'load':
            load = origin.instruction
            self.values[origin] = Value(tile, self._blocks[load])
            self._add_transfer(
                Bundle('TLOAD', (tile,), options=('ragged',) * tile.varies),
                load, [], [self.values[origin]])
        else:
            raise Refusal(_UNKNOWN_TILE, place)
        value = self.values[origin]
        if value.description != tile:
            raise Refusal(f'this {tile} tile was made with another type, as '
                          f'{value.description}', place)
        return value

    def _holds_tile(self, origin: Origin, seen: set[Origin]) -> bool:
        return any(isinstance(behind, Made) and behind in self.values
                   for behind in self._behind(origin, seen))

    def _check_escapes(self) -> None:
        seen: set[Origin] = set()
        for store, origin in self.variables.escapes():
            if self._holds_tile(origin, seen):
                raise Refusal('a tile can only be kept in a local variable, '
                              'or in an array of them with constant indices',
                              store)
        for block in self.order:
            for position, call in enumerate(block.code):
                if call.opcode not in CALLS or not call.callee() \
                        or call.callee().startswith(('llvm.', 'mem')):
                    continue
                for argument in call.arguments():
                    address = self.variables.address(argument.value)
                    if address and self._holds_tile(self.variables.content(
                            address, block, position), seen):
                        self.warnings.append(Remark(
                            f'{call.callee()} cannot reach this tile through '
                            'a pointer, unless it is PTO_INLINE', call))


def read_program(function: Function, types: Types, calls: Calls,
                 release: Release) -> Program:
    try:
        return Program(function, types, calls, release)
    except Selects as needed:
        function.branch_for(needed.selects)
        return Program(function, types, calls, release)
