# SPDX-License-Identifier: GPL-2.0-or-later
"""Backtraces through code that has no call-frame information.

GDB would look for a RISC-V prologue.  Here a function either has an FENTRY
frame, or keeps its return address in ra.
"""

import functools
import itertools
import os
import re
import struct
from typing import NamedTuple

import gdb
import gdb.unwinder

from .. import elf
from ..host import read_bytes
from .code import Code, describe
from .registers import GPRS

_FENTRY = re.compile(r'FENTRY \[(\w+) ~ (\w+)\], sp!, (\w+)')
_FRAME_LENGTH = 4
_FRAME_END = ('FRET', 'FEXIT')
_OTHER_END = re.compile(r'FENTRY|acre|\S*BSTART\S* RET')
# A frame saves a range of these, which wraps around.
_SAVEABLE = GPRS[2:]
_SLOT = 8
_CALLEE_SAVED = ['sp', 'ra', *(f's{n}' for n in range(9))]
_MAX_INSTRUCTIONS = 512
_MAX_LABELS = 64
_CIE = 0xffffffff


class _FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


@functools.cache
def _described(objfile: gdb.Objfile) -> list[range]:
    """The code that a file's .debug_frame covers."""
    path = objfile.filename or ''
    data = read_bytes(path) if os.path.isfile(path) else b''
    image = elf.Elf(data) if elf.is_elf(data) else None
    table = b''.join(image.contents(section) for section in image.sections
                     if section.name == '.debug_frame') if image else b''
    ranges, offset = [], 0
    while offset < len(table):
        length, kind = struct.unpack_from('<II', table, offset)
        if kind != _CIE:
            start, size = struct.unpack_from('<QQ', table, offset + 8)
            ranges.append(range(start, start + size))
        offset += 4 + length
    # The linker leaves those of discarded functions at address 0.
    return [found for found in ranges if found.start]


def _label_before(address: int) -> int | None:
    found = re.search(r'<.*?(?:\+(\d+))?>$', describe(address))
    return address - int(found[1] or 0) if found else None


class _Unwinder(gdb.unwinder.Unwinder):  # type: ignore[name-defined, misc]
    def __init__(self, code: Code) -> None:
        super().__init__('PTO')
        self._code = code

    def _ends_a_frame(self, address: int) -> bool:
        for text in itertools.islice(self._code.following(address),
                                     _MAX_INSTRUCTIONS):
            if text.startswith(_FRAME_END) or _OTHER_END.match(text):
                return text.startswith(_FRAME_END)
        return False

    def _function(self, label: int) -> int:
        """A label belongs to an earlier FENTRY if its code leads to FRET."""
        earlier: int | None = label
        for _ in range(_MAX_LABELS if self._ends_a_frame(label) else 0):
            if earlier is None:
                break
            if _FENTRY.match(self._code.at(earlier).text):
                return earlier
            earlier = _label_before(earlier - 1) if earlier else None
        return label

    def _follows_fexit(self, frame: gdb.PendingFrame) -> bool:
        places = (int(frame.read_register(name)) - _FRAME_LENGTH
                  for name in ('tpc', 'bpc'))
        return not frame.level() and any(
            place > 0 and self._code.at(place).text.startswith('FEXIT')
            for place in places)

    def _unwind(self, frame: gdb.PendingFrame, pc: int,
                function: int) -> gdb.UnwindInfo:
        word = gdb.lookup_type('unsigned long')
        values = {name: frame.read_register(name) for name in _CALLEE_SAVED}
        fentry = _FENTRY.match(self._code.at(function).text)
        if fentry and pc > function and not self._follows_fexit(frame):
            values['sp'] = top = values['sp'].cast(word) + int(fentry[3], 0)
            first, last = map(_SAVEABLE.index, fentry.group(1, 2))
            for slot in range((last - first) % len(_SAVEABLE) + 1):
                name = _SAVEABLE[(first + slot) % len(_SAVEABLE)]
                if name in values:
                    values[name] = (top - _SLOT * (slot + 1)).cast(
                        word.pointer()).dereference()
        outermost = describe(function).endswith('<_start>')
        values['pc'] = gdb.Value(0) if outermost else values['ra']
        caller = frame.create_unwind_info(
            _FrameId(values['sp'], gdb.Value(function)))
        for name, value in values.items():
            if not value.is_optimized_out:
                caller.add_saved_register(name, value)
        return caller

    def __call__(self, frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        pc = int(frame.read_register('pc'))
        inside = (pc - (frame.level() > 0)) % 2**64
        if any(inside in found for objfile in gdb.objfiles()
               for found in _described(objfile)):
            return None
        label = _label_before(inside)
        try:
            return None if label is None else self._unwind(
                frame, pc, self._function(label))
        except gdb.MemoryError:
            return None


def install(code: Code) -> None:
    gdb.unwinder.register_unwinder(None, _Unwinder(code))
