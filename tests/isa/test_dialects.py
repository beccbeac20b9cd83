# SPDX-License-Identifier: GPL-2.0-or-later
"""Each rule of docs/dialects.md, in the dialects that have it and the rest.

The programs are in the ASL's assembly, so a modifier here names only a code.
"""

import struct

import pytest

from support import dialects
from support.dialects import (CALL, COND, DIRECT, FALL, FP, ICALL, IND, RET,
                              STD, SYS, load, start)
from toolchain.isa.disassembler import LIBRARY, Disassembler

READINGS = {
    "asl": "dialect=asl",
    "linxv5": "dialect=linxv5,old-alu=on",
    "late linxv5": "dialect=linxv5,old-alu=off",
    "linx64": "dialect=linx64,old-compare=on,old-select=off,stray-setc=off",
    "late linx64": "dialect=linx64,old-compare=off,old-select=off,"
                   "stray-setc=off",
    "early linx64": "dialect=linx64,old-compare=on,old-select=on,"
                    "stray-setc=on",
}
V5 = ("linxv5", "late linxv5")
X64 = ("linx64", "late linx64", "early linx64")
OLD_X64 = ("linx64", "early linx64")
ILLEGAL, MISPLACED = "ILLEGAL_INST", "BUNDLE_TRAP"

# In a1. Its low half is negative.
X = 0x1_8000_0001
SW, UW = -0x7fff_ffff, 0x8000_0001
TEXT = 0x10000
PROGRAM = f"""
        C.BSTART.STD
        {load(X, 'a1')}
        la      table, ->a2
        li      0, ->a0
        j       1f
        .org    0x104
1:      {{}}
done:   C.BSTART.STD
        la      result, ->t
        sdi     a0, [t#1]
        {dialects.call(93, 0)}
        C.BSTOP
        .org    0x200
        .8byte  11
table:  .8byte  22, 33
        .data
        .balign 8
result: .8byte  0
"""
HERE = TEXT + 0x104


def double(value):
    return struct.unpack("<q", struct.pack("<d", value))[0]


def single(value):
    return struct.unpack("<I", struct.pack("<f", value))[0]


def half(value):
    return struct.unpack("<H", struct.pack("<e", value))[0]


def convert(function, source, result):
    """From a1 to a0"""
    return ".4byte %d" % (result << 27 | source << 25 | 3 << 15
                          | function << 12 | 2 << 7 | 0x6b)


def in_half(word):
    return f".4byte {word | 2 << 25 | 4 << 20 | 3 << 15 | 2 << 7}"


def jump_over(first, length):
    """Gives 1 if the block that `first` starts goes 16 bytes on."""
    return f"""C.BSTOP
        {first}
        c.movi 1, ->a0
        .fill {(16 - length // 8 - 2) // 2 - 2}, 2, 0x0800
        C.BSTART.STD
        c.movi 2, ->a0"""


def via_register(first):
    return f"""C.BSTOP
        {first}
        la done, ->t
        setc.tgt t#1
        c.movi 1, ->a0
        C.BSTART.STD
        c.movi 2, ->a0"""


FCVT, FCVTZ, SCVTF, UCVTF = 0, 5, 6, 7
HALVES = f"li {-1 << 16 | half(1.5)}, ->a1; li {half(-4)}, ->a2\n"

# Name: the code, its result in the ASL, who departs, and their result.
RULES = {
    "D1 code 0": ("add zero, a1.sw, ->a0", SW, ["linxv5"], X),
    "D1 code 1": ("or zero, a1.uw, ->a0", UW, ["linxv5"], SW),
    "D1 code 2": ("xor zero, a1.not, ->a0", ~X, ["linxv5"], UW),
    "D1 code 3": ("sub zero, a1, ->a0", -X, ["linxv5"], X),
    "D1 code 3 of a word": ("orw zero, a1, ->a0", SW, ["linxv5"], ~SW),
    "D2 load": ("li 1, ->t; ld [a2, t#1.neg<<3], ->a0", 11, X64, 33),
    "D2 store": ("li 1, ->t; sd a1, [a2, t#1.neg<<3]; ldi [a2, 8], ->a0",
                 33, X64, X),
    "D3": ("csel zero, a1, a1.neg, ->a0", -X, X64, X),
    "D4 code 0": ("cmp.lt zero, a1, ->a0", 1, OLD_X64, 0),
    "D4 code 1": ("cmp.lt zero, a1.sw, ->a0", 0, OLD_X64, 1),
    "D4 code 3": ("cmp.and a1, a1.not, ->a0", 0, X64, 1),
    "D4 SETC": ("C.BSTART COND, done; setc.lt zero, a1; C.BSTART.STD\n"
                "li 5, ->a0", 0, OLD_X64, 5),
    "D4 not C.SETC": ("C.BSTART COND, done; c.setc.eq a1, a1; C.BSTART.STD\n"
                      "li 5, ->a0", 0, [], None),
    "D5": ("hl.lui 0xfffffffe, ->a0", -2 << 32, X64, -2),
    "D6": ("addtpc 1, ->a0", HERE + 4096, X64, TEXT + 4096),
    "D6 long": ("hl.addtpc -1, ->a0", HERE - 4096, X64, TEXT - 4096),
    "D7 load": ("lbu.pcr [0x104], ->a0", 0, V5 + X64, 22),
    "D7 long store": ("hl.sb.pcr a1, [0x104]; ldi [a2], ->a0",
                      22, V5 + X64, 1),
    "D8 in bytes": ("hl.bfi a1, a1, 3, 4, ->a0", X | 8, V5, UW << 32 | UW),
    "D8 swapped": ("li 0x1234, ->t; hl.bfi t#1, t#1, 31, 16, ->a0",
                   0x1234 << 31, V5, 0x12341234),
    "D8 as the ASL": ("li 0xabcdef, ->t; hl.bfi t#1, t#1, 24, 47, ->a0",
                      0xabcdefabcdef, [], None),
    "D9": (load(double(300), "a1") + convert(FCVTZ, 0, 6), 1, V5, 300),
    "D9 signed": (f"{load(double(-3), 'a1')}{convert(FCVTZ, 0, 7)}",
                  1, V5, -3),
    "D10 16 bits": (f"li 0x1fffe, ->a1; {convert(SCVTF, 2, 0)}",
                    ILLEGAL, V5, double(-2)),
    "D10 8 bits": (f"li 0x1fe, ->a1; {convert(UCVTF, 3, 1)}",
                   ILLEGAL, V5, single(254)),
    "D11 to FP16": (f"li {single(1.5)}, ->a1; {convert(FCVT, 1, 2)}",
                    single(1.5) >> 13, V5, half(1.5)),
    "D11 from FP16": (HALVES + convert(FCVT, 2, 0), ILLEGAL, V5, double(1.5)),
    "D11 to an integer": (HALVES + convert(FCVTZ, 2, 4), ILLEGAL, V5, 1),
    "D11 FMUL": (HALVES + in_half(0x204b), ILLEGAL, V5, half(-6)),
    "D11 FMADD": (HALVES + in_half(4 << 27 | 0x404b), ILLEGAL, V5, half(-10)),
    "D11 FGE": (HALVES + in_half(0x305b), ILLEGAL, V5, 1),
    "D11 8 bits": (f"li {single(2)}, ->a1; {convert(FCVT, 1, 3)}",
                   single(2), V5, ILLEGAL),
    "D12": (jump_over(start(32, STD, CALL, 16), 32), ILLEGAL, V5 + X64, 1),
    "D12 FP": (jump_over(start(32, FP, CALL, 16), 32), ILLEGAL, V5 + X64, 1),
    "D13 48 bits": (jump_over(start(48, STD, CALL, 16), 48),
                    ILLEGAL, V5 + X64, 1),
    "D13 untaken": (jump_over(start(48, FP, COND, 16), 48),
                    ILLEGAL, V5 + X64, 2),
    "D13 no fix-up": (jump_over(start(48, STD, FALL, 16), 48),
                      ILLEGAL, [], None),
    "D14 16 bits": (via_register(start(16, STD, ICALL)), ILLEGAL, V5 + X64, 1),
    "D14 32 bits": (via_register(start(32, FP, ICALL)), ILLEGAL, V5 + X64, 1),
    "D14 fused": (via_register(".4byte 0x50566001"), MISPLACED, X64, 1),
    "D15 register": ("C.BSTART.FP; ssrget VERSION, ->a0", MISPLACED, V5, 1),
    "D15 DIRECT": (jump_over(start(32, SYS, DIRECT, 16), 32), ILLEGAL, V5, 1),
    "D15 IND": (via_register(start(16, SYS, IND)), ILLEGAL, V5, 1),
    "D15 RET": (via_register(start(16, SYS, RET)), ILLEGAL, V5, 1),
    "D22 CSEL": ("li 7, ->t; csel a1, t#1, a1, ->a0", 7, ["early linx64"], X),
    "D22 SETC": ("setc.eq a1, a1; li 3, ->a0", MISPLACED, ["early linx64"], 3),
}


def outcome(pto, elf, reading):
    result = pto.run(elf, "-smp", 1, "-cpu", f"max,{READINGS[reading]}",
                     "-M", "virt,dump=result:8=result")
    if result.returncode:
        return next(trap for trap in (ILLEGAL, MISPLACED)
                    if trap in result.stderr)
    assert not result.stderr
    return int.from_bytes((pto.directory / "result").read_bytes(), "little")


@pytest.mark.parametrize("rule", RULES)
def test_rule(pto, rule):
    code, usual, departing, theirs = RULES[rule]
    elf = dialects.build(pto, PROGRAM.format(code), None,
                         f"-Wl,-Ttext={TEXT:x}")
    expected = {name: theirs if name in departing else usual
                for name in READINGS}
    assert {name: outcome(pto, elf, name) for name in READINGS} == {
        name: value if isinstance(value, str) else value % 2**64
        for name, value in expected.items()}


@pytest.mark.parametrize("offset", [0x4_0010, -0x4_0010, 0x500_0010])
@pytest.mark.parametrize("length, reading", [
    (48, "linxv5"), (48, "linx64"), (64, "linxv5"), (64, "linx64")])
def test_a_long_start_reaches_far(pto, length, reading, offset):
    home = 0x8_0000
    elf = dialects.build(pto, f"""
        {start(length, STD, DIRECT, offset, reading == "linx64")}
        C.BSTOP
        .section .far, "ax"
        {dialects.call(93, 42)}
    """, reading, f"-Wl,-Ttext={home:x}",
                         f"-Wl,--section-start=.far={home + offset:x}")
    assert pto.run(elf).returncode == 42


# Word: its text in the ASL, who departs, and their text.
TEXTS = [
    (0x00310205, "add a0, a1.sw, ->a2", ["linxv5"], "add a0, a1, ->a2"),
    (0x06312205, "and a0, a1, ->a2", ["linxv5"], "and a0, a1.not, ->a2"),
    (0x06312209, "lw [a0, a1.neg], ->a2", X64, "lw [a0, a1], ->a2"),
    (0x164182f7, "csel a0, a1, a2.neg, ->a3", X64, "csel a0, a1, a2, ->a3"),
    (0x02310245, "cmp.eq a0, a1.sw, ->a2", OLD_X64, "cmp.eq a0, a1.uw, ->a2"),
    (0x06312245, "cmp.and a0, a1.not, ->a2", X64, "cmp.and a0, a1, ->a2"),
    (0x00032139, "lw.pcr [6], ->a0", V5 + X64, "lw.pcr [.+6], ->a0"),
    (0x0031214d_103e, "hl.bfi a0, a1, 3, 4, ->a0", V5,
     "hl.bfi a0, a1, 32, 63, ->a0"),
    (0x2801d16b, "fcvtz.fd2dt5 a1, ->a0", V5, "fcvtz.fd2sw a1, ->a0"),
    (0x0e01f16b, ".4byte 0x0e01f16b", V5, "ucvtf.ub2fs a1, ->a0"),
    (0x0441814b, ".4byte 0x0441814b", V5, "fadd.fh a1, a2, ->a0"),
    (0x3000, ".2byte 0x3000", V5 + X64, "C.BSTART.STD ICALL"),
    (0x00044001, ".4byte 0x00044001", V5 + X64, "BSTART.STD CALL, .+16"),
]


@pytest.mark.parametrize("reading", READINGS)
def test_disassembly(build_dir, reading):
    disassemble = Disassembler(str(build_dir / LIBRARY))
    disassemble.follow(settings=READINGS[reading])
    for word, usual, departing, theirs in TEXTS:
        assert disassemble(0, word.to_bytes(8, "little")).text == (
            theirs if reading in departing else usual)
    if reading != "asl":
        far = start(64, FP, COND, -1 << 33, reading in X64)
        code = bytes(map(int, far.removeprefix(".byte ").split(", ")))
        assert disassemble(1 << 34, code)[1:] == (
            f"L.BSTART.FP COND, .{-1 << 33}", 1 << 33)
