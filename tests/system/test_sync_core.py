# SPDX-License-Identifier: GPL-2.0-or-later
"""SYNC.CORE, and the reservations that other PEs break, in release 0.59.1."""

import struct

import pytest

from support.board import (EXIT, EXIT_GROUP, SCHEDULERS, SPIN, WRITE,
                           host_call)
from support.cases import check

SYNC = "BSTART.SYS; sync.core; BSTOP\n"
DATA, PHASE, RESULTS = 0x40000, 0x50000, 0x60000
TRAP = "BUNDLE_TRAP"
SCHEDULES = {**SCHEDULERS, "lockstep": ["-M", "virt,schedule=lockstep"]}
each_schedule = pytest.mark.parametrize("schedule", SCHEDULES)


def test_its_block_holds_nothing_else(pto59):
    check(pto59, [
        (f"li 3, ->a0; {SYNC}", 3),
        ("C.BSTART.SYS; sync.core; BSTOP", TRAP),
        ("C.BSTART.SYS; nop; sync.core; BSTOP", TRAP),
        ("BSTART.SYS; addi a0, 0, ->a0; sync.core; BSTOP", TRAP),
        ("BSTART.SYS; sync.core; C.BSTOP", TRAP),
        ("BSTART.SYS; sync.core; BSTART.STD", TRAP),
        ("BSTART.STD; sync.core; BSTOP", TRAP),
        ("BSTOP; sync.core; BSTOP", TRAP),
        (f"li {DATA}, ->s0; lr.d [s0], ->a1; {SYNC}"
         "C.BSTART.STD; sc.d a1, [s0], ->a0", 1),
    ])


def test_a_handler_may_not_use_it(pto59):
    result = pto59.run(f"""
        C.BSTART.SYS; la 1f, ->t; ssrset t#1, EVBASE; ebreak 0
    1:  C.BSTART.SYS; ssrset zero, EVBASE
        {SYNC}""")
    assert "handler may not use SYNC.CORE" in result.stderr


@each_schedule
def test_no_pe_leaves_before_all_have_come(pto59, schedule):
    """Each core counts arrivals, while timers interrupt its PEs."""
    result = pto59.run(f"""
        C.BSTART.SYS
        ssrget CORE_ID, ->t; li {DATA}, ->t; add t#1, t#2<<6, ->s0
        la tick, ->t; ssrset t#1, EVBASE
        li 1, ->t; ssrset t#1, TIMER_TIMECMP
    1:  C.BSTART.STD; li 1, ->t; sw.add.intra [s0], t#1; addi s1, 4, ->s1
        {SYNC}
        C.BSTART COND, wrong; lwi.intra [s0], ->t; setc.ne t#1, s1
        {SYNC}
        C.BSTART COND, 1b; setc.nei s1, 4 * 200
        {host_call(EXIT, 0)}
    wrong:
        {host_call(EXIT_GROUP, 9)}
    tick:
        C.BSTART.SYS; ssrget TIME, ->t; hl.addi t#1, 500000, ->t
        ssrset t#1, TIMER_TIMECMP; acre 0; C.BSTOP
    """, "-smp", 8, *SCHEDULES[schedule])
    assert (result.returncode, result.stderr) == (0, "")


def test_pes_at_two_addresses_are_a_deadlock(pto59):
    result = pto59.run(f"""
        C.BSTART COND, other; setc.eq a0, zero
        {SYNC}
    other: {SYNC}""", "-smp", 4)
    assert result.returncode == 1 and "deadlock" in result.stderr
    assert result.stderr.count("waits in SYNC.CORE") == 4


HELD_BACK = f"""
        C.BSTART COND, meet; li {DATA}, ->s0; setc.ne a0, zero
    1:  C.BSTART COND, 1b; lwi [s0], ->t; setc.eq t#1, zero
    meet: {SYNC}
    met: {host_call(EXIT, 7)}
"""


def test_the_debugger_and_saved_state_see_the_wait(pto59):
    elf = pto59.assemble(HELD_BACK)
    names = pto59.symbols(elf)
    machine = pto59.debug(elf, "-smp", 4, "-m", 16)
    gdb = machine.gdb
    for pe in 1, 2, 3:
        for _ in range(8):
            gdb.step(pe)
        assert gdb.register("tpc", pe) == names["meet"] + 4
    gdb.write(DATA, b"\1")
    state = machine.save()
    other = pto59.start(elf, "-smp", 4, "-m", 16, "-incoming", state, "-S")
    other.await_status("paused")
    other.qmp.execute("cont")
    assert other.wait() == 7


def phase(number):
    return f"C.BSTART.STD; li {number}, ->t; sdi t#1, [s2]\n"


def await_phase(number):
    return f"1: C.BSTART COND, 1b; ldi [s2], ->t; setc.nei t#1, {number}\n"


TILE_STORE = """
    BSTART.TLOAD U8; C.B.DIMI 4, ->lb0; C.B.DIMI 2, ->lb1
    B.IOT mask=1111, last, ->t<128B>; B.IOR [s0, zero]
    C.BSTART.STD; {}
    BSTART.TSTORE U8; C.B.DIMI 4, ->lb0; C.B.DIMI 2, ->lb1
    B.IOT t#1, mask=1111, last; B.IOR [a1, a2]
"""
# The LR's scope, who writes, what it does, and whether the SC then fails.
# No write changes anything.
WRITES = [
    ("intra", 1, "sbi.intra zero, [s0, 63]", 1),
    ("intra", 1, "sbi.intra zero, [s0, 64]", 0),
    ("intra", 1, "sbi.intra zero, [s0, -1]", 0),
    ("intra", 1, "hl.sdip.intra zero, zero, [s0, -8]", 1),
    ("intra", 1, "sw.add.intra [s0], zero", 1),
    ("intra", 1, "casd.intra [s0], zero, zero, ->a1", 1),
    ("intra", 1, "casd.intra [s0], s0, zero, ->a1", 0),
    ("intra", 1, "lr.d.intra [s0], ->a1", 0),
    ("intra", 1, "lr.d.intra [s0], ->a1; sc.d.intra a1, [s0], ->a1", 1),
    ("intra", 1, "sc.d.intra zero, [s0], ->a1", 0),
    ("intra", 1, "sdi zero, [s0]", 0),
    ("intra", 1, "sdi.inter zero, [s0]", 0),
    ("intra", 4, "sdi.intra zero, [s0]", 0),
    ("inter", 4, "sdi.inter zero, [s0]", 1),
    ("inter", 1, "sdi.inter zero, [s0, 8]", 1),
    ("private", 1, "sdi.private zero, [s0]", 0),
    ("intra", 1, TILE_STORE.format("subi s0, 200, ->a1; li 260, ->a2"), 1),
    ("intra", 1, TILE_STORE.format("subi s0, 200, ->a1; li 264, ->a2"), 0),
    ("inter", 1, TILE_STORE.format("mov s0, ->a1; li 4, ->a2"), 0),
]


@pytest.mark.parametrize("schedule", ["mttcg", "lockstep"])
def test_a_write_of_its_scope_fails_an_sc(pto59, schedule):
    reserver, writers = "", {1: "", 4: ""}
    for number, (scope, pe, write, _) in enumerate(WRITES):
        reserver += (f"C.BSTART.STD; lr.d.{scope} [s0], ->a1\n"
                     f"{phase(2 * number + 1)}{await_phase(2 * number + 2)}"
                     f"C.BSTART.STD; sc.d.{scope} a1, [s0], ->a1\n"
                     f"sbi a1, [s1, {number}]\n")
        writers[pe] += (f"{await_phase(2 * number + 1)}C.BSTART.STD; {write}\n"
                        f"{phase(2 * number + 2)}")
    result = pto59.run(f"""
        BSTART COND, pe1
        li {DATA}, ->s0; li {RESULTS}, ->s1; li {PHASE}, ->s2; setc.eqi a0, 1
        BSTART COND, pe4; setc.eqi a0, 4
        BSTART COND, done; setc.ne a0, zero
        {reserver}
        {host_call(WRITE, 1, RESULTS, len(WRITES))}
        BSTART DIRECT, done
    pe1: {writers[1]}
        BSTART DIRECT, done
    pe4: {writers[4]}
    done: {host_call(EXIT, 0)}
    """, "-smp", 8, *SCHEDULES[schedule])
    assert (result.returncode, result.stderr) == (0, "")
    assert [(*row[:3], ord(failed))
            for row, failed in zip(WRITES, result.stdout)] == WRITES


@each_schedule
def test_scoped_lr_and_sc_lose_no_update(pto59, schedule):
    """A fault between them must not keep the granule locked."""
    result = pto59.run(f"""
        C.BSTART.SYS; li {DATA}, ->s0; mov a0, ->s2
        la skip, ->t; ssrset t#1, EVBASE
        addi s0, 1, ->t; sdi.intra zero, [t#1]
    1:  C.BSTART COND, 1b
        lr.d.intra [s0], ->t; addi t#1, 1, ->t; sc.d.intra t#1, [s0], ->t
        setc.ne t#1, zero
        C.BSTART COND, 1b; li 1, ->t; sd.add.intra [s0], t#1
        addi s1, 1, ->s1; setc.nei s1, 2000
        {SYNC}
        C.BSTART COND, 2f; setc.ne s2, zero
        {host_call(WRITE, 1, DATA, 8)}
    2:  {host_call(EXIT, 0)}
    skip:
        C.BSTART.SYS; ssrget EBARG_TPC, ->t; addi t#1, 8, ->t
        ssrset t#1, EBARG_TPC; acre 0; C.BSTOP
    """, "-smp", 4, *SCHEDULES[schedule])
    assert result.stdout.encode(errors="surrogateescape") == \
        struct.pack("<Q", 4 * 2 * 2000)


@pytest.mark.parametrize("saved_at, write, fails", [
    ("reserved", "sdi.intra", 1), ("written", "sdi.intra", 1),
    ("reserved", "sdi", 0)])
def test_saved_state_keeps_a_scoped_reservation(pto59, saved_at, write, fails):
    elf = pto59.assemble(f"""
        C.BSTART COND, writer
        li {DATA}, ->s0; li {PHASE}, ->s2; setc.eqi a0, 1
        C.BSTART COND, idle; setc.ne a0, zero
        C.BSTART.STD; lr.d.intra [s0], ->a1
    reserved: nop
        {phase(1)}{await_phase(2)}
        C.BSTART.STD
    written: sc.d.intra a1, [s0], ->a1
        {host_call(EXIT_GROUP, "=a1")}
    writer: {await_phase(1)}
        C.BSTART.STD; {write} zero, [s0]
        {phase(2)}
    idle: {SPIN}""")
    options = ["-smp", 4, "-m", 16, *SCHEDULES["lockstep"]]
    machine = pto59.debug(elf, *options)
    machine.gdb.run_to(pto59.symbols(elf)[saved_at])
    result = pto59.run(elf, *options, "-incoming", machine.save())
    assert (result.returncode, result.stderr) == (fails, "")
