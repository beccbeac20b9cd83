# SPDX-License-Identifier: GPL-2.0-or-later
"""The registers that a function may take and return, from its LLVM IR.

The assembly does not say, and without this every argument register would
seem to be live before every call.
"""

import re
from typing import NamedTuple

from .ops import ARGUMENTS

_HEADING = re.compile(r'(?m)^(?:define|declare) ([^@\n]*)@([\w.$]+)\((.*)\)')
# What needs more than one register, or leaves their number open.
_WIDE = re.compile(r'[{[<%](?!\d+[,)])|\.\.\.|[ip]128')


class Signature(NamedTuple):
    """Each is an upper bound."""
    arguments: tuple[str, ...] = ARGUMENTS
    results: tuple[str, ...] = ARGUMENTS[:2]


UNKNOWN = Signature()


def read_signatures(ir: str) -> dict[str, Signature]:
    signatures = {}
    for result, name, parameters in _HEADING.findall(ir):
        count = len(ARGUMENTS) if _WIDE.search(f'{parameters})') \
            else parameters.count(',') + bool(parameters)
        results = 0 if result.endswith('void ') \
            else 2 if _WIDE.search(result) else 1
        signatures[name] = Signature(ARGUMENTS[:count], ARGUMENTS[:results])
    return signatures
