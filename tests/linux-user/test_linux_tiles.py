# SPDX-License-Identifier: GPL-2.0-or-later
"""Threads as PEs, and other compilers' programs, under qemu-pto."""

import struct

import pytest

from support import PROJECT, dialects
from support.dialects import call
from support.linux import cases_of, program_fixture, succeeds

program = program_fixture("tiles.c")
transformer = program_fixture(PROJECT / "guest/examples/transformer.c")

SPIN = "C.BSTART DIRECT, .\nC.BSTOP\n"
COLLECTIVE = """BSTART.TLOAD S32
        C.B.DIMI 8, ->lb0
        C.B.DIMI 4, ->lb1
        B.IOS mask=1111, ->S0<128B>
        B.IOR [sp, zero]
"""
DATA = "\n.data\n.balign 8\nnext: .quad 0\nlog: .zero 256\n"
# Each PE appends its number to the log, with no lock, after a wait of its own.
APPEND = """C.BSTART.STD
        ssrget 0x802, ->s1
        hl.lis 20, ->s0
1:      C.BSTART.STD
        mov s1, ->s2
2:      C.BSTART COND, 2b
        subi s2, 1, ->s2
        setc.ge s2, zero
        C.BSTART COND, 1b
        la next, ->a1
        ldi [a1], ->a2
        addi a2, 1, ->t
        sdi t#1, [a1]
        addi a1, 8, ->t
        sb s1, [t#1, a2]
        subi s0, 1, ->s0
        setc.gei s0, 1
        C.BSTART.STD
        addi a1, 8, ->s3
        addi a2, 1, ->s4
"""


@pytest.mark.parametrize("case", cases_of("tiles.c", "count_pes"))
def test_case(pto, program, case):
    succeeds(pto.tool("qemu-pto", program, case))


@pytest.mark.parametrize("properties, shown", [
    ("", "1 4 262144"), (",pes=1", "0 1 262144"),
    (",pes=64,tile-capacity=1M", "16 64 1048576")])
def test_the_size_of_the_machine(pto, program, properties, shown):
    assert succeeds(pto.tool("qemu-pto", "-cpu", "max" + properties, program,
                             "count_pes")) == shown + "\n"


@pytest.mark.parametrize("setting", ["pes=0", "pes=6", "tile-capacity=2G"])
def test_an_impossible_machine(pto, program, setting):
    result = pto.tool("qemu-pto", "-cpu", f"max,{setting}", program)
    assert result.returncode == 1 and "must be" in result.stderr


def test_the_transformer_matches_numpy(pto, transformer):
    reference = PROJECT / "guest/examples/transformer.py"
    succeeds(pto.tool(reference, "make", "model"))
    succeeds(pto.tool("qemu-pto", transformer, "model", "output"))
    succeeds(pto.tool(reference, "check", "model", "output"))


def run(pto, code, dialect, *options, arguments=()):
    return pto.tool("qemu-pto", *options,
                    dialects.build(pto, code + DATA, dialect), *arguments)


@pytest.mark.parametrize("dialect, symbols, cpu, pes", [
    ("linxv5", "", "max", 4), ("linxv5", "", "max,pes=8", 8),
    ("linxv5", "__stdout_FILE:", "max", 1), ("linx64", "", "max", 4),
    ("linx64", "", "max,pes=1", 1), (None, "", "max", 1)])
def test_the_number_of_pes(pto, dialect, symbols, cpu, pes):
    code = f"{symbols}\n{call(64, 1, 'sp', 1)}{call(93, 0)}"
    assert succeeds(run(pto, code, dialect, "-cpu", cpu)) == "\1" * pes


def test_turns_are_those_of_the_board(pto):
    elf = dialects.build(pto, APPEND + COLLECTIVE + APPEND
                         + call(64, 1, "s3", "s4") + call(94, 0) + DATA,
                         "linxv5")
    ours = succeeds(pto.tool("qemu-pto", elf))
    assert ours == succeeds(pto.run(elf)) and set(ours) == set("\0\1\2\3")


def test_each_pe_has_the_arguments_and_a_large_stack(pto):
    code = ("C.BSTART.STD\nldi [sp, 16], ->s0\nhl.lis -120 << 20, ->t\n"
            "sd.u sp, [sp, t#1]\n" + call(64, 1, "s0", 4) + call(93, 0))
    assert succeeds(run(pto, code, "linxv5", arguments=["word"])) == "word" * 4


def test_any_pe_can_fail_the_process(pto):
    code = "C.BSTART.STD\nssrget 0x802, ->t\ncmp.eqi t#1, 1, ->s0\n"
    assert run(pto, code + call(94, "s0"), "linxv5").returncode == 1


@pytest.mark.parametrize("number", [93, 94])
def test_workers_start_apart_and_end_with_pe0(pto, number):
    result = run(pto, f"""
        {COLLECTIVE}{call(number, 9)}
        .globl __linx_group_worker_start
__linx_group_worker_start:
        {call(64, 1, "sp", 8)}{COLLECTIVE}{SPIN}""", "linxv5")
    assert (result.returncode, result.stdout.encode()) == (
        9, struct.pack("<q", 1) * 3)


def test_a_deadlock_is_reported(pto):
    result = run(pto, "C.BSTART COND, 1f\nssrget 0x802, ->t\nsetc.eqi t#1, 2\n"
                 f"{COLLECTIVE}1: {call(93, 0)}", "linxv5")
    assert result.returncode == 1
    assert result.stderr.count("waits in TLOAD") == 3
    assert "has exited" in result.stderr


def test_a_heap_of_all_memory(pto):
    code = call(93, 5) + f".bss\n.zero {1 << 36}"
    assert run(pto, code, "linxv5").returncode == 5
