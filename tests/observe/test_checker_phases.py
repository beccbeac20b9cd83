# SPDX-License-Identifier: GPL-2.0-or-later
"""What one phase looks up the next may write, however short memory is."""

import pytest

from support.races import SCHEDULES, check

SOLVER = """\
#include <pto/sys.h>
#include <pto/tile.h>
#define SIZE (1 << 17)
#define BLOCK 1024
struct { int before[500], buffers[2][SIZE]; } x;
int y[2][SIZE], fixed[SIZE], tickets[8];
unsigned seeds[BLOCK], counts[BLOCK];
void work(void *unused)
{
    PTO_TILE(U32, 32, 32) random, at;
    PTO_TILE(S32, 32, 32) v, w;
    unsigned seed = pto_pe_id();

    TLOAD(random, seeds, 128);
    for (int turn = 0; turn < 8; turn++) {
        int *from = x.buffers[turn % 2], *to = x.buffers[1 - turn % 2], n;

        for (int round = 0; (n = NEXT) < SIZE; round++) {
            TMULS(random, random, 69069);
            TADDS(random, random, n + 1);
            TSHRS(at, random, 4);
            TANDS(at, at, 4 * SIZE - 4);
            STEP
            for (int wait = 0; wait < 20000; wait++) __asm__ volatile("");
        }
        if (turn != UNFENCED) pto_barrier();
    }
}
int main(void)
{
    for (int n = 0; n < BLOCK; n++) seeds[n] = (counts[n] = n) * 2654435761u;
    pto_run_on_all_pes(work, 0);
}"""

GATHER = "MGATHER(v, from, at); TSTORE(to + n, 128, v);"
STEPS = {
    "two buffers": GATHER,
    "and a table": f"{GATHER} MGATHER(w, fixed, at);",
    "two arrays": f"{GATHER} MGATHER(w, y[turn % 2], at); "
                  "TSTORE(y[1 - turn % 2] + n, 128, w);",
    "block by block": "TANDS(at, at, 4 * BLOCK - 4); "
                      "MGATHER(v, y[0] + 2 * n + turn % 2 * BLOCK, at); "
                      "TSTORE(y[0] + 2 * n + ~turn % 2u * BLOCK, 128, v);",
    "in place": "TANDS(at, at, 4 * BLOCK - 4); MGATHER(v, fixed + n, at); "
                "TSTORE(fixed + n, 128, v);",
    "scalars": "for (int i = 0; i < BLOCK; i++) { seed = seed * 69069 + 1; "
               "to[n + i] = from[seed >> 15]; }",
}
BY_TICKET = "__atomic_fetch_add(&tickets[turn], BLOCK, 5)"
IN_TURN = "(round * pto_pe_count() + pto_pe_id()) * BLOCK"
# Their PEs take blocks in turn.
FIXED_STEPS = {
    "with ticks": f"{GATHER} __atomic_fetch_add(&y[0][n], 1, 0);",
    "scatters": "MGATHER(v, from, at); TLOAD(at, counts, 128); "
                "TADDS(at, at, n); TMULS(at, at, 4 * (69069 + 8 * turn)); "
                "TANDS(at, at, 4 * SIZE - 4); MSCATTER(to, at, v);",
}


def solver(pto, step, unfenced=-1):
    return pto.compile(SOLVER, "-g", "-O2", "-w", f"-DUNFENCED={unfenced}",
                       f"-DSTEP={(STEPS | FIXED_STEPS)[step]}",
                       f"-DNEXT={BY_TICKET if step in STEPS else IN_TURN}")


@pytest.mark.parametrize("pes", (8, 64))
@pytest.mark.parametrize("step", STEPS | FIXED_STEPS)
def test_a_right_solver_gets_no_warning(pto, step, pes):
    """Scalars can get one, where PEs take few turns at the buffers' edge."""
    elf = solver(pto, step)
    for schedule in ["lockstep"] if step == "scalars" else SCHEDULES:
        assert check(pto, elf, pes, f"schedule={schedule},check-memory=0") == (
            set(), set())


@pytest.mark.parametrize("step", (
    "two buffers", "two arrays", "scalars", *FIXED_STEPS))
def test_a_missing_barrier_is_told(pto, step):
    """In parallel one PE may do the last blocks alone, and race with none."""
    assert any(check(pto, solver(pto, step, unfenced=5), 64,
                     "schedule=lockstep,check-memory=0"))
