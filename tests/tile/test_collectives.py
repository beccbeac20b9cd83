# SPDX-License-Identifier: GPL-2.0-or-later
"""PEs that wait for each other: waking, deadlock, and the rest of QEMU."""

import os
import random
import re
import signal
import subprocess
import sys
import time

import pytest

from support import PATIENCE, tiles
from support.board import (CONSOLE, DOORBELL, EXIT, READ, SCHEDULERS, SPIN,
                           each_scheduler, host_call, store as store_word)
from support.tiles import GM, MASKS, bundle, load, on_all, only, store
from support.vectors import check_vectors

OUT = 0x2000
TILE = {"shape": (8, 4), "mask": "1111"}
MEET = load("S0", GM, 16, **TILE) + "C.BSTOP\n"
LEAVE = host_call(EXIT, 0)
ENTER = "C.BSTART.SYS; mov a0, ->s0; ssrset zero, ECONFIG\n"
SLEEP = "C.BSTART.SYS; bwi zero\n"
COLLECTIVE_VECTORS = ["all-reduce", "bad-address", "broadcast", "capacity",
                      "gmov", "matrix", "mismatch", "partial", "retry",
                      "several", "shared"]

# Each PE adds 1 to its quarter for ever. vCPU 0 prints a dot now and then.
BUSY = f"""{ENTER}
    1:  {MEET}
        {bundle("TMOV.S2L.EXTRACT U32", "B.IOS S0, mask=1111",
                "B.IOT mask=1111, last, ->t<128B>")}
        {load("u", GM, 256, shape=(64, 64), size=16384)}
        {bundle("GMOV U32", "B.IOT t#1, mask=1111, last, ->t<128B>")}
        {load("S1", GM, 16, shape=(8, 4), mask="1100")}
        C.BSTART COND, 1b; addi s1, 1, ->s1
        andi s1, 63, ->t; or t#1, s0, ->t; setc.ne t#1, zero
        {store_word(CONSOLE, ord("."))}
        C.BSTART DIRECT, 1b; C.BSTOP
"""

on_one_thread = pytest.mark.skipif(
    "config.getoption('--sanitize') == 'thread'",
    reason="slow under ThreadSanitizer, and the PEs cannot race")


def cpu_ticks(process):
    with open(f"/proc/{process.pid}/stat") as stat:
        return sum(map(int, stat.read().rpartition(")")[2].split()[11:13]))


@on_one_thread
@pytest.mark.parametrize("scheduler", ["single-thread", "icount"])
def test_the_pe_array_vectors_on_one_thread(pto, scheduler):
    check_vectors(pto, "pe_array", *SCHEDULERS[scheduler])


def test_fuzz_the_pe_array_vectors_on_a_loaded_host(pto, seeds, request):
    # ThreadSanitizer cannot see what orders a guest's own accesses.
    sees_races = request.config.getoption("--sanitize") == "thread"
    for _ in os.sched_getaffinity(0):
        hog = subprocess.Popen([sys.executable, "-c", "while True: pass"])
        pto.callback(hog.wait)
        pto.callback(hog.kill)
    for _ in seeds(2):
        for named in COLLECTIVE_VECTORS if sees_races else [""]:
            check_vectors(pto, "pe_array", *SCHEDULERS["mttcg"], named=named)


@each_scheduler
def test_the_example(pto, scheduler):
    result = pto.run(pto.build_dir / "guest/quarters.elf", "-smp", 4,
                     "-d", "guest_errors", *SCHEDULERS[scheduler])
    assert (result.returncode, result.stderr) == (0, "")
    assert [int(word) for word in result.stdout.split() if word.isdigit()] == [
        (100 + n) * (n // 32 + 1) for n in range(128)]


def test_fuzz_collectives_of_mixed_masks(pto, seeds):
    """Parties overlap and race to allocate, yet each PE's data is its own."""
    turns = 50
    for seed in seeds(2):
        chance = random.Random(seed)
        masks = [chance.choice(MASKS) for _ in range(40)]
        mine = [GM + 128 * (pe // 4) for pe in range(16)]
        body = "".join(
            load(f"S{number}", mine, 16, shape=(8, 4), mask=mask)
            + bundle("TMOV.S2L.BROADCAST U32", "B.IOS S255, mask=1111",
                     "B.IOT mask=1111, last, ->t<128B>") * (number % 8 == 0)
            + store(f"S{number}", [at + 512 * (number + 1) for at in mine],
                    16, mask=mask, operation="TSTORE.SPART")
            for number, mask in enumerate(masks))
        loop = f"""
            C.BSTART.STD; li {turns}, ->s1
        1:  {body}
            BSTART COND, 1b; subi s1, 1, ->s1; setc.ne s1, zero"""
        out = tiles.run(pto, [load("S255", GM, 16, **TILE), loop],
                        pes=16, memory=tiles.noise(0x6000))
        assert (out.traps, out.stderr) == ([], ""), seed
        out.expect(*[(512 * (number + 1) + 32 * pe, 32 * pe, 32)
                     for number, mask in enumerate(masks)
                     for pe in range(16) if mask[pe % 4] == "1"])


@each_scheduler
def test_an_atomic_collective(pto, scheduler):
    out = tiles.run(pto, [load("S0", GM, 16, "B.CATR atomic", **TILE),
                          store("S0", GM + OUT, 16, "B.CATR atomic, aqrl",
                                mask="1111")], *SCHEDULERS[scheduler], pes=4)
    out.expect((OUT, 0, 128))


@each_scheduler
def test_a_collective_writes_a_device_once(pto, scheduler):
    letters = {"shape": (4, 1, 32), "type": "U8", "mask": "1111"}
    result = pto.run(f"""
        C.BSTART.STD; la text, ->s1; li 1, ->s2
        {load("S0", None, 0, "B.IOR [s1, s2]", **letters)}
        {store("S0", CONSOLE, 0, type="U8", mask="1111")}
        {LEAVE}
    text: .ascii "four"
    """, "-smp", 4, *SCHEDULERS[scheduler])
    assert (result.returncode, result.stdout) == (0, "four")


@pytest.mark.parametrize("other, reason", [
    (store("S0", GM, 16, mask="1111"), "PE0 commits TLOAD U32 with mask 1111 "
     "but PE3 TSTORE U32 with mask 1111"),
    (load("S1", GM, 16, **TILE), "PE0 binds ->S0<128B> but PE3 ->S1<128B>"),
    (load("S0", GM, 16, shape=(7, 4), mask="1111"),
     "PE0 has U32 8x4 but PE3 U32 7x4 in 8x4"),
], ids=["operation", "operand", "shape"])
def test_pes_that_disagree_all_trap(pto, other, reason):
    out = tiles.run(pto, [only([0, 1, 2], MEET) + only([3], other)], pes=4)
    assert out.traps == on_all(0, "BUNDLE_TRAP")
    assert out.stderr.count(reason) == 4


def test_collectives_are_traced(pto):
    out = tiles.run(pto, [load("S0", GM, 16, shape=(8, 4), mask="1100")],
                    "-trace", "pto_collective_*", "-icount", "shift=0", pes=4)
    assert out.stderr.splitlines() == [f"pto_collective_{line}" for line in (
        "arrive PE 0: TLOAD, with the PEs of mask 0xc", "sleep PE 0",
        "arrive PE 1: TLOAD, with the PEs of mask 0xc",
        "leave PE 1: faulted 0", "leave PE 0: faulted 0")]


# Deadlock

@each_scheduler
def test_a_deadlock_says_who_waits_where(pto, scheduler):
    elf = pto.assemble(f"""{ENTER}
        {only([1], load("S0", GM, shape=(8, 4), mask="1100") + "two: C.BSTOP")}
        {only([2], SLEEP + "asleep: C.BSTOP")}
        {only([3, 4, 5, 6, 7], LEAVE)}
        {load("S0", GM, **TILE)}
    four: C.BSTOP""")
    result = pto.run(elf, "-smp", 8, *SCHEDULERS[scheduler])
    at = pto.symbols(elf)
    assert result.returncode == 1
    assert result.stderr.count("deadlock: every PE waits") == 1
    for line in (rf"PE0 at TPC {at['four']:#x}.* in TLOAD for PEs 1111 ",
                 rf"PE1 at TPC {at['two']:#x}.* in TLOAD for PEs 1100 ",
                 rf"PE2 at TPC {at['asleep']:#x}.* waits in BWI",
                 r"PE7 at .* has exited"):
        assert re.search(line, result.stderr)


@each_scheduler
def test_a_timer_that_will_wake_a_pe_is_no_deadlock(pto, scheduler):
    nap = f"""C.BSTART.SYS; ssrget TIME, ->t; li 50000000, ->t
              add t#1, t#2, ->t; ssrset t#1, TIMER_TIMECMP; {SLEEP}"""
    result = pto.run(ENTER + only([2], nap) + MEET + LEAVE, "-smp", 4,
                     *SCHEDULERS[scheduler])
    assert (result.returncode, result.stderr) == (0, "")


def test_a_doorbell_that_has_rung_is_no_deadlock(pto):
    result = pto.run(ENTER + only([0], SLEEP)
                     + only([3], store_word(DOORBELL, 1)) + MEET + LEAVE,
                     "-smp", 4, "-icount", "shift=0")
    assert (result.returncode, result.stderr) == (0, "")


def wait_until_idle(machine):
    """Returns once the emulator has used no CPU time for a while."""
    end = time.monotonic() + PATIENCE
    ticks = None
    while ticks != (ticks := cpu_ticks(machine.process)):
        assert time.monotonic() < end, "the PEs do not sleep"
        time.sleep(0.3)


@pytest.mark.parametrize("wait", [
    store_word(CONSOLE + 8, 1) + SLEEP, host_call(READ, 0, GM, 1),
], ids=["interrupt", "read"])
def test_pes_sleep_until_input_ends_the_wait(pto, wait):
    machine = pto.start(ENTER + only([0], store_word(CONSOLE, ord("?")) + wait)
                        + MEET + LEAVE, "-smp", 4)
    machine.expect("?")
    wait_until_idle(machine)
    assert machine.qmp.execute("query-status")["running"]
    machine.type("x")
    assert (machine.wait(), machine.stderr) == (0, "")


def test_a_deadlock_stops_for_a_debugger(pto):
    machine = pto.debug(ENTER + only([0], LEAVE) + MEET, "-smp", 4)
    assert machine.gdb.cont().startswith("T05")
    assert "deadlock" in machine.stderr


# The rest of QEMU goes on

@each_scheduler
def test_fuzz_stop_reset_and_sigterm_with_64_pes(pto, seeds, scheduler):
    elf = pto.assemble(BUSY)
    for seed in seeds(1):
        chance = random.Random(seed)
        machine = pto.start(elf, "-smp", 64, *SCHEDULERS[scheduler])
        machine.expect(".")
        for _ in range(10):
            time.sleep(chance.random() / 100)
            for command in chance.choice([["stop", "cont"], ["system_reset"],
                                          ["stop", "system_reset", "cont"]]):
                machine.qmp.execute(command)
                if command == "system_reset":
                    machine.qmp.event("RESET")
        machine.qmp.execute("query-cpus-fast")
        machine.process.send_signal(signal.SIGTERM)
        assert machine.wait() == 0, seed
        assert re.fullmatch(r".*terminating on signal 15.*\n", machine.stderr)


def test_a_debugger_detaches_while_pes_wait(pto):
    machine = pto.debug(BUSY, "-smp", 64)
    machine.gdb.send("c")
    machine.expect(".")
    machine.gdb.interrupt()
    machine.gdb.request("D")
    machine.expect("." * 5)
    assert machine.stderr == ""


@on_one_thread
def test_a_thousand_resets_leak_nothing(pto, steady_heap):
    """Each life allocates 448 KiB of tiles, and ends with PEs waiting."""
    text = f"""{ENTER}
        {load("S0", GM, 256, shape=(256, 64), size=65536, mask="1111")}
        {load("t", GM, 256, shape=(256, 64), size=65536, mask="1111")}
        {load("S1", GM, 256, shape=(4, 64), size=131072, mask="1111")}
        {only([0], store_word(CONSOLE, ord(".")) + SPIN)}
        {MEET}"""
    machine = pto.start(text, "-smp", 4, "-M", "virt,tile-capacity=1M",
                        "-accel", "tcg,thread=single,tb-size=1")

    def resident_after(resets):
        for _ in range(resets):
            machine.expect(".")
            machine.qmp.execute("system_reset")
            machine.qmp.event("RESET")
        return machine.memory_kib("VmRSS")

    settled = resident_after(2500)  # the heap grows in steps for so long
    assert resident_after(1000) < settled + 2048
