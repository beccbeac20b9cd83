# SPDX-License-Identifier: GPL-2.0-or-later
"""schedule=lockstep: PEs take short turns, the same in every run."""

import itertools

import pytest

from support.dialects import call

LOCKSTEP = ["-smp", 4, "-M", "virt,schedule=lockstep,dump=log=log"]
# Long enough for QEMU's own timer to change PEs several times.
ENTRIES = 1 << 21

# Each PE appends its number to a log, with no lock.
RACE = f"""
        C.BSTART.STD
        ssrget  THREAD_ID, ->s0
        la      log, ->s1
        la      count, ->s2
        li      {ENTRIES - 4}, ->s3
1:      C.BSTART COND, 1b
        ldi     [s2], ->t
        sb      s0, [s1, t#1]
        addi    t#1, 1, ->t
        sdi     t#1, [s2]
        setc.lt t#1, s3
        {call(93, 0)}
        .bss
count:  .zero   8
log:    .zero   {ENTRIES}
        .size   log, {ENTRIES}
"""


def log_of(pto, elf, *options):
    result = pto.run(elf, *LOCKSTEP, *options)
    assert result.returncode == 0, result.stderr
    return (pto.directory / "log").read_bytes()


def test_turns_are_short_and_in_order(pto):
    log = log_of(pto, pto.assemble(RACE))[:-100]
    turns = [(pe, len(list(run))) for pe, run in itertools.groupby(log)]
    assert [pe for pe, _ in turns] == [n % 4 for n in range(len(turns))]
    assert {length for _, length in turns[4:-1]} == {8}


@pytest.mark.parametrize("options", [
    ["-accel", "tcg,one-insn-per-tb=on"], ["-icount", "shift=0"]])
def test_the_order_does_not_depend_on_translation(pto, options):
    elf = pto.assemble(RACE.replace(f"{ENTRIES - 4}", "20000"))
    assert log_of(pto, elf, *options) == log_of(pto, elf)


def test_the_order_outlasts_saving(pto):
    elf = pto.assemble(RACE)
    machine = pto.debug(elf, *LOCKSTEP)
    for _ in range(37):
        machine.gdb.request("vCont;s:2;c")
    resumed = pto.start(elf, *LOCKSTEP, "-incoming", machine.save())
    assert resumed.wait() == 0
    assert (pto.directory / "log").read_bytes() == log_of(pto, elf)


@pytest.mark.parametrize("spin", [
    "j .", "la 2f, ->t; 2: jr t#1",
    "la 2f, ->ra; li 0x100000, ->sp; C.BSTOP;\n"
    " 2: FRET.RA [s0 ~ s0], sp!, 8; C.BSTOP"])
def test_no_loop_keeps_the_turn(pto, spin):
    result = pto.run(f"""
        C.BSTART COND, 1f
        ssrget  THREAD_ID, ->t
        setc.ne t#1, zero
        C.BSTART.STD
        {spin}
1:      {call(94, 5)}""", "-smp", 4, "-M", "virt,schedule=lockstep")
    assert result.returncode == 5, result.stderr


def test_it_needs_one_thread(pto):
    result = pto.run(RACE, *LOCKSTEP, "-accel", "tcg,thread=multi")
    assert result.returncode == 1 and "schedule=parallel" in result.stderr
