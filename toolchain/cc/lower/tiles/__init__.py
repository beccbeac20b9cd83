# SPDX-License-Identifier: GPL-2.0-or-later
"""The operations of <pto/tile.h> become bundles with relative tile names.

    description   what a tile's C type says
    calls         the calls that a tile survives
    values        which tile each operand means
    names         the hand and the position of each, along every path
    spills        the frame's room for those that are live across a call
    bundles       the header of each operation
"""

import re
from typing import Callable

from ..ops import REGISTERS, Block, Kind, Op, Unsupported
from .bundles import MARKER
from .calls import tile_keepers
from .names import Flow, best_naming
from .spills import with_room
from .values import LiveAcrossCall, Values, is_tile_statement

__all__ = ['MARKER', 'LiveAcrossCall', 'name_tiles', 'tile_keepers',
           'with_room']


def _in_flow_order(entry: Block) -> list[Block]:
    """Reverse postorder: but for loops, a block follows its predecessors."""
    order = []
    seen = {entry}
    path = [(entry, iter(entry.successors))]
    while path:
        block, successors = path[-1]
        following = next((item for item in successors if item not in seen),
                         None)
        if following:
            seen.add(following)
            path.append((following, iter(following.successors)))
        else:
            order.append(block)
            path.pop()
    return order[::-1]


def _statement(lines: list[str]) -> Op:
    text = '\n'.join('\t' + line for line in lines)
    return Op('asm', src=tuple(word for word in re.findall(r'\w+', text)
                               if word in REGISTERS), text=text)


def name_tiles(blocks: list[Block], keeps_tiles: Callable[[str], bool],
               new_label: Callable[[], str]) -> int:
    """Adds blocks where tiles have to be copied. Returns the bytes spilled."""
    first: dict[Block, Op | None] = {}
    last: dict[Block, Op | None] = {}
    place = None
    for block in blocks:
        first[block] = place
        for op in block.ops:
            place = op if op.name == 'loc' else place
        last[block] = place

    naming = best_naming(Flow(Values(_in_flow_order(blocks[0]), first,
                                     keeps_tiles)))
    if naming.crowded:
        raise Unsupported('too many tiles are live here for three hands',
                          last[naming.crowded])

    result, detours = [], []
    for block, following in zip(blocks, blocks[1:]):
        result.append(block)
        if block.ops and is_tile_statement(block.ops[-1]):
            if code := naming.step_code.get(block):
                block.ops[-1] = _statement(code)
            else:
                block.kind = Kind.FALL
                block.ops.pop()
        for number, successor in enumerate(block.successors):
            if not (code := naming.edge_code.get((block, successor))):
                continue
            copies = Block(Kind.ASM, ops=[_statement(code)],
                           successors=[successor])
            if successor is following and not number \
                    and block.kind not in (Kind.DIRECT, Kind.INDIRECT):
                result.append(copies)
            elif block.target in successor.labels:
                jump = Block(Kind.DIRECT, block.target, successors=[successor])
                block.target = new_label()
                copies.labels, copies.successors = [block.target], [jump]
                copies.ops[:0] = [Op('note', text=f'{block.target}:'),
                                  *filter(None, [last[block]])]
                detours += [copies, jump]
            else:
                raise Unsupported('tiles cannot be live across a computed '
                                  'goto or an asm goto', last[block])
            block.successors[number] = copies
    blocks[:-1] = result + detours
    return naming.flow.room
