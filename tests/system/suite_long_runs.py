# SPDX-License-Identifier: GPL-2.0-or-later
"""The emulator's memory stays flat, however long a guest runs."""

import re
import time

from support.tiles import GM, NOWHERE

SECONDS = 120
SLACK_KIB = 1024
LAPS, TRAPS, SUMS = 0x1000, 0x1008, 0x1010
NO_BLOCK = 0x10  # a valid context of ring 0
SHAPE = "C.B.DIMI 8, ->lb0; C.B.DIMI 4, ->lb1"


def count(address):
    return f"li {address}, ->t; li 1, ->t; ld.add [t#2], t#1, ->t"


# Each lap has collectives, Local bundles, faults, and a bundle that PE0 has
# given other sources, hand and size: 131,072 headers in turn, of which those
# with the smallest size are legal.
PROGRAM = f"""
        C.BSTART.SYS
        mov a0, ->s0; li {GM}, ->s1; li 32, ->s2; li {NOWHERE}, ->s3
        la handler, ->t; ssrset t#1, EVBASE
        la rewritten, ->s4; lwui [s4, 0], ->s5; li 0, ->s6
        .rept 16; .irp hand, t, u, m, n
        BSTART.TEXPANDS S32; {SHAPE}; B.IOT mask=1111, last, ->\\hand<128B>
        .endr; .endr
    lap:
        BSTART.TLOAD S32; {SHAPE}; B.IOS mask=1111, ->S0<128B>; B.IOR [s1, s2]
        C.BSTART COND, 1f; setc.ne s0, zero
        C.BSTART.STD
        addi s6, 1, ->s6
        andi s6, 7, ->t; add s5, t#1<<15, ->a0
        srli s6, 3, ->t; andi t#1, 3, ->t; add a0, t#1<<7, ->a0
        srli s6, 5, ->t; add a0, t#1<<20, ->a0
        swi a0, [s4, 0]
        {count(LAPS)}
    1:  BSTART.TSTORE S32; B.IOS S0, mask=1111; B.IOR [s1, s2]
        C.BSTART.SYS; fence.i; la 2f, ->s8
        .balign 4
        BSTART.TADD S32; {SHAPE}
    rewritten:
        B.IOT t#1, t#1, mask=1111, last, ->t<128B>
        C.BSTART.STD; {count(SUMS)}
    2:  C.BSTART.STD; la 3f, ->s8
        BSTART.TLOAD S32; {SHAPE}
        B.IOT mask=1111, last, ->t<128B>; B.IOR [s3, s2]
    3:  C.BSTART.STD; la lap, ->s8; ldi [s3, 0], ->t
    handler:
        C.BSTART.SYS; {count(TRAPS)}
        li {NO_BLOCK}, ->t; ssrset t#1, EBARG0; ssrset s8, EBARG_TPC; acre 0
"""


def test_memory_stays_flat(pto, steady_heap):
    # The heap swings by half of the code buffer's size, so within the slack.
    machine = pto.start(PROGRAM, "-smp", 4, "-m", 16,
                        "-accel", "tcg,tb-size=1")

    def counter(address):
        return int(machine.qmp.human(f"xp/gx {address}").split()[-1], 0)

    def flushes():
        return int(re.search(r"TB flush count +(\d+)",
                             machine.qmp.human("info jit"))[1])

    def resident_after(seconds, more_flushes):
        """The least that is seen, as each buffer of code fills and empties."""
        end, wanted = time.monotonic() + seconds, flushes() + more_flushes
        samples = []
        while time.monotonic() < end or flushes() < wanted:
            time.sleep(0.5)
            samples.append(machine.memory_kib("RssAnon"))
        return min(samples)

    resident_after(SECONDS / 8, 3)
    early, laps = resident_after(SECONDS / 8, 1), counter(LAPS)
    resident_after(SECONDS * 5 / 8, 12)
    late = resident_after(SECONDS / 8, 1)
    print(f"{early} KiB after {laps} laps, {late} KiB after {counter(LAPS)}, "
          f"with {counter(TRAPS)} traps and {flushes()} flushes of code")
    assert laps < counter(LAPS) < counter(TRAPS) and counter(SUMS) > 0
    assert late <= early + SLACK_KIB
    assert machine.stderr == ""
