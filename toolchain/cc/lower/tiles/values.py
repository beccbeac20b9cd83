# SPDX-License-Identifier: GPL-2.0-or-later
"""Which tile each operand means.

clang moves a tile variable between registers and stack slots like any other
pointer.  Following those moves links each use to the operation that made the
tile, or to a merge where paths with different tiles join.
"""

import re
from dataclasses import dataclass, field
from typing import Callable, NamedTuple

from ..ops import (ARGUMENTS, LOST_IN_CALL, STORES, Block, Kind, Op,
                   Unsupported, size_of_access)
from . import bundles, spills
from .description import Description

_WORD = 8
# In the state while the tiles are safe in memory.
_SPILLED = 'spilled'
_USES_TILES = re.compile(r'(?i)\bB\.IOT\b|\bcall\b')
_UNKNOWN_TILE = ('cannot tell which tile this is: it must be set in this '
                 'function, and an array of tiles needs constant indices')


class LiveAcrossCall(Unsupported):
    pass


@dataclass(eq=False)
class Value:
    """A result of one operation, or a merge at the start of a block."""
    description: Description | None = None
    # For a merge: what each predecessor brings, if anything.
    inputs: dict[Block, 'Value | None'] = field(default_factory=dict)
    # If set, this only stands for a tile that did not survive this call.
    lost_in: tuple[str, Op | None] | None = None


@dataclass
class Step:
    """A tile operation, with its Local operands."""
    bundle: bundles.Bundle
    sources: list[Value]
    results: list[Value]
    place: Op | None


class _Address(NamedTuple):
    """An offset from a value that sp once had, or with no base a number."""
    base: object
    offset: int


_Place = str | _Address
_State = dict[_Place, Value | _Address]


def is_tile_statement(op: Op) -> bool:
    return op.name == 'asm' and op.text.lstrip().startswith(bundles.MARKER)


def _evaluate(op: Op, state: _State) -> _Address | None:
    """As much arithmetic as clang uses to reach a stack slot."""
    known = [_Address(None, 0) if source == 'zero' else state.get(source)
             for source in op.src]
    sources = [item for item in known if isinstance(item, _Address)]
    if len(sources) != len(known) or op.mod:
        return None
    if op.name == 'li':
        return _Address(None, op.imm)
    if op.name in ('addi', 'addiw'):
        return _Address(sources[0].base, sources[0].offset + op.imm)
    if op.name == 'slli' and not sources[0].base:
        return _Address(None, sources[0].offset << op.imm)
    if op.name in ('add', 'sub') and not (sources[1].base and (
            sources[0].base or op.shift or op.name == 'sub')):
        step = sources[1].offset << op.shift
        return _Address(sources[0].base or sources[1].base, sources[0].offset
                        + (step if op.name == 'add' else -step))
    return None


def _slot_of(op: Op, state: _State) -> _Address | None:
    """The stack address of a load or store, if it is known."""
    sources = op.src[op.name[0] == 's':]
    name = 'add' if len(sources) == 2 else 'addi'
    address = _evaluate(op._replace(
        name=name, src=sources,
        imm=0 if op.name.endswith('.po') else op.imm), state) \
        if sources else None
    return address if address and address.base else None


def _assign(state: _State, place: _Place,
            content: Value | _Address | None) -> None:
    # A number in memory could be changed through a pointer.
    if content is None or (isinstance(place, _Address)
                           and isinstance(content, _Address)
                           and not content.base):
        state.pop(place, None)
    else:
        state[place] = content


def _copy_memory(state: _State) -> None:
    """Without optimisation, a structure of tiles is assigned by memcpy."""
    to, source, size = map(state.get, ARGUMENTS[:3])
    if isinstance(to, _Address) and isinstance(source, _Address) \
            and isinstance(size, _Address) and to.base:
        for offset in range(0, size.offset, _WORD):
            _assign(state, _Address(to.base, to.offset + offset),
                    state.get(_Address(source.base, source.offset + offset)))


class Values:
    """The steps and the merges of each block that control can reach."""

    def __init__(self, order: list[Block], places: dict[Block, Op | None],
                 keeps_tiles: Callable[[str], bool]) -> None:
        self.order = order
        self.places = places
        self.keeps_tiles = keeps_tiles
        self.predecessors: dict[Block, list[Block]] = {
            block: [] for block in order}
        for block in order:
            for successor in dict.fromkeys(block.successors):
                self.predecessors[successor].append(block)
        self.steps: dict[Block, Step] = {}
        self.merges: dict[Block, list[Value]] = {block: [] for block in order}
        self._made: dict[object, Value] = {}
        self._before: dict[Block, _State] = {}
        self._after: dict[Block, _State] = {}
        self._merged: dict[Value, tuple[Block, _Place]] = {}
        self._errors: dict[Block, Unsupported] = {}

        while any([self._visit(block) for block in order]):
            pass
        for block in filter(self._errors.__contains__, order):
            raise self._errors[block]
        for step in self.steps.values():
            for value, description in zip(step.sources,
                                          bundles.local(step.bundle.sources)):
                self._demand(value, description, step.place)
        self._remove_needless_merges()

    def _value(self, key: object) -> Value:
        return self._made.setdefault(key, Value())

    def _arriving(self, block: Block) -> _State:
        states = [self._after[predecessor]
                  for predecessor in self.predecessors[block]
                  if predecessor in self._after]
        if not states:
            return {'sp': _Address('entry', 0)}
        if len(self.predecessors[block]) == 1:
            return states[0]
        # With its own past among them, the state can only settle.
        states += [self._before[block]] if block in self._before else []
        merged: _State = {}
        for place in {place: None for state in states for place in state}:
            contents = [state.get(place) for state in states]
            if any(isinstance(content, Value) for content in contents):
                merged[place] = value = self._value((block, place))
                self._merged[value] = block, place
            elif contents.count(contents[0]) == len(contents):
                merged[place] = states[0][place]
        return merged

    def _visit(self, block: Block) -> bool:
        state = self._arriving(block)
        if self._before.get(block) == state:
            return False
        self._before[block] = state
        self._after[block] = state = dict(state)
        self._errors.pop(block, None)
        place = self.places[block]
        for at, op in enumerate(block.ops):
            place = op if op.name == 'loc' else place
            try:
                self._execute(op, state, (block, at), place)
            except Unsupported as error:
                self._errors.setdefault(block, Unsupported(str(error), place))
        if block.kind is Kind.CALL:
            if block.target in ('memcpy', 'memmove'):
                _copy_memory(state)
            for register in LOST_IN_CALL:
                state.pop(register, None)
            if not (_SPILLED in state or self.keeps_tiles(block.target)):
                self._lose(state, block, f'the call to {block.target}'
                           if block.target else 'the call', place)
        return True

    def _lose(self, state: _State, block: Block, cause: str,
              place: Op | None) -> None:
        lost = self._value(block)
        lost.lost_in = cause, place
        for where, content in state.items():
            if isinstance(content, Value):
                state[where] = lost

    def _execute(self, op: Op, state: _State, position: tuple[Block, int],
                 place: Op | None) -> None:
        result: Value | _Address | None = None
        access = op.name.partition('.')[0].removesuffix('i')
        if is_tile_statement(op):
            self._step(op, state, position[0], place)
        elif op.name == 'asm':
            for register in re.findall(r'->\s*(\w+)', op.text):
                state.pop(register, None)
            if _USES_TILES.search(op.text):
                self._lose(state, position[0], 'the asm statement', place)
        elif op.name == 'mv':
            result = state.get(op.src[0])
        elif access in STORES:
            content = state.get(op.src[0]) \
                if size_of_access(access) == _WORD else None
            if slot := _slot_of(op, state):
                _assign(state, slot._replace(offset=slot.offset & -_WORD),
                        content)
            elif isinstance(content, Value):
                raise Unsupported('a tile can only be kept in a local '
                                  'variable, or in an array of them with '
                                  'constant indices')
        elif access == 'ld':
            slot = _slot_of(op, state)
            result = state.get(slot) if slot else None
        else:
            result = _evaluate(op, state)
        for register in op.dst:
            _assign(state, register, result if register == op.dst[0] else None)
        if 'sp' not in state:
            state['sp'] = _Address(position, 0)

    def _step(self, op: Op, state: _State, block: Block,
              place: Op | None) -> None:
        bundle, results, sources = bundles.parse(op.text)
        if bundle.operation in (spills.SPILL, spills.RELOAD):
            if self.keeps_tiles(bundle.setting('callee')):
                return
            _assign(state, _SPILLED, _Address(None, 1)
                    if bundle.operation == spills.SPILL else None)
        found = [state.get(register) for register, description in sources
                 if description.shared is None]
        step = self.steps[block] = Step(
            bundle, [value for value in found if isinstance(value, Value)], [],
            place)
        for number, (register, description) in enumerate(results):
            state.pop(register, None)
            if description.shared is None:
                state[register] = value = self._value((block, number))
                value.description = description
                step.results.append(value)
        if len(step.sources) != len(found):
            raise Unsupported(_UNKNOWN_TILE)

    def _demand(self, used: Value, description: Description,
                place: Op | None) -> None:
        """Find what a use's merges bring. A path may have set nothing yet."""
        waiting, seen, made = [used], {used}, False
        while waiting:
            value = waiting.pop()
            if value.lost_in:
                raise LiveAcrossCall(
                    f'this {description} tile is live across '
                    f'{value.lost_in[0]}, which may shift every hand; store '
                    'it or TPUSH it first', place, value.lost_in[1])
            if value not in self._merged:
                made |= value.description == description
                continue
            block, where = self._merged[value]
            if not value.description:
                value.description = description
                self.merges[block].append(value)
            for predecessor in self.predecessors[block]:
                content = self._after[predecessor].get(where)
                # What an unset variable holds may be left from another tile.
                if not isinstance(content, Value) or \
                        content.description not in (None, description):
                    content = None
                value.inputs[predecessor] = content
                if content and content not in seen:
                    seen.add(content)
                    waiting.append(content)
        if not made:
            raise Unsupported(_UNKNOWN_TILE, place)

    def _replace(self, old: Value, new: Value) -> None:
        for step in self.steps.values():
            step.sources = [new if value is old else value
                            for value in step.sources]
        for merges in self.merges.values():
            for merge in merges:
                merge.inputs = {block: new if value is old else value
                                for block, value in merge.inputs.items()}

    def _remove_needless_merges(self) -> None:
        changed = True
        while changed:
            changed = False
            for merges in self.merges.values():
                for merge in list(merges):
                    brought = set(merge.inputs.values()) - {merge}
                    same = brought.pop() if len(brought) == 1 else next(
                        (other for other in merges if other is not merge
                         and other.inputs == merge.inputs), None)
                    if same:
                        merges.remove(merge)
                        self._replace(merge, same)
                        changed = True
