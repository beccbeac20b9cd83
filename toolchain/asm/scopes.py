# SPDX-License-Identifier: GPL-2.0-or-later
"""The scope prefix of target-pto/isa/scope.h, round a memory access."""

import re

from .operands import Instruction

SCOPES = ('private', 'intra', 'inter')
_SUFFIX = rf'\.({"|".join(SCOPES)})\b'
_PREFIX = 0x001f
_PREFIX_BITS = 16


def split_scope(mnemonic: str) -> tuple[str, str]:
    """The mnemonic without its scope, and the scope if it has one."""
    found = re.search(_SUFFIX, mnemonic)
    if not found:
        return mnemonic, ''
    return mnemonic[:found.start()] + mnemonic[found.end():], found[1]


def wrapped(access: Instruction, scope: str) -> Instruction:
    prefix = _PREFIX | SCOPES.index(scope) << 8 | access.size // 2 - 1 << 10
    return Instruction(8, access.word << _PREFIX_BITS | prefix, tuple(
        fixup._replace(number=fixup.number._replace(pieces=tuple(
            (position + _PREFIX_BITS, length)
            for position, length in fixup.number.pieces)))
        for fixup in access.fixups))
