# SPDX-License-Identifier: GPL-2.0-or-later
"""Call-frame information that holds at every instruction.

clang describes the prologue only, as if the code after it were all inside the
frame.  Here its description follows the flow of control and ends with the
frame.
"""

from .frames import stack_step
from .ops import Block, Op

# The directives that lead from a function's entry to some point.
_State = tuple[str, ...]


def _cfi(text: str) -> Op:
    return Op('cfi', text=f'\t.cfi_{text}')


def _jump_to(state: _State) -> list[Op]:
    return [_cfi('restore_state'), _cfi('remember_state'),
            *(Op('cfi', text=text) for text in state)]


def _follow(block: Block, state: _State) -> _State:
    ops = []
    for op in block.ops:
        ops.append(op)
        if op.name == 'cfi':
            state += op.text,
        elif op.name == 'FEXIT':
            state = _cfi(f'def_cfa_offset {op.width}').text,
            ops += _jump_to(state)
        elif (step := stack_step(op)) > 0 \
                and not any('def_cfa s0' in text for text in state):
            ops.append(_cfi(f'adjust_cfa_offset {-step}'))
            state += ops[-1].text,
    block.ops = ops
    return state


def complete_unwind_information(blocks: list[Block]) -> None:
    if not any(op.name == 'cfi' for block in blocks for op in block.ops):
        return
    before: dict[Block, _State] = {blocks[0]: ()}
    after: dict[Block, _State] = {}
    waiting = [blocks[0]]
    while waiting:
        block = waiting.pop()
        after[block] = _follow(block, before[block])
        for successor in block.successors:
            if successor not in before:
                before[successor] = after[block]
                waiting.append(successor)

    state: _State = ()
    for block in filter(before.__contains__, blocks):
        if before[block] != state:
            block.ops[:0] = _jump_to(before[block])
        state = after[block]
    entry = blocks[0].ops
    start = next(at for at, op in enumerate(entry) if 'startproc' in op.text)
    entry.insert(start + 1, _cfi('remember_state'))
