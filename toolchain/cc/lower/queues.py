# SPDX-License-Identifier: GPL-2.0-or-later
"""Values that live and die within a block may go to the T and U queues.

That makes code smaller, but slower: the emulator puts a queue that has moved
in order at each branch. So for speed only a block that needs one has any.
"""

from .ops import Block, Op

_DEPTH = 4
_NAMES = [[f'{queue}#{age}' for age in range(_DEPTH + 1)] for queue in 'tu']


def use_queues(block: Block, for_size: bool) -> None:
    """Work backwards, since no push disturbs a value that is made later."""
    ops = block.ops
    if not for_size and not any(register[0] == '%'
                                for op in ops for register in op.dst):
        return
    pinned = {'zero', *block.live_out}
    # Each read's place, its operand, and the later pushes to each queue.
    reads: dict[str, list[tuple[int, int, tuple[int, int]]]] = {}
    pushes = 0, 0
    sources: dict[int, list[str]] = {}

    def place(register: str) -> str:
        nonlocal pushes
        uses = reads.pop(register, None)
        if register in pinned:
            if register != 'zero' and register != 'sp':
                pinned.remove(register)
            return register
        if not uses:
            return 'zero' if register[0] == '%' else register
        later = uses[0][2]
        if pushes[0] - later[0] < _DEPTH:
            queue, pushes = 0, (pushes[0] + 1, pushes[1])
        elif pushes[1] - later[1] < _DEPTH:
            queue, pushes = 1, (pushes[0], pushes[1] + 1)
        else:
            assert register[0] != '%', 'an expansion has too many temporaries'
            return register
        for at, operand, later in uses:
            if at not in sources:
                sources[at] = list(ops[at].src)
            sources[at][operand] = _NAMES[queue][pushes[queue] - later[queue]]
        return 'tu'[queue]

    # The results of each operation that has any in a queue.
    results: dict[int, tuple[str, ...]] = {}
    for at in range(len(ops) - 1, -1, -1):
        op = ops[at]
        if op.name == 'keep':
            pinned.update(op.src)
            continue
        if dst := op.dst:
            placed = (place(dst[0]),) if len(dst) == 1 \
                else tuple(map(place, dst[::-1]))[::-1]
            if placed != dst:
                results[at] = placed
        for operand, register in enumerate(op.src):
            reads.setdefault(register, []).append((at, operand, pushes))
    for at in results.keys() | sources.keys():
        op = ops[at]
        ops[at] = Op(op.name, results.get(at, op.dst),
                     tuple(sources.get(at, op.src)), op.imm, op.width, op.mod,
                     op.shift, op.text, op.scope)
