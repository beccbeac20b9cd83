# SPDX-License-Identifier: GPL-2.0-or-later
"""The emulator's own code in target-pto/isa, called from Python."""

import ctypes
from typing import NamedTuple

from ..host import ToolError

LIBRARY = 'libpto-disas.so'
MAX_LENGTH = 8
_MAX_REMARK = 1024


class _Isa(ctypes.Structure):
    _fields_ = [('release', ctypes.c_int),
                ('dialect', ctypes.c_int),
                ('departures', ctypes.c_uint32)]


class _InsnText(ctypes.Structure):
    _fields_ = [('text', ctypes.c_char * 112),
                ('target', ctypes.c_uint64),
                ('has_target', ctypes.c_bool),
                ('length', ctypes.c_uint8),
                ('role', ctypes.c_uint8),
                ('is_form', ctypes.c_bool)]


class Disassembly(NamedTuple):
    length: int
    text: str
    target: int | None


class Disassembler:
    """Reads the ASL's dialect, until it is told to follow another."""

    def __init__(self, library: str) -> None:
        self._library = ctypes.CDLL(library)
        self._library.pto_isa_for_tool.restype = ctypes.c_bool
        self._library.pto_isa_settings.restype = ctypes.c_void_p
        self._isa = _Isa()

    def follow(self, elf_file: bytes = b'', settings: str = '') -> str:
        """Read code as the emulator would, given this file and these
        properties of its CPU. Returns what had to be assumed."""
        remark = ctypes.create_string_buffer(_MAX_REMARK)
        if not self._library.pto_isa_for_tool(
                ctypes.byref(self._isa), settings.encode(errors='replace'),
                elf_file, ctypes.c_size_t(len(elf_file)),
                remark, ctypes.c_size_t(_MAX_REMARK)):
            raise ToolError(remark.value.decode(errors='replace'))
        return remark.value.decode()

    @property
    def settings(self) -> dict[str, str]:
        """The release, the dialect and its variants."""
        text = self._library.pto_isa_settings(ctypes.byref(self._isa))
        pairs = ctypes.string_at(text).decode().split(',')
        self._library.g_free(ctypes.c_void_p(text))
        return dict(pair.split('=') for pair in pairs)

    def __call__(self, address: int, code: bytes) -> Disassembly:
        """The first instruction; its length may be more than was given."""
        result = _InsnText()
        self._library.pto_insn_text(
            ctypes.byref(result), ctypes.byref(self._isa),
            ctypes.c_uint64(address),
            ctypes.c_uint64(int.from_bytes(code[:MAX_LENGTH], 'little')))
        return Disassembly(result.length, result.text.decode(),
                           result.target if result.has_target else None)
