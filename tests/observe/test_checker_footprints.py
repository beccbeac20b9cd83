# SPDX-License-Identifier: GPL-2.0-or-later
"""Random accesses of four PEs race just where their bytes overlap."""

import itertools
import json
import random

import pytest

PES, ROUNDS, LANES = 4, 40, 4
# Two small windows that are far apart, each across the end of a page.
WINDOWS, WIDTH = (4096 - 64, 9 * 4096 - 64), 128
HEAD = """\
#include <stdint.h>
#include <pto/sys.h>
#include <pto/tile.h>
char all[10 * 4096] __attribute__((aligned(4096))), own[4][32];
void work(void *unused) { int me = pto_pe_id();"""
TAIL = "} int main(void) { pto_run_on_all_pes(work, 0); }"


def access(rng):
    """Its statement, whether it writes, and its bytes."""
    size = rng.choice((1, 2, 4, 8))
    windows = rng.choice((WINDOWS[:1], WINDOWS))
    starts = [rng.choice(windows) + rng.randrange(0, WIDTH, size)
              for _ in range(LANES)]
    index = rng.choice((32, 64))
    tile = f"PTO_TILE(U{8 * size}, 1, {LANES}) v; TLOAD(v, own[me], 32);"
    offsets = (f"static const int{index}_t n[] = {{ {str(starts)[1:-1]} }}; "
               f"PTO_TILE(S{index}, 1, {LANES}) at; TLOAD(at, n, 32);")
    row = range(starts[0], starts[0] + LANES * size, size)
    text, writes, starts = rng.choice((
        (f"{offsets} MGATHER(v, all, at);", False, starts),
        (f"{offsets} MSCATTER(all, at, v);", True, starts),
        (f"{offsets} MSCATTER(all, at, v);", True, starts),
        (f"TLOAD(v, all + {row[0]}, 32);", False, row),
        (f"TSTORE(all + {row[0]}, 32, v);", True, row),
        (f"*(volatile uint{8 * size}_t *)(all + {row[0]}) = 1;", True,
         row[:1])))
    return (f"{tile} {text} TSTORE(own[me], 32, v);", writes,
            {start + n for start in starts for n in range(size)})


@pytest.mark.parametrize("seed", range(3))
def test_races_are_the_overlaps(pto, seed):
    rng, lines, expected = random.Random(seed), HEAD.splitlines(), set()
    for _ in range(ROUNDS):
        made = {}
        for pe in range(PES):
            text, *made[len(lines) + 1] = access(rng)
            lines.append(f"if (me == {pe}) {{ {text} }}")
        lines.append("pto_barrier();")
        expected |= {
            (a, b) for a, b in itertools.combinations(made, 2)
            if (made[a][0] or made[b][0]) and made[a][1] & made[b][1]}
    assert ROUNDS / 2 < len(expected) < ROUNDS * 4
    elf = pto.compile("\n".join([*lines, TAIL]), "-g", "-O0", "-w")
    report = pto.directory / "report.json"
    for schedule in "lockstep", "parallel":
        pto.tool("pto-run", f"--check-report={report}", f"--pes={PES}",
                 f"--qemu=-M schedule={schedule}", elf)
        assert expected == {
            tuple(sorted(one["frames"][0]["line"] for one in race["accesses"]))
            for race in json.loads(report.read_text())["findings"]}
