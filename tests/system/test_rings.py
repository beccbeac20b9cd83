# SPDX-License-Identifier: GPL-2.0-or-later
"""Each way from ring 2 to ring 0 that docs/traps.md lists."""

import pytest

from support.dialects import call

EXEC_STATE_CHECK, ILLEGAL_INST, SCALL = 0, 4, 6
# The status says where the attempt ended.
AT_RING_0, AT_RING_1, WENT_ON = 64, 128, 192

# Ring 1's handler has no say under the strict model, and passes the trap down.
PROGRAM = f"""
        C.BSTART.SYS
        la      ring0, ->t
        ssrset  t#1, EVBASE
        la      ring1, ->t
        hl.ssrset t#1, EVBASE_ACR1
        li      0x10, ->t               # a context that would enter ring 0
        hl.ssrset t#1, EBARG0_ACR2
        li      2, ->t
        ssrset  t#1, CORE_STATE
        C.BSTART.SYS
        {{}}
        C.BSTART.SYS
        ssrget  CORE_STATE, ->t
        andi    t#1, 15, ->t
        addi    t#1, {WENT_ON}, ->s0
        acrc    0

ring1:  C.BSTART.SYS
        li      {AT_RING_1}, ->s1
        acrc    0

ring0:  C.BSTART COND, 1f
        setc.ne s0, zero
        C.BSTART.SYS
        ssrget  TRAPNO, ->t
        addi    t#1, {AT_RING_0}, ->t
        hl.ssrget TRAPNO_ACR1, ->t
        add     t#1, s1, ->t
        csel    s1, t#1, t#3, ->s0
1:      C.BSTART.SYS
        ssrset  zero, EVBASE
        {call(93, "s0")}"""


@pytest.mark.parametrize("attempt, strict, compat", [
    ("acrc 0", AT_RING_0 + SCALL, None),
    ("acrc 2", AT_RING_0 + SCALL, None),
    ("ssrset zero, CORE_STATE", WENT_ON + 0, WENT_ON + 2),
    ("hl.ssrset zero, CORE_STATE", WENT_ON + 0, WENT_ON + 2),
    ("ssrswap zero, CORE_STATE, ->t", WENT_ON + 0, WENT_ON + 2),
    ("acre 0", AT_RING_1 + EXEC_STATE_CHECK, None),
    ("ssrset zero, EVBASE", AT_RING_1 + ILLEGAL_INST, None),
    ("hl.ssrset zero, EBARG0_ACR2", AT_RING_1 + ILLEGAL_INST, None),
    ("hl.ssrset zero, 0x1020", AT_RING_1 + ILLEGAL_INST, None),
])
def test_an_attempt(pto, attempt, strict, compat):
    elf = pto.assemble(PROGRAM.format(attempt))
    assert [pto.run(elf, "-cpu", cpu).returncode
            for cpu in ("v0.58.3", "max")] == [strict, compat or strict]
