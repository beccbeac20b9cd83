# SPDX-License-Identifier: GPL-2.0-or-later
"""The tiles of a function's variables, and what is assigned to each.

Stores tell that for a variable in the frame. For one that the optimiser has
put in values, its debug records do.
"""

import itertools
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from .... import tile_table
from ....tile_table import IN_MEMORY, SET
from .. import statements
from ..ir import IMAGE, NAME, WORD, Block, Instruction, split, typed
from ..program import Program
from ..variables import UNSET, Address, Join, Made, Origin, settled
from .metadata import Metadata, Scope

_RECORDS = ('#dbg_value', '#dbg_declare', '#dbg_assign')
_FRAGMENT = re.compile(r'(?:, )?DW_OP_LLVM_fragment, (\d+), (\d+)')
_PLAIN = '!DIExpression()'
_DISPLACED = re.compile(r'!DIExpression\((?:DW_OP_plus_uconst, (\d+))?\)')
_LEAVES_UNSET = re.compile(r'_ZN3pto4Tile.*EC[12]Ev')
_UNALIASED = re.compile(rf' noalias (?:[^,(]|\([^)]*\))*?(%{NAME})[,)]')
_DERIVING = ('getelementptr', 'phi', 'select', 'ptrtoint')


@dataclass(eq=False)
class Tile:
    """One tile of one instance of a variable."""
    number: int
    variable: str
    scope: Scope
    offset: int
    size: int
    address: Address | None = None
    # Whether the debugger finds it by a constant, and not by its address.
    is_numbered: bool = True
    first_places: int = 0

    def is_image(self) -> bool:
        return self.size > WORD


Name = Tile | Made | Join
# The places of another name, or some that are known.
Source = Name | int


class _Record(NamedTuple):
    instruction: Instruction
    value: str
    # The bytes of the variable that it is about.
    start: int
    end: int
    # Whether the value needs no arithmetic.
    is_plain: bool
    # For a variable in memory: the mark of the store, and where start is.
    mark: str
    address: Address | None


class Assignments:
    def __init__(self, program: Program, metadata: Metadata) -> None:
        self._program, self._metadata = program, metadata
        self._variables = program.variables
        self.tiles: list[Tile] = []
        self.made_by: dict[Instruction, list[tuple[Name, list[Source]]]] = \
            defaultdict(list)
        self.joins: dict[Block, list[tuple[Name, list[Source]]]] = \
            defaultdict(list)
        # From these on, an object in memory may have been written.
        self.touched_by: dict[Instruction, list[Tile]] = defaultdict(list)
        # Records that ours replace, and those that hide a tile's constant.
        self.replaced: set[Instruction] = set()
        self.hiding: dict[Instruction, list[Tile]] = defaultdict(list)
        # Records of addresses whose memory may lag behind its tile.
        self.misleading: set[Instruction] = set()
        # The objects that a load reads, if no pointer is derived from theirs.
        self.read_by: dict[Instruction, list[Tile]] = defaultdict(list)
        self.results = {value: origin
                        for origin, value in program.values.items()
                        if isinstance(origin, Made)}
        self.scopes = {block: frozenset[Scope]().union(*(
            metadata.scopes(location) for location in {
                instruction.attached('dbg') for instruction in block.code}))
            for block in program.order}
        self._where = {instruction: (block, position)
                       for block in program.order
                       for position, instruction in enumerate(block.code)}
        self._definitions = {item.result: item for item in self._where
                             if item.result}
        self._steps = {value for step in program.all_steps()
                       for value in step.results}
        self._image_loads: dict[Address, list[Instruction]] = {}
        for item in self._where:
            if item.opcode == 'load' and IMAGE.match(item.operands()[0]) and (
                    address := self._variables.address(
                        typed(item.operands()[1]).value)):
                self._image_loads.setdefault(address, []).append(item)
        self._marked: dict[str, list[Instruction]] = defaultdict(list)
        for instruction in self._where:
            if mark := instruction.attached('DIAssignID'):
                self._marked[mark].append(instruction)
        # Of the latest tile: by its poison, each record that has sunk.
        self._sunk: dict[_Record, _Record] = {}
        self._seen: set[Join] = set()
        self._waiting: list[Join] = []
        for (variable, call), records in self._find_records().items():
            self._add_variable(variable, call, records)
        self._follow_memory()
        if program.function.is_optimised:
            self._find_misleading()
        for join in self._waiting:      # which grows
            inputs = list(map(self._source, join.inputs))
            if isinstance(join.at, Block):
                self.joins[join.at].append((join, inputs))
            else:
                self.made_by[join.at].append((join, inputs))

    def _source(self, origin: Origin) -> Source:
        origin = settled(origin)
        if isinstance(origin, Join):
            if origin not in self._seen:
                self._seen.add(origin)
                self._waiting.append(origin)
            return origin
        if not isinstance(origin, Made):
            return tile_table.UNSET * (origin == UNSET)
        if self._program.values.get(origin) not in self._steps \
                and statements.is_statement(origin.instruction):
            dropped = statements.parse(origin.instruction)
            if dropped.bundle.has('view'):
                return self._source(self._variables.origin(dropped.sources[0]))
            return tile_table.UNSET * dropped.bundle.has('spare')
        return origin

    def _read_record(self, instruction: Instruction,
                     operands: list[str]) -> _Record:
        value, variable, expression = operands[:3]
        start, size = 0, self._metadata.size(
            self._metadata.field(variable, 'type'))
        if fragment := _FRAGMENT.search(expression):
            start, size = int(fragment[1]) // 8, int(fragment[2]) // 8
        expression = _FRAGMENT.sub('', expression)
        mark, pointer, arithmetic = operands[3:6] if len(operands) > 4 \
            else ('', value if instruction.opcode == '#dbg_declare' else '',
                  expression)
        address = None
        if pointer.startswith('ptr ') \
                and (offset := _DISPLACED.fullmatch(arithmetic)) \
                and (base := self._variables.address(typed(pointer).value)):
            address = Address(base.variable, base.offset + int(offset[1] or 0))
        return _Record(instruction,
                       '' if value[0] == '!' else typed(value).value, start,
                       start + size, expression == _PLAIN, mark, address)

    def _find_records(self) -> dict[Scope, list[_Record]]:
        """By the variable, and the call that it is inlined at."""
        metadata = self._metadata
        found: dict[Scope, list[_Record]] = {
            (variable, call): [] for scope, call
            in sorted(frozenset[Scope]().union(*self.scopes.values()))
            for variable in metadata.items(scope, 'retainedNodes')
            if metadata.tiles_in(variable)}
        for instruction in self._where:
            if instruction.opcode in _RECORDS:
                operands = split(instruction.rest[1:])
                if metadata.tiles_in(operands[1]):
                    call = metadata.field(operands[-1], 'inlinedAt')
                    found.setdefault((operands[1], call), []).append(
                        self._read_record(instruction, operands))
        return found

    def _declares(self, record: _Record) -> bool:
        return record.instruction.opcode == '#dbg_declare' or any(
            store.opcode == 'alloca' for store in self._marked[record.mark])

    def _add_variable(self, variable: str, call: str,
                      records: list[_Record]) -> None:
        metadata = self._metadata
        is_parameter = bool(metadata.field(variable, 'arg'))
        for offset, size in metadata.tiles_in(variable):
            own = [record for record in records
                   if record.start < offset + size and offset < record.end]
            room = next(filter(self._declares, own), None)
            if not room.address if room else any(
                    'DW_OP_deref' in item.instruction.rest for item in own):
                continue        # it is in the memory of another function
            scope = metadata.field(variable, 'scope'), call
            tile = Tile(len(self.tiles), variable, scope, offset, size)
            self.tiles.append(tile)
            if room and room.address and room.start <= offset:
                tile.address = Address(
                    room.address.variable,
                    room.address.offset + offset - room.start)
                # The optimiser gives several variables one address.
                tile.is_numbered = self._program.function.is_optimised
            if own and not is_parameter:
                tile.first_places = self._unset(tile)
            self._sunk = {
                poison: record for record in own
                if (poison := self._left_behind(record, own))}
            for record in own:
                self._add_record(tile, record, own, is_parameter)

    @staticmethod
    def _unset(tile: Tile) -> int:
        return tile_table.UNSET | IN_MEMORY * bool(
            tile.is_image() and tile.address)

    def _add_record(self, tile: Tile, record: _Record, own: list[_Record],
                    is_parameter: bool) -> None:
        instruction = record.instruction
        declares = self._declares(record)
        if tile.offset <= record.start and record.end <= tile.offset \
                + tile.size and (tile.is_numbered or not declares):
            self.replaced.add(instruction)
        elif tile.is_numbered:
            self.hiding[instruction].append(tile)
        stores = [store for store in self._marked[record.mark]
                  if tile.address]
        block, position = self._where[instruction]
        if declares and not is_parameter:
            if not self._program.function.is_optimised:
                self._assign(instruction, tile, self._unset(tile))
        elif declares or any(self._where[store][0] is block
                             and self._where[store][1] < position
                             for store in stores):
            if tile.is_image():
                self._assign(instruction, tile, IN_MEMORY | SET)
        else:
            self.made_by[instruction].append(
                (tile, self._sources(tile, record, own)))
        for store in stores * (tile.is_image() and not declares):
            self._assign(store, tile, IN_MEMORY | SET)

    def _assign(self, at: Instruction, tile: Tile, source: Source) -> None:
        self.made_by[at].append((tile, [source]))

    def _value(self, tile: Tile, record: _Record) -> Source:
        if not record.is_plain or record.start > tile.offset \
                or not record.value.startswith('%'):
            return 0
        return self._source(self._variables.origin(
            record.value, tile.offset - record.start))

    def _sources(self, tile: Tile, record: _Record,
                 own: list[_Record]) -> list[Source]:
        """The optimiser sinks an instruction to the block that uses it.

        It takes a record along, even past later ones, and leaves poison.
        """
        if record.value == 'undef':     # either still unset, or lost
            return [tile, tile_table.UNSET]
        if record.value == 'poison':
            return [self._value(tile, self._sunk.get(record, record))]
        if record in self._sunk.values():
            return [tile]
        if self._may_have_sunk(record):
            earlier = [item.value == 'poison'
                       for item in own[:own.index(record)]]
            if (True, False) in itertools.pairwise(earlier):
                return [tile, self._value(tile, record)]
        return [self._value(tile, record)]

    def _may_have_sunk(self, record: _Record) -> bool:
        definition = self._definitions.get(record.value)
        if not definition:
            return False
        block, position = self._where[definition]
        origin = self._variables.origin(record.value)
        if isinstance(origin, Made) and origin.instruction.opcode != 'load':
            may_move = self._where[origin.instruction][0] is not block
        else:
            # A select may since have become a phi, in a block of ours.
            may_move = definition.opcode != 'phi' \
                or block.label.startswith('%pto.')
        return may_move and definition.opcode != 'call' \
            and record.instruction in self._records_at(block, position + 1)

    def _left_behind(self, record: _Record,
                     own: list[_Record]) -> _Record | None:
        """The poison where it stood, if that is certain."""
        if not self._may_have_sunk(record):
            return None
        origin = self._variables.origin(record.value)
        if not isinstance(origin, Made):
            return None
        block, start = self._where[origin.instruction]
        found = [item for item in own if item.value == 'poison'
                 and self._where[item.instruction][0] is block
                 and self._where[item.instruction][1] > start]
        if len(found) != 1:
            return None
        between = block.code[start + 1:self._where[found[0].instruction][1]]
        return None if any(map(statements.is_statement, between)) else found[0]

    @staticmethod
    def _records_at(block: Block, start: int) -> list[Instruction]:
        end = start
        while block.code[end].opcode in _RECORDS:
            end += 1
        return block.code[start:end]

    def _follow_memory(self) -> None:
        rooms: dict[str, list[Tile]] = defaultdict(list)
        for tile in self.tiles:
            if tile.address:
                rooms[tile.address.variable].append(tile)
        for block, position, start, size in self._variables.writes():
            for tile in rooms.get(start.variable, ()):
                if tile.address and not tile.is_image() \
                        and 0 <= tile.address.offset - start.offset < size:
                    self._assign(block.code[position], tile, self._source(
                        self._variables.content(tile.address, block,
                                                position + 1)))
        users: dict[str, list[Instruction]] = defaultdict(list)
        for instruction in self._where if rooms else ():
            if instruction.opcode[0] != '#' and instruction.opcode != 'load':
                for name in rooms.keys() & re.findall(f'%{NAME}',
                                                      instruction.rest):
                    users[name].append(instruction)
        for name, tiles in rooms.items():
            for tile in tiles:
                self._follow_lifetime(tile, users[name])

    def _find_misleading(self) -> None:
        """The optimiser drops stores to memory that no other code can see.

        Only for a variable of the function's own does it leave a record.
        """
        private = set(_UNALIASED.findall(self._program.function.heading))
        loaded = {address.variable for address in self._image_loads}
        unnamed = loaded - {tile.address.variable for tile in self.tiles
                            if tile.address}
        for instruction in self._where:
            if instruction.opcode in _RECORDS \
                    and instruction.rest.startswith('(ptr '):
                value, variable, *_ = split(instruction.rest[1:])
                pointer = typed(value).value
                address = self._variables.address(pointer)
                if self._metadata.leads_to_tiles(variable) and (
                        address.variable in unnamed if address
                        else pointer in private):
                    self.misleading.add(instruction)

    def _follow_lifetime(self, tile: Tile, users: list[Instruction]) -> None:
        # Such a pointer may be made before the lifetime starts.
        is_derived = any(user.opcode in _DERIVING for user in users)
        if tile.address and not is_derived:
            for load in self._image_loads.get(tile.address, ()):
                self.read_by[load].append(tile)
        for user in users:
            callee = user.callee() if user.opcode in ('call', 'invoke') else ''
            if callee.startswith('llvm.lifetime'):
                tile.first_places &= ~IN_MEMORY
                self._assign(user, tile, 0 if '.end' in callee else IN_MEMORY
                             if is_derived and tile.is_image()
                             else self._unset(tile))
            elif tile.is_image() and not _LEAVES_UNSET.fullmatch(callee):
                self.touched_by[user].append(tile)
