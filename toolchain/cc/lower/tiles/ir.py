# SPDX-License-Identifier: GPL-2.0-or-later
"""As much of the text of LLVM IR as it takes to follow tiles."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

NAME = r'(?:[-\w.$]+|"[^"]*")'
DEFINITION = re.compile(rf'(?ms)^(define [^@\n]*@({NAME})[^\n]*)\n(.*?)\n}}$')
# The elements of a C++ tile. No other program has a use for such a vector.
IMAGE = re.compile(r'<(\d+) x fp128>')
WORD = 8

# What continues an instruction is indented further, or is a closing bracket.
_NEXT_INSTRUCTION = re.compile(r'\n+(?=  [^ \]]|    #dbg|\S)')
_INSTRUCTION = re.compile(rf'(?s) +(?:(%{NAME}) = )?(?:\w*tail )?([#\w]+) ?'
                          r'(.*?)((?:, ![\w.]+ !\d+)*)')
_TOKEN = re.compile(r'"[^"]*"|[][(){}<>,]')
_LABEL = re.compile(rf'label (%{NAME})')
_SCALAR_TYPE = re.compile(rf'%{NAME}|\w+')
_STRUCTURE = re.compile(rf'(?m)^(%{NAME}) = type (.*)')
_SEQUENCE = re.compile(r'[<[](\d+) x (.*)[]>]')
_FLAGS = re.compile(r'((volatile|atomic|inbounds|nuw|nusw|nsw|nnan|ninf|nsz'
                    r'|arcp|contract|afn|reassoc|fast) )*')
_ATTRIBUTES = re.compile(r'((noundef|nonnull|signext|zeroext|align \d+'
                         r'|dereferenceable\w*\(\d+\)) )*')
_SIZES = {'ptr': 8, 'half': 2, 'bfloat': 2, 'float': 4, 'double': 8,
          'fp128': 16}


def split(text: str) -> list[str]:
    """At the outer commas, up to a bracket that closes nothing."""
    parts, start, depth, end = [], 0, 0, len(text)
    for token in _TOKEN.finditer(text):
        depth += (token[0] in '([{<') - (token[0] in ')]}>')
        if depth < 0:
            end = token.start()
            break
        if token[0] == ',' and not depth:
            parts.append(text[start:token.start()].strip())
            start = token.end()
    return [*parts, text[start:end].strip()] if end else []


class Typed(NamedTuple):
    type: str
    value: str


def typed(text: str) -> Typed:
    """A type, and what follows it and its attributes."""
    if scalar := _SCALAR_TYPE.match(text):
        end = scalar.end()
    else:
        depth = 0
        for token in _TOKEN.finditer(text):
            depth += (token[0] in '([{<') - (token[0] in ')]}>')
            end = token.end()
            if not depth:
                break
    return Typed(text[:end], _ATTRIBUTES.sub('', text[end + 1:], 1))


def integer(text: str) -> int | str:
    return int(text) if text.lstrip('-').isdigit() else text


class Instruction:
    def __init__(self, text: str) -> None:
        match = _INSTRUCTION.fullmatch(text)
        assert match
        self.text = text
        self.result, self.opcode, self.rest, self.metadata = match.groups('')

    def operands(self) -> list[str]:
        return split(_FLAGS.sub('', self.rest, 1))

    def attached(self, kind: str) -> str:
        """The number of its metadata of this kind, if it has any."""
        match = re.search(rf'!{kind} (!\d+)', self.metadata)
        return match[1] if match else ''

    def callee(self) -> str:
        """Empty for an asm statement, or a call through a pointer."""
        match = re.search(rf' asm |([@%])({NAME})\(', self.rest)
        return match[2] if match and match[1] == '@' else ''

    def arguments(self) -> list[Typed]:
        match = re.search(rf'[@%]{NAME}\(|"[^"]*", "[^"]*"\(', self.rest)
        return list(map(typed, split(self.rest[match.end():]))) if match \
            else []

    def incoming(self) -> dict[str, str]:
        """The value of a phi, by the label of the predecessor."""
        first, *others = self.operands()
        pairs = (split(pair[1:]) for pair in (typed(first).value, *others))
        return {label: value for value, label in pairs}


@dataclass(eq=False)
class Block:
    label: str
    code: list[Instruction] = field(default_factory=list)
    successors: list['Block'] = field(default_factory=list)
    # Only those that control can reach.
    predecessors: list['Block'] = field(default_factory=list)

    def targets(self) -> Counter[str]:
        return Counter(_LABEL.findall(self.code[-1].rest))


def _in_flow_order(entry: Block) -> list[Block]:
    """Reverse postorder: but for loops, a block follows its predecessors."""
    order = []
    seen = {entry}
    path = [(entry, reversed(entry.successors))]
    while path:
        block, successors = path[-1]
        following = next((item for item in successors if item not in seen),
                         None)
        if following:
            seen.add(following)
            path.append((following, reversed(following.successors)))
        else:
            order.append(block)
            path.pop()
    return order[::-1]


class Function:
    def __init__(self, heading: str, body: str, is_optimised: bool) -> None:
        self.heading = heading
        self.is_optimised = is_optimised
        # The first block takes the number after those of the parameters.
        unnamed = len(re.findall(r' %\d+[,)]', heading))
        self.blocks: list[Block] = [Block(f'%{unnamed}')] * (body[0] == ' ')
        for text in _NEXT_INSTRUCTION.split(body):
            if text[0] == ' ':
                self.blocks[-1].code.append(Instruction(text))
            elif label := re.match(NAME, text):
                self.blocks.append(Block('%' + label[0]))
        self._numbers = itertools.count()
        self._link()

    def _link(self) -> None:
        labelled = {block.label: block for block in self.blocks}
        for block in self.blocks:
            block.successors = [labelled[label] for label in block.targets()]
            block.predecessors = []
        self.order = _in_flow_order(self.blocks[0])
        for block in self.order:
            for successor in block.successors:
                successor.predecessors.append(block)

    def new_name(self) -> str:
        return f'%pto.{next(self._numbers)}'

    def branch_for(self, selects: set[Instruction]) -> None:
        """Make each of these a branch and a phi."""
        blocks: list[Block] = []
        for block in self.blocks:
            original, code, block.code = block, block.code, []
            for instruction in code:
                if instruction not in selects:
                    block.code.append(instruction)
                    continue
                test, *choices = instruction.operands()
                yes, no = map(typed, choices)
                side, join = Block(self.new_name()), Block(self.new_name())
                block.code.append(Instruction(
                    f'  br {test}, label {side.label}, label {join.label}'))
                side.code.append(Instruction(f'  br label {join.label}'))
                join.code.append(Instruction(
                    f'  {instruction.result} = phi {yes.type} [ {yes.value}, '
                    f'{side.label} ], [ {no.value}, {block.label} ]'))
                blocks += block, side
                block = join
            blocks.append(block)
            if block is not original:
                self._rename_predecessor(original, block.label)
        self.blocks = blocks
        self._link()

    @staticmethod
    def _rename_predecessor(block: Block, label: str) -> None:
        for successor in block.successors:
            for phi in successor.code:
                if phi.opcode != 'phi':
                    break
                phi.text, phi.rest = (
                    text.replace(f', {block.label} ]', f', {label} ]')
                    for text in (phi.text, phi.rest))


class _Layout(NamedTuple):
    size: int
    alignment: int
    members: list[tuple[str, int]]


class Types:
    """Where the parts of a module's structures and arrays lie."""

    def __init__(self, module: str) -> None:
        self._structures = dict(_STRUCTURE.findall(module))
        self._layouts: dict[str, _Layout] = {}

    def _lay_out(self, name: str) -> _Layout:
        name = self._structures.get(name, name)
        if sequence := _SEQUENCE.fullmatch(name):
            element = self._layout(sequence[2])
            size = int(sequence[1]) * element.size
            return _Layout(size, element.alignment if name[0] == '[' else size,
                           [])
        if '{' not in name:
            size = _SIZES.get(name) or (int(name[1:]) + 7) // 8
            size = 1 << (size - 1).bit_length()
            return _Layout(size, min(size, 16), [])
        size, alignment, members = 0, 1, []
        for member in split(name.partition('{')[2]):
            layout = self._layout(member)
            if name[0] != '<':
                size += -size % layout.alignment
                alignment = max(alignment, layout.alignment)
            members.append((member, size))
            size += layout.size
        return _Layout(size + -size % alignment, alignment, members)

    def _layout(self, name: str) -> _Layout:
        if name not in self._layouts:
            self._layouts[name] = self._lay_out(name)
        return self._layouts[name]

    def size(self, name: str) -> int:
        return self._layout(name).size

    def offset(self, name: str, indices: list[int]) -> int:
        offset = 0
        for index in indices:
            if sequence := _SEQUENCE.fullmatch(name):
                name, step = sequence[2], index * self.size(sequence[2])
            else:
                name, step = self._layout(name).members[index]
            offset += step
        return offset
