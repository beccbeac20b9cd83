# SPDX-License-Identifier: GPL-2.0-or-later
"""Which release a file is read as, and keeping releases apart."""

import pytest

from support import RELEASES, dialects
from support.binutils import section
from toolchain.isa import tables
from toolchain.isa.disassembler import LIBRARY, Disassembler

EXIT = dialects.call(93, 7)
LATE_HASH = "d90c881754d66f2c"
SHAPE = "C.B.DIMI 8, ->lb0; B.DIM a0, 0, ->lb1"
ATOMIC = "lw.or [a0], a1, ->a2"
ROUNDING = f"BSTART.TCVT FP32; B.DATR RTZ; {SHAPE}"
SHARED_FACTOR = f"BSTART.TMATMUL FP32; {SHAPE}; B.IOS S1.reuse, mask=1111"
OMITTED = "BSTART.TADD FP32; C.B.DIMI 8, ->lb0"
HARMLESS = (f"lw.add.aq [a0], a1, ->a2; casw [a0], a1, a2, ->a3\n"
            f"BSTART.TCVT FP32; B.DATR S32, RTZ; {SHAPE}\n"
            f"BSTART.TSTORE FP32; {SHAPE}; B.IOS S1.reuse, mask=1111")


def other_than(release):
    return next(other for other in RELEASES if other != release)


def chosen(pto, elf, *options):
    machine = pto.start(elf, "-S", *options)
    return (machine.qmp.execute("qom-get", path="/machine/core[0]/pe[0]",
                                property="release"), machine.stderr)


def test_everything_follows_the_note(pto, release):
    elf = pto.assemble(f"C.BSTART.STD; li 64, ->a0; {ATOMIC}\n{EXIT}")
    assert chosen(pto, elf) == (release, "")
    assert chosen(pto, None, "-device", f"loader,file={elf}") == (release, "")
    assert ATOMIC in pto.tool("pto-objdump", elf).stdout
    other = pto.tool("pto-objdump", f"-mcpu=v{other_than(release)}", elf)
    assert other.returncode == 0 and ATOMIC not in other.stdout
    result = pto.run(elf, "-cpu", pto.strict_cpu, "-d", "in_asm")
    assert result.returncode == 7 and ATOMIC in result.stderr


def test_the_debugger_follows_it_too(pto59):
    elf = pto59.assemble(f"C.BSTART.STD; here: lwi.intra [a0], ->a1\n{EXIT}")
    result = pto59.tool("pto-gdb", "-batch", "-ex", "x/i here",
                        "-ex", "starti", "-ex", "x/i here",
                        "-ex", "info registers system", elf)
    assert result.stdout.count("lwi.intra [a0, 0], ->a1") == 2, result.stderr
    assert "msgbcfg" in result.stdout


def test_the_other_release_refuses_the_file_and_its_state(pto, release):
    elf, other = pto.assemble(EXIT), other_than(release)
    for cpu in f"v{other}", f"max,release={other}":
        result = pto.run(elf, "-cpu", cpu)
        assert result.returncode == 1
        assert f"release {release}, but this machine is {other}" \
            in result.stderr
    state = pto.start(elf, "-S", "-m", 4).save()
    result = pto.run(None, "-S", "-m", 4, "-cpu", f"max,release={other}",
                     "-incoming", state)
    assert result.returncode == 1 and "release=0.59.1" in result.stderr


def with_note(pto, code, name, digest=LATE_HASH):
    elf = pto.assemble(f"{EXIT}\n{code}")
    elf.write_bytes(elf.read_bytes().replace(b'"0.59.1"', f'"{name}"'.encode())
                    .replace(LATE_HASH.encode(), digest.encode()))
    return elf


@pytest.mark.parametrize("name, digest, nearest, hazards", [
    ("0.58.4", LATE_HASH, "0.58.3", [SHARED_FACTOR]),
    ("0.58.6", LATE_HASH, "0.59.1",
     [ATOMIC, ROUNDING, SHARED_FACTOR, OMITTED]),
    ("0.58.7", LATE_HASH, "0.59.1", [ATOMIC, ROUNDING]),
    ("0.58.7", "a5f78ecd707bde4a", "0.59.1", [ROUNDING]),
    ("0.59.0", LATE_HASH, "0.59.1", []),
])
def test_a_release_between(pto59, name, digest, nearest, hazards):
    causes = {ATOMIC: "a scalar atomic", ROUNDING: "TCVT",
              SHARED_FACTOR: "Shared tile", OMITTED: "omits"}
    safe = "\n".join([HARMLESS, *(code for code in causes
                                  if code not in hazards)])
    result = pto59.run(with_note(pto59, safe, name, digest))
    [line] = result.stderr.splitlines()
    assert result.returncode == 7
    assert "warning" in line and name in line and nearest in line
    for code in hazards:
        result = pto59.run(with_note(pto59, code, name, digest))
        [line] = result.stderr.splitlines()
        assert result.returncode == 1 and name in line and causes[code] in line


# The release that it is written for, its code, what is chosen, and the remark.
NO_NOTE = [
    ("0.58.3", "add a0, a1, ->a2; lw.add [a0], a1, ->a2", "0.58.3", ""),
    ("0.58.3", "B.IOT t#1, mask=1111, last, ->t<1KB>", "0.58.3", ""),
    ("0.58.3", "lr.h [a0], ->a1; lr.w [a0], ->a1", "0.58.3", ""),
    ("0.58.3", "lr.h [a0], ->a1", "0.58.3", "as lr.w [a0], ->a1"),
    ("0.58.3", "B.IOS S1, mask=1111; BSTART.TTRANS FP32", "0.58.3", ""),
    ("0.58.3", "B.IOS S1, mask=1111", "0.58.3", "release=0.59.1 changes"),
    ("0.59.1", "lr.d [a0], ->a1", "0.59.1", "lr.d [a0], ->a1"),
    ("0.59.1", "sync.core", "0.59.1", "sync.core"),
    ("0.59.1", "ldi.intra [a0], ->a1", "0.59.1", "ldi.intra"),
    ("0.59.1", "ssrget MSGBCR, ->a0", "0.59.1", "MSGBCR"),
    ("0.59.1", "B.IOT t#1, mask=1111, last", "0.59.1", "B.IOT t#1,"),
    ("0.59.1", "B.DATR CUBE_M32", "0.59.1", "CUBE_M32"),
    ("0.59.1", "BSTART.TEXPDIF FP32", "0.59.1", "TEXPDIF"),
]


@pytest.mark.parametrize("release, code, wanted, remark", NO_NOTE)
def test_with_no_note_the_code_tells(pto, release, code, wanted, remark):
    pto.release = release
    data = dialects.build(pto, code, note=False).read_bytes()
    disassemble = Disassembler(str(pto.build_dir / LIBRARY))
    said = disassemble.follow(data)
    assert disassemble.settings["release"] == wanted
    assert remark in said and bool(said) == bool(remark)
    assert not disassemble.follow(data, f"release={release}")


def test_an_encoding_of_the_other_release_is_named(pto, release):
    other = other_than(release)
    forms = {"0.58.3": {".4byte 0x0605b009": "ld [s0, zero.neg], ->zero",
                        ".4byte 0x0ec19181": "BSTART.SFU TSORT, FP32"},
             "0.59.1": {".4byte 0x0330a02b": "sync.core",
                        ".8byte 0x0005b119051f": "ldi.intra [s0, 0], ->a0",
                        ".4byte 0x09d19181": "BSTART.SFU TEXPDIF, FP32"}}
    for word, text in forms[other].items():
        result = pto.run(f"C.BSTART.STD; {word}")
        assert (f"{text} is a form of release {other}, but this machine is "
                f"{release}") in result.stderr
        result = pto.tool("pto-as", f"-mcpu=v{release}", input=text)
        assert result.returncode == 1 and f"-mcpu=v{other}" in result.stderr


def test_releases_do_not_link_together(pto):
    for name, release, text in [
            ("start", "0.59.1", ".globl _start; _start: call callee"),
            ("late", "0.59.1", ".globl callee; callee: ret"),
            ("early", "0.58.3", ".globl callee; callee: ret")]:
        pto.tool("pto-as", f"-mcpu=v{release}", f"-o{name}.o", input=text)
    pto.tool("pto-ar", "rcs", "libearly.a", "early.o")
    (pto.directory / "bare.ld").write_text(
        "SECTIONS { .text : { *(.text) } /DISCARD/ : { *(.note*) } }")
    for arguments, culprit in [
            (["early.o"], "early.o"), (["-r", "early.o"], "early.o"),
            (["-Tbare.ld", "libearly.a"], "a member of a library"),
            (["-mcpu=v0.58.3", "late.o"], "-mcpu")]:
        result = pto.tool("pto-ld", "start.o", *arguments)
        assert result.returncode == 1
        assert not (pto.directory / "a.out").exists()
        assert f"{culprit} is for 0.58.3, and start.o is for 0.59.1" \
            in result.stderr

    result = pto.tool("pto-ld", "-mcpu=v0.59.1", "-Tbare.ld", "start.o",
                      "late.o", "libearly.a")
    assert (result.returncode, result.stderr) == (0, "")
    note = section((pto.directory / "a.out").read_bytes(), ".note.pto.isa")
    assert note[16:].rstrip(b"\0").decode() == tables.isa_note("0.59.1")
