# SPDX-License-Identifier: GPL-2.0-or-later
"""What the program is given, and how a session ends."""

import pytest

from support.session import converse, debug, status
from support.board import SPIN

ECHO = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    char line[20] = "";
    FILE *file = fopen("data", "r");

    for (int i = 1; i < argc; i++)
        printf("[%s]", argv[i]);
    printf("%s,", fgets(line, sizeof line, file));
    printf("%s,", getenv("COLOUR"));
    printf("%d\n", getchar());
    return argc;
}"""


@pytest.fixture
def echo(pto, monkeypatch):
    monkeypatch.setenv("COLOUR", "red")
    (pto.directory / "data").write_text("text")
    return pto.compile(ECHO, "-g")


def test_arguments_environment_and_files(pto, echo):
    said = converse(
        [pto.build_dir / "pto-gdb"],
        ["continue", "run 'a b' dat* < data", "set environment COLOUR=blue",
         "set args x > out", "run"], pto.directory,
        last=["--args", echo, "-x", "it's $HOME", ""])
    assert "[-x][it's $HOME][]text,red,-1\n" in said[0]
    assert "[a b][data]text,red,116\n" in said[1]
    assert (pto.directory / "out").read_text() == "[x]text,blue,-1\n"
    assert [status(said[n]) for n in (0, 1, 4)] == [4, 3, 2]


@pytest.mark.parametrize("commands", [[], ["stepi"], ["detach"]])
def test_quitting_is_quiet_and_leaves_nothing(pto, monkeypatch, commands):
    scratch = pto.directory / ("a long, odd name " * 10)
    scratch.mkdir()
    elf = pto.assemble(SPIN)
    monkeypatch.setenv("TMPDIR", str(scratch))
    result = pto.tool("pto-gdb", elf, "-nx", "-batch", "-ex", "print $pc",
                      *(word for line in commands for word in ("-ex", line)))
    assert (result.returncode, result.stderr) == (0, "")
    assert "<_start>" in result.stdout
    assert not list(scratch.iterdir())


def test_an_emulator_that_dies_can_be_started_again(pto):
    said = debug(pto, SPIN, "shell kill -9 $(cat pid); sleep 1", "stepi",
                 "starti", "print $pc", options=["--qemu=-pidfile pid"])
    assert "<_start>" in said[-1]


def test_a_fault_ends_the_machine_once_the_connection_has_dropped(pto):
    machine = pto.debug("C.BSTART.SYS; ebreak 0")
    machine.gdb.step()
    machine.gdb.drop()
    machine.await_status("debug")
    machine.qmp.execute("cont")
    assert machine.wait() == 1
    assert "SW_BREAKPOINT" in machine.stderr
