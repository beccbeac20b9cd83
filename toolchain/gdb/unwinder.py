# SPDX-License-Identifier: GPL-2.0-or-later
"""Backtraces through code that has no call-frame information.

GDB would look for a RISC-V prologue.  Here a function either makes its frame
in its first instructions, or keeps its return address in ra.  A trap handler
leads to the code that it interrupted.  So too in target-pto/observe/unwind.c.
"""

import contextlib
import functools
import itertools
import os
import re
from typing import NamedTuple

import gdb
import gdb.unwinder

from .. import elf
from ..host import ToolError, read_bytes
from . import dwarf, traps
from .code import Code, describe
from .registers import GPRS, stub_name

_FRAME = re.compile(r'F\S+ \[(\w+) ~ (\w+)\], sp!, (\w+)')
_STACK_STEP = re.compile(r'\S*subi sp, (\w+), ->sp')
_STORE = re.compile(r'\S*sdi (ra|s\d), \[sp, (\w+)]')
_FRAME_LENGTH = 4
_FRAME_END = ('FRET', 'FEXIT')
_RETURN = re.compile(r'acre|\S*BSTART\S* RET')
# A frame saves a range of these, which wraps around.
_SAVEABLE = GPRS[2:]
_SLOT = 8
_CALLEE_SAVED = ['sp', 'ra', *(f's{n}' for n in range(9))]
_MAX_PROLOGUE = 16
_MAX_INSTRUCTIONS = 512
_MAX_LABELS = 64


class _FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


class _Layout(NamedTuple):
    """A frame's size, and how far below its top each register is saved."""
    size: int = 0
    saved: dict[str, int] = {}

    def with_frame(self, text: str) -> '_Layout':
        operands = _FRAME.match(text)
        assert operands
        first, last = map(_SAVEABLE.index, operands.group(1, 2))
        return _Layout(self.size + int(operands[3], 0), self.saved | {
            _SAVEABLE[(first + slot) % len(_SAVEABLE)]:
            self.size + _SLOT * (slot + 1)
            for slot in range((last - first) % len(_SAVEABLE) + 1)})


@functools.cache
def _described(objfile: gdb.Objfile) -> list[range]:
    """The code that a file has call-frame information for."""
    path = objfile.filename or ''
    data = read_bytes(path) if os.path.isfile(path) else b''
    with contextlib.suppress(ToolError), elf.checked(path):
        return dwarf.read_frames(elf.Elf(data)).code
    return []


def _label_before(address: int) -> int | None:
    found = re.search(r'<.*?(?:\+(\d+))?>$', describe(address))
    return address - int(found[1] or 0) if found else None


def _holds(frame: gdb.PendingFrame, name: str, address: int) -> bool:
    value = frame.read_register(name)
    return not value.is_optimized_out and int(value) % 2**64 == address


def _word(number: int) -> gdb.Value:
    return gdb.Value(number).cast(gdb.lookup_type('unsigned long'))


def _caller(frame: gdb.PendingFrame, identity: _FrameId,
            values: dict[str, gdb.Value]) -> gdb.UnwindInfo:
    caller = frame.create_unwind_info(identity)
    for name, value in values.items():
        if not value.is_optimized_out:
            caller.add_saved_register(name, value)
    return caller


def _through(frame: gdb.PendingFrame, trap: traps.Trap) -> gdb.UnwindInfo:
    """Whatever a handler does to sp, its frame is the same, and outermost."""
    numbers = {**dict(zip(map(stub_name, GPRS), trap.gprs)), 'tpc': trap.tpc,
               'pc': traps.SIGNAL_FRAME, traps.RETURN_REGISTER: trap.site,
               traps.IDENTITY_REGISTER: trap.depth}
    identity = _FrameId(_word(-_SLOT * trap.depth), _word(trap.vector))
    return _caller(frame, identity, {
        'traps': trap.older,
        **{name: _word(number) for name, number in numbers.items()}})


class _Unwinder(gdb.unwinder.Unwinder):  # type: ignore[name-defined, misc]
    def __init__(self, code: Code) -> None:
        super().__init__('PTO')
        self._code = code

    def _prologue(self, address: int, pc: int) -> _Layout:
        """What a function has made of its frame by pc."""
        layout = _Layout()
        for _ in range(_MAX_PROLOGUE):
            instruction = self._code.at(address)
            text = instruction.text
            if address >= pc or text.startswith(_FRAME_END) \
                    or _RETURN.match(text):
                break
            if text.startswith('FENTRY'):
                layout = layout.with_frame(text)
            elif step := _STACK_STEP.match(text):
                layout = layout._replace(size=layout.size + int(step[1], 0))
            elif store := _STORE.match(text):
                slot = {store[1]: layout.size - int(store[2], 0)}
                layout = layout._replace(saved=slot | layout.saved)
            address += instruction.length
        return layout

    def _epilogue(self, address: int, limit: int) -> _Layout | None:
        """The frame that the code goes on to end."""
        for text in itertools.islice(self._code.following(address), limit):
            if text.startswith(_FRAME_END):
                return _Layout().with_frame(text)
            if text.startswith('FENTRY') or _RETURN.match(text):
                break
        return None

    def _ending(self, frame: gdb.PendingFrame, pc: int) -> _Layout | None:
        """The newest frame, at or just after the instruction that ends it."""
        bpc, bpcn = map(int, map(frame.read_register, ('bpc', 'bpcn')))
        if any(place > _FRAME_LENGTH and self._code.at(
                place - _FRAME_LENGTH).text.startswith('FEXIT')
               for place in (pc, bpc)):
            return _Layout()
        return self._epilogue(pc, 1) if bpcn in (0, pc) else None

    def _layout(self, frame: gdb.PendingFrame, pc: int,
                label: int | None) -> _Layout:
        layout = _Layout()
        # A wild call leaves nothing to read.
        with contextlib.suppress(gdb.MemoryError):
            if not frame.level() and (ending := self._ending(frame, pc)):
                return ending
            if label is not None:
                layout = self._prologue(label, pc)
            # A label inside a function has no prologue.
            if 'ra' not in layout.saved:
                return self._epilogue(pc, _MAX_INSTRUCTIONS) or layout
        return layout

    def _unwind(self, frame: gdb.PendingFrame, function: int,
                layout: _Layout) -> gdb.UnwindInfo:
        word = gdb.lookup_type('unsigned long')
        values = {name: frame.read_register(name)
                  for name in (*_CALLEE_SAVED, 'traps')}
        values['sp'] = top = values['sp'].cast(word) + layout.size
        for name in values.keys() & layout.saved.keys():
            values[name] = (top - layout.saved[name]).cast(
                word.pointer()).dereference()
        outermost = describe(function).endswith('<_start>')
        values['pc'] = gdb.Value(0) if outermost else values['ra']
        return _caller(frame, _FrameId(top, gdb.Value(function)), values)

    def _find(self, frame: gdb.PendingFrame,
              pc: int) -> gdb.UnwindInfo | None:
        if pc == traps.SIGNAL_FRAME:
            return None
        is_exact = not frame.level() \
            or _holds(frame, traps.RETURN_REGISTER, pc)
        site = (pc - (not is_exact)) % 2**64
        label = _label_before(site)
        trap = traps.newest(frame)
        if trap and (site == trap.vector or label is not None
                     and label == _label_before(trap.vector)
                     and site > trap.vector):
            return _through(frame, trap)
        if any(site in found for objfile in gdb.objfiles()
               for found in _described(objfile)):
            return None
        layout = self._layout(frame, pc, label)
        if 'ra' not in layout.saved:
            # A handler jumped here, if ra is still that of the interrupted.
            if trap and (not is_exact or _holds(
                    frame, 'ra', trap.gprs[GPRS.index('ra')])):
                return _through(frame, trap)
            if not is_exact and label is None:
                return None
        return self._unwind(frame, self._function(label or pc), layout)

    def _function(self, label: int) -> int:
        """A label belongs to an earlier FENTRY if its code leads to FRET."""
        earlier: int | None = label
        has_frame = _label_before(label) is not None \
            and self._epilogue(label, _MAX_INSTRUCTIONS)
        for _ in range(_MAX_LABELS if has_frame else 0):
            if earlier is None:
                break
            if self._code.at(earlier).text.startswith('FENTRY'):
                return earlier
            earlier = _label_before(earlier - 1) if earlier else None
        return label

    def __call__(self, frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        try:
            return self._find(frame, int(frame.read_register('pc')) % 2**64)
        except gdb.error:
            return None


def install(code: Code) -> None:
    gdb.unwinder.register_unwinder(None, _Unwinder(code))
