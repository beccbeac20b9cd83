# SPDX-License-Identifier: GPL-2.0-or-later
"""The emulator's disassembler, target-pto/isa/print.c, called from Python."""

import ctypes
from typing import NamedTuple

LIBRARY = 'libpto-disas.so'
MAX_LENGTH = 8


class _InsnText(ctypes.Structure):
    _fields_ = [('text', ctypes.c_char * 112),
                ('target', ctypes.c_uint64),
                ('has_target', ctypes.c_bool),
                ('length', ctypes.c_uint8),
                ('role', ctypes.c_uint8)]


class Disassembly(NamedTuple):
    length: int
    text: str
    target: int | None


class Disassembler:
    def __init__(self, library: str) -> None:
        self._print = ctypes.CDLL(library).pto_insn_text
        self._print.argtypes = [ctypes.POINTER(_InsnText), ctypes.c_uint64,
                                ctypes.c_uint64]
        self._print.restype = None

    def __call__(self, address: int, code: bytes) -> Disassembly:
        """The first instruction; its length may be more than was given."""
        result = _InsnText()
        self._print(result, address,
                    int.from_bytes(code[:MAX_LENGTH], 'little'))
        return Disassembly(result.length, result.text.decode(),
                           result.target if result.has_target else None)
