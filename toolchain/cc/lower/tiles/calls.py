# SPDX-License-Identifier: GPL-2.0-or-later
"""The functions that are known to leave every tile where it is."""

import re
from typing import Callable, Mapping

# clang calls these of its own accord.
_RUNTIME = re.compile(r'mem(cpy|move|set|cmp)|bcmp|__[a-z]+([hsdt][if])+\d?')
_CALLEE = re.compile(r'(?m)^\t(?:call|tail)\t(\S+)')
_DOUBTFUL = re.compile(r'(?im)\.pto\.tile|\bB\.IOT\b|^\t(jalr|jr)\t'
                       r'|#APP\n(?:(?!\t#NO_APP).*\n)*?.*\bcall\b')
_WEAK = re.compile(r'(?m)^\t\.weak\t(\S+)')


def tile_keepers(bodies: Mapping[str, str],
                 unit: str) -> Callable[[str], bool]:
    """bodies has clang's assembly for each function that the unit defines."""
    weak = _WEAK.findall(unit)
    callees = {name: _CALLEE.findall(body) for name, body in bodies.items()
               if name not in weak and not _DOUBTFUL.search(body)}

    def keeps_tiles(name: str) -> bool:
        return name in callees if name in bodies \
            else bool(_RUNTIME.fullmatch(name))

    while doubtful := [name for name, called in callees.items()
                       if not all(map(keeps_tiles, called))]:
        for name in doubtful:
            del callees[name]
    return keeps_tiles
