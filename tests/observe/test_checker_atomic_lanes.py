# SPDX-License-Identifier: GPL-2.0-or-later
"""Atomic bundles that fill no histogram, lane by lane."""

import random

import pytest

from support.races import (AFTER_PRACTICE, HEAD, Rows, assert_races, lanes,
                           overlaps, pause, scalar, with_lanes)

pytestmark = pytest.mark.usefixtures("pto59")
PES, PAGE = 4, 4096


def atomic(size, starts, takes=False):
    add = "MGATHER_ADD(v, all, at, v)" if takes else "MSCATTER_ADD(all, at, v)"
    return with_lanes(size, starts,
                      f"{add}; char sink[256]; TSTORE(sink, 0, v)")


def place(rng, pages, size=1):
    return rng.choice(pages) * PAGE + rng.randrange(0, 256, size)


def random_atomic(rng):
    """Some of its lanes are neighbours, and some come twice."""
    size, pages = rng.choice((4, 8)), rng.choice(([0], [1], [0, 0, 0, 1, 2]))
    starts = [place(rng, pages, size)]
    for _ in range(rng.randint(1, 23)):
        starts.append(rng.choices((starts[-1] + size, rng.choice(starts),
                                   place(rng, pages, size)), (1, 1, 6))[0])
    return atomic(size, starts), True, {
        start + n for start in starts for n in range(size)}


def random_other(rng):
    writes, at = rng.random() < 0.5, place(rng, [0, 1])
    row = Rows(at, 0, 1, rng.randint(1, 11))
    return rng.choice((
        (scalar(writes, at), writes, {at}),
        (lanes(writes, 1, [at]), writes, {at}),
        (row.move(writes), writes, row.bytes())))


@pytest.mark.parametrize("seed", range(4))
def test_races_are_the_overlaps_with_other_accesses(pto, seed):
    rng, lines, expected = random.Random(seed), HEAD.splitlines(), set()
    for _ in range(24):
        made, atomics = {}, set()
        for pe in range(PES):
            is_atomic = rng.random() < 0.4
            text, *made[len(lines) + 1] = (
                random_atomic if is_atomic else random_other)(rng)
            lines.append(f"if (me == {pe}) {text}")
            atomics |= {len(lines)} if is_atomic else set()
        lines.append("pto_barrier();")
        expected |= {pair for pair in overlaps(made) if set(pair) - atomics}
    assert len(expected) > 3
    assert_races(pto, lines, PES, expected, level="-O1")


SCATTERED = [n * 36 + n % 5 // 4 * PAGE for n in range(16)]


@pytest.mark.parametrize("is_split", (False, True))
@pytest.mark.parametrize("word", (*SCATTERED[::5], SCATTERED[7] + 4))
def test_a_gather_hears_of_just_its_own_words(pto, word, is_split):
    """A load of one byte leaves the word with two histories."""
    lines = HEAD.splitlines()
    lines += ("if (me == 1) own[1][0] = 1;",
              f"if (me == 1) {atomic(4, [word])}",
              f"if (me == 1 && {int(is_split)}) {scalar(False, word + 1)}",
              pause("!me"),
              f"if (!me) {atomic(4, SCATTERED, takes=True)}",
              "if (!me) own[1][0] = 2;")
    races = set() if word in SCATTERED else {(len(lines) - 5, len(lines))}
    assert_races(pto, lines, PES, races, ["lockstep"], "-O1")


@pytest.mark.parametrize("position", (0, 3, 7))
def test_each_lane_meets_the_lookups_of_a_table(pto, position):
    """The other lanes go to words that are never looked up."""
    starts = [64 * n + 60 * (n != position) for n in range(8)]
    lines = HEAD.splitlines()
    lines += (
        AFTER_PRACTICE,
        "for (int n = 0; me && n < 4096; n++) { "
        "int at = n * (6 * me + 5) % 1024; "
        "if (at % 16 != 15) ((volatile int *)all)[at]; } }",
        pause("!me"), f"if (!me) {atomic(4, starts)}")
    assert_races(pto, lines, PES, {(len(lines) - 2, len(lines))}, ["lockstep"],
                 "-O1")


def test_tokens_that_change_hands_at_full_speed(pto):
    """Who holds one owns a word. Another's exchange may come at any time."""
    slots = [PAGE - 128 + n * 7 % 16 * 16 for n in range(16)]
    lines = HEAD.splitlines()
    lines += ("static int owned[5 * 16]; int held[16];",
              "for (int n = 0; n < 16; n++) { held[n] = 16 * me + 16 + n; "
              f"if (!me) *(int *)(all + {PAGE - 128} + 16 * n) = n; }}",
              "pto_barrier(); for (int turn = 0; turn < 50000; turn++) {",
              with_lanes(4, slots, "TLOAD(v, held, 0); "
                         "MGATHER_EXCH(v, all, at, v); TSTORE(held, 0, v)"),
              "owned[held[turn % 16]]++; }")
    assert_races(pto, lines, PES, set(), level="-O1")
