# SPDX-License-Identifier: GPL-2.0-or-later
"""Errors and warnings about tiles, at their source lines."""

import os
import re
from typing import NamedTuple

from ....host import ROOT
from .ir import Instruction

_NODE = re.compile(r'(?m)^(!\d+) = (?:distinct )?(!DI.*)')
_ESCAPE = re.compile(rb'\\([0-9A-F]{2})')
_OWN_HEADERS = os.path.join(ROOT, 'guest', 'runtime', 'include', '')


class Remark(NamedTuple):
    text: str
    place: Instruction


class Refusal(Exception):
    def __init__(self, text: str, place: Instruction) -> None:
        super().__init__(text)
        self.remark = Remark(text, place)


class Lines:
    """The module's line table, if it has one."""

    def __init__(self, module: str, source: str) -> None:
        self._nodes = dict(_NODE.findall(module))
        self._source = source

    def _field(self, node: str, name: str) -> str:
        match = re.search(rf'\b{name}: (?:"([^"]*)"|([!\w]+))',
                          self._nodes.get(node, ''))
        text = match and (match[1] or match[2]) or ''
        return os.fsdecode(_ESCAPE.sub(lambda code: bytes([int(code[1], 16)]),
                                       os.fsencode(text)))

    def locate(self, place: Instruction) -> str:
        """The innermost line that is the user's own."""
        location = place.attached('dbg')
        while location:
            file = self._field(self._field(location, 'scope'), 'file')
            path = os.path.join(self._field(file, 'directory'),
                                self._field(file, 'filename'))
            line = self._field(location, 'line')
            if line != '0' and not path.startswith(_OWN_HEADERS):
                return f'{path.removeprefix(os.getcwd() + os.sep)}:{line}'
            location = self._field(location, 'inlinedAt')
        return self._source
