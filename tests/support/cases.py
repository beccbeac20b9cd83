# SPDX-License-Identifier: GPL-2.0-or-later
"""Many small cases in one program, each of which gives a value or a trap."""

import struct

from .board import EXIT_GROUP, WRITE, host_call
from .tiles import TRAPS

RESULTS = 0x10_0000

_HANDLER = """
handler:
    C.BSTART.SYS
    ssrget TRAPNO, ->t
    sdi t#1, [s8, 8]
    li 0x10, ->t
    ssrset t#1, EBARG0
    ssrset zero, ECSTATE
    ssrset s7, EBARG_TPC
    acre 0
    C.BSTOP
"""


def outcomes(pto, cases, *options):
    """Run each in turn, from within a SYS block, on the strict model.

    Its outcome is the name of its trap, or else what it left in a0.
    """
    text = "".join(f"""
        C.BSTART.SYS; la 9f, ->s7
        {case}
        C.BSTART.STD; sdi a0, [s8]
    9:  C.BSTART.STD; addi s8, 16, ->s8
    """ for case in cases)
    result = pto.run(f"""
        C.BSTART.SYS; li {RESULTS}, ->s8; la handler, ->t; ssrset t#1, EVBASE
        {text}
        C.BSTART.SYS; ssrset zero, EVBASE
        {host_call(WRITE, 1, RESULTS, 16 * len(cases))}
        {host_call(EXIT_GROUP, 0)}
        {_HANDLER}
    """, "-cpu", pto.strict_cpu, *options)
    assert (result.returncode, result.stderr) == (0, "")
    data = result.stdout.encode(errors="surrogateescape")
    return [TRAPS[trap & 63] if trap else value
            for value, trap in struct.iter_unpack("<QQ", data)]


def check(pto, table):
    """The table pairs each case with its outcome."""
    cases = [case for case, _ in table]
    assert list(zip(cases, outcomes(pto, cases))) == [
        (case, wanted if isinstance(wanted, str) else wanted % 2**64)
        for case, wanted in table]
