# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-run, which makes a guest a command of the host."""

import os
import random
import re
import signal
import socket
import subprocess
import time
import tty

import pytest

from support import PATIENCE
from support.board import DEVICE_TREE, SPIN, WRITE, host_call
from support.commands import (BAD_DESCRIPTOR, BROKEN_PIPE, BURST, NO_SPACE,
                              commands, read_exactly, unread, wait_until,
                              wait_until_full)

__all__ = ["commands"]
PIPE = subprocess.PIPE


@pytest.fixture
def start(pto, commands):
    def popen(*arguments, options=(), before=(), **settings):
        process = pto.enter_context(subprocess.Popen(
            [*before, pto.build_dir / "pto-run", *options, commands,
             *arguments], cwd=pto.directory,
            **{"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, **settings}))
        pto.callback(process.kill)
        return process
    return popen


@pytest.fixture
def run(start):
    def to_the_end(*arguments, input=None, **settings):
        process = start(*arguments, **settings)
        out, errors = process.communicate(input, PATIENCE)
        return process.returncode, out, errors
    return to_the_end


@pytest.mark.parametrize("words", [
    [], [b"", b"a b", b"'\"\\$#,,", b"--help", b"\n", bytes(range(1, 256))],
    [b"x" * 100_000] * 5, [b""] * 20_000],
    ids=["none", "odd", "long", "many"])
def test_arguments(run, commands, words):
    expected = [bytes(commands), b"arguments", *words, b""]
    assert run("arguments", *words) == (0, b"\0".join(expected), b"")


@pytest.mark.parametrize("variables", [
    {}, {b"A": b"", b"B\xff": b"=,\n\x80", b"PYTHONHOME": b"/none"},
    {b"A": b"x" * 100_000}], ids=["none", "odd", "long"])
def test_environment(run, variables):
    expected = b"".join(b"%s=%s\0" % pair for pair in variables.items())
    assert run("environment", env=variables) == (0, expected, b"")


def test_a_program_that_reads_only_the_device_tree(pto):
    elf = pto.assemble(host_call(WRITE, 1, DEVICE_TREE, 4096) + "ret")
    assert r"'a b' 'it'\''s' ''" + "\0" in pto.tool(
        "pto-run", elf, "a b", "it's", "").stdout
    assert "got no arguments" in pto.tool("pto-run", elf, "x" * 40_000).stderr


def test_bytes_pass_unchanged_to_either_stream(run):
    data = random.Random(1).randbytes(300_000)
    assert run("copy", "0", "1", input=data) == (0, data, b"")
    assert run("copy", "0", "2", input=data) == (0, b"", data)


@pytest.mark.parametrize("options", [[], ["--qemu=-icount shift=0"]])
def test_a_write_to_a_slow_reader_is_whole(start, options):
    process = start("burst", "1", options=options)
    wait_until_full(process.stdout)
    assert process.stdout.read() == BURST and process.wait() == 0


@pytest.mark.parametrize("kind", ["pipe", "socket", "terminal"])
def test_shared_descriptors_stay_as_they_are(start, kind):
    if kind == "socket":
        ours, theirs = (end.detach() for end in socket.socketpair())
    elif kind == "pipe":
        ours, theirs = os.pipe()
    else:
        ours, theirs = os.openpty()
        tty.setraw(theirs)
    with open(ours), open(theirs):
        process = start("burst", "1", stdout=theirs)
        wait_until(lambda: unread(ours))
        assert os.get_blocking(theirs)
        assert read_exactly(ours, 200_000) == BURST[:200_000]
        process.terminate()
        assert process.wait(PATIENCE) == -signal.SIGTERM


@pytest.mark.parametrize("command, taken", [
    (["exit", "0"], b""), (["take", "2"], b"on"), (["console", "2"], b"on.")])
def test_input_that_is_not_asked_for_stays(run, command, taken):
    reader, writer = os.pipe()
    os.write(writer, b"one\ntwo\n")
    os.close(writer)
    with open(reader, "rb") as rest:
        assert run(*command, stdin=rest) == (0, taken, b"")
        assert taken.rstrip(b".") + rest.read() == b"one\ntwo\n"


def test_stdio_gives_back_what_it_read_ahead(pto, run):
    (pto.directory / "lines").write_bytes(b"one\ntwo\n")
    with open(pto.directory / "lines", "rb") as rest:
        assert run("line", stdin=rest) == (0, b"one\n", b"")
        assert rest.read() == b"two\n"


def test_the_consoles_interrupt(start):
    process = start("interrupt")
    assert process.stdout.readline() == b"ready\n"
    process.communicate(b"A", PATIENCE)
    assert process.returncode == ord("A")


@pytest.mark.parametrize("pause", [0, 0.3])
def test_input_ends_while_its_interrupt_is_awaited(start, pause):
    process = start("interrupt")
    assert process.stdout.readline() == b"ready\n"
    time.sleep(pause)
    _, errors = process.communicate(b"", PATIENCE)
    assert process.returncode == 1 and b"deadlock" in errors


def test_a_terminal_is_edited_by_the_host_alone(run):
    keyboard, terminal = os.openpty()
    with open(keyboard), open(terminal):
        assert run("terminals", stdin=terminal, stderr=terminal)[0] == 0b101
        os.write(keyboard, b"ab\x7fc\n\x04")
        assert run("copy", "0", "1", stdin=terminal) == (0, b"ac\n", b"")
    assert run("terminals", stdin=subprocess.DEVNULL,
               stdout=subprocess.DEVNULL)[0] == 0


@pytest.mark.parametrize("redirection, to, status", [
    (">/dev/full", "1", NO_SPACE), ("2>/dev/full", "2", NO_SPACE),
    (">&-", "1", BAD_DESCRIPTOR), ("2>&-", "2", BAD_DESCRIPTOR),
    ("<&-", "1", BAD_DESCRIPTOR), ("<&- >&- 2>&-", "1", BAD_DESCRIPTOR),
    ("", "0", BAD_DESCRIPTOR)])
def test_errors_reach_the_guest(run, redirection, to, status):
    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
    assert run("copy", "0", to, before=shell, input=b"x")[0] == status


@pytest.mark.parametrize("command, status", [
    (["copy", "/dev/zero", "1"], BROKEN_PIPE),
    (["yes"], 128 + signal.SIGPIPE)])
def test_a_reader_that_leaves(start, command, status):
    process = start(*command)
    process.stdout.read(1)
    process.stdout.close()
    assert process.wait(PATIENCE) == status


@pytest.mark.parametrize("command, status", [
    ("exit 0", 0), ("exit 7", 7), ("exit -1", 255), ("exit 256", 1),
    ("unknown", 128 + signal.SIGABRT), ("finish 0x5555", 0),
    ("finish 0x53333", 5), ("finish 0x3333", 1), ("finish 0x1003333", 1),
    ("finish 0x7777", 1), ("finish 0", 1)])
def test_only_an_exit_with_0_gives_0(run, command, status):
    assert run(*command.split())[0] == status


def test_a_pe_that_fails_early_is_a_failure(pto):
    elf = pto.assemble("""
        C.BSTART COND, 2f
        li 100000, ->s0
        setc.ne a0, zero
    1:  C.BSTART COND, 1b
        subi s0, 1, ->s0
        setc.ne s0, zero
    2:  ret""")
    assert pto.run(elf, "-smp", 4, "-M", "schedule=lockstep").returncode == 0
    assert pto.tool("pto-run", "--pes=4", "--qemu=-M schedule=lockstep",
                    elf).returncode == 1


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT,
                                    signal.SIGTERM])
def test_a_signal_kills_it(start, number):
    process = start("spin", options=["--stats"],
                    before=["env", "--default-signal"])
    process.stdout.readline()
    process.send_signal(number)
    assert b"total" in process.stderr.read()
    assert process.wait() == -number


def test_a_signal_that_was_ignored_stays_so(start):
    process = start("interrupt", before=["nohup"])
    process.stdout.readline()
    process.send_signal(signal.SIGHUP)
    process.communicate(b"A", PATIENCE)
    assert process.returncode == ord("A")


def test_the_monitors_quit_is_no_success(run):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"quit\n")
        options = f"-chardev socket,id=m,fd={theirs.fileno()} -mon m"
        assert run("spin", options=["--qemu", options],
                   pass_fds=[theirs.fileno()])[0] == 1


def test_stats_and_the_limit(pto):
    result = pto.tool("pto-run", "--pes=4", "--stats", "--max-instructions",
                      1000, "--", pto.assemble(SPIN))
    assert result.returncode == 1 and "<_start" in result.stderr
    counts = re.findall(r"(?m)^PE\d +(\d+)", result.stderr)
    assert len(counts) == 4 and max(map(int, counts)) == 1000


@pytest.mark.parametrize("line, message", [
    ("", "no program"), ("--pes", "--pes needs a value"),
    ("--pes=x a", "--pes: 'x' is not"), ("--stats=1 a", "unknown option"),
    ("--max-instructions=-1 a", "'-1' is not"), ("--qemu=' a", "--qemu: No"),
    ("demo.elf", "demo.elf: No such file"), (".", "Is a directory")])
def test_bad_command_lines(pto, line, message):
    result = pto.tool("pto-run", *line.split())
    assert result.returncode == 1 and message in result.stderr


def test_it_starts_without_slow_imports(pto, commands):
    log = pto.tool("/usr/bin/python3", "-ESX", "importtime",
                   pto.build_dir / "pto-run", commands, "exit", "0").stderr
    modules = {line.split()[-1] for line in log.splitlines()}
    assert "toolchain.host" in modules
    assert not modules & {"argparse", "enum", "re", "subprocess", "typing"}
