# SPDX-License-Identifier: GPL-2.0-or-later
"""Large gathers and scatters, which PEs mark in one array at the same time."""

import random

import pytest

from support.races import (HEAD, TICK, assert_races, crowded, lanes, overlaps,
                           pause)

WORDS = 10 * 1024


def many_lanes(writes, size, starts, base="all"):
    return ("{ static int kept[4][2048]; "
            f"{lanes(writes, size, starts, base, 'kept[me]')} }}")


@pytest.mark.parametrize("size", (1, 4))
@pytest.mark.parametrize("seed", range(2))
def test_any_one_lane_may_race(pto, seed, size):
    """Each PE has its words, and some bundles stray to one of another's."""
    rng, lines, expected = random.Random(seed), crowded(), set()
    for _ in range(12):
        lines.append("pto_barrier();")
        made, words = {}, rng.sample(range(64, WORDS), 3 * 2048)
        counts = [rng.choice((8, 255, 256, 300, 1024, 1025, 2048))
                  for _ in range(3)]
        for pe, count in enumerate(counts):
            mine = words[2048 * pe:][:count]
            if pe:
                mine[rng.randrange(count)] = words[
                    2048 * (pe - 1) + rng.randrange(counts[pe - 1])]
            writes, base = rng.random() < 0.7, 4 * rng.randrange(64)
            made[len(lines) + 1] = writes, set(mine)
            lines.append(f"if (me == {pe}) " + many_lanes(
                writes, size, [4 * word - base for word in mine],
                f"all + {base}"))
        expected |= overlaps(made)
    assert len(expected) > 12
    assert_races(pto, lines, 4, expected)


@pytest.mark.parametrize("word", (0, 1023, 1024, 1099))
def test_a_write_outlasts_a_large_gather(pto, word):
    starts = list(range(8, 8 + 36 * 1100, 36))
    lines = crowded()
    lines += (
        f"if (me == 1) {many_lanes(True, 4, starts)}",
        f"for (int turn = 0; me == 1 && turn < 3; turn++) {{ {TICK}",
        f"{many_lanes(False, 4, starts)} }}",
        pause("!me"), f"if (!me) own[0][0] = all[{starts[word]}];")
    assert_races(pto, lines, 4, {(len(lines) - 4, len(lines))}, ["lockstep"])


@pytest.mark.parametrize("when", (0, 5))
def test_a_gather_that_is_scattered_elsewhere(pto, when):
    """After its first turn it is judged at once. In one turn it strays."""
    lines = crowded()
    lines += (
        "PTO_TILE(U32, 1, 1024) at, v; TCI(at, 2, 0); TMULS(at, at, 32);",
        "if (!me) all[700 * 32 + 8] = 1;", pause("me == 1"),
        f"for (int turn = 0; me == 1 && turn < 9; turn++) {{ {TICK}",
        f"MGATHER(v, all + 8 * (turn == {when}), at);",
        "MSCATTER(all + 4, at, v); }")
    assert_races(pto, lines, 4, {(len(lines) - 4, len(lines) - 1)})


@pytest.mark.parametrize("count", (255, 256))
def test_scatters_at_one_moment_meet(pto, count):
    """
    Two PEs go side by side through one stripe, and share one byte. Without a
    lock, each could find the old tag there, and leave its own. They practise
    apart first, as translation would put them out of step. On a busy host they
    soon give up waiting.
    """
    lines, expected = HEAD.splitlines(), set()
    lines += (
        "static int come[150][4]; static char rooms[150][1024];",
        "int n[256]; if (me > 1) return;",
        "for (int i = 0; i < 256; i++) n[i] = 2 * i + (me && i != 200);",
        "PTO_TILE(U32, 1, 256) at; TLOAD(at, n, 0);",
        "PTO_TILE(U8, 1, 256) v; TEXPANDS(v, 1);",
        f"PTO_TILE(U32, 1, {count}) at1; TLOAD(at1, n, 0);",
        f"PTO_TILE(U8, 1, {count}) v1; TEXPANDS(v1, 1);")
    for turn in range(150):
        lines.append(
            "for (volatile int t = 0; t < 4; t++) { "
            f"int *here = &come[{turn}][t]; "
            f"char *to = rooms[{turn}] + (t < 3) * me * 512; "
            "__atomic_fetch_add(here, 1, 5); "
            "for (int n = 50000; n && __atomic_load_n(here, 5) < 2; n--); "
            "if (me) MSCATTER(to, at1, v1); else MSCATTER(to, at, v); }")
        expected.add((len(lines), len(lines)))
    assert_races(pto, lines, 4, expected, ["parallel"], "-O1")
