# SPDX-License-Identifier: GPL-2.0-or-later
"""Values that live and die within a block go to the T and U queues."""

from .ops import Block, Op

_DEPTH = 4
_NAMES = [[f'{queue}#{age}' for age in range(_DEPTH + 1)] for queue in 'tu']


def use_queues(block: Block) -> None:
    """Work backwards, since no push disturbs a value that is made later."""
    ops = block.ops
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

    for at in range(len(ops) - 1, -1, -1):
        op = ops[at]
        name, dst, src = op[:3]
        if name == 'keep':
            pinned.update(src)
            continue
        if dst:
            results = (place(dst[0]),) if len(dst) == 1 \
                else tuple(map(place, dst[::-1]))[::-1]
            if results != dst:
                ops[at] = Op(name, results, *op[2:])
        for operand, register in enumerate(src):
            reads.setdefault(register, []).append((at, operand, pushes))
    for at, names in sources.items():
        op = ops[at]
        ops[at] = Op(op.name, op.dst, tuple(names), *op[3:])
