# SPDX-License-Identifier: GPL-2.0-or-later
"""Constants that RISC-V keeps in registers become PTO's immediates.

A RISC-V branch takes none, and other instructions only 12 bits, so clang
loads them beforehand, often outside the loop.
"""

import heapq
from collections.abc import Callable

from ...asm.expr import signed
from .ops import (ALU, COMPARISONS, INVERSE, LONG_IMMEDIATE, LOST_IN_CALL,
                  REGISTERS, Block, Kind, Op, fits)

_FOLD: dict[str, Callable[[int, int], int]] = {
    'mv': lambda value, _: value,
    'addi': lambda value, imm: value + imm,
    'addiw': lambda value, imm: signed(value + imm, 32),
    'slli': lambda value, imm: value << imm,
    'srli': lambda value, imm: value % (1 << 64) >> imm,
}


def _is_one_instruction(value: int) -> bool:
    return -1 << 31 <= value < 1 << 32 or not value & 0xffffffff


def _compare_with(op: Op, source: str, value: int, swapped: bool) -> Op:
    family, test = COMPARISONS[op.name]
    unsigned = test[-1] == 'u'
    if unsigned and value < 0:
        return op
    if swapped and test not in ('eq', 'ne'):
        test, value = INVERSE[test], value + 1
    if not fits(value, LONG_IMMEDIATE, unsigned):
        return op
    return Op(f'{family}.{test}i', op.dst, (source,), value)


def _with_immediate(op: Op, known: dict[str, int]) -> Op:
    left, right = op.src
    swapped = right not in known
    source, value = (right, known[left]) if swapped else (left, known[right])
    if op.name in COMPARISONS:
        return _compare_with(op, source, value, swapped)
    name = op.name
    if name[0] == 's':
        if swapped:
            return op
        name, value = 'add' + name[3:], -value
    if not fits(value, LONG_IMMEDIATE):
        return op
    return Op(name.rstrip('w') + 'i' + 'w' * (name[-1] == 'w'), op.dst,
              (source,), value)


def _fold(ops: list[Op], known: dict[str, int]) -> dict[str, int]:
    """Given the constants before a block, returns those after it."""
    for at, op in enumerate(ops):
        if not known and op.name != 'li':
            continue
        if not known.keys().isdisjoint(op.src):
            if op.name in _FOLD:
                value = signed(_FOLD[op.name](known[op.src[0]], op.imm))
                if op.name != 'mv' and _is_one_instruction(value):
                    op = Op('li', op.dst, imm=value)
            elif (op.name in ALU or op.name in COMPARISONS) \
                    and not (op.mod or op.shift):
                op = _with_immediate(op, known)
            ops[at] = op
        for register in op.dst:
            known.pop(register, None)
        if op.name == 'li':
            known[op.dst[0]] = op.imm
    return known


def _written(block: Block) -> set[str]:
    if block.kind == Kind.ASM:
        return set(REGISTERS)
    return {register for op in block.ops for register in op.dst}


def fold_constants(blocks: list[Block]) -> None:
    made = {block: _fold(block.ops, {}) for block in blocks}
    before: dict[Block, dict[str, int]] = {blocks[0]: {}}
    # In the order of the code, a block seldom has to be seen again.
    numbers = {block: number for number, block in enumerate(blocks)}
    waiting = [0]
    while waiting:
        block = blocks[heapq.heappop(waiting)]
        after = made[block]
        if before[block]:
            written = _written(block)
            after = {register: value
                     for register, value in before[block].items()
                     if register not in written} | after
        if after and block.kind == Kind.CALL:
            after = {register: after[register]
                     for register in after.keys() - LOST_IN_CALL}
        for successor in block.successors:
            known = before.get(successor)
            if known is None or not known.items() <= after.items():
                before[successor] = after if known is None \
                    else dict(known.items() & after.items())
                heapq.heappush(waiting, numbers[successor])
    for block, known in before.items():
        if known:
            _fold(block.ops, dict(known))
