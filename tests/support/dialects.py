# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs of our own that bear another compiler's marks."""

from .workbench import ENTRY

COMMENTS = {
    "linxv5": "clang version 15.0.4 (linx64v5-test)",
    "linx64": "clang version 23.0.0 (LinxISA/llvm-project test)",
}
# Enough of each to leave no doubt about the compiler's age.
OLD_ALU_WORDS = "add a0, a0.sw, ->a0\n" * 16
NEW_ALU_WORDS = "add a0, a0, ->a0\n" * 16

# Block starts
STD, SYS, FP = range(3)
FALL, DIRECT, COND, CALL, IND, ICALL, RET = range(1, 8)


def start_word(kind, transfer, offset=0):
    """The offset is in bytes."""
    return (offset // 2 & 0x1ffff) << 15 | transfer << 12 | kind << 7 | 1


def start(length, kind, transfer, offset=0, prefix_first=False):
    word, halfwords = start_word(kind, transfer, offset), offset // 2
    if length == 16:
        value = transfer << 11 | kind << 6
    elif length == 32:
        value = word
    elif length == 48:
        value = word << 16 | (halfwords >> 17 & 0xfff) << 4 | 0xe
    elif prefix_first:
        value = (start_word(kind, transfer, 2 * (halfwords >> 25)) << 32
                 | (halfwords & 0x1ffffff) << 7 | 0xf)
    else:
        value = word << 32 | (halfwords >> 17 & 0x1ffffff) << 7 | 0xf
    code = value.to_bytes(length // 8, "little")
    return ".byte " + ", ".join(map(str, code))


def build(pto, text, dialect=None, *options, note=True, machine=None):
    """An executable that `dialect`'s compiler seems to have made."""
    if "_start:" not in text:
        text = ENTRY + text
    if dialect:
        text += f'\n.section .comment\n.asciz "{COMMENTS[dialect]}"'
    elf = pto.assemble(text, *options)
    data = bytearray(elf.read_bytes())
    if not note:
        data = data.replace(b"\1\0\0\0PTO\0", b"\1\0\0\0XYZ\0")
    if machine:
        data[18:20] = machine.to_bytes(2, "little")
    elf.write_bytes(data)
    return elf


def load(value, register):
    """`li`, in forms that all dialects read alike."""
    if -1 << 31 <= value < 1 << 31:
        return f"hl.lis {value}, ->{register}\n"
    return (f"hl.liu {value >> 32 & 0xffffffff}, ->t; slli t#1, 32, ->t\n"
            f"hl.liu {value & 0xffffffff}, ->t; c.or t#1, t#2, ->t\n"
            f"c.movr t#1, ->{register}\n")


def call(number, *arguments):
    """A system call, in any dialect. A string names a register."""
    moves = "".join(f"c.movr {value}, ->a{index}\n" if isinstance(value, str)
                    else load(value, f"a{index}")
                    for index, value in enumerate(arguments))
    return (f"C.BSTART.SYS\n{moves}li {number}, ->a7\nli {number}, ->x1\n"
            "acrc 1\nC.BSTART.STD\n")
