# SPDX-License-Identifier: GPL-2.0-or-later
"""The limit on instructions, and the totals at exit."""

import re

import pytest

from support.board import (CONSOLE, EXIT, FINISHER, SCHEDULERS, SPIN,
                           each_scheduler, host_call, store)

# Five instructions a turn, and six more.
LOOP = """
    C.BSTART.STD
    addi zero, {turns}, ->s0
1:  C.BSTART COND, 1b
    subi s0, 1, ->s0
    addi s1, 1, ->s1
    setc.ne s0, zero
    C.BSTOP
    C.BSTART.SYS
    addi zero, 0, ->a0
    addi zero, 93, ->a7
last:
    acrc 1
"""


def totals(result):
    """The instructions and bundles of each PE, and then of all."""
    rows = re.findall(r"(?m)^(?:PE\d+|total) +(\d+) +(\d+) +\d+\.\d{3}$",
                      result.stderr)
    return [tuple(map(int, row)) for row in rows]


@each_scheduler
@pytest.mark.parametrize("turns", [1, 1000])
def test_the_count_and_the_limit_are_exact(pto, scheduler, turns):
    elf = pto.assemble(LOOP.format(turns=turns))
    count = 5 * turns + 6
    options = ["-smp", 4, *SCHEDULERS[scheduler], "-M"]
    result = pto.run(elf, *options, f"stats=on,max-instructions={count}")
    assert result.returncode == 0
    assert totals(result) == [(count, 0)] * 4 + [(4 * count, 0)]
    result = pto.run(elf, *options, f"max-instructions={count - 1}")
    assert result.returncode == 1
    assert f"TPC {pto.symbols(elf)['last']:#x}" in result.stderr


def test_an_instruction_that_starts_again_counts_once(pto):
    counts = [totals(pto.run(store(address, 65) + host_call(EXIT, 0),
                             "-M", "stats=on"))
              for address in (CONSOLE, CONSOLE - 0x10000)]
    assert counts[0] == counts[1] != []


def test_bundles(pto):
    elf = pto.assemble("""
        li 100, ->s0
    1:  BSTART.TLOAD FP32
        C.B.DIMI 8, ->lb0
        C.B.DIMI 4, ->lb1
        B.IOR [zero]
        B.IOT mask=1111, last, ->t<128B>
        C.BSTART COND, 1b
        subi s0, 1, ->s0
        setc.ne s0, zero
    """ + host_call(EXIT, 0))
    assert totals(pto.run(elf, "-M", "stats=on"))[0][1] == 100


def test_a_reset_does_not_start_the_count_anew(pto):
    program = store(FINISHER, 0x7777) + "C.BSTART.SYS; bwi zero;" + SPIN
    assert pto.run(program, "-M", "max-instructions=100").returncode == 1
