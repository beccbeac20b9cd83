# SPDX-License-Identifier: GPL-2.0-or-later
"""Telling a program for Linux, which is qemu-pto's to run."""

import os

_PT_NOTE = 4
_SEGMENT_SIZE = 56
_MAX_NOTES = 1 << 16
# GNU's ABI tag, up to the number of the system.
_TAG = b'\4\0\0\0\x10\0\0\0\1\0\0\0GNU\0\0\0\0\0'


def _number(data: bytes, offset: int, size: int) -> int:
    return int.from_bytes(data[offset:offset + size], 'little')


def is_for_linux(path: str) -> bool:
    """The emulator will say what is wrong with a file that is damaged."""
    if not os.path.isfile(path):
        return False
    with open(path, 'rb') as file:
        end = file.seek(0, os.SEEK_END)

        def read(offset: int, size: int) -> bytes:
            return os.pread(file.fileno(), size, min(offset, end))

        header = read(0, 64)
        table = read(_number(header, 32, 8),
                     _number(header, 56, 2) * _SEGMENT_SIZE)
        return header.startswith(b'\x7fELF') and any(
            _number(table, at, 4) == _PT_NOTE and _TAG in read(
                _number(table, at + 8, 8),
                min(_number(table, at + 32, 8), _MAX_NOTES))
            for at in range(0, len(table), _SEGMENT_SIZE))
