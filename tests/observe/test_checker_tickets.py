# SPDX-License-Identifier: GPL-2.0-or-later
"""Gathers and scatters with an atomic instruction before each."""

import pytest

from support.races import (HEAD, SCHEDULES, SIGNAL, TICK, WAIT, assert_races,
                           check, compiled, crowded, lanes, pause)


@pytest.mark.parametrize("writes", (False, True))
@pytest.mark.parametrize("ticks, signal",
                         [(1, 9001), (130, 3000), (130, 3001)])
def test_each_turn_is_told_from_the_next(pto, writes, ticks, signal):
    """Tags grow to count ticks, and with many are then numbered anew."""
    lines = crowded()
    lines += (
        "for (int turn = 8; me == 1 && turn < 10000; turn++) {",
        f"for (int n = 0; n < {ticks}; n++) {TICK}",
        f"if (turn == {signal}) {SIGNAL}",
        f"{lanes(writes, 4, [0], 'all + 4 * turn')} }}",
        WAIT, pause("!me", 30000000),
        f"if (!me) all[{4 * signal - 4}] = 1;",
        f"if (!me) all[{4 * signal}] = 1;")
    assert_races(pto, lines, 4, {(len(lines) - 4, len(lines))}, level="-O1")


@pytest.mark.parametrize("turns", (1, 300, 5000))
@pytest.mark.parametrize("late", ("own[0][0] = all[40];",
                                  lanes(False, 4, [40])), ids=("load", "lane"))
def test_a_write_outlasts_the_gather_that_covers_it(pto, turns, late):
    lines = crowded()
    lines += (
        f"if (me == 1) {lanes(True, 4, [40])}",
        f"for (int turn = 0; me == 1 && turn < {turns}; turn++) {{ {TICK}",
        f"{lanes(False, 4, [40])} }}",
        pause("!me"), f"if (!me) {{ {late} }}")
    assert_races(pto, lines, 4, {(len(lines) - 4, len(lines))}, ["lockstep"])


def test_a_pe_that_has_gone_over_to_shared_tags_may_come_back(pto):
    other = lanes(True, 4, [0], "other")
    lines = crowded()
    lines += (
        "static int other[4096]; pto_barrier();",
        "for (int turn = 0; me == 2 && turn < 200; turn++) "
        f"{{ {TICK} {lanes(True, 4, [40])} }}",
        f"if (me == 2) {other}", pause("!me"), f"if (!me) {other}")
    assert_races(pto, lines, 4, {(len(lines) - 2, len(lines))}, ["lockstep"])


def test_a_stretched_tag_hides_no_second_scatter(pto):
    """Turn 400 scatters to byte 40 before the signal, and turn 420 after."""
    lines = HEAD.splitlines()
    lines += (
        "static char big[4 << 20]; static volatile int zero;",
        "for (int turn = 0; me == 1 && turn <= 420; turn++) {",
        f"if (turn <= 400) {TICK}",
        f"if (turn == 401) {SIGNAL}",
        "for (int n = 0; turn == 401 && n < 3000000; n++) zero;",
        "char *base = big + (turn < 400 || turn % 20 ? 99 : 40);",
        f"{lanes(True, 1, [0] * 7 + [3 << 19], 'base')} }}",
        f"if (!me) {{ {WAIT} own[0][0] = big[40]; }}")
    assert check(pto, compiled(pto, lines, "-O1"), 4,
                 "schedule=lockstep,check-memory=0") == (
                     {(len(lines) - 1, len(lines))}, set())


QUEUE = """\
#include <pto/sys.h>
#include <pto/tile.h>
char all[BLOCKS * BLOCK];
int tickets, turn;
void work(void *unused) {
    PTO_TILE(U32, 1, LANES) at; PTO_TILE(U8, 1, LANES) v; TEXPANDS(v, 1);
    for (int n; (n = __atomic_fetch_add(&tickets, LANES, 5)) < sizeof all;) {
        TCI(at, n, 0); TMULS(at, at, 2654435761 + 2 * turn);
        TANDS(at, at, BLOCK - 1);
        MSCATTER(all + (n & -BLOCK), at, v);
        if (READS_BACK) { __atomic_fetch_add(&tickets, 0, 5);
            MGATHER(v, all + (n & -BLOCK), at); }
    }
}
int main(void) {
    for (; turn < 3; turn++) { tickets = 0; pto_run_on_all_pes(work, 0); }
}
"""


def assert_queue_is_silent(pto, pes, memory, schedules=SCHEDULES, **sizes):
    sizes = dict(BLOCKS=1, BLOCK=2 << 20, LANES=32, READS_BACK=0) | sizes
    elf = pto.compile(QUEUE, "-g", "-O2", "-w",
                      *(f"-D{name}={size}" for name, size in sizes.items()))
    for schedule in schedules:
        assert check(pto, elf, pes, f"schedule={schedule},"
                     f"check-memory={memory}") == (set(), set())


@pytest.mark.parametrize("pes, reads_back", [(4, 0), (32, 0), (4, 1)])
def test_a_queue_of_byte_scatters_leaves_no_doubt(pto, pes, reads_back):
    """There is memory for one byte of tags for each, and owners change."""
    assert_queue_is_silent(pto, pes, 0, READS_BACK=reads_back)


@pytest.mark.parametrize("memory", ("1600K", "4M"))
def test_two_bytes_of_tags_leave_numbers_for_a_barrier(pto, memory):
    """They are stretched for a while before it, as merging is not yet due."""
    assert_queue_is_silent(pto, 4, memory, LANES=8)


@pytest.mark.parametrize("pes", (4, 32))
@pytest.mark.parametrize("block, blocks", [(1 << 18, 21), (2 << 20, 3)])
def test_the_first_block_leaves_memory_for_the_last(pto, pes, block, blocks):
    """There would be enough for wide tags, if the array ended there."""
    assert_queue_is_silent(pto, pes, "3M", ["lockstep"], BLOCK=block,
                           BLOCKS=blocks, LANES=256)


TICKETS = """\
#include <pto/sys.h>
#include <pto/tile.h>
unsigned all[1 << 16], table[1 << 16];
int tickets;
void work(void *unused) {
    unsigned me = pto_pe_id();
    PTO_TILE(U32, 1, 32) x, at, v;
    TCI(x, me << 5, 0);
    for (int turn = 0; me < 7 && turn < 20000; turn++) {
        __atomic_fetch_add(&tickets, 1, __ATOMIC_SEQ_CST);
        TMULS(x, x, 69069); TADDS(x, x, 1); TSHRS(at, x, 8);
        TANDS(at, at, (sizeof all - 1) & -32); TADDS(at, at, 4 * me);
        MGATHER(v, table, at);
        MSCATTER(all, at, v);
    }
    for (volatile int n = 0; me == 7 && n < 30000000; n++);
    if (me == 7) { TCI(at, 0, 0); TMULS(at, at, 32); TADDS(at, at, 4 * SLOT);
        MSCATTER(all, at, at); }
}
int main(void) { pto_run_on_all_pes(work, 0); }
"""


@pytest.mark.parametrize("slot, races", [(7, set()), (3, {(14, 18)})])
def test_more_ticks_than_memory_leave_no_doubt(pto, slot, races):
    """The last PE takes no ticket, so no access is ever known to all."""
    elf = pto.compile(TICKETS, "-g", "-O2", f"-DSLOT={slot}")
    assert check(pto, elf, 8,
                 "schedule=lockstep,check-memory=0") == (races, set())
