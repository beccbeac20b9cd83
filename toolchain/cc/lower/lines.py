# SPDX-License-Identifier: GPL-2.0-or-later
"""A line table with one row for each run of code from one source line.

clang adds a row for each column, and GDB stops at all of them when it steps
backwards.
"""

import re

_ROW = (r'\n\t\.loc\t(\d+ \d+) (\d+)((?: \w+logue_\w+)*)'
        r'(?: is_stmt (\d))?(?: discriminator \d+)? *#.*')
_GROUPS = 5


def merge_line_rows(text: str) -> str:
    if '\t.loc\t' not in text:
        return text
    first, *parts = re.split(_ROW, text)
    pieces = [first]
    is_stmt = '1'       # it carries over from one row to the next
    kept: tuple[str, str] | None = None
    for at in range(0, len(parts), _GROUPS):
        line, column, flags, changed, code = parts[at:at + _GROUPS]
        is_stmt = changed or is_stmt
        if line.endswith(' 0') and kept and \
                parts[at + _GROUPS:at + _GROUPS + 1] == [kept[0]]:
            line = kept[0]
        if flags or not kept or line != kept[0] or is_stmt > kept[1]:
            pieces += f'\n\t.loc\t{line} {column}{flags} is_stmt ', is_stmt
            kept = line, is_stmt
        pieces.append(code)
        if '.Lfunc_end' in code:
            kept = None
    return ''.join(pieces)
