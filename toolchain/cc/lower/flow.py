# SPDX-License-Identifier: GPL-2.0-or-later
"""A function's blocks, where each leads, and the registers live after it."""

import functools
import re
from collections.abc import Container

from .ops import INVERSE, LOST_IN_CALL, REGISTERS, SAVED, Block, Kind, Op
from .signatures import Signatures

# Each of these is a block by itself.
_ALONE = {'FENTRY': Kind.COMMAND, 'FEXIT': Kind.COMMAND,
          'FRET.STK': Kind.FRET, 'FRET.RA': Kind.FRET, 'asm': Kind.ASM,
          'fence.d': Kind.SYSTEM, 'c.ebreak': Kind.SYSTEM}
_TRANSFERS = {'branch': Kind.COND, 'jump': Kind.DIRECT, 'call': Kind.CALL,
              'return': Kind.RETURN}
_NEVER_FALL = (Kind.DIRECT, Kind.INDIRECT, Kind.RETURN, Kind.FRET)
_BITS = {name: 1 << number for number, name in enumerate(REGISTERS)}
_LOCAL_LABEL = r'\.L\w+'


def _split(ops: list[Op]) -> list[Block]:
    blocks = [Block()]
    for op in ops:
        name = op.name
        # Nothing leads back to the first block.
        if (name == 'label' or name in _ALONE) and (
                len(blocks) == 1 or not blocks[-1].is_empty()):
            blocks.append(Block())
        block = blocks[-1]
        if name == 'label':
            block.labels.append(op.text)
            block.ops.append(Op('note', text=f'{op.text}:'))
        elif name in _ALONE:
            block.kind = _ALONE[name]
            block.ops.append(op)
            blocks.append(Block())
        elif name in _TRANSFERS:
            block.kind = (Kind.INDIRECT if name == 'jump' and not op.text
                          else _TRANSFERS[name])
            block.target = op.text
            blocks.append(Block())
        else:
            block.ops.append(op)
    return blocks


def _undo_long_branches(blocks: list[Block]) -> None:
    """Beyond 4 KiB, RISC-V needs a branch over a jump. PTO does not."""
    for branch, jump, after in zip(blocks, blocks[1:], blocks[2:]):
        if (branch.kind == Kind.COND and branch.target in after.labels
                and jump.kind == Kind.DIRECT and jump.is_empty()
                and jump.target.startswith('.LBB') and not jump.labels):
            test = branch.ops[-1]
            branch.ops[-1] = test.replace(
                name='setc.' + INVERSE[test.name.removeprefix('setc.')])
            branch.target = jump.target
            jump.kind, jump.target = Kind.FALL, ''


def find_blocks(ops: list[Op], in_tables: Container[str]) -> list[Block]:
    """in_tables has the labels of the switch tables."""
    blocks = _split(ops)
    _undo_long_branches(blocks)
    labelled = {label: block for block in blocks for label in block.labels}
    indirect = list(dict.fromkeys(
        block for label, block in labelled.items()
        if label in in_tables or not label.startswith('.LBB')))
    for block, following in zip(blocks, [*blocks[1:], None]):
        if following and block.kind not in _NEVER_FALL:
            block.successors.append(following)
        if block.kind == Kind.INDIRECT:
            block.successors = indirect
        elif block.kind == Kind.ASM:
            block.successors += [
                labelled[target] for target
                in re.findall(_LOCAL_LABEL, block.ops[-1].text)
                if target in labelled]
        elif block.target in labelled:
            block.successors.append(labelled[block.target])
    return blocks


def join_indirect_jumps(blocks: list[Block]) -> None:
    """Lead them through one empty block, or their edges are quadratic."""
    jumps = [block for block in blocks if block.kind == Kind.INDIRECT]
    if len(jumps) > 1:
        junction = Block(successors=jumps[0].successors)
        blocks.insert(blocks.index(jumps[0]) + 1, junction)
        for jump in jumps:
            jump.successors = [junction]


def _needed_by_transfer(block: Block, name: str,
                        signatures: Signatures) -> tuple[str, ...]:
    if block.kind == Kind.CALL:
        return signatures.arguments(block.target)
    if block.kind in (Kind.RETURN, Kind.FRET):
        return signatures.results(name) + SAVED
    if block.kind == Kind.INDIRECT or (block.kind == Kind.DIRECT
                                       and not block.successors):
        return signatures.arguments(block.target) + SAVED
    return ()


@functools.cache
def _bits(registers: tuple[str, ...]) -> int:
    bits = 0
    for register in registers:
        bits |= _BITS.get(register, 0)
    return bits


@functools.cache
def _registers(bits: int) -> frozenset[str]:
    return frozenset([name for name, bit in _BITS.items() if bits & bit])


def find_live_registers(blocks: list[Block], name: str,
                        signatures: Signatures) -> None:
    always = _bits(tuple(signatures.always_live))
    lost_in_call = _bits(tuple(LOST_IN_CALL))
    live_in, live_out, kept = {}, {}, {}
    predecessors: dict[Block, list[Block]] = {block: [] for block in blocks}
    for block in blocks:
        live = live_out[block] = _bits(
            _needed_by_transfer(block, name, signatures))
        written = 0
        for op in reversed(block.ops):
            if op.name == 'cfi':
                if '.cfi_def_cfa s0' in op.text:
                    always |= _BITS['s0']   # the debugger follows it
            elif op.name != 'keep' or op.src is REGISTERS:
                results = _bits(op.dst)
                written |= results
                live = live & ~results | _bits(op.src)
        live_in[block], kept[block] = live, ~written
        for successor in block.successors:
            predecessors[successor].append(block)

    # A block comes here again only with a further register.
    waiting = blocks[:]
    while waiting:
        successor = waiting.pop()
        for block in predecessors[successor]:
            live = live_in[successor] & ~live_out[block]
            if block.kind == Kind.CALL:
                live &= ~lost_in_call
            live_out[block] |= live
            if live & kept[block] & ~live_in[block]:
                live_in[block] |= live & kept[block]
                waiting.append(block)
    for block in blocks:
        block.live_out = _registers(live_out[block] | always)
