# SPDX-License-Identifier: GPL-2.0-or-later
"""Atomic scatters of many lanes, which only 0.59.1 has."""

import pytest

from support.races import (AFTER_PRACTICE, HEAD, Rows, assert_races, compiled,
                           lanes, memory_ratio, pause, scalar)

pytestmark = pytest.mark.usefixtures("pto59")
PES = 4


def count(pes):
    """Once in each bin of the first 8,192, but for the last of each 64."""
    return (f"for (int n = 0; {pes} && n < 8192; n += 64) {{ "
            "PTO_TILE(U32, 1, 63) at, one; TCI(at, 0, 0); "
            "TMULS(at, at, 4 * 64 * (6 * me + 5) + 4); "
            "TADDS(at, at, 4 * n); TANDS(at, at, 4 * 8192 - 1); "
            "TEXPANDS(one, 1); MSCATTER_ADD(all, at, one); "
            "TLOAD(one, all + 39000, 0); }")


OTHERS = {
    "scalar": scalar,
    "lanes": lambda writes, at: lanes(writes, 4, [at]),
    "row": lambda writes, at: Rows(at, 0, 1, 4).move(writes),
    "rows": lambda writes, at: Rows(at, 256, 4, 4).move(writes),
}


@pytest.mark.parametrize("is_first", (False, True))
@pytest.mark.parametrize("writes", (False, True))
@pytest.mark.parametrize("kind", OTHERS)
def test_counting_races_with_just_its_bins(pto, kind, writes, is_first):
    lines = HEAD.splitlines()
    lines += (AFTER_PRACTICE, pause("t && !me" if not is_first else "t && me"),
              count("me"),
              f"if (t && !me) {OTHERS[kind](writes, 4 * 63)}",
              f"if (t && !me) {OTHERS[kind](writes, 4 * 7000)} }}")
    assert_races(pto, lines, PES, {(len(lines) - 2, len(lines))}, level="-O1")


def test_a_strided_tile_races_with_counting(pto):
    lines = HEAD.splitlines()
    lines += (AFTER_PRACTICE, pause("t && me"), count("me"),
              f"if (t && !me) {Rows(4000, 1000, 4, 12).move(False)} }}")
    assert_races(pto, lines, PES, {(len(lines) - 1, len(lines))}, level="-O1")


TAKERS = {
    "poll": "while (!me && __atomic_load_n((int *)all + 7000, 2) < 4);",
    "atomic": "while (!me && __atomic_fetch_or((int *)all + 7000, 0, 5) < 4);",
    "gather": "for (volatile unsigned got[8] = { }; !me && got[0] < 4;) { "
              "PTO_TILE(U32, 1, 1) at, v; TEXPANDS(at, 4 * 7000); "
              "TEXPANDS(v, 0); MGATHER_ADD(v, all, at, v); "
              "TSTORE((void *)got, 32, v); }",
    "wide gather": "for (volatile int got[8] = { }; !me && got[0] < 4;) { "
                   "PTO_TILE(U32, 1, 8) at, v; TCI(at, 7000, 0); "
                   "TSHLS(at, at, 2); TEXPANDS(v, 0); "
                   "MGATHER_ADD(v, all, at, v); TSTORE((void *)got, 32, v); }",
}


@pytest.mark.parametrize("taker", TAKERS)
def test_a_bin_whose_value_is_taken_orders_earlier_stores(pto, taker):
    lines = HEAD.splitlines()
    lines += (
        AFTER_PRACTICE, "if (me == 1) own[1][0] = 1;",
        count("me && (me == 1 || !t)"),
        f"if (me == 1) {Rows(38000, 0, 1, 32).move(True)} }}", pause("!me"),
        TAKERS[taker],
        "if (!me) own[0][0] = own[1][0];",
        "if (!me) own[0][1] = all[38000];")
    assert_races(pto, lines, PES, {(len(lines) - 4, len(lines))},
                 ["lockstep"], "-O1")


def test_wide_exchanges_hand_over_what_came_before(pto):
    """Each PE reads the words of those whose place it has taken."""
    lines = HEAD.splitlines()
    lines += ("static int words[8][4096]; PTO_TILE(U32, 1, 64) at, mine, old;",
              "TCI(at, 0, 0); TMULS(at, at, 68); TEXPANDS(old, 0);",
              "for (int n = 64; n < 4096; n += 64) {",
              "TSTORE(words[me] + n, 0, old);",
              "TCI(mine, me * 4096 + n, 0); TSHLS(mine, mine, 2);",
              "MGATHER_EXCH(old, all, at, mine);",
              "MGATHER(old, words, old); }")
    assert_races(pto, lines, PES, set(), level="-O1")


def test_many_bins_take_little_memory(pto):
    lines = ["#include <stdio.h>", "#include <string.h>", *HEAD.splitlines()]
    lines += ("static unsigned bins[4 << 20]; PTO_TILE(U32, 1, 1024) x, at;",
              "if (!me) memset(bins, 1, sizeof bins);", "pto_barrier();",
              "TCI(x, me << 10, 0); for (int n = 0; n < 512; n++) {",
              "TMULS(x, x, 69069); TADDS(x, x, 1); TSHRS(at, x, 8);",
              "TANDS(at, at, sizeof bins - 4); MSCATTER_ADD(bins, at, x); }",
              "pto_barrier(); if (!me) puts(\"done\"); for (;;);")
    assert memory_ratio(pto, compiled(pto, lines, "-O1"), 16) < 3
