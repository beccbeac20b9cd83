# SPDX-License-Identifier: GPL-2.0-or-later
"""Every fault says why."""

import re

import pytest

from support.snippets import EXIT, SET_HANDLER, TILE_SUM

MISMATCH = TILE_SUM.replace("BSTART.VEC TADD, S32", "BSTART.VEC TADD, FP32")


def report(pto, program, *options):
    result = pto.run(program, *options)
    assert result.returncode == 1
    before_backtrace, _ = result.stderr.split("\n  #0 ")
    return before_backtrace.removeprefix("qemu-system-pto: ").splitlines()


def listing(lines):
    return [re.sub(r" *0x\w+:  ", " ", line).strip() for line in lines]


def test_a_scalar_fault(pto):
    title, *code = report(pto, """
        call    f
f:      C.BSTART.STD
        li      0x1001, ->s0
        ldi     [s0, 8], ->a0""")
    assert title.startswith("PE0: TPC 0x1000e <f+0x8>: DATA_ALIGN_FAULT: ")
    assert "0x1009" in title
    assert code == ["  => 0x1000e:  ldi [s0, 8], ->a0"]


@pytest.mark.parametrize("options", [
    [], ["-accel", "tcg,one-insn-per-tb=on"], ["-icount", "shift=0"]])
def test_a_refused_bundle_is_shown_whole(pto, options):
    title, *code = report(pto, MISMATCH, *options)
    assert re.match(r"PE0: TPC 0x\w+ <store>: \w+: TADD: t#1 is S32 .*FP32",
                    title)
    assert listing(code) == [
        "BSTART.VEC TADD, FP32", "C.B.DIMI 8, ->lb0", "C.B.DIMI 2, ->lb1",
        "B.IOT t#1, u#1, mask=1000, last, ->t<128B>",
        "=> BSTART.TSTORE S32  (commits the bundle above)"]


def test_a_refused_header_command(pto):
    _, *code = report(pto, "BSTART.TLOAD S8; B.IOR [a0, a1]; B.IOR [a2, a3]")
    assert listing(code) == ["BSTART.TLOAD S8", "B.IOR [a0, a1]",
                             "=> B.IOR [a2, a3]"]


def test_a_reserved_word_names_its_owner(pto):
    assert report(pto, ".word 0x27")[1].endswith("# reserved for B.EQ")


def test_a_constant_is_no_label(pto):
    title = report(pto, ".equ NEAR, 0x10002\nC.BSTART.STD\nebreak 1")[0]
    assert "<_start+0x2>" in title


def test_the_pe_is_named(pto):
    title = report(pto, """
        C.BSTART COND, .
        setc.nei a0, 6
        C.BSTOP
        .word   0x27""", "-smp", 8)[0]
    assert title.startswith("PE6: ")


def test_with_a_handler_it_goes_to_the_log(pto):
    elf = pto.assemble(SET_HANDLER + MISMATCH + ".text\nhandler: "
                       "C.BSTART.STD; li 9, ->a0" + EXIT)
    quiet, logged = pto.run(elf), pto.run(elf, "-d", "guest_errors")
    assert (quiet.returncode, quiet.stderr, logged.returncode) == (9, "", 9)
    assert re.match(r"PE0: TPC 0x\w+ <store>: \w+: TADD: ", logged.stderr)
    assert "BSTART.VEC TADD, FP32" in logged.stderr


@pytest.mark.parametrize("stride, warnings", [(8, 3), (32, 0), (0, 0)])
def test_a_stride_shorter_than_a_row(pto, stride, warnings):
    elf = pto.assemble(TILE_SUM.replace("32, ->s3", f"{stride}, ->s3"))
    assert pto.run(elf).stderr == ""
    logged = pto.run(elf, "-d", "guest_errors").stderr
    assert len(re.findall(r"T(LOAD|STORE).*stride.*\b8\b.*\b32\b", logged)) \
        == warnings
