# SPDX-License-Identifier: GPL-2.0-or-later
"""The calls that are known to leave every tile where it is."""

import re
from collections import defaultdict

from .ir import DEFINITION, IMAGE, NAME, Instruction
from .statements import MARKER

CALLS = ('call', 'invoke', 'callbr')
_RUNTIME = re.compile(r'llvm\..*|mem(cpy|move|set|cmp)|bcmp'
                      r'|__[a-z]+([hsdt][if])+\d?')
_CALL = re.compile(rf'(?m)^  (?:%{NAME} = )?(?:\w*tail )?'
                   rf'(?:{"|".join(CALLS)}) .*')
_ASM = re.compile(r' asm [a-z ]*"([^"]*)"')
_SHIFTS = re.compile(rf'(?i){re.escape(MARKER)}|B\.IOT\b|call\b')
_REPLACEABLE = re.compile(r'define (weak|linkonce) ')


def asm_shifts(text: str) -> bool:
    return bool(_SHIFTS.search(text))


class Calls:
    def __init__(self, module: str) -> None:
        functions = DEFINITION.findall(module)
        self._keepers = {name for _, name, _ in functions}
        self._defined = set(self._keepers)
        self.with_tiles = {name for heading, name, body in functions
                           if MARKER in body or IMAGE.search(heading + body)}
        doubtful = list(self.with_tiles)
        callers = defaultdict(list)
        for heading, name, body in functions:
            calls = [] if name in self.with_tiles \
                else list(map(Instruction, _CALL.findall(body)))
            if _REPLACEABLE.match(heading) or any(map(self.shifts, calls)):
                doubtful.append(name)
            for call in calls:
                callers[call.callee()].append(name)
        for name in doubtful:       # which grows
            self._keepers.discard(name)
            doubtful += callers.pop(name, [])

    def shifts(self, call: Instruction) -> bool:
        if asm := _ASM.search(call.rest):
            return asm_shifts(asm[1])
        name = call.callee()
        return name not in self._keepers if name in self._defined \
            else not _RUNTIME.fullmatch(name)
