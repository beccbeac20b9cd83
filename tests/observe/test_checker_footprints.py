# SPDX-License-Identifier: GPL-2.0-or-later
"""Random accesses of PEs race just where their bytes overlap."""

import random

import pytest

from support.races import (HEAD, SIGNAL, TICK, WAIT, assert_each_is_told,
                           assert_races, check, compiled, lanes, memory_ratio,
                           overlaps, pause, scalar)

PES, ROUNDS, LANES = 4, 40, 4
# Two small windows that are far apart, each across the end of a page.
WINDOWS, WIDTH = (4096 - 64, 9 * 4096 - 64), 128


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


def random_program(seed):
    rng, lines, expected = random.Random(seed), HEAD.splitlines(), set()
    for _ in range(ROUNDS):
        made = {}
        for pe in range(PES):
            text, *made[len(lines) + 1] = access(rng)
            lines.append(f"if (me == {pe}) {{ {text} }}")
        lines.append("pto_barrier();")
        expected |= overlaps(made)
    assert ROUNDS / 2 < len(expected) < ROUNDS * 4
    return lines, expected


@pytest.mark.parametrize("seed", range(3))
def test_races_are_the_overlaps(pto, seed):
    lines, expected = random_program(seed)
    assert_races(pto, lines, PES, expected)


@pytest.mark.parametrize("seed", range(3))
def test_without_memory_each_race_is_found_or_suspected(pto, seed):
    assert_each_is_told(pto, PES, *random_program(seed), some_in_doubt=True)


@pytest.mark.parametrize("sizes", [(4,), (1, 8)], ids=str)
def test_many_places_in_one_array(pto, sizes):
    """No PE touches a word twice between barriers, so each has one line."""
    rng, lines, expected = random.Random(sizes[0]), HEAD.splitlines(), set()
    for _ in range(2):
        made = {}
        for pe in range(8):
            words = iter(rng.sample(range(0, 4 * 4096, 8), 10 * LANES))
            for _ in range(10):
                size, writes = rng.choice(sizes), rng.random() < 0.5
                starts = [next(words) + rng.randrange(0, 8, size)
                          for _ in range(LANES)]
                made[len(lines) + 1] = writes, {
                    start + n for start in starts for n in range(size)}
                lines.append(f"if (me == {pe}) {{ {TICK * rng.randrange(2)}"
                             f"{lanes(writes, size, starts)} }}")
        lines.append("pto_barrier();")
        expected |= overlaps(made)
    assert len(expected) > 10
    assert_races(pto, lines, 8, expected)


@pytest.mark.parametrize("writes", (False, True))
def test_an_access_outlives_any_number_of_later_ones(pto, writes):
    """Each turn leaves a record, so tags widen and are numbered anew."""
    lines = HEAD.splitlines()
    lines += (
        f"if (me == 0) {lanes(writes, 4, [40])}",
        "for (int turn = 0; turn < 140000; turn++) "
        f"{{ {TICK} if (me == 0) {lanes(writes, 4, [44])} }}",
        pause("me"),
        f"if (me == 1) {lanes(True, 4, [40])}")
    assert_races(pto, lines, 4, {(len(lines) - 3, len(lines))}, ["lockstep"])


@pytest.mark.parametrize("second", ("lanes", "scalar"))
@pytest.mark.parametrize("writes", (False, True))
def test_an_access_is_found_after_its_pe_has_moved_on(pto, writes, second):
    """It has been in each page before, which all have heard of."""
    lines, expected = HEAD.splitlines(), set()
    for pages in (range(3), range(9), (8, 1, 8, 2)):
        starts = {}
        for n, page in enumerate(pages):
            start = 4096 * page + 8 * n + 8
            bundle = lanes(writes, 4, [4096 * page + 4000, start])
            lines.append(f"if (me == 0) {{ {bundle} {TICK} }}")
            starts[len(lines)] = start
        lines.append(pause("me", 100000))
        for line, start in starts.items():
            lines.append("if (me == 1) " + (
                lanes(True, 4, [start]) if second == "lanes" else
                scalar(True, start)))
            expected.add((line, len(lines)))
        lines.append("pto_barrier();")
    assert_races(pto, lines, 4, expected, ["lockstep"])


def test_a_range_is_news_again_when_its_pe_comes_back(pto):
    """The other two hear of nothing, so no map is cleared."""
    lines = HEAD.splitlines()
    lines += [f"if (me == 0) {{ {lanes(False, 4, [0, 400])} {TICK} }}"] * 2
    lines += (f"if (me == 0) {{ {lanes(False, 4, [0, 400])} {SIGNAL} }}",
              f"if (me == 0) {{ {lanes(False, 4, [8, 400])} {TICK} }}",
              pause("me"), f"if (me == 1) {{ {WAIT} }}",
              "if (me == 1) all[0] = 1;", "if (me == 1) all[8] = 1;")
    assert_races(pto, lines, 4, {(len(lines) - 4, len(lines))}, ["lockstep"])


def test_more_live_accesses_than_sixteen_bits_can_name(pto):
    lines = HEAD.splitlines()
    lines += (
        f"if (me == 0) {lanes(True, 1, [40000])}",
        "for (int turn = 0; !me && turn < 140000; turn++) "
        f"{{ {TICK} char *base = all + turn % 40000; "
        f"{lanes(True, 1, [0], 'base')} }}",
        pause("me", 6000000),
        f"if (me == 1) {lanes(True, 1, [40000, 7])}")
    last = len(lines)
    assert_races(pto, lines, 4, {(last - 3, last), (last - 2, last)},
                 ["lockstep"])


@pytest.mark.parametrize("reader, between", [
    (1, ""), (1, TICK),
    (2, "if (me == 1) __atomic_fetch_add(&ticks[7], 1, __ATOMIC_SEQ_CST);"
        "while (me == 2 && !__atomic_fetch_add(&ticks[7], 0, 5));")])
def test_a_gather_does_not_hide_the_scatter_before_it(pto, reader, between):
    """The first two scatters crowd the range, so that its tags are shared."""
    lines = HEAD.splitlines()
    lines += (f"if (me == 0) {lanes(True, 4, [0, 400])}",
              pause("me", 100000),
              f"if (me == 1) {lanes(True, 4, [4, 396])}",
              f"{between} if (me == {reader}) {lanes(False, 4, [4, 8, 12])}",
              pause("(me == 0 || me == 3)"),
              f"if (me == 3) {lanes(False, 4, [4, 8])}",
              "if (me == 3) own[3][0] = all[8];",
              f"if (me == 0) {lanes(True, 4, [12])}")
    last = len(lines)
    assert_races(pto, lines, 4, {(last - 5, last - 2), (last - 4, last)},
                 ["lockstep"])


@pytest.mark.parametrize("heard, unheard", [(0, 3), (3, 0)])
def test_a_page_that_is_safe_for_one_pe_is_not_for_all(pto, heard, unheard):
    def wait(pe):
        return f"while (!__atomic_load_n(&ticks[{pe}], __ATOMIC_ACQUIRE));"

    lines = HEAD.splitlines()
    lines += (f"if (me == {heard}) all[8] = 1;",
              f"if (me == {unheard}) all[400] = 1;",
              "if (me % 3 == 0) __atomic_fetch_add(&ticks[me], 1, 5);",
              f"if (me == 1) {{ {wait(0)} {wait(3)}",
              f"{lanes(False, 4, [8, 400])} }}",
              pause("me == 2"),
              f"if (me == 2) {{ {wait(heard)}",
              f"{lanes(False, 4, [8, 400])} }}")
    assert_races(pto, lines, 4, {(len(lines) - 6, len(lines))}, ["lockstep"])


@pytest.mark.parametrize("loaded", (8, 400))
@pytest.mark.parametrize("load_comes_first", (False, True))
def test_a_load_outlasts_the_old_news_of_its_page(pto, loaded,
                                                  load_comes_first):
    """The gather finds that all have heard of the first store."""
    lines = HEAD.splitlines()
    lines += (f"if (!me) {{ all[8] = 1; {SIGNAL} }}",
              pause("me > 1", 300000), WAIT,
              pause("me == 1", 0 if load_comes_first else 2000000),
              f"if (me == 1) {scalar(False, loaded)}",
              pause("me == 2", 300000),
              f"if (me == 2) {{ {lanes(False, 4, [16, 800])} {TICK} }}",
              pause("me == 3"),
              f"if (me == 3) {scalar(True, loaded)}")
    assert_races(pto, lines, 4, {(len(lines) - 4, len(lines))}, ["lockstep"])


LOOKUPS = """\
#include <stdio.h>
#include <string.h>
#include <pto/sys.h>
#include <pto/tile.h>
char table[32 << 20];
int counts[64];
void work(void *unused) {
    PTO_TILE(U32, 1, 1024) at; PTO_TILE(U8, 1, 1024) found;
    TCI(at, pto_pe_id() << 10, 0);
    for (int turn = 0; turn < 300; turn++) {
        __atomic_fetch_add(&counts[pto_pe_id()], 1, __ATOMIC_RELAXED);
        TMULS(at, at, 69069); TADDS(at, at, 1); TANDS(at, at, sizeof table-1);
        MGATHER(found, table, at);
    }
    BARRIER;
    for (int n = 0; !pto_pe_id() && n < sizeof table; n += 1024)
        TSTORE(table + n, 0, found);
}
int main(void) {
    memset(table, 1, sizeof table); pto_run_on_all_pes(work, 0); END;
}
"""


def test_many_pes_in_a_large_table(pto):
    """Tags for each PE and turn would take thirty times the table."""
    elf = pto.compile(LOOKUPS, "-O2", "-DBARRIER=pto_barrier()",
                      '-DEND=puts("done"); for (;;)')
    assert memory_ratio(pto, elf, 16) < 3


def test_a_missing_barrier_after_many_lookups(pto):
    elf = pto.compile(LOOKUPS, "-g", "-O2", "-DBARRIER=", "-DEND=")
    assert check(pto, elf, 16, "schedule=lockstep")[0] == {(13, 17)}


@pytest.mark.parametrize("turns", (1, 1000))
def test_a_scattered_flag_passes_on_what_its_pe_has_heard(pto, turns):
    """Only a scatter's first records have a copy of their PE's clock."""
    scatter = lanes(True, 4, [0], "all + (left ? 64 : 128)")
    lines = HEAD.splitlines()
    lines += (
        "if (me == 2) { all[0] = 1; __atomic_fetch_add(&ticks[7], 1, 5); }",
        "while (me == 0 && !__atomic_fetch_add(&ticks[7], 0, 5));",
        f"for (int left = {turns}; !me && left--;) {{ {TICK} {scatter} }}",
        "while (me == 1 && !*(volatile int *)(all + 128));",
        "if (me == 1) own[1][0] = all[0];",
        "if (me == 3) own[3][0] = all[0];")
    assert_races(pto, lines, 4, {(len(lines) - 5, len(lines))})


def test_a_doubt_is_told_once_for_its_line(pto):
    """There is no memory for so wide a gather on each PE."""
    stores = " ".join(f"big[{n} << 12] = 1;" for n in range(8))
    lines = HEAD.splitlines()
    lines += ("static volatile char big[8 << 20];",
              "PTO_TILE(U32, 1, 2048) at; PTO_TILE(U8, 1, 2048) v;",
              "TCI(at, 0, 0); TSHLS(at, at, 12);",
              "MGATHER(v, (char *)big, at);", TICK,
              pause("!me"), f"if (!me) {{ {stores} }}")
    result = pto.tool("pto-run", "--check", "--pes=64",
                      "--qemu=-M schedule=lockstep,check-memory=0",
                      compiled(pto, lines))
    assert result.stderr.count("may race") == 1, result.stderr
