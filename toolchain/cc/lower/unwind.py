# SPDX-License-Identifier: GPL-2.0-or-later
"""Call-frame information that holds at every instruction.

clang describes the end of the prologue only, as if the code after it were all
inside the frame.  Here its description follows the flow of control, and each
step of the stack pointer.
"""

import functools
from collections import deque

from ...record import Record
from .frames import stack_step
from .ops import SILENT, Block, Kind, Op

_FRAME_POINTER = 's0'
_NOTHING = Op('note')


class _Frame(Record):
    """The caller's sp is base + offset, and the slots count from there."""
    base: str = 'sp'
    offset: int = 0
    slots: tuple[tuple[str, int], ...] = ()


@functools.cache
def _described(frame: _Frame, directive: str) -> _Frame:
    name, *operands = directive.replace(',', ' ').split()
    if name == '.cfi_def_cfa_offset':
        return frame._replace(offset=int(operands[0]))
    if name == '.cfi_def_cfa':
        return frame._replace(base=operands[0], offset=int(operands[1]))
    if name == '.cfi_offset':
        return frame._replace(
            slots=(*frame.slots, (operands[0], int(operands[1]))))
    return frame


def _step(op: Op, previous: Op) -> int:
    """A long one is loaded first, and may be scaled."""
    if op.name in ('add', 'sub') and previous.name == 'li':
        return (previous.imm << op.shift) * (1 if op.name == 'add' else -1)
    return stack_step(op)


def _executed(frame: _Frame, op: Op, previous: Op) -> _Frame:
    if op.name == 'FEXIT':
        return _Frame(offset=op.width)
    if frame.base == 'sp':
        offset = frame.offset - _step(op, previous)
        return frame._replace(offset=offset) if offset else _Frame()
    if op.name == 'ldi' and (op.dst, op.src) == ((_FRAME_POINTER,), ('sp',)):
        return frame._replace(
            base='sp', offset=op.imm - dict(frame.slots)[_FRAME_POINTER])
    return frame


def _change(old: _Frame, new: _Frame) -> list[Op]:
    texts = [f'def_cfa {new.base}, {new.offset}'] * (old[:2] != new[:2])
    texts += (f'restore {slot[0]}' for slot in old.slots
              if slot not in new.slots)
    texts += (f'offset {slot[0]}, {slot[1]}' for slot in new.slots
              if slot not in old.slots)
    return [Op('cfi', text=f'\t.cfi_{text}') for text in texts]


def _follow(block: Block, frame: _Frame) -> _Frame:
    ops = []
    previous = _NOTHING
    for op in block.ops:
        ops.append(op)
        if op.name == 'cfi':
            frame = _described(frame, op.text)
        elif 'sp' in op.dst or frame.base in op.dst:
            frame, old = _executed(frame, op, previous), frame
            ops += _change(old, frame)
        if op.name not in SILENT:
            previous = op
    block.ops = ops
    return frame


def complete_unwind_information(blocks: list[Block]) -> None:
    if not any(op.name == 'cfi' for block in blocks for op in block.ops):
        return
    before: dict[Block, _Frame] = {}
    after: dict[Block, _Frame] = {}
    waiting = deque([(blocks[0], _Frame())])
    while waiting:
        block, frame = waiting.pop()
        if block in before:
            continue
        before[block] = frame
        after[block] = frame = _follow(block, frame)
        for number, successor in enumerate(block.successors):
            # What follows abort() or a trap may belong to another path.
            if block.kind in (Kind.CALL, Kind.SYSTEM) and not number \
                    and successor.labels:
                waiting.appendleft((successor, frame))
            else:
                waiting.append((successor, frame))

    frame = _Frame()
    for block in filter(before.__contains__, blocks):
        if before[block] != frame:
            block.ops[:0] = _change(frame, before[block])
        frame = after[block]
