# SPDX-License-Identifier: GPL-2.0-or-later
"""What a release's memory model asks of fences and of accesses."""

import re

from ...isa import tables
from ...record import Record
from .ops import LOADS, READS, STORES, WRITES, Op

_ACCESSES = frozenset((
    'atomic', 'conditional', *LOADS, *STORES,
    *(name + form for name in LOADS + STORES
      for form in ('i', 'i.po', 'i.pr', '.pcr'))))
_BOTH = READS | WRITES
# In clang's loops, what was loaded stays in its register until the store.
_RESERVATION = (r'(?s)\tlr\.([wd])(\.aq)?(rl)?\t(\w+), (\(\w+\))\n'
                r'(.*?)\tsc(\.[\w.]+\t\w+), ')


def _under_tso(fence: Op) -> Op | None:
    """Only a load can pass an earlier store."""
    return fence.replace(imm=_BOTH, width=_BOTH) \
        if fence.imm & WRITES and fence.width & READS else None


def _under_release_consistency(fence: Op) -> Op | None:
    """Only stores keep their order."""
    return None if fence.imm == fence.width == WRITES else fence


def _exchanging(loop: re.Match[str]) -> str:
    size, acquires, releases, loaded, address, between, store = loop.groups()
    return ('\tfence\trw, rw\n' * bool(releases)
            + f'\tl{size}\t{loaded}, 0{address}\n'
            + '\tfence\tr, rw\n' * bool(acquires)
            + f'{between}\tcas{store}, {loaded}, ')


_FENCES = {'0.58.3': _under_tso, '0.59.1': _under_release_consistency}


class MemoryModel(Record):
    release: str
    # Of each access that a tile operation or another PE may meet.
    scope: str

    def _has_scopes(self) -> bool:
        return self.scope != 'private' \
            and tables.has_feature(self.release, 'SCOPES')

    def without_reservations(self, assembly: str) -> str:
        """Once an LR has had a scope, the emulator checks every such store."""
        return re.sub(_RESERVATION, _exchanging, assembly) \
            if '\tlr.' in assembly and self._has_scopes() else assembly

    def fenced(self, ops: list[Op]) -> list[Op]:
        """Without the fences that order nothing more."""
        return [kept for op in ops if (
            kept := _FENCES[self.release](op) if op.name == 'fence.d' else op)]

    def scoped(self, ops: list[Op]) -> list[Op]:
        return [_scoped(op, self.scope) for op in ops] \
            if self._has_scopes() else ops


def _scoped(op: Op, scope: str) -> Op:
    """Nothing writes a constant, so its scope is of no matter."""
    return op.replace(scope=scope) if op.name in _ACCESSES \
        and not op.scope and not op.text.startswith('.LCPI') else op
