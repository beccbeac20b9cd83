# SPDX-License-Identifier: GPL-2.0-or-later
"""Where the tile that an operand stands for was made.

The optimiser leaves tiles in the IR's values. Without it they lie in local
variables, and are reached through pointers that lie in others. So each word is
traced back, through both, to its origin or to a join of paths that differ.
"""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

from .ir import (IMAGE, WORD, Block, Function, Instruction, Types, integer,
                 typed)
from .statements import is_statement

UNSET = 'unset'
UNKNOWN = 'unknown'
_COPIES = ('llvm.memcpy', 'llvm.memmove', 'memcpy', 'memmove')
_CLEARS = ('llvm.memset', 'memset', 'llvm.lifetime.start')
_NOTHING = ('undef', 'poison', 'null', '0', 'zeroinitializer')
# Each round finds the stores through one more level of pointers.
_MOST_ROUNDS = 8


@dataclass(frozen=True)
class Made:
    """An output of a tile statement, or a C++ tile that is loaded."""
    instruction: Instruction
    output: int


@dataclass(frozen=True)
class Address:
    variable: str
    offset: int


@dataclass(eq=False)
class Join:
    """Of a block's predecessors, or of the two sides of a select."""
    at: Block | Instruction
    inputs: list['Origin'] = field(default_factory=list)
    users: list['Join'] = field(default_factory=list)
    # If set, all paths have turned out to bring this.
    same: 'Origin | None' = None


Origin = Made | Address | Join | str


class _Part(NamedTuple):
    """A word of a value."""
    value: str
    offset: int


class _Content(NamedTuple):
    """A word of a variable, before an instruction of a block."""
    address: Address
    block: Block
    position: int


class _Write(NamedTuple):
    position: int
    start: int
    size: int
    # What its first word is.
    source: _Part | _Content | str


_Word = _Part | _Content
# By block and variable, and for a single word by its offset too.
_Writes = dict[tuple[Block, str, int | None], list[_Write]]


def settled(origin: Origin) -> Origin:
    last = origin
    while isinstance(last, Join) and last.same:
        last = last.same
    while isinstance(origin, Join) and origin.same:
        origin.same, origin = last, origin.same
    return last


def _simplify(joins: list[Join]) -> None:
    while joins:
        join = joins.pop()
        if not join.same:
            brought = set(map(settled, join.inputs)) - {join}
            if len(brought) < 2:
                join.same = brought.pop() if brought else UNSET
                joins += join.users
                if isinstance(join.same, Join):
                    join.same.users += join.users


class Variables:
    def __init__(self, function: Function, types: Types) -> None:
        self._types = types
        self._definitions = {
            instruction.result: (instruction, block, position)
            for block in function.order
            for position, instruction in enumerate(block.code)}
        self._writes: _Writes = {}
        # Where the writes to each variable start.
        self._offsets: dict[str, set[int]] = {}
        self._writers = [
            (instruction, block, position) for block in function.order
            for position, instruction in enumerate(block.code)
            if instruction.opcode == 'store' or instruction.opcode == 'call'
            and instruction.callee().startswith(_COPIES + _CLEARS)]
        for _ in range(_MOST_ROUNDS):
            self._origins: dict[_Word, Origin] = {}
            self._addresses: dict[str, Address | None] = {}
            # What is written to places that cannot be followed.
            self._lost: list[tuple[Instruction, _Write]] = []
            writes = self._find_writes()
            if writes == self._writes:
                break
            self._writes, self._offsets = writes, {}
            for (_, variable, _), some in writes.items():
                self._offsets.setdefault(variable, set()).update(
                    write.start for write in some)

    def origin(self, operand: str, offset: int = 0) -> Origin:
        return self._trace(_Part(operand, offset))

    def writes(self) -> list[tuple[Block, int, Address, int]]:
        """The block, the position, the start and the size of each."""
        return [(block, write.position, Address(variable, write.start),
                 write.size)
                for (block, variable, _), writes in self._writes.items()
                for write in writes]

    def address(self, pointer: str) -> Address | None:
        if pointer not in self._addresses:
            self._addresses[pointer] = None     # it may depend on itself
            origin = self.origin(pointer)
            if isinstance(origin, Address):
                self._addresses[pointer] = origin
        return self._addresses[pointer]

    def escapes(self) -> list[tuple[Instruction, Origin]]:
        """What is stored anywhere but at a known place of a variable."""
        found = []
        for instruction, (_, _, size, source) in self._lost:
            if isinstance(source, _Part):
                found += [(instruction, self._trace(_Part(source.value, at)))
                          for at in range(0, size, WORD)]
            elif isinstance(source, _Content):
                variable = source.address.variable
                start = source.address.offset
                found += [(instruction, self._trace(source._replace(
                    address=Address(variable, at))))
                    for at in self._offsets.get(variable, ())
                    if start <= at < start + size]
        return found

    def content(self, address: Address, block: Block, position: int) -> Origin:
        return self._trace(_Content(address, block, position))

    def _written(self, instruction: Instruction, block: Block, position: int
                 ) -> tuple[str, int, _Part | _Content | str]:
        """The pointer, the size and the source."""
        if instruction.opcode == 'store':
            value, pointer = map(typed, instruction.operands()[:2])
            return (pointer.value, 0 if IMAGE.match(value.type)
                    else self._types.size(value.type), _Part(value.value, 0))
        arguments = [argument.value for argument in instruction.arguments()]
        if instruction.callee().startswith('llvm.lifetime'):
            return arguments[1], int(arguments[0]), UNSET
        size = integer(arguments[2])
        if not isinstance(size, int):
            return arguments[0], 1 << 63, UNKNOWN
        if instruction.callee().startswith(_CLEARS):
            return arguments[0], size, UNSET
        source = self.address(arguments[1])
        return arguments[0], size, \
            _Content(source, block, position) if source else UNKNOWN

    def _find_writes(self) -> _Writes:
        writes: _Writes = {}
        for instruction, block, position in self._writers:
            pointer, size, source = self._written(instruction, block, position)
            if size < WORD:
                continue
            if to := self.address(pointer):
                key = block, to.variable, to.offset if size == WORD else None
                writes.setdefault(key, []).append(
                    _Write(position, to.offset, size, source))
            else:
                self._lost.append((instruction,
                                   _Write(position, 0, size, source)))
        return writes

    def _last_write(self, word: _Content) -> _Write | None:
        found = []
        at = word.address.offset
        for offset in at, None:
            writes = self._writes.get((word.block, word.address.variable,
                                       offset), [])
            count = bisect_left(writes, (word.position,))
            while count:
                count -= 1
                if 0 <= at - writes[count].start < writes[count].size:
                    found.append(writes[count])
                    break
        return max(found, default=None)

    def _before_content(self, word: _Content) -> Origin | _Word | list[_Word]:
        if word.address.variable not in self._offsets:
            return UNSET
        if write := self._last_write(word):
            within, source = word.address.offset - write.start, write.source
            if isinstance(source, _Content):
                return source._replace(address=Address(
                    source.address.variable, source.address.offset + within))
            return source if isinstance(source, str) \
                else source._replace(offset=within)
        if word.position:
            return word._replace(position=0)
        return [_Content(word.address, block, len(block.code))
                for block in word.block.predecessors] or UNSET

    def _displaced(self, operands: list[str]) -> Origin:
        element, pointer, *rest = operands
        base = self.address(typed(pointer).value)
        indices = [index for index in (integer(typed(text).value)
                                       for text in rest)
                   if isinstance(index, int)]
        if not base or len(indices) != len(rest):
            return UNKNOWN
        return Address(base.variable, base.offset + self._types.offset(
            f'[0 x {element}]', indices))

    def _before_part(self, word: _Part) -> Origin | _Word | list[_Word]:
        if word.value not in self._definitions:
            return UNSET if word.value in _NOTHING else UNKNOWN
        instruction, block, position = self._definitions[word.value]
        opcode = instruction.opcode
        if opcode == 'alloca':
            return Address(word.value, 0)
        if is_statement(instruction):
            return Made(instruction, 0)
        if opcode == 'phi':
            incoming = instruction.incoming()
            return [word._replace(value=incoming[before.label])
                    for before in block.predecessors]
        operands = instruction.operands()
        if opcode == 'getelementptr':
            return self._displaced(operands)
        if opcode == 'load':
            if IMAGE.match(operands[0]):
                return Made(instruction, 0)
            source = self.address(typed(operands[1]).value)
            return _Content(Address(source.variable,
                                    source.offset + word.offset),
                            block, position) if source else UNKNOWN
        if opcode == 'select':
            return [word._replace(value=typed(choice).value)
                    for choice in operands[1:]]
        if opcode in ('ptrtoint', 'inttoptr', 'freeze'):
            return word._replace(
                value=typed(operands[0]).value.partition(' to ')[0])
        if opcode in ('extractvalue', 'insertvalue'):
            return self._before_member(word, operands)
        return UNKNOWN

    def _before_member(self, word: _Part, operands: list[str]
                       ) -> Origin | _Word:
        whole = typed(operands[0])
        indices = [int(text) for text in operands if text.isdigit()]
        maker = self._definitions.get(whole.value)
        if maker and is_statement(maker[0]):
            return Made(maker[0], indices[0])
        start = self._types.offset(whole.type, indices)
        if operands[1].isdigit():
            return _Part(whole.value, start + word.offset)
        member = typed(operands[1])
        if 0 <= word.offset - start < self._types.size(member.type):
            return _Part(member.value, word.offset - start)
        return _Part(whole.value, word.offset)

    def _follow(self, word: _Word,
                open_joins: list[tuple[Join, list[_Word]]]) -> Origin:
        """Back to an origin; a new join is left with its inputs to find."""
        passed = []
        while word not in self._origins:
            passed.append(word)
            before = self._before_part(word) if isinstance(word, _Part) \
                else self._before_content(word)
            if isinstance(before, (_Part, _Content)):
                word = before
            elif not isinstance(before, list):
                self._origins[word] = before
            elif len(before) == 1:
                word = before[0]
            else:
                self._origins[word] = join = Join(self._place_of_join(word))
                open_joins.append((join, before))
        self._origins.update(dict.fromkeys(passed, self._origins[word]))
        return self._origins[word]

    def _place_of_join(self, word: _Word) -> Block | Instruction:
        if isinstance(word, _Content):
            return word.block
        instruction, block, _ = self._definitions[word.value]
        return block if instruction.opcode == 'phi' else instruction

    def _trace(self, word: _Word) -> Origin:
        open_joins: list[tuple[Join, list[_Word]]] = []
        origin = self._follow(word, open_joins)
        for join, words in open_joins:      # which grows
            inputs = [settled(self._follow(before, open_joins))
                      for before in words]
            join.inputs = inputs
            for brought in inputs:
                if isinstance(brought, Join):
                    brought.users.append(join)
        _simplify([join for join, _ in open_joins])
        return settled(origin)
