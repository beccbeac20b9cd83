# SPDX-License-Identifier: GPL-2.0-or-later
"""Values that live and die within a block go to the T and U queues."""

from typing import NamedTuple

from .ops import Block

_DEPTH = 4
_QUEUES = 'tu'


class _Read(NamedTuple):
    at: int
    operand: int
    later_pushes: tuple[int, ...]


def use_queues(block: Block) -> None:
    """Work backwards, since no push disturbs a value that is made later."""
    ops = block.ops
    pinned = {'zero', *block.live_out}
    reads: dict[str, list[_Read]] = {}
    pushes = [0] * len(_QUEUES)

    def place(register: str) -> str:
        uses = reads.pop(register, None)
        if register in pinned:
            if register not in ('zero', 'sp'):
                pinned.remove(register)
            return register
        if not uses:
            return 'zero' if register[0] == '%' else register
        for number, queue in enumerate(_QUEUES):
            if pushes[number] - uses[0].later_pushes[number] < _DEPTH:
                pushes[number] += 1
                for at, operand, later_pushes in uses:
                    sources = list(ops[at].src)
                    sources[operand] = \
                        f'{queue}#{pushes[number] - later_pushes[number]}'
                    ops[at] = ops[at]._replace(src=tuple(sources))
                return queue
        assert register[0] != '%', 'an expansion has too many temporaries'
        return register

    for at in range(len(ops) - 1, -1, -1):
        op = ops[at]
        if op.name == 'keep':
            pinned.update(op.src)
            continue
        if op.dst:
            results = tuple(map(place, op.dst[::-1]))[::-1]
            if results != op.dst:
                ops[at] = op._replace(dst=results)
        for operand, register in enumerate(op.src):
            reads.setdefault(register, []).append(
                _Read(at, operand, tuple(pushes)))
