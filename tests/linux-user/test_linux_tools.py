# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-run and pto-gdb, given a program for Linux."""

import signal
import subprocess

import pytest

from support import PATIENCE
from support.linux import program_fixture, succeeds
from support.session import debug, functions, status

program = program_fixture("debugged.c")


def test_run_passes_everything_on(pto, program):
    result = subprocess.run(
        [pto.build_dir / "pto-run", "--pes=8", "--qemu=-cpu max,handoff=off",
         program, "a b"], env={"WORD": "c"}, capture_output=True, text=True,
        timeout=PATIENCE)
    assert (result.returncode, result.stdout) == (14, "a b WORD=c 8\n")


def test_run_leaves_sigpipe_fatal(pto, program):
    with subprocess.Popen([pto.build_dir / "pto-run", program, "x" * 100000],
                          stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait(PATIENCE) == -signal.SIGPIPE


@pytest.mark.parametrize("tool, option", [
    ("pto-run", "--stats"), ("pto-gdb", "--reverse")])
def test_options_that_need_the_board(pto, program, tool, option):
    result = pto.tool(tool, option, program)
    assert result.returncode == 1 and "for a Linux program" in result.stderr


def test_a_stripped_program_is_still_known(pto, program):
    succeeds(pto.tool("pto-strip", "-o", "stripped", program))
    assert pto.tool("pto-run", "./stripped", "a").returncode == 14


def test_a_thread_its_tiles_and_a_handler(pto, program):
    said = debug(pto, program, "break report", "break handler",
                 "handle SIGUSR1 nostop", "run 'a b' > output", "bt",
                 "print *words@2", "pto tile t#1", "info threads", "continue",
                 "bt", "continue")
    assert functions(said[4])[:2] == ["report", "worker"]
    assert "{7, 7}" in said[5] and "0: 7 7 7 7 7 7 7 7" in said[6]
    assert said[7].count("Thread ") == 2
    frames = functions(said[9])
    assert frames[:2] == ["handler", "<signal"] and frames[-1] == "main"
    assert status(said[10]) == 14
    assert (pto.directory / "output").read_text().startswith("a b ")


def test_stepping_and_a_fault(pto, program):
    said = debug(pto, program, "break length", "run", "continue", "bt",
                 "continue")
    assert "DATA_PAGE_FAULT: load from 0x0" in said[2] and "SIGSEGV" in said[2]
    assert functions(said[3]) == ["length", "main"]
    assert "terminated with signal SIGSEGV" in said[4]
