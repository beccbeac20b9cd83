# SPDX-License-Identifier: GPL-2.0-or-later
"""The LLVM fork's spellings of calls and long starts, which PTO reserves.

A call is a jump whose block sets ra, so each has an equal in the ISA.
"""

import re
from collections.abc import Iterable, Iterator

from ..source import Statement

_START = (r'(?i)(?P<size>c\.|hl\.|l\.|)bstart(?P<kind>\.std|\.fp|) '
          r'(?:(?P<how>call|direct|cond),(?P<target>[^,]+)|icall)'
          r'(?:,ra=(?P<back>[^,]+))?')
_FUSED = r'(?i)bstart\.icall\s+(.*)'
_BOUNDARY = r'(?i)((c|hl|l)\.)?(bstart|bstop)|(fentry|fexit|fret|call|ret)\b'


def respelled(mnemonic: str, operands: str,
              has_call_starts: bool) -> list[str]:
    """The statements that one stands for, or none if it is not the fork's."""
    start = re.fullmatch(_START, f'{mnemonic} {operands}')
    if not start:
        return []
    size, kind, target, back = start.group('size', 'kind', 'target', 'back')
    how = (start['how'] or 'icall').lower()
    is_long = size.endswith('l.')
    if not how.endswith('call') and (back or not is_long):
        return []
    if how == 'icall':
        text = f'{"c." * (size == "c.")}bstart{kind} IND'
    elif how == 'call' and kind and not size and has_call_starts:
        text = f'bstart{kind} CALL, {target}'
    else:
        # Only the form that has no kind reaches far.
        keeps_kind = kind == '.fp' and not size
        text = (f'{"c." * (size == "c.")}bstart{kind * keeps_kind} '
                f'{how.replace("call", "DIRECT")}, {target}')
    return [text, *[f'setret {back}'] * bool(back)]


def with_own_targets(statements: Iterable[Statement]) -> Iterator[Statement]:
    """The fork's BSTART.ICALL may set its own target, and follow no block."""
    held: list[Statement] = []
    for statement in statements:
        text = statement.text
        if held and re.match(r'(?i)(c\.)?setc\.tgt\s', text):
            start = held.pop(0)
            yield start._replace(text='C.BSTART.STD IND')
            yield start._replace(text=re.sub(_FUSED, r'c.setret \1',
                                             start.text))
        elif held and not re.match(_BOUNDARY, text):
            held.append(statement)
            continue
        yield from held
        held = [statement] if re.match(_FUSED, text) else []
        if not held:
            yield statement
    yield from held
