# SPDX-License-Identifier: GPL-2.0-or-later
"""Looking at what the toolchain made."""

from toolchain.asm.assembler import assemble
from toolchain.elf import Elf

from . import RELEASES


def section(image, name=".text"):
    """The contents of a section, from an ELF file's bytes."""
    elf = Elf(image)
    return b"".join(elf.contents(s) for s in elf.sections if s.name == name)


def code(text, release=RELEASES[0]):
    """The code that a source text assembles to."""
    return section(assemble(text, "test.s", release=release))
