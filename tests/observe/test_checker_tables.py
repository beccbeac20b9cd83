# SPDX-License-Identifier: GPL-2.0-or-later
"""Scalar code that PEs run at random over one array."""

import random

import pytest

from support.races import (AFTER_PRACTICE, HEAD, TICK, assert_each_is_told,
                           assert_only_free_races, assert_races, check,
                           compiled, count, lanes, memory_ratio, overlaps,
                           pause)

PES, ROUNDS = 4, 16
TABLE = 2 * 4096


def loads(size, starts, table="all"):
    return (f"{{ static const int n[] = {{ {str(list(starts))[1:-1]} }}; "
            f"for (int at = 0; at < {len(starts)}; at++) {{ {TICK} "
            f"own[me][0] += *(uint{8 * size}_t *)({table} + n[at]); }} }}")


def tile_move(writes, size, start):
    move = (f"TSTORE(all + {start}, 32, v)" if writes else
            f"TLOAD(v, all + {start}, 32)")
    return (f"{{ PTO_TILE(U{8 * size}, 1, 1) v; TEXPANDS(v, 1); {move}; "
            "TSTORE(own[me], 32, v); }")


def lookups_and_a_write(seed):
    """In each round one PE writes, early or late, and the others read."""
    rng, lines, expected = random.Random(seed), HEAD.splitlines(), set()
    for _ in range(ROUNDS):
        made, writer = {}, rng.randrange(PES)
        lines.append(pause(f"me == {writer}", rng.choice((0, 100000))))
        for pe in range(PES):
            size = rng.choice((1, 2, 4, 8))
            starts = rng.sample(range(0, TABLE, size),
                                1 if pe == writer else 900 // size)
            text = loads(size, starts) if pe != writer else rng.choice((
                f"*(uint{8 * size}_t *)(all + {starts[0]}) = 1;",
                tile_move(True, size, starts[0]), lanes(True, size, starts)))
            lines.append(f"if (me == {pe}) {text}")
            made[len(lines)] = pe == writer, {
                start + n for start in starts for n in range(size)}
        lines.append("pto_barrier();")
        expected |= overlaps(made)
    assert 3 < len(expected) < ROUNDS * 2
    return lines, expected


@pytest.mark.parametrize("seed", range(4))
def test_a_write_races_with_just_the_lookups_of_its_bytes(pto, seed):
    lines, expected = lookups_and_a_write(seed)
    assert_races(pto, lines, PES, expected)


@pytest.mark.parametrize("seed", range(2))
def test_without_memory_each_race_is_found_or_suspected(pto, seed):
    assert_each_is_told(pto, PES, *lookups_and_a_write(seed))


@pytest.mark.parametrize("memory", ("0", "16M"))
def test_a_variable_beside_a_table_is_not_suspected(pto, memory):
    lines = HEAD.splitlines()
    lines += ("static char left[1024], middle[8], right[1024];",
              "if (!me) left[0] = middle[0] = right[0] = 1; pto_barrier();",
              loads(1, range(1024), "left"), loads(1, range(1024), "right"),
              "if (!me) middle[0]++;")
    assert check(pto, compiled(pto, lines), PES,
                 f"check-memory={memory}") == (set(), set())


def test_tables_that_share_a_page_take_turns(pto):
    """Each is looked up while the other is written, with no room for tags."""
    lines = HEAD.splitlines()
    lines += ("static int one[1 << 14], two[1 << 14]; unsigned at = me;",
              "for (int turn = 0; turn < 6; turn++) { pto_barrier();",
              "int *from = turn % 2 ? one : two, *to = turn % 2 ? two : one;",
              "for (int n = me; n < 1 << 14; n += 8, at = at * 69069 + 1) {",
              f"{TICK} to[n] = from[at >> 18]; }} }}")
    assert check(pto, compiled(pto, lines, "-O1"), 8,
                 "schedule=lockstep,check-memory=0") == (set(), set())


def test_a_block_of_a_matrix_is_no_table(pto):
    """All read its columns, with no room for tags, and write those beside."""
    lines = HEAD.splitlines()
    lines += ("static volatile int a[64][512];",
              "for (int turn = 0; turn < 4; turn++) { int sum = 0;",
              "for (int n = 0; n < 4 * 64 * 16; n++) {",
              f"{TICK} sum += a[n / 16 % 64][n % 16 + 32 * turn]; }}",
              pause("!me", 100000),
              "for (int n = 0; !me && n < 64; n++) a[n][300] = sum;",
              "pto_barrier(); }")
    assert check(pto, compiled(pto, lines, "-O1"), 16,
                 "schedule=lockstep,check-memory=0") == (set(), set())


def test_a_variable_beside_a_table_races(pto):
    lines = HEAD.splitlines()
    lines += ("static char table[2048], beside[8];",
              "if (!me) table[0] = beside[0] = 1; pto_barrier();",
              loads(1, range(2048), "table"),
              "if (me) own[me][1] = beside[2];", pause("!me"),
              "if (!me) beside[1] = 1;", "if (!me) beside[2] = 1;")
    assert_races(pto, lines, PES, {(len(lines) - 3, len(lines))})


@pytest.mark.parametrize("last", (1, 63, 64, 65))
def test_each_of_many_lookups_in_one_tick_races(pto, last):
    """The byte that is then written is read only so far from the end."""
    lines = HEAD.splitlines()
    lines += (loads(1, range(2048)), "pto_barrier();",
              f"for (int n = 0, sum = 0; me && n < 1000 + {last}; n++)",
              "sum += ((volatile char *)all)[n];",
              "static volatile int zero;",
              "for (int n = 0; n < (me ? 9000000 : 1000000); n++) zero;",
              "if (!me) all[1000] = 1;", f"if (!me) all[1000 + {last}] = 1;")
    assert_races(pto, lines, PES, {(len(lines) - 4, len(lines) - 1)},
                 level="-O1")


def test_a_flag_in_a_table_orders(pto):
    lines = HEAD.splitlines()
    lines += (loads(4, range(0, 2048, 4)),
              "if (!me) { all[9000] = 1; *(volatile int *)(all + 4000) = 1; }",
              "while (me == 1 && !*(volatile int *)(all + 4000));",
              "if (me == 1) own[1][0] = all[9000];",
              "if (me == 2) own[2][0] = all[9000];")
    assert_races(pto, lines, PES, {(len(lines) - 3, len(lines))})


@pytest.mark.parametrize("is_atomic", (False, True))
@pytest.mark.parametrize("starts", ([205], range(1, 2048, 2)),
                         ids=["one load", "a table"])
def test_an_atomic_instruction_races_with_no_lookup(pto, starts, is_atomic):
    """Half of its word has been a flag before."""
    add = "__atomic_fetch_add(({} *)(all + 200), 1, __ATOMIC_RELAXED);".format
    lines = HEAD.splitlines()
    lines += (f"if (!me) {add('int')} pto_barrier();",
              f"if (me) {loads(1, starts)}", pause("!me"),
              f"if (!me) {add('long') if is_atomic else tile_move(1, 8, 200)}")
    assert_races(pto, lines, PES,
                 set() if is_atomic else {(len(lines) - 2, len(lines))})


@pytest.mark.parametrize("barrier", ("", "pto_barrier();"))
def test_a_table_on_the_heap(pto, barrier):
    """Freeing it races with the lookups. Using its memory again does not."""
    lines = ["#include <stdlib.h>", *HEAD.splitlines()]
    lines += (f"static char *heap; if (!me) heap = malloc({TABLE});",
              "pto_barrier();",
              loads(1, range(0, TABLE, 8), "heap"), barrier, pause("!me"),
              "if (!me) free(heap);",
              f"if (!me) ((char *)malloc({TABLE}))[4096] = 1;")
    assert_only_free_races(pto, lines, PES, races=not barrier)


@pytest.mark.parametrize("writes", (False, True))
@pytest.mark.parametrize("move", (tile_move, lanes), ids=("tile", "lanes"))
def test_counting_races_with_tiles(pto, move, writes):
    def at(number):
        return move(writes, 4, [4 * number] if move is lanes else 4 * number)

    lines = HEAD.splitlines()
    lines += (count("me"), "pto_barrier();",
              f"if (!me) {at(5000)}", "pto_barrier();",
              AFTER_PRACTICE, count("me"), "}", pause("!me"),
              f"if (!me) {at(63)}", f"if (!me) {at(7000)}")
    assert_races(pto, lines, PES, {(len(lines) - 4, len(lines))}, level="-O1")


def test_a_bin_whose_value_is_taken_orders(pto):
    lines = HEAD.splitlines()
    lines += (
        AFTER_PRACTICE, "if (me == 1) own[1][0] = 1;",
        count("me && (me == 1 || !t)"), "}",
        "if (me == 1) own[1][1] = 1;", pause("!me"),
        "while (!me && __atomic_load_n((int *)all + 7000, 2) < 4);",
        "if (!me) own[0][0] = own[1][0];",
        "if (!me) own[0][1] = own[1][1];")
    assert_races(pto, lines, PES, {(len(lines) - 4, len(lines))},
                 ["lockstep"], "-O1")


LARGE = """\
#include <stdio.h>
#include <string.h>
#include <pto/sys.h>
unsigned char all[16 << 20];
unsigned sums[8];
void work(void *unused) {
    unsigned me = pto_pe_id(), at = me, sum = 0;
    if (me == 1) all[7] = 1;
    for (unsigned n = 64; n < sizeof all / 8; n++) {
        at = at * 69069 + 1; STEP;
    }
    sums[me] = sum;
    if (me == 2) LAST;
}
int main(void) {
    memset(all, 1, sizeof all); pto_run_on_all_pes(work, 0); END;
}
"""
STEPS = {
    "bytes side by side": "((volatile char *)all)[8 * n + me] = n",
    "lookups": "sum += all[at >> 8 | 8]",
    "counts": "__atomic_fetch_add((int *)all + (at >> 10 | 2), 1, 0)",
}


@pytest.mark.parametrize("step", STEPS)
def test_memory_at_most_triples(pto, step):
    elf = pto.compile(LARGE, "-O2", f"-DSTEP={STEPS[step]}", "-DLAST=",
                      '-DEND=puts("done"); for (;;)')
    assert memory_ratio(pto, elf, 8) < 3


@pytest.mark.parametrize("step", STEPS)
def test_a_store_outlives_the_collections(pto, step):
    elf = pto.compile(LARGE, "-g", "-O2", f"-DSTEP={STEPS[step]}",
                      "-DLAST=all[7] = 2", "-DEND=")
    assert check(pto, elf, 8, "schedule=lockstep") == ({(8, 13)}, set())


def test_words_side_by_side_race_only_where_they_meet(pto):
    """Enough of them are updated at random to break up every page."""
    lines = HEAD.splitlines()
    lines += ("static int words[1 << 19]; unsigned at = me;",
              "if (me == 0) words[40000] = 1;",
              "if (me == 1) ((char *)words)[4 * 40005 + 1] = 1;",
              "for (int n = 0; n < 400000; n++) { at = at * 69069 + 1;",
              "if ((at >> 15) / 2 != 5000) words[at >> 15 << 2 | me] += n; }",
              "if (me == 2) own[2][0] = words[40000];",
              "if (me == 3) ((char *)words)[4 * 40005] = 1;",
              "if (me == 3) ((short *)words)[2 * 40005] = 1;")
    last = len(lines)
    assert_races(pto, lines, PES, {(last - 6, last - 2), (last - 5, last)},
                 level="-O1")
