# SPDX-License-Identifier: GPL-2.0-or-later
"""Several PEs: their identities, their atomics and their doorbells."""

import struct

import pytest

from support.board import (DOORBELL, EXIT_GROUP, SCHEDULERS, SPIN, WRITE,
                           each_scheduler, host_call)

DATA, ARRIVED, LOCK = 0x40000, 0x50000, 0x60000


def gather(pto, body, pes, size, *options):
    """Run body on all PEs, and give the bytes at DATA once all are through.

    The body finds its vCPU's number in s0, and DATA in s1.
    """
    result = pto.run(f"""
        mov a0, ->s0
        li {DATA}, ->s1
        {body}
        C.BSTART COND, 9f
        li {ARRIVED}, ->t
        li 1, ->t
        lw.add.aqrl [t#2], t#1, ->t
        setc.nei t#1, {pes - 1}
        {host_call(WRITE, 1, DATA, size)}
    9:  C.BSTART.STD RET
        li 0, ->a0
        C.BSTOP
    """, "-smp", pes, *options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.encode(errors="surrogateescape")


@pytest.mark.parametrize("count", [2, 3, 5, 6, 62])
def test_other_counts_are_refused(pto, count):
    result = pto.run(SPIN, "-smp", count)
    assert result.returncode == 1
    assert "1 and 4, 8, 12, ... 64" in result.stderr


def test_too_many_pes_are_refused(pto):
    result = pto.run(SPIN, "-smp", 68)
    assert result.returncode == 1 and "64" in result.stderr


def test_cores_hold_their_pes(pto):
    cpus = pto.debug(None, "-smp", 8).qmp.execute("query-cpus-fast")
    assert [cpu["qom-path"] for cpu in cpus] == [
        f"/machine/core[{n // 4}]/pe[{n % 4}]" for n in range(8)]


@each_scheduler
@pytest.mark.parametrize("pes", [1, 4, 12, 64])
def test_each_pe_knows_its_place(pto, pes, scheduler):
    names = ["THREAD_ID", "CORE_ID", "BLOCKID", "BLOCKNUM"]
    body = "C.BSTART.SYS; add s1, s0<<2, ->a1\n" + "".join(
        f"ssrget {name}, ->t; sbi t#1, [a1, {index}]\n"
        for index, name in enumerate(names))
    found = gather(pto, body, pes, 4 * pes, *SCHEDULERS[scheduler])
    assert list(found) == [value for n in range(pes) for value
                           in (n % 4, n // 4, n // 4, max(pes // 4, 1))]


# Ways to add one (a1) to the doubleword at s1.
INCREMENTS = {
    "add": "ld.add [s1], a1, ->t",
    "add without result": "sd.add [s1], a1",
    "add word": "lw.add [s1], a1, ->t",
    "compare and swap": """
    2:  C.BSTART COND, 2b
        ldi [s1, 0], ->a2
        addi a2, 1, ->t
        casd [s1], a2, t#1, ->t
        setc.ne t#1, a2
    """,
    "reservation": """
    2:  C.BSTART COND, 2b
        lr.d [s1], ->t
        addi t#1, 1, ->t
        sc.d t#1, [s1], ->t
        setc.ne t#1, zero
    """,
    "lock": f"""
        li {LOCK}, ->a3
    2:  C.BSTART COND, 2b
        swapw.aq [a3], a1, ->t
        setc.ne t#1, zero
        C.BSTART.STD
        ldi [s1, 0], ->t
        addi t#1, 1, ->t
        sdi t#1, [s1, 0]
        swi zero, [a3, 0]
    """,
}


@each_scheduler
@pytest.mark.parametrize("way", INCREMENTS)
def test_no_increment_is_lost(pto, way, scheduler):
    turns = 500_000
    found = gather(pto, f"""
        li {turns}, ->s2
        li 1, ->a1
    1:  C.BSTART.STD
        {INCREMENTS[way]}
        C.BSTART COND, 1b
        subi s2, 1, ->s2
        setc.ne s2, zero
    """, 4, 8, *SCHEDULERS[scheduler])
    assert struct.unpack("<Q", found) == (4 * turns,)


@each_scheduler
def test_another_pes_store_fails_a_store_conditional(pto, scheduler):
    result = pto.run(f"""
        li {DATA}, ->s1
        li {LOCK}, ->s2
        li 1, ->a1
        C.BSTART COND, other
        setc.ne a0, zero
        C.BSTART.STD
        lr.d [s1], ->t
        swi a1, [s2, 0]
    1:  C.BSTART COND, 1b
        lwi [s2, 4], ->t
        setc.eq t#1, zero
        C.BSTART.STD
        sc.d zero, [s1], ->t
        cmp.nei t#1, 0, ->t
        ldi [s1, 0], ->t
        add t#1, t#2<<1, ->s0
        {host_call(EXIT_GROUP, "=s0")}
    other:
        C.BSTART COND, other
        lwi [s2, 0], ->t
        setc.eq t#1, zero
        C.BSTART.STD RET
        sdi a1, [s1, 0]
        swi a1, [s2, 4]
        C.BSTOP
    """, "-smp", 4, *SCHEDULERS[scheduler])
    assert result.returncode == 3


@each_scheduler
@pytest.mark.parametrize("pes", [4, 64])
def test_doorbells_pass_a_turn_round_the_pes(pto, pes, scheduler):
    # Each PE sleeps until its bell rings, logs its number and rings the next.
    # The last to have masked its interrupts starts the round.
    laps = 3
    found = gather(pto, f"""
        C.BSTART.SYS
        ssrset zero, ECONFIG
        li {DOORBELL}, ->s2
        li {laps}, ->s3
        li 1, ->a1
        C.BSTART COND, 1f
        li {LOCK}, ->t
        lw.add.aqrl [t#1], a1, ->t
        setc.nei t#1, {pes - 1}
        C.BSTART.STD
        swi a1, [s2, 0]
    1:  C.BSTART.SYS
        bwi zero
        C.BSTART.STD
        sw zero, [s2, s0<<2]
        lwi [zero, 0], ->a2
        sb s0, [s1, a2]
        addi a2, 1, ->t
        swi t#1, [zero, 0]
        addi s0, 1, ->t
        andi t#1, {pes - 1}, ->t
        sw a1, [s2, t#1<<2]
        C.BSTART COND, 1b
        subi s3, 1, ->s3
        setc.ne s3, zero
    """, pes, laps * pes, *SCHEDULERS[scheduler])
    assert list(found) == list(range(pes)) * laps


def test_a_doorbell_is_interrupt_5_of_its_own_pe(pto):
    result = pto.run(f"""
        C.BSTART.SYS
        mov a0, ->s0
        la handler, ->t
        ssrset t#1, EVBASE
        li 1, ->a1
        ssrset a1, ECONFIG
        sb a1, [zero, s0]
    1:  C.BSTART COND, 1b
        lbui [zero, 6], ->t
        setc.geu s0, t#1
        C.BSTART DIRECT, 1b
        li {DOORBELL + 6 * 4}, ->t
        swi a1, [t#1, 0]
    handler:
        C.BSTART.SYS
        ssrget TRAPARG0, ->t
        add t#1, s0<<4, ->s0
        {host_call(EXIT_GROUP, "=s0")}
    """, "-smp", 8)
    assert result.returncode == 0x65
