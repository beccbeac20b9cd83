# SPDX-License-Identifier: GPL-2.0-or-later
"""Time, interrupts, and the faults that no conformance vector reaches."""

import pytest

from support.board import EXIT_GROUP, MIB, SPIN, host_call

ICOUNT = ["-icount", "shift=0"]
INTERRUPT, DATA_PAGE_FAULT = 44, 35
VALID, OPEN = 1 << 4, 1 << 5
RAM_END = 16 * MIB


@pytest.fixture
def trapped(pto):
    """Runs code up to the handler, and returns GDB and the symbols."""
    def run(code, *options, bank=""):
        elf = pto.assemble(f"""
            C.BSTART.SYS
            la handler, ->t
            hl.ssrset t#1, EVBASE{bank}
            {code}
            {SPIN}
            .balign 4096
        handler:
            {SPIN}
        """)
        gdb = pto.debug(elf, "-m", RAM_END // MIB, *options).gdb
        symbols = pto.symbols(elf)
        gdb.run_to(symbols["handler"])
        return gdb, symbols
    return run


def alarm(delay, bank=""):
    return f"""
        C.BSTART.SYS
        ssrget TIME, ->t
        li {delay}, ->t
        add t#1, t#2, ->s8
        hl.ssrset s8, TIMER_TIMECMP{bank}
    """


def nops(count):
    return f".rept {count}; nop; .endr"


@pytest.mark.parametrize("one_by_one", ["off", "on"])
@pytest.mark.parametrize("code, ticks", [
    ("", 0),
    (nops(100), 100),
    ("C.BSTART.STD; nop; C.BSTOP; C.BSTART.SYS", 4),
    # The start after a block that leaves runs just to commit it.
    ("C.BSTART DIRECT, 1f; C.BSTART.STD; nop; 1: C.BSTART.SYS", 3),
    ("C.BSTART COND, 1f; setc.ne zero, zero; C.BSTART.STD; 1: C.BSTART.SYS",
     4),
    ("""BSTART.TLOAD S32; C.B.DIMI 8, ->lb0; B.IOT mask=1000, last, ->t<128B>
        FENTRY [ra ~ s1], sp!, 32; C.BSTART.SYS""", 5),
], ids=["nothing", "body", "blocks", "taken", "untaken", "bundle"])
def test_icount_gives_one_tick_an_instruction(pto, code, ticks, one_by_one):
    result = pto.run(f"""
        C.BSTART.SYS
        ssrget TIME, ->s0
        {code}
        ssrget CYCLE, ->t
        sub t#1, s0, ->s0
        {host_call(EXIT_GROUP, "=s0")}
    """, *ICOUNT, "-accel", f"tcg,one-insn-per-tb={one_by_one}")
    assert result.returncode == ticks + 1


def test_the_first_instruction_takes_the_first_tick(pto):
    result = pto.run(f"""
        C.BSTART.SYS
        ssrget TIME, ->s0
        {host_call(EXIT_GROUP, "=s0")}
    """, *ICOUNT)
    assert result.returncode == 2


# Each has two instructions, and the second faults.
@pytest.mark.parametrize("code", [
    "nop; assert zero",
    "nop; ebreak 0",
    "nop; ldi.u [zero, 1], ->t",
    "nop; ssrget 0x7ff, ->t",
    "nop; mov u#4, ->t",
    "nop; jr s1, 0",
    "mov s1, ->ra; C.BSTART.STD RET",
    "mov s1, ->ra; FRET.RA [s0 ~ s0], sp!, 8",
    "mov s1, ->sp; FENTRY [s0 ~ s0], sp!, 8",
    "nop; MCOPY [s1, s1, s1]",
    "BSTART.TADD S32; C.BSTART.STD",
    "BSTART.TADD S32; C.BSTOP",
])
def test_only_what_ran_before_a_fault_takes_time(pto, code):
    result = pto.run(f"""
        C.BSTART.SYS
        la handler, ->t
        ssrset t#1, EVBASE
        li 1, ->s1
        ssrget TIME, ->s0
        {code}
        {nops(20)}
    handler:
        C.BSTART.SYS
        ssrget TIME, ->t
        sub t#1, s0, ->s0
        {host_call(EXIT_GROUP, "=s0")}
    """, *ICOUNT)
    assert result.returncode == 4


@pytest.mark.parametrize("options", [[], ICOUNT], ids=["host", "icount"])
def test_the_timer_interrupts_once_it_is_due(trapped, options):
    gdb, _ = trapped(alarm(2_000_000), *options)
    assert gdb.register("trapno_acr0") == 3 << 62 | INTERRUPT
    assert gdb.register("traparg0_acr0") == 1
    assert gdb.register("time") >= gdb.register("r19")


def test_an_interrupt_waits_for_the_blocks_end(trapped):
    gdb, symbols = trapped(f"""
        {alarm(20)}
        C.BSTART DIRECT, next
        {nops(100)}
        C.BSTART.STD
    next:
    """, *ICOUNT)
    assert gdb.register("ebarg_tpc_acr0") == symbols["next"]
    assert gdb.register("ebarg0_acr0") == VALID


def test_an_interrupt_comes_at_a_jump(trapped):
    gdb, symbols = trapped(f"""
        {alarm(20)}
        C.BSTART.STD
    again:
        {nops(7)}
        j again
    """, *ICOUNT)
    assert gdb.register("ebarg_tpc_acr0") == symbols["again"]
    assert gdb.register("ebarg0_acr0") & OPEN


def test_no_interrupt_parts_a_block_from_the_start_that_reads_it(trapped):
    gdb, symbols = trapped(f"""
        {alarm(20)}
        C.BSTART.STD
        la target, ->t
        setc.tgt t#1
        {nops(100)}
        C.BSTART.STD IND
        C.BSTOP
        .skip 16
    target:
    """, *ICOUNT)
    assert gdb.register("ebarg_tpc_acr0") == symbols["target"]


def test_no_interrupt_comes_while_a_context_is_held(pto):
    result = pto.run(f"""
        C.BSTART.SYS
        la handler, ->t
        ssrset t#1, EVBASE
        ebreak 0
    handler:
        C.BSTART.STD
        addi s0, 1, ->s0
        {alarm(10)}
        li 100, ->s1
    1:  C.BSTART COND, 1b
        subi s1, 1, ->s1
        setc.ne s1, zero
        C.BSTART.SYS
        ssrget IPENDING, ->t
        add s0, t#1<<4, ->s0
        {host_call(EXIT_GROUP, "=s0")}
    """, *ICOUNT)
    assert result.returncode == 0x21


def test_the_timer_of_ring_1_interrupts_ring_2(trapped):
    gdb, _ = trapped(f"""
        {alarm(100, "_ACR1")}
        li 2, ->t
        ssrset t#1, CORE_STATE
    """, *ICOUNT, bank="_ACR1")
    assert gdb.register("core_state") == 1
    assert gdb.register("ecstate_acr1") == 2
    assert gdb.register("traparg0_acr1") == 3


@pytest.mark.parametrize("cpu, sleeps", [("max", True), ("v0.58.3", False)])
def test_bwi_sleeps_until_even_a_masked_interrupt(pto, cpu, sleeps):
    result = pto.run(f"""
        C.BSTART.SYS
        ssrset zero, ECONFIG
        {alarm(1_000_000)}
        bwi zero
        ssrget TOPEI, ->s0
        {host_call(EXIT_GROUP, "=s0")}
    """, "-cpu", cpu, "-icount", "shift=0,sleep=off")
    assert result.returncode == sleeps


def test_an_interrupt_without_a_handler_is_reported(pto):
    result = pto.run(alarm(100) + SPIN)
    assert result.returncode == 1
    assert "interrupt 1 has no handler" in result.stderr


@pytest.mark.parametrize("access", [
    "hl.sdip s1, s1, [s0, 0]", "hl.ldip [s0, 0], ->s1, s2",
])
def test_a_pair_whose_second_half_faults_has_no_effect(trapped, access):
    gdb, _ = trapped(f"li {RAM_END - 8}, ->s0; li 7, ->s1; {access}")
    assert gdb.register("trapno_acr0") & 63 == DATA_PAGE_FAULT
    assert gdb.register("traparg0_acr0") == RAM_END
    assert gdb.register("r12") == 7
    assert gdb.read(RAM_END - 8, 8) == bytes(8)


def test_long_fills_and_copies_complete(trapped):
    # Long enough that each pauses for the monitor, and goes on.
    size = 40 * MIB + 3
    gdb, _ = trapped(f"""
        li {20 * MIB}, ->a0; li 0xa5, ->a1; li {size}, ->a2
        li {70 * MIB + 1}, ->a3
        MSET [a0, a1, a2]
        MCOPY [a3, a0, a2]
        C.BSTART.SYS
        ebreak 0
    """, "-m", 128)
    assert gdb.read(70 * MIB, 2) == b"\0\xa5"
    assert gdb.read(70 * MIB + size, 2) == b"\xa5\0"
    assert gdb.read(86 * MIB, 64) == b"\xa5" * 64
