# SPDX-License-Identifier: GPL-2.0-or-later
"""The registers that a function may take and return, from its LLVM IR.

The assembly does not say, and without this every argument register would
seem to be live before every call.
"""

import re

from .ops import ARGUMENTS

_DEFINITION = re.compile(r'(?m)^define ([^@\n]*)@([\w.$]+)\(')
# A cast lets a call pass more than the declaration has.
_CALL = re.compile(r'(?m)^  (?:%\S+ = )?(?:\w*tail )?(?:call|invoke) '
                   r'[^@"\n]*@([\w.$]+)\((.*\))')
# What may need more than one register.
_WIDE = re.compile(r'[{[<]|%[a-z]|[ip]128')
_MOST_RESULTS = 2


class Signatures:
    """Each answer is an upper bound."""

    def __init__(self, ir: str) -> None:
        self._results = {
            name: 0 if result.endswith('void ')
            else _MOST_RESULTS if _WIDE.search(result) else 1
            for result, name in _DEFINITION.findall(ir)}
        self._arguments: dict[str, int] = {}
        for name, values in _CALL.findall(ir):
            count = len(ARGUMENTS) if _WIDE.search(values) \
                else values.count(',') + (values != ')')
            self._arguments[name] = max(count, self._arguments.get(name, 0))

    def arguments(self, callee: str) -> tuple[str, ...]:
        return ARGUMENTS[:self._arguments.get(callee)]

    def results(self, function: str) -> tuple[str, ...]:
        return ARGUMENTS[:self._results.get(function, _MOST_RESULTS)]
