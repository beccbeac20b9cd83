# SPDX-License-Identifier: GPL-2.0-or-later
"""What differs between releases, where the ISA's tables do not say."""

import functools
from typing import NamedTuple

from ....isa import tables

# Each of these is a TMOV, with a range.
SUBVIEW, ASSEMBLE = 'TSUBVIEW', 'TASSEMBLE'
# A smaller tile is not worth a bundle that only frees it.
LEAST_FREED = 1 << 10
_HAND_ENTRIES = 48


class Release(NamedTuple):
    name: str
    # The bytes of live tiles that fit a PE when every mask is 1111.
    capacity: int
    shared_tiles: int
    # The options that it has and another lacks, and what each stands for.
    options: dict[str, str]
    # A source is consumed unless it says otherwise.
    marks_last_uses: bool = False
    # A TMOV takes its shape from its source.
    inherits_shapes: bool = False
    # Most operations take M16 and M32 tiles, and ranges of them.
    computes_on_cells: bool = False

    def has(self, operation: str) -> bool:
        return operation in _operations_of(self.name) \
            or self.computes_on_cells and operation in (SUBVIEW, ASSEMBLE)


RELEASES = {release.name: release for release in (
    Release('0.58.3', 64 << 10, 256, {}, inherits_shapes=True),
    Release('0.59.1', (256 << 10) - _HAND_ENTRIES * LEAST_FREED // 2, 64, {
        'masks': 'execution masks',
        'update': 'atomic TSTORE',
        'truncated': 'TFMOD',
        'integral': 'TROUND',
        'grid': 'TCI_GRID',
        'whole': 'transfer of a whole Shared tile by one PE',
        'part': 'TMOV_INTO',
        'consume': 'last use of a Shared tile',
        'split': 'split of a Shared A',
        'trans_sb': 'trans_sb',
        'max_after': 'max_after',
        'c_scale': 'c_scale',
    }, marks_last_uses=True, computes_on_cells=True))}
OWN_OPTIONS = {name: meaning for release in RELEASES.values()
               for name, meaning in release.options.items()}


@functools.cache
def _operations_of(release: str) -> set[str]:
    return {row[0] for row in tables.rows('tile-ops.def', 'TILE_OP', release)}
