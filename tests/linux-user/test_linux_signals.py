# SPDX-License-Identifier: GPL-2.0-or-later
"""Faults and signals under qemu-pto."""

import signal

import pytest

from support.linux import cases_of, program_fixture, succeeds

program = program_fixture("signals.c")

FATAL = {
    "unhandled_bundle": (signal.SIGILL, "BUNDLE_TRAP", "n#16", "BSTART.VEC",
                         "add_absent_tiles at "),
    "unhandled_store": (signal.SIGSEGV, "DATA_PAGE_FAULT", "TSTORE",
                        "writes 4 bytes at 0x40", "copy_tile at "),
    "stack_overflow": (signal.SIGSEGV, "DATA_PAGE_FAULT", "descend at "),
    "fault_in_a_handler": (signal.SIGSEGV, "fault_again at ", "copy_tile at ",
                           "handling a signal in", "main at "),
}


@pytest.mark.parametrize("options", [[], ["-one-insn-per-tb"]], ids=len)
@pytest.mark.parametrize("case", cases_of("signals.c", *FATAL, "aborts"))
def test_case(pto, program, case, options):
    succeeds(pto.tool("qemu-pto", *options, program, case))


@pytest.mark.parametrize("case", FATAL)
def test_a_fatal_fault_is_explained(pto, program, case):
    number, *phrases = FATAL[case]
    result = pto.tool("qemu-pto", program, case)
    assert result.returncode == -number
    assert [phrase for phrase in phrases if phrase not in result.stderr] == []


def test_another_signal_kills_in_silence(pto, program):
    result = pto.tool("qemu-pto", program, "aborts")
    assert (result.returncode, result.stderr) == (-signal.SIGABRT, "")


def test_handled_faults_can_be_logged(pto, program):
    result = pto.tool("qemu-pto", "-d", "guest_errors", program, "traps")
    assert result.returncode == 0
    assert result.stderr.count(": TPC 0x") == 15
    assert "which is not mapped" in result.stderr
