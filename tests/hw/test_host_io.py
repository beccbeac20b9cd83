# SPDX-License-Identifier: GPL-2.0-or-later
"""The machine's edge: waiting, failing, saving and replaying."""

import calendar
import os
import random
import signal
import subprocess
import time

import pytest

from support import PATIENCE
from support.board import (CONSOLE, EXIT, MIB, SCHEDULERS, WRITE,
                           each_scheduler, host_call, store)
from support.commands import (BAD_DESCRIPTOR, BROKEN_PIPE, BURST, NO_SPACE,
                              commands, read_exactly, wait_until,
                              wait_until_full)

__all__ = ["commands"]
DATA = random.Random(1).randbytes(200_000)
RECORD = ["-icount", "shift=0,rr=record,rrfile=log"]
REPLAY = ["-icount", "shift=0,rr=replay,rrfile=log"]
STORES = f"1: {store(CONSOLE, 65)}; C.BSTART DIRECT, 1b; C.BSTOP"


@pytest.fixture
def fifo(pto):
    os.mkfifo(pto.directory / "fifo")
    return pto.directory / "fifo"


def popen(pto, elf, *options, **streams):
    process = pto.enter_context(subprocess.Popen(
        [pto.qemu, "-nodefaults", "-display", "none", "-kernel", elf,
         *options], cwd=pto.directory,
        **{"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, **streams}))
    pto.callback(process.kill)
    return process


def has_a_file_open(machine):
    return "blocked-reasons" in machine.qmp.execute("query-migrate")


@each_scheduler
def test_a_fifo_blocks_only_its_pe(pto, commands, fifo, scheduler):
    machine = pto.start(commands, "-semihosting", "-append", "copy fifo out",
                        *SCHEDULERS[scheduler])
    for step in "system_reset", "stop", "cont":
        wait_until(lambda: has_a_file_open(machine))
        machine.qmp.execute(step)
    fifo.write_bytes(DATA)
    assert machine.wait() == 0
    assert (pto.directory / "out").read_bytes() == DATA


def test_a_fifos_reader_may_be_late_and_slow(pto, commands, fifo):
    machine = pto.start(commands, "-semihosting", "-append", "burst fifo")
    machine.await_status("running")
    with fifo.open("rb") as reader:
        wait_until_full(reader)
        machine.qmp.execute("stop")
        machine.qmp.execute("cont")
        assert reader.read() == BURST
    assert machine.wait() == 0


def test_a_terminal_that_is_opened_blocks(pto, commands):
    keyboard, terminal = os.openpty()
    with open(keyboard), open(terminal):
        machine = pto.start(commands, "-semihosting", "-append",
                            f"copy {os.ttyname(terminal)} 1")
        wait_until(lambda: has_a_file_open(machine))
        os.write(keyboard, b"typed\n\x04")
        assert machine.rest() == "typed\n" and machine.wait() == 0


@pytest.mark.parametrize("options", [[], ["-icount", "shift=0"]])
@pytest.mark.parametrize("program, status", [
    ("copy /dev/zero 1", BROKEN_PIPE), ("yes", 128 + signal.SIGPIPE),
    (STORES, 1)], ids=["told", "deaf", "stores"])
def test_the_consoles_reader_leaves(pto, commands, options, program, status):
    elf = pto.assemble(STORES) if program == STORES else commands
    process = popen(pto, elf, "-serial", "stdio", "-semihosting", *options,
                    "-append", program, stdout=subprocess.PIPE)
    process.stdout.read(1)
    process.stdout.close()
    assert process.wait(PATIENCE) == status


@pytest.mark.parametrize("console, status", [
    ("-serial stdio >/dev/full", NO_SPACE),
    ("-nographic >/dev/full", NO_SPACE),
    ("-serial file:/dev/full", NO_SPACE),
    ("-serial stdio >&-", BAD_DESCRIPTOR), ("-serial null", 0)])
def test_the_console_fails(pto, commands, console, status):
    result = pto.tool("/bin/sh", "-c", f'"$@" {console}', "sh", pto.qemu,
                      "-display", "none", "-kernel", commands,
                      "-append", "random")
    assert result.returncode == status


@pytest.mark.parametrize("lines", [1, 500])
def test_fflush_tells_of_lines_that_were_lost(pto, commands, lines):
    with open("/dev/full", "wb") as full:
        process = popen(pto, commands, "-serial", "stdio", "-append",
                        f"flush {lines}", stdout=full)
    assert process.wait(PATIENCE) == NO_SPACE


def test_output_that_is_lost_after_the_exit_is_a_failure(pto):
    # Until the write has returned, the guest itself is told of a failure.
    elf = pto.assemble(host_call(WRITE, 1, 0, MIB) + store(CONSOLE + 4, 0)
                       + host_call(EXIT, 0))
    process = popen(pto, elf, "-serial", "stdio", "-d", "guest_errors",
                    stdout=subprocess.PIPE)
    assert b"is read-only" in process.stderr.readline()
    process.stdout.close()
    assert b"output is lost: Broken pipe" in process.stderr.read()
    assert process.wait() == 1


def test_a_report_waits_for_a_full_pipe(pto):
    elf = pto.assemble(host_call(WRITE, 1, 0, MIB) + store(1 << 40, 0))
    process = popen(pto, elf, "-serial", "stdio", stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT)
    wait_until_full(process.stdout)
    time.sleep(0.1)
    assert b"DATA_PAGE_FAULT" in process.stdout.read()


def test_a_write_that_is_half_done_is_saved(pto, commands):
    options = ["-M", "host-stdio=on", "-append", "burst 1"]
    for name in "monitor.in", "monitor.out":
        os.mkfifo(pto.directory / name)
    first = popen(pto, commands, *options, "-monitor", "pipe:monitor",
                  stdout=subprocess.PIPE)
    wait_until_full(first.stdout)
    (pto.directory / "monitor.in").write_text("migrate file:state\nquit\n")
    assert first.wait(PATIENCE) == 0
    second = popen(pto, commands, *options, "-incoming", "file:state",
                   stdout=subprocess.PIPE)
    assert first.stdout.read() + second.stdout.read() == BURST
    assert second.wait() == 0


@pytest.mark.parametrize("options", [[], ["-append", "exit 1"]])
def test_semihosting_arguments(pto, commands, options):
    result = pto.run(commands, "-semihosting-config",
                     "arg=name,arg=arguments,arg=a b,,c,arg=", *options)
    assert result.stdout == "name\0arguments\0a b,c\0\0"


def test_a_missing_file_of_arguments(pto, commands):
    result = pto.run(commands, "-M", "arguments=none")
    assert result.returncode == 1 and "none" in result.stderr


@pytest.mark.parametrize("clock", ["host", "rt", "vm"])
def test_the_date_follows_rtc(pto, commands, clock):
    printed = pto.run(commands, "-append", "date", "-rtc",
                      f"base=2041-03-04T05:06:07,clock={clock}").stdout
    base = calendar.timegm((2041, 3, 4, 5, 6, 7))
    assert base <= int(printed) < base + PATIENCE


def test_the_date_is_the_hosts_by_default(pto, commands):
    before = int(time.time())
    printed = pto.run(commands, "-append", "date").stdout
    assert before <= int(printed) <= time.time()


def test_random_bytes_follow_the_seed(pto, commands):
    runs = [pto.run(commands, "-append", "random", *seed).stdout
            for seed in ([], [], ["-seed", 1], ["-seed", 1])]
    assert runs[2] == runs[3] and len(set(runs)) == 3


def test_a_replay_needs_and_touches_no_file(pto, commands):
    (pto.directory / "in").write_bytes(DATA)
    runs = []
    for mode in RECORD, REPLAY:
        runs.append(pto.run(commands, "-semihosting", *mode,
                            "-append", "copy in 1"))
        (pto.directory / "in").unlink(missing_ok=True)
    assert [(run.returncode, os.fsencode(run.stdout)) for run in runs] == [
        (0, DATA)] * 2

    for mode in RECORD, REPLAY:
        assert pto.run(commands, "-semihosting", *mode,
                       "-append", "copy /dev/null made").returncode == 0
        assert (pto.directory / "made").exists() == (mode is RECORD)
        (pto.directory / "made").unlink(missing_ok=True)


@pytest.mark.parametrize("source", ["fifo", "0"])
def test_a_wait_is_replayed(pto, commands, fifo, source):
    options = ["-semihosting", "-append", f"copy {source} 1",
               "-serial", "stdio"]
    process = popen(pto, commands, *options, *RECORD, stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE, bufsize=0)
    with fifo.open("wb", 0) if source == "fifo" else process.stdin as writer:
        for word in b"one", b"two":
            time.sleep(0.05)
            writer.write(word)
            assert read_exactly(process.stdout.fileno(), 3) == word
    assert process.wait(PATIENCE) == 0
    assert popen(pto, commands, *options, *REPLAY, stdout=subprocess.PIPE
                 ).communicate(None, PATIENCE)[0] == b"onetwo"


@pytest.mark.parametrize("line, text", [
    ("copy 0 1", ""), ("copy 0 1", "0123456789" * 3000), ("random", ""),
    ("date", "")], ids=["empty", "input", "random", "date"])
def test_other_calls_are_replayed(pto, commands, line, text):
    options = ["-append", line, "-rtc", "base=2001-02-03"]
    recorded = pto.run(commands, *options, *RECORD, input=text)
    replayed = pto.run(commands, *options, *REPLAY)
    assert recorded.returncode == replayed.returncode == 0
    assert recorded.stdout == replayed.stdout
    assert recorded.stdout == text or not line.startswith("copy")
