# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-as, the linking half of pto-cc, and pto-objdump, as they are used."""

import json
import re
import struct
import subprocess

import pytest

from support.binutils import code, section

NOP = "nop\n"
PROGRAM = """\
# A comment, and t#1 in one
        .equ    STEP, 2 * 4
        .macro  fetch from, to=->t
        ldi     \\from, \\to     // another
        .endm
again:  C.BSTART COND, again
        fetch   [a0, STEP]
        addi    t#1, ';', ->a1 ; setc.ne a1, zero
        /* over two
           lines */
        B.IOT   t#1, mask=1111, last, ->u<1KB>
"""
PROGRAM_CODE = "0400993f11009501bc0365900100935e0a00"


def write(pto, **files):
    for name, text in files.items():
        (pto.directory / name.replace("_", ".")).write_text(text + "\n")


def succeed(pto, *command):
    result = pto.tool(*command)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def fail(pto, *command):
    result = pto.tool(*command)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def listing(pto, *arguments):
    """The text of each instruction, without its address."""
    output = succeed(pto, "pto-objdump", "-d", *arguments)
    return [line.split("\t")[2] for line in output.splitlines()
            if line.count("\t") == 2]


@pytest.mark.parametrize("save", [
    str.encode,
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: re.sub(" +", "\t", text).rstrip().encode(),
    lambda text: text.upper().encode(),
    lambda text: text.replace("comment", "café").encode("latin-1"),
], ids=["clean", "windows", "cr", "tabs", "capitals", "latin-1"])
def test_source_as_people_save_it(pto, save):
    (pto.directory / "a b.s").write_bytes(save(PROGRAM))
    succeed(pto, "pto-as", "-o", "a b.o", "a b.s")
    image = (pto.directory / "a b.o").read_bytes()
    assert section(image).hex() == PROGRAM_CODE


@pytest.mark.parametrize("text, plain", [
    (".rept 1+2\nnop\n.endr", NOP * 3),
    (".irp r, a0, t#1\nmov \\r, ->u\n.endr", "mov a0, ->u; mov t#1, ->u"),
    (".irpc n, 12\nmov t#\\n, ->a\\n\n.endr", "mov t#1, ->a1; mov t#2, ->a2"),
    ("n = 0\n.rept 2\nli n, ->t\nn = n + 1\n.endr", "li 0, ->t; li 1, ->t"),
    (".if 1 > 2\nbad\n.elseif 1\nnop\n.else\nbad\n.endif", NOP),
    (".if 0\n.if 1\nbad\n.else\nbad\n.endif\n.endif\nnop", NOP),
    ("x:\n.ifdef x\nnop\n.endif\n.ifdef y\nbad\n.endif", NOP),
    ("x: nop\n.if . - x == 2\nj x\n.else\nj y\n.endif", "nop; j .-2"),
    (".macro m n\n.if \\n == 0\n.exitm\n.endif\nnop\nm \\n-1\n.endm\nm 3",
     NOP * 3),
    (".macro m op, rest:vararg\n\\op\\().fs \\rest\n.endm\n"
     "m fadd, a0, a1, ->t", "fadd.fs a0, a1, ->t"),
    (".macro m a b=2\n.ifb \\a\nli \\b, ->t\n.endif\n.endm\nm b=5\nm 1 2",
     "li 5, ->t"),
    (".macro m\nl\\@: j l\\@\n.endm\nm\nm", "j .; j ."),
    (".macro m s\n.irp r, a0\nlr\\s \\()[\\r\\()], ->t\n.endr\n.endm\nm .w",
     "lr.w [a0], ->t"),
    ("1: j 1f\n1: j 1b\nj 1b", "j .+4; j .; j .-4"),
    ("a: jr a0, b - a\nb:", "jr a0, 2"),
    ("addi a0, LATER, ->t\n.equ LATER, 7", "addi a0, 7, ->t"),
    ("a: addi a0, (b - a) * 2, ->t\nb:", "addi a0, 8, ->t"),
    ("li 1 + 2 << 3 | 1, ->t; li -7 / 2, ->t", "li 18, ->t; li -3, ->t"),
    ("li '\\n', ->t; li '#', ->t", "li 10, ->t; li 35, ->t"),
    ("lui %hi(0x12fff), ->t; addi t#1, %lo(0x12fff), ->t",
     "lui 0x12, ->t; addi t#1, 4095, ->t"),
    ("nop\n.p2align 3\nnop", NOP + "C.BSTOP\n" * 3 + NOP),
    ('.ascii "#;/*"', ".byte 35, 59, 47, 42"),
    ("t0: add t0, t3, ->t1; j t0", "add x0, x3, ->x1; j .-4"),
    (".La: j .Lb\n.byte 1, 2\n.Lb: j .La; j .Lb",
     "j .+6; .byte 1, 2; j .-6; j .-4"),
    ("L.BSTART.STD COND, .+8", "BSTART COND, .+8"),
    ("C.BSTART.STD; setc.tgt a0; BSTART.ICALL .+4, ->ra; C.BSTOP; setc.tgt a0",
     "C.BSTART.STD; setc.tgt a0; .4byte 0x50566001; C.BSTOP; setc.tgt a0"),
])
def test_language(text, plain):
    assert code(text) == code(plain)


@pytest.mark.parametrize("calls", [
    ["BSTART CALL, f; c.setret 1f, ->ra", "bstart.std call, f; setret 1f",
     "BSTART.FP CALL, f, ra=1f", "C.BSTART CALL, f, ra = 1f",
     "HL.BSTART.STD CALL, f, ra=1f; nop; C.BSTOP; .skip 100",
     "L.BSTART.STD CALL, f; setret 1f", "HL.BSTART.CALL f, 1f, ->ra"],
    ["BSTART ICALL; setc.tgt s0; setret 1f",
     "C.BSTART.STD ICALL; c.setret 1f; c.setc.tgt s0",
     "BSTART.FP ICALL, ra=1f; setc.tgt s0",
     "BSTART.ICALL 1f, ->ra; mov s0, ->t; c.setc.tgt t#1",
     "C.BSTART.STD; setc.tgt s0; BSTART.ICALL 1f, ->ra"],
], ids=["direct", "indirect"])
def test_the_llvm_fork_s_calls(pto, calls):
    body = "".join(f"C.BSTART.STD; C.BSTOP; {call}\n1:" for call in calls)
    assert pto.run(f"""
        C.BSTART.STD; la f, ->s0; li 0, ->a0
        {body} C.BSTART.SYS; li 93, ->a7; acrc 1; C.BSTOP
    f:  C.BSTART.STD RET; addi a0, 1, ->a0; C.BSTOP
        """).returncode == len(calls)


def test_options(pto):
    write(pto, a_s='.warning "mind"')
    assert "mind" in fail(pto, "pto-as", "--fatal-warnings", "a.s")
    succeed(pto, "pto-as", "-W", "--gdwarf-4", "--noexecstack", "a.s")
    assert "NAME=VALUE" in fail(pto, "pto-as", "--defsym", "N", "a.s")


def test_includes_and_definitions(pto):
    (pto.directory / "inc").mkdir()
    (pto.directory / "inc/defs.s").write_text('li N, ->t\n.incbin "blob"')
    (pto.directory / "inc/blob").write_bytes(b"ab")
    write(pto, a_s='.include "defs.s"',
          b_S="#define NEWEST t#1\n# note\nmov NEWEST, ->a0\nli N, ->t")
    succeed(pto, "pto-as", "-Iinc", "--defsym", "N=3", "-o", "a.o", "a.s")
    succeed(pto, "pto-cc", "-c", "-DN=4", "b.S")
    assert section((pto.directory / "a.o").read_bytes()) \
        == code("li 3, ->t") + b"ab"
    assert listing(pto, "b.o") == ["c.movr t#1, ->a0", "c.movi 4, ->t"]


@pytest.mark.parametrize("text, message", [
    ("nop\nbad\nnop\nworse", "a.s:2: error: unknown instruction 'bad'.*\n"
     "a.s:4: error: unknown instruction 'worse'"),
    (".macro m\nbad\n.endm\nm", "a.s:4: error: .*\na.s:2: note: in macro m"),
    ("nop\n.bogus", "a.s:2: error: unknown pseudo-op"),
    ("x: nop\nx: nop", "a.s:2: error: symbol `x' is already defined"),
    ("nop\nj 1f", "a.s:2: error: .*1f"),
    ("nop\nC.BSTART COND, x\n.skip 4096\nx:",
     "a.s:2: error: the distance to the target: 4098 is out of range"),
    ("nop\nC.BSTART COND, .Lx\n.rept 2048\nnop\n.endr\n.Lx:",
     "a.s:2: error: the distance to the target: 4098 is out of range"),
    ("BSTART DIRECT, x, ra=y", "a.s:1: error: bad operands"),
    ("j x\n.byte 0\nx:", "a.s:1: error: .*5 is not a multiple of 2"),
    ("addi a0, %tpcrel_lo(x), ->t", "a.s:1: error: no %tpcrel_hi"),
    ("nop\n.macro m\nnop", "a.s:2: error: this has no .endm"),
    (".if 1\nnop", "a.s:1: error: this has no .endif"),
    (".macro m\nm\n.endm\nm", "a.s:4: error: .* nested too deeply"),
    (".rept x\n.endr", "a.s:1: error: 'x' must be a constant"),
    ('.include "none"', "a.s:1: error: cannot find 'none'"),
    (".cfi_startproc", "a.s: error: open CFI at the end of file"),
    ('.include "a.s"', "a.s:1: error: .*; the limit is 100 levels"),
    ("nop\n/* open", "a.s:2: error: this comment has no end"),
    ("n\0o\0p\0", "a.s:1: error: .* must be UTF-8"),
    ('# 40 "x.c"\nbad', "x.c:40: error"),
])
def test_errors_name_file_line_and_cause(pto, text, message):
    write(pto, a_s=text)
    assert re.match(message, fail(pto, "pto-as", "-o", "a.o", "a.s"))
    assert not (pto.directory / "a.o").exists()


def test_executable_is_marked_as_pto(pto):
    write(pto, a_s=".globl main\nmain: ret", b_s="nop")
    succeed(pto, "pto-cc", "-o", "a.elf", "a.s", "b.s")
    image = (pto.directory / "a.elf").read_bytes()
    kind, machine, entry, flags = struct.unpack_from("<HH4xQ16xI", image, 16)
    assert (kind, machine, flags) == (2, 0xe9, 0)
    assert entry == pto.symbols(pto.directory / "a.elf")["_start"]
    note = section(image, ".note.pto.isa")
    assert struct.unpack_from("<III4s", note) == (4, 165, 1, b"PTO\0")
    assert json.loads(note[16:].rstrip(b"\0"))["release"] == "0.58.3"


def test_linker_fills_in_operands(pto):
    write(pto, a_s="""
        .globl _start
        .weak absent
_start: call f
        lw.pcr [value], ->t
        lla value + 4, ->a0
        la value, ->t
        la absent, ->t
        addi zero, SMALL, ->t""", b_s="""
        .globl f, value, SMALL
        .equ SMALL, 9
f:      C.BSTOP
        .data
value:  .word 0""", x_ld="""
        SECTIONS { .text 0x2000 : { *(.text) } .data 0x1000 : { *(.data) }
                   /DISCARD/ : { *(.pto*) *(.comment) } }""")
    succeed(pto, "pto-cc", "-nostdlib", "-T", "x.ld", "a.s", "b.s")
    assert listing(pto, "a.out") == [
        "BSTART DIRECT, .+34  # 0x2022 <f>",
        "c.setret .+2, ->ra  # 0x2006 <_start+0x6>",
        "lw.pcr [-1025], ->t  # 0x1000 <value>",
        "addtpc -2, ->a0", "addi a0, 4090, ->a0",
        "hl.liu 4096, ->t", "hl.liu 0, ->t", "addi zero, 9, ->t", "C.BSTOP"]


def test_archives_and_unused_sections(pto):
    write(pto, a_s=".globl main\nmain: call f", f_s="""
        .globl f
        .section .text.dead, "ax"
        call missing
        .section .text.f, "ax"
f:      j g
        .section .text.g, "ax"
g:      ebreak 7""", other_s="call missing")
    succeed(pto, "pto-cc", "-c", "f.s", "other.s")
    subprocess.run(["ar", "rc", "libx.a", "f.o", "other.o"], check=True,
                   cwd=pto.directory)
    succeed(pto, "pto-cc", "a.s", "-L.", "-lx", "-Wl,--gc-sections")
    jump, = listing(pto, "--disassemble=f", "a.out")
    last, *_ = listing(pto, "--disassemble=g", "a.out")
    assert re.fullmatch(r"j \.\+4  # 0x\w+ <g>", jump)
    assert last == "ebreak 7"
    assert "f.s:4: error: undefined reference to `missing'" \
        in fail(pto, "pto-cc", "a.s", "f.o", "-Wl,--no-gc-sections")


def test_range_error_at_link_time(pto):
    write(pto, a_s=".globl _start\n_start: nop\nC.BSTART DIRECT, far",
          b_s=".globl far\n.skip 5000\nfar:")
    assert fail(pto, "pto-cc", "-nostdlib", "a.s", "b.s") == (
        "a.s:3: error: the distance to the target: 5002 is out of range "
        "(-4096 to 4094)\n")
    assert not (pto.directory / "a.out").exists()


def test_raw_image(pto):
    write(pto, a_s=".globl _start\n_start: la 1f, ->a0\n1: C.BSTOP")
    succeed(pto, "pto-cc", "-nostdlib", "-Ttext=0", "--oformat=binary", "a.s")
    assert (pto.directory / "a.out").read_bytes() \
        == code("hl.liu 6, ->a0; C.BSTOP")
    assert listing(pto, "-b", "binary", "a.out")[0] == "hl.liu 6, ->a0"


@pytest.mark.parametrize("text, options, lines", [
    ("nop\n\naddi a0, 1, ->t\nnop", ["-g"], [(4, 0), (6, 2), (7, 6)]),
    ('.file 1 "x.c"\n.loc 1 10\nnop\nnop\n.loc 1 20\nnop', [],
     [(10, 0), (20, 4)]),
])
def test_line_information(pto, text, options, lines):
    table = subprocess.check_output(
        ["readelf", "--debug-dump=decodedline", pto.assemble(text, *options)],
        text=True)
    rows = re.findall(r"(?m)^\S+ +(\d+) +(0x\w+)", table)
    assert [(int(n), int(at, 16) - 0x10000) for n, at in rows] == lines


def test_bad_files(pto):
    write(pto, a_s="nop")
    elf = pto.assemble("nop")
    (pto.directory / "cut.o").write_bytes(elf.read_bytes()[:100])
    assert "none.s: No such file" in fail(pto, "pto-as", "none.s")
    assert "both an input and" in fail(pto, "pto-as", "-o", "a.s", "a.s")
    assert "not an object file from pto-as" in fail(pto, "pto-cc", elf)
    assert "cut.o is a damaged ELF" in fail(pto, "pto-objdump", "cut.o")
    assert "needs -b binary" in fail(pto, "pto-objdump", "a.s")
    assert "not for PTO" in fail(pto, "pto-objdump", "/bin/sh")


def test_objdump_listing_assembles_again(pto):
    elf = pto.assemble(PROGRAM + "call _start\n.word 0x27\nend: .byte 1")
    lines = listing(pto, elf)
    assert ".4byte 0x00000027  # reserved for B.EQ" in lines
    assert code("\n".join(lines)) == section(elf.read_bytes())


def test_unused_code_is_dropped_but_no_fix_up_of_the_rest(pto):
    # Each file is reached only from the one after it, or the one before.
    names = ["d", "b", "_start", "a", "c", "unused"]
    following = {"_start": "a", "a": "b", "b": "c", "c": "d"}
    for name in names:
        body = (f"BSTART DIRECT, {following[name]}" if name in following
                else "C.BSTART.STD RET")
        (pto.directory / f"{name}.s").write_text(
            f".globl {name}\n{name}: {body}\naddi a0, 1, ->a0\nC.BSTOP\n")
    result = pto.tool("pto-cc", "-nostdlib", "-Wl,--gc-sections", "-o", "elf",
                      *(f"{name}.s" for name in names))
    assert result.returncode == 0, result.stderr
    assert "unused" not in pto.symbols(pto.directory / "elf")
    assert pto.run(pto.directory / "elf", timeout=10).returncode == 5
