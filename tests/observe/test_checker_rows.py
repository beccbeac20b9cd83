# SPDX-License-Identifier: GPL-2.0-or-later
"""Tiles whose rows end anywhere in a line race just where they overlap."""

import random

import pytest

from support.races import (HEAD, Rows, assert_races, pause, random_rounds,
                           scalar)

PES = 8


def access(rng, stride):
    """Its statement, whether it writes, and its bytes."""
    writes, start = rng.random() < 0.4, rng.randrange(3 * stride)
    if rng.random() < 0.2:
        return scalar(writes, start), writes, {start}
    shape = rng.choice(((1, 100), (4, 33), (8, 1), (8, 8), (12, 4)))
    rows = Rows(start, stride, *shape)
    return rows.move(writes), writes, rows.bytes()


@pytest.mark.parametrize("stride", (128, 136, 201))
def test_races_are_the_overlaps(pto, stride):
    rng = random.Random(stride)
    lines, expected = random_rounds(30, PES, lambda: access(rng, stride))
    assert 30 < len(expected) < 300
    assert_races(pto, lines, PES, expected)


@pytest.mark.parametrize("pes", (PES, 64))
def test_a_write_races_with_each_of_many_readers(pto, pes):
    lines = HEAD.splitlines()
    lines += (f"if (me == {pe}) {{ PTO_TILE(U8, 1, 64) v; TLOAD(v, all, 0); }}"
              for pe in range(1, pes))
    lines += (pause("!me"), "if (!me) all[9] = 1;")
    last = len(lines)
    assert_races(pto, lines, pes,
                 {(line, last) for line in range(last - pes, last - 1)})


@pytest.mark.parametrize("offset", (0, 4, 5))
def test_rows_of_a_table_at_random(pto, offset):
    """Row 0 is never read, and row 1 only at the end."""
    lines = HEAD.splitlines()
    lines += (
        "static _Alignas(64) char rows[4097 * 128]; unsigned at = me;",
        f"char *table = rows + {offset}; PTO_TILE(U8, 1, 128) v;",
        "for (int left = 20000; me && left--; at = at * 69069 + 1)",
        "TLOAD(v, table + 128 * (left ? at >> 20 | 2 : 1), 0);",
        pause("!me"),
        "if (!me) table[127] = 1;",
        "if (!me) table[128] = 1;",
        "if (!me) table[255] = 1;")
    last = len(lines)
    assert_races(pto, lines, PES, {(last - 4, last - 1), (last - 4, last)})


@pytest.mark.parametrize("waits_for", (PES, PES - 1))
def test_a_column_of_flags_orders(pto, waits_for):
    """Each PE raises its flag in every PE's row, and polls its own row."""
    lines = HEAD.splitlines()
    lines += (
        "static volatile int flags[8][16]; static int data[40][8];",
        "for (int turn = 1; turn < 40; turn++) {",
        "data[turn][me] = turn;",
        "PTO_TILE(S32, 8, 1) up; TEXPANDS(up, turn);",
        "TSTORE((int *)&flags[0][me], sizeof flags[0], up);",
        f"for (int n = 0; n < {waits_for}; n++) while (flags[me][n] < turn);",
        "own[me][0] = data[turn][7]; pto_barrier(); }")
    last = len(lines)
    expected = set() if waits_for == PES else {(last - 4, last)}
    assert_races(pto, lines, PES, expected, level="-O1")
