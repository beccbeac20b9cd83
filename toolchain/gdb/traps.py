# SPDX-License-Identifier: GPL-2.0-or-later
"""The frame between a trap handler and the code that it interrupted.

Only past a signal's frame does GDB let the stack jump, and take an address for
that of the instruction itself.  And only call-frame information can declare
one.  So a file of symbols is made that has nothing else.
"""

import os
import struct
from typing import NamedTuple

import gdb

from ..host import write_bytes
from .registers import GPRS
from .symbols import quote

# No guest has code there.
SIGNAL_FRAME = 0xdead_0000_0000_0008
# These stand for none of PTO's.  One carries the interrupted address, and the
# other is the frame's CFA, by which GDB tells it from those of other traps.
RETURN_REGISTER, _RETURN_COLUMN = 't6', 31
IDENTITY_REGISTER, _IDENTITY_COLUMN = 't5', 30
_SP_COLUMN = 2
_DEF_CFA, _SAME_VALUE = 0x0c, 0x08
_EM_RISCV = 243
_WORDS = 3 + len(GPRS)


class Trap(NamedTuple):
    """A record of the register `traps`: see target-pto/gdbstub.c."""
    vector: int
    tpc: int
    site: int
    gprs: list[int]
    older: gdb.Value
    # How many records there are, with this one.
    depth: int


def newest(frame: gdb.PendingFrame) -> Trap | None:
    """The last trap that was taken before the frame was made."""
    value = frame.read_register('traps')
    if value.is_optimized_out or not value[0]:
        return None
    words = [int(value[n]) for n in range(value.type.range()[1] + 1)]
    older = struct.pack(f'<{len(words)}Q', *words[_WORDS:], *[0] * _WORDS)
    vector, tpc, site, *gprs = words[:_WORDS]
    rest = gdb.Value(older, value.type)  # type: ignore[call-arg, arg-type]
    return Trap(vector, tpc, site, gprs, rest, sum(map(bool, words[::_WORDS])))


def _symbol_file() -> bytes:
    """An ELF file with one CIE, whose S means a signal, and one FDE."""
    code, size = SIGNAL_FRAME - 8, 16
    common = struct.pack('<iB3s4B5B', -1, 1, b'zS', 1, 1, _RETURN_COLUMN, 0,
                         _DEF_CFA, _IDENTITY_COLUMN, 0,
                         _SAME_VALUE, _SP_COLUMN).ljust(20, b'\0')
    frames = struct.pack(f'<I{len(common)}sIIQQ8x', len(common), common,
                         28, 0, code, size)
    names = b'\0.text\0.debug_frame\0.shstrtab\0'.ljust(32, b'\0')
    start = 64
    # Name, type, flags, address, offset and size.
    sections = [(0, 0, 0, 0, 0, 0), (1, 8, 6, code, start, size),
                (7, 1, 0, 0, start, len(frames)),
                (20, 3, 0, 0, start + len(frames), len(names))]
    header = struct.pack('<7s9xHHI16xQ4xH4xHHH', b'\x7fELF\2\1\1', 2,
                         _EM_RISCV, 1, start + len(frames) + len(names), start,
                         64, len(sections), len(sections) - 1)
    return header + frames + names + b''.join(
        struct.pack('<IIQQQQ24x', *section) for section in sections)


def install(scratch: str) -> None:
    path = os.path.join(scratch, 'trap-frame')
    write_bytes(path, _symbol_file())
    gdb.execute(f'add-symbol-file {quote(path)}', to_string=True)
