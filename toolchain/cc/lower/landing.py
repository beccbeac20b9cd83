# SPDX-License-Identifier: GPL-2.0-or-later
"""The way from a call that throws to its landing pad.

No instruction shows it, only the function's exception table.  The labels in
that table keep their places, so its call sites need no change.
"""

import re

from .ops import Block, Kind

_CALL_SITE = (r'\t\.word\t(\.Ltmp\d+)-(\.Ltmp\d+)\b.*\n'
              r'\t\.word\t(\.Ltmp\d+)-\.Lfunc_begin')


class LandingPads:
    def __init__(self, assembly: str, ir: str) -> None:
        # An asm statement throws only with the clobber "unwind".
        self._throwers = [Kind.CALL, *[Kind.ASM] * (' unwind "' in ir)]
        sites = re.findall(_CALL_SITE, assembly) \
            if '-.Lfunc_begin' in assembly else []
        # Labels are as their notes have them.
        self._sites = {f'{start}:': (f'{end}:', f'{pad}:')
                       for end, start, pad in sites}

    def connect(self, blocks: list[Block]) -> None:
        """A pad becomes the last successor of each call that it serves."""
        if not self._sites:
            return
        holder = {op.text: block for block in blocks for op in block.ops
                  if op.name == 'note'}
        end = pad = ''
        for block in blocks:
            for op in block.ops:
                if op.text in self._sites:
                    end, pad = self._sites[op.text]
                elif op.text == end:
                    end = pad = ''
            if pad and block.kind in self._throwers:
                block.successors.append(holder[pad])
