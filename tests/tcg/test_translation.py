# SPDX-License-Identifier: GPL-2.0-or-later
"""A program's result does not depend on where translation blocks end."""

import pytest

from support.board import EXIT_GROUP, host_call
from support.random_programs import random_program


def timer(period):
    return ["-device", f"loader,addr=0,data={period},data-len=8"]


@pytest.mark.parametrize("seed", range(12))
def test_every_way_to_run_gives_one_result(pto, seed):
    elf = pto.assemble(random_program(seed))
    # One instruction at a time, nothing is deferred or renamed.
    expected = pto.run(elf, "-accel", "tcg,one-insn-per-tb=on")
    assert (expected.returncode, expected.stderr) == (0, "")
    assert expected.stdout

    for options, interrupted in [
        ([], False),
        (["-d", "nochain"], False),
        (["-icount", "shift=0"], False),
        (["-icount", "shift=0", *timer(7 + seed)], True),
        (["-icount", "shift=0", *timer(101 + seed)], True),
    ]:
        result = pto.run(elf, *options)
        assert result.stdout == expected.stdout, options
        assert result.returncode == interrupted, options


def test_interrupts_from_the_hosts_clock_change_no_result(pto):
    elf = pto.assemble(random_program(100, laps=20000))
    interrupted = pto.run(elf, *timer(50_000))
    assert interrupted.returncode == 1
    assert interrupted.stdout == pto.run(elf).stdout


def test_a_store_over_translated_code_takes_effect(pto):
    result = pto.run(f"""
        call function
        C.BSTART.SYS
        mov a0, ->s0
        la replacement, ->t
        lwi [t#1, 0], ->t
        la patched, ->t
        swi t#2, [t#1, 0]
        fence.i
        call function
        C.BSTART.STD
        add s0, a0<<4, ->s0
        {host_call(EXIT_GROUP, "=s0")}
        .balign 4096
    function:
        BSTART.STD RET
    patched:
        addi zero, 1, ->a0
        BSTOP
    replacement:
        addi zero, 2, ->a0
    """)
    assert result.returncode == 0x21


@pytest.mark.parametrize("fence", [
    "fence.i", "fence.d 8, 8", "ic.iall", "ic.iva s1", "bc.iall", "bc.iva s1",
])
def test_code_that_rewrites_both_sides_of_its_fence(pto, fence):
    # The early laps store to data, and so link the two sides together.
    result = pto.run(f"""
        C.BSTART.STD
        li 0x1000, ->s0; li 0x1004, ->s1; li 4, ->s2
        la before, ->t; lwi [t#1, 0], ->a2
        la replacement, ->t; lwi [t#1, 0], ->a3
        .balign 4
    lap:
        BSTART.SYS
    before:
        swi a2, [s0, 0]
        swi a3, [s1, 0]
        {fence}
    after:
        addi zero, 1, ->s3
        C.BSTART COND, lap
        subi s2, 1, ->s2
        setc.gei s2, 2
        C.BSTART COND, lap
        la before, ->s0; la after, ->s1
        setc.eqi s2, 1
        {host_call(EXIT_GROUP, "=s3")}
        .balign 4
    replacement:
        addi zero, 2, ->s3
    """)
    assert result.returncode == 2


def test_a_tile_store_fails_a_store_conditional(pto):
    result = pto.run(f"""
        C.BSTART.STD
        li 0x1000, ->s0
        BSTART.TLOAD S32
        C.B.DIMI 8, ->lb0
        B.IOT mask=1000, last, ->t<128B>
        B.IOR [s0]
        C.BSTART.STD
        lr.d [s0], ->a1
        BSTART.TSTORE S32
        B.IOT t#1, mask=1000, last
        B.IOR [s0]
        C.BSTART.STD
        sc.d a1, [s0], ->s1
        {host_call(EXIT_GROUP, "=s1")}
    """)
    assert result.returncode == 1
