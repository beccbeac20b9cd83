# SPDX-License-Identifier: GPL-2.0-or-later
"""The registers that a function may take and return, from its LLVM IR.

The assembly does not say, and without this every argument register would
seem to be live before every call.
"""

import re

from .ops import ARGUMENTS

_DEFINITION = re.compile(r'\ndefine ([^@\n]*)@([\w.$]+)\(')
# A cast lets a call pass more than the declaration has.
_CALL = r' ([^@"\n]*+)@([\w.$]++)\((.*\))'
# Through a pointer, a call may still turn out to be direct.
_NOT_CALLED = re.compile(r'@"?(?:\\01)?([\w.$]++)(?!\()')
# What may need more than one register.
_WIDE = re.compile(r'[{[<]|%[a-zA-Z_"]|[ip](?:6[5-9]|[7-9]\d|\d\d\d)')
_MOST_RESULTS = 2
# A static function may take one more.
_ARGUMENTS = (*ARGUMENTS, 'x3')


class Signatures:
    """Each answer is an upper bound."""

    def __init__(self, ir: str) -> None:
        self._ir = ir
        definitions = list(_DEFINITION.finditer(ir))
        self._starts = {found[2]: found.end() for found in definitions}
        self._results = {
            found[2]: 0 if found[1].endswith('void ')
            else _MOST_RESULTS if _WIDE.search(found[1]) else 1
            for found in definitions}
        self._arguments = dict.fromkeys(_NOT_CALLED.findall(ir),
                                        len(ARGUMENTS))
        calls = re.findall(f' call{_CALL}', ir)
        if ' invoke ' in ir:
            calls += re.findall(f' invoke{_CALL}', ir)
        for result, name, values in set(calls):
            count = values.count(',') + (values != ')')
            if _WIDE.search(values):
                count = max(count, len(ARGUMENTS))
            elif _WIDE.search(result):
                count += 1      # it may come back through memory
            self._arguments[name] = max(count, self._arguments.get(name, 0))
        self.always_live = ['sp']
        if '"frame-pointer"="' in ir or '@llvm.frameaddress' in ir:
            self.always_live.append('s0')   # callees may follow the frames
        if ' nest ' in ir:
            self.always_live.append('x2')   # the static chain

    def arguments(self, callee: str) -> tuple[str, ...]:
        return _ARGUMENTS[:self._arguments.get(callee, len(ARGUMENTS))]

    def results(self, function: str) -> tuple[str, ...]:
        return ARGUMENTS[:self._results.get(function, _MOST_RESULTS)]

    def may_jump_through_pointer(self, function: str) -> bool:
        start = self._starts.get(function)
        return start is None or bool(re.search(
            r'indirectbr |tail call [^@\n]*(%[\w.]+|\))\(',
            self._ir[start:self._ir.index('\n}', start)]))
