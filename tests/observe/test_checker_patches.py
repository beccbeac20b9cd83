# SPDX-License-Identifier: GPL-2.0-or-later
"""Tiles with gaps between their rows race just where they meet anything."""

import random

import pytest

from support.races import (HEAD, SIGNAL, TICK, WAIT, Rows,
                           assert_only_free_races, assert_races, check,
                           compiled, lanes, memory_ratio, pause, random_rounds,
                           scalar)

PES = 4
TURNS = 100000

# Each touches the byte at `at`, and none after it within the next 100.
NEIGHBOURS = {
    "scalar": scalar,
    "row": lambda writes, at: Rows(at - 99, 0, 1, 100).move(writes),
    "lanes": lambda writes, at: lanes(writes, 1, [at - 50, at]),
    "column": lambda writes, at: Rows(at, 4001, 8, 1).move(writes),
    "same pitch": lambda writes, at: Rows(at - 19, 201, 4, 20).move(writes),
    "other pitch": lambda writes, at: Rows(at - 19, 5000, 4, 20).move(writes),
    "few rows": lambda writes, at: Rows(at - 19, 201, 2, 20).move(writes),
}


def random_rows(rng, pitches):
    pitch = rng.choice(pitches)
    count, width = rng.choice(((4, 9), (5, 33), (8, 64), (16, 12), (2, 40),
                               (4, min(pitch - 1, 250)), (140, 9), (1, 300)))
    count = min(count, 20000 // pitch)
    start = rng.randrange(4000, 4000 + 4 * pitches[0])
    if rng.random() < 0.2:
        return Rows(start + (count - 1) * pitch, -pitch, count, width)
    return Rows(start, pitch, count, width)


@pytest.mark.parametrize("pitches", [
    (201,), (256,), (4100,), (130, 131, 700), (130, 260, 780)], ids=str)
def test_races_are_the_overlaps(pto, pitches):
    def access():
        writes, rows = rng.random() < 0.5, random_rows(rng, pitches)
        return rows.move(writes), writes, rows.bytes()

    rng = random.Random(pitches[0])
    lines, expected = random_rounds(25, 8, access)
    assert 10 < len(expected) < 400
    assert_races(pto, lines, 8, expected)


@pytest.mark.parametrize("tile_is_first", (True, False))
@pytest.mark.parametrize("kind", NEIGHBOURS)
def test_one_byte_decides(pto, kind, tile_is_first):
    """The last row runs over the right edge of its matrix, and into a page."""
    tile = Rows(4096 - 7 * 201 + 5, 201, 8, 150)
    last_row = tile.start + 7 * tile.pitch
    lines, expected = HEAD.splitlines(), set()
    for tile_writes, writes in ((True, False), (False, True), (False, False)):
        for at in (last_row, last_row + 149, last_row + 149 + 100):
            both = [tile.move(tile_writes), NEIGHBOURS[kind](writes, at)]
            first, second = both if tile_is_first else reversed(both)
            lines += (f"if (me == 1) {first}", pause("me == 2", TURNS),
                      f"if (me == 2) {second}", "pto_barrier();")
            if at in tile.bytes() and (tile_writes or writes):
                expected.add((len(lines) - 3, len(lines) - 1))
    assert len(expected) == 4
    assert_races(pto, lines, PES, expected)


@pytest.mark.parametrize("writes", (False, True))
@pytest.mark.parametrize("kind", NEIGHBOURS)
def test_a_new_tile_where_all_were_heard_of(pto, kind, writes):
    """By then the reader has stopped looking for tiles in that page."""
    tile, other = Rows(1000), NEIGHBOURS[kind](writes, 1000)
    lines = HEAD.splitlines()
    lines += (f"if (me == 1) {tile.move(not writes)}", "pto_barrier();",
              f"for (int n = 0; me == 2 && n < 100; n++) {{ {other} {TICK} }}",
              "pto_barrier();",
              f"if (me == 1) {tile.move(not writes)}", pause("me == 2", TURNS),
              f"if (me == 2) {other}")
    assert_races(pto, lines, PES, {(len(lines) - 2, len(lines))})


def test_a_new_tile_of_a_pitch_that_was_heard_of(pto):
    """By then the writer looks for no tile of that pitch, in any page."""
    tile, other = Rows(1000), Rows(1000, 300)
    lines = HEAD.splitlines()
    lines += (f"if (me == 1) {tile.move(False)}", "pto_barrier();",
              f"if (me == 3) {Rows(1100, 300).move(False)}",
              pause("me == 2", TURNS),
              f"for (int n = 0; me == 2 && n < 100; n++) {other.move(True)}",
              "pto_barrier();",
              f"if (me == 1) {tile.move(False)}", pause("me == 2", TURNS),
              f"if (me == 2) {other.move(True)}")
    assert_races(pto, lines, PES, {(len(lines) - 2, len(lines))})


CROWDS = {
    "in one place": [Rows(201 * y + x, 201, 4, 9)
                     for y in range(10) for x in range(9)],
    "pitches in a page": [Rows(9 * n, 400 + n, 4, 9) for n in range(40)],
    "pitches in all": [Rows(400 * n, 20 + n, 4, 9) for n in range(90)],
}


@pytest.mark.parametrize("crowd", CROWDS)
def test_no_tile_of_a_crowd_is_lost(pto, crowd):
    """A race is reported with any of the tiles that have read the byte."""
    tiles, lines = CROWDS[crowd], HEAD.splitlines()
    loads = range(len(lines) + 1, len(lines) + 1 + len(tiles))
    lines += (f"if (me == 1) {tile.move(False)}" for tile in tiles)
    lines.append(pause("me == 2", TURNS))
    stores = range(len(lines) + 1, len(lines) + 1 + len(tiles))
    lines += (f"if (me == 2) {scalar(True, max(tile.bytes()))}"
              for tile in tiles)
    elf = compiled(pto, lines)
    found, suspects = check(pto, elf, PES, "schedule=lockstep")
    assert not suspects and {store for _, store in found} == set(stores)
    assert all(max(tiles[stores.index(store)].bytes()) in
               tiles[loads.index(load)].bytes() for load, store in found)


def around(addresses):
    return {at + step for at in addresses for step in (-201, -1, 1, 201)}


def random_window(rng):
    """It may leave gaps, go on a slant, and stop in the middle of a strip."""
    tile = Rows(rng.randrange(4000, 5000), 201,
                *rng.choice(((4, 9), (8, 16), (16, 16), (5, 120))))
    across = rng.randrange(2, 20)
    turns = min(rng.randrange(20, 200), 20 * across)
    right = rng.choice((1, 1, 1, -1, 3, 10, 202))
    down = 201 * rng.choice((1, 1, 5))
    move = tile.move(
        False, f"all + n % {across} * {right} + n / {across} * {down}")
    first = tile.bytes()
    return f"for (int n = 0; n < {turns}; n++) {move}", {
        at + n % across * right + n // across * down
        for n in range(turns) for at in first}


@pytest.mark.parametrize("seed", range(4))
def test_a_window_covers_only_where_it_has_been(pto, seed):
    rng, lines, expected = random.Random(seed), HEAD.splitlines(), set()
    for _ in range(12):
        window, covered = random_window(rng)
        rim = around(covered) - covered
        lines += (f"if (me == 1) {window}", pause("me == 2", 3 * TURNS))
        line = len(lines) - 1
        for at in rng.sample(sorted(around(rim) & covered), 12):
            lines.append(f"if (me == 2) {scalar(True, at)}")
            expected.add((line, len(lines)))
        lines += (f"if (me == 2) for (int n = 0; n < {len(rim)}; n++) {{ "
                  f"static const int rim[] = {{ {str(sorted(rim))[1:-1]} }}; "
                  f"{scalar(True, 'rim[n]')} }}", "pto_barrier();")
    assert_races(pto, lines, PES, expected, level="-O1")


@pytest.mark.parametrize("pitch, other_pitch", [(100, 300), (300, 100)])
def test_each_row_of_a_related_pitch(pto, pitch, other_pitch):
    tile, lines, expected = Rows(9000, pitch, 8, 9), HEAD.splitlines(), set()
    for row in range(9):
        other = Rows(9008 + row * pitch, other_pitch, 4, 9)
        lines += (f"if (me == 1) {other.move(False)}", pause("me == 2", TURNS),
                  f"if (me == 2) {tile.move(True)}", "pto_barrier();")
        if tile.bytes() & other.bytes():
            expected.add((len(lines) - 3, len(lines) - 1))
    assert len(expected) == 8
    assert_races(pto, lines, PES, expected)


@pytest.mark.parametrize("size", (1, 4))
def test_a_gather_that_leaves_its_own_tile(pto, size):
    """Within it, the tile alone is reported. Its last lane may be half out."""
    tile, lines, expected = Rows(1000, 200, 8, 34), HEAD.splitlines(), set()
    for near in (999, 1000, 1028, 1033, 1034, 1199, 1200, 2428, 2433, 2434):
        at = near - near % size
        last = at + size - 1
        lines += (f"if (me == 1) {{ static const int n[] = {{ 1404, {at} }}; "
                  "PTO_TILE(S32, 1, 2) at; TLOAD(at, n, 32);", tile.move(True),
                  f"PTO_TILE(U{8 * size}, 1, 2) w; MGATHER(w, all, at); }}",
                  pause("me == 2", TURNS),
                  f"if (me == 2) {scalar(True, last)}", "pto_barrier();")
        expected.add((len(lines) - (4 if last in tile.bytes() else 3),
                      len(lines) - 1))
    assert_races(pto, lines, PES, expected)


@pytest.mark.parametrize("start", (1000, 1100, 1190))
def test_lanes_between_tiles(pto, start):
    """Two PEs take turns along a row of tiles, and a lane may stray."""
    rng, lines, expected = random.Random(start), HEAD.splitlines(), set()
    tiles = [Rows(start + 33 * n) for n in range(3)]
    for _ in range(30):
        made = {}
        for n, tile in enumerate(tiles):
            lines.append(f"if (me == {1 + n % 2}) {tile.move(True)}")
            made[len(lines)] = True, tile.bytes()
        starts = rng.sample(sorted(tiles[1].bytes()), 7)
        starts.append(tiles[1].start + 201 * rng.choice((0, 3, 7)) +
                      rng.choice((-1, 0, 32, 33)))
        lines += (pause("me == 2", TURNS),
                  f"if (me == 2) {lanes(rng.random() < 0.5, 1, starts)}")
        expected |= {(line, len(lines)) for line in list(made)[::2]
                     if made[line][1] & set(starts)}
        lines.append("pto_barrier();")
    assert 5 < len(expected) < 25
    assert_races(pto, lines, PES, expected)


def linger(turns):
    """A scalar store would begin a new tick."""
    return f'for (int n = 0; n < {turns}000000; n++) __asm__ volatile("");'


# What a PE does between its tile and a load, where that is, and who waits.
NOT_COVERED = {
    "in a gap": ("", 1033, ""),
    "after the rows": ("", 1000 + 8 * 201, ""),
    "after a signal": (SIGNAL + Rows(9000).move(False), 1000, WAIT),
    "after a tile's signal": (Rows(0, 0, 1).move(True), 1000,
                              "while (!*(volatile char *)all);"),
    "in a new block": ('free(heap); heap = malloc(4000); '
                       '__asm__("" : "+r"(heap));', 1000, ""),
}


@pytest.mark.parametrize("case", NOT_COVERED)
def test_a_load_that_its_own_tile_does_not_cover(pto, case):
    between, at, wait = NOT_COVERED[case]
    lines = ["#include <stdlib.h>", *HEAD.splitlines()]
    lines += ("static char *volatile block; if (!me) block = malloc(4000);",
              "pto_barrier(); char *heap = block;",
              f"if (me == 1) {{ {Rows(1000).move(True, 'heap')} {between}",
              f"{linger(6)} ((volatile char *)heap)[{at}]; }}",
              f"if (me == 2) {{ {wait} {linger(3)} heap[{at}] = 2; }}")
    assert_races(pto, lines, PES, {(len(lines) - 1, len(lines))}, ["lockstep"],
                 "-O1")


def test_the_last_row_of_a_tall_tile(pto):
    tile = Rows(7, 50, 300, 9)
    lines = HEAD.splitlines()
    lines += (f"if (me == 1) {tile.move(True)}",
              f"if (me == 2) {scalar(False, max(tile.bytes()) + 50)}",
              f"if (me == 2) {scalar(False, max(tile.bytes()))}")
    assert_races(pto, lines, PES, {(len(lines) - 2, len(lines))})


def test_a_reader_does_not_stand_for_another(pto):
    tile = Rows(1000)
    lines = HEAD.splitlines()
    lines += (f"if (me == 3) {tile.move(False)}", pause("me == 1", TURNS),
              f"if (me == 1) {{ {tile.move(False)} {SIGNAL} }}",
              f"if (!me) {{ {WAIT} {tile.move(True)} }}")
    assert_races(pto, lines, PES, {(len(lines) - 3, len(lines))})


def test_a_tile_outlives_the_collections(pto):
    """One that all have heard of lies before it, and so does its grid."""
    old, tile = Rows(1000), Rows(1001)
    lines = HEAD.splitlines()
    lines += (f"if (me == 2) {{ {Rows(30000, 99).move(False)} }}",
              f"if (me == 2) {old.move(False)}", "pto_barrier();",
              f"if (me == 3) {tile.move(False)}",
              f"for (int n = 0; !me && n < 300000; n++) {TICK}",
              f"if (!me) {Rows(30000, 77).move(True)}",
              f"if (!me) {scalar(True, max(tile.bytes()))}")
    assert_races(pto, lines, PES, {(len(lines) - 3, len(lines))})


def test_a_flag_that_a_tile_has_cleared_orders(pto):
    lines = HEAD.splitlines()
    lines += ("volatile char *flag = all + 1000;",
              "if (me == 1) { PTO_TILE(U8, 8, 33) v; TEXPANDS(v, 0); "
              "TSTORE(all + 1000, 201, v); }", "pto_barrier();",
              f"if (me == 1) {{ {Rows(9000).move(True)} *flag = 1; }}",
              f"if (me == 2) {{ while (!*flag); {Rows(9000).move(False)} }}",
              f"if (me == 3) {Rows(9020).move(False)}")
    assert_races(pto, lines, PES, {(len(lines) - 2, len(lines))})


def test_a_counter_orders_the_tile_that_it_lies_in(pto):
    lines = HEAD.splitlines()
    lines += ("int *counter = (int *)(all + 1000);",
              f"if (me == 1) {Rows(1000).move(True)}",
              "if (me == 1) __atomic_fetch_add(counter, 1, __ATOMIC_RELEASE);",
              pause("me == 2", TURNS),
              "if (me == 2) own[2][0] = __atomic_load_n(counter, 2);")
    assert_races(pto, lines, PES, set(), ["lockstep"])


@pytest.mark.parametrize("barrier", ("", "pto_barrier();"))
def test_memory_that_is_given_out_again_has_no_past(pto, barrier):
    """Freeing it races with the tile. Using it again does not."""
    lines = ["#include <stdlib.h>", *HEAD.splitlines()]
    lines += ("static char *heap; if (!me) heap = malloc(4000);",
              "pto_barrier();",
              f"if (me == 1) {Rows(100).move(False, 'heap')}", barrier,
              pause("!me", TURNS), "if (!me) free(heap);",
              "if (!me && malloc(4000) != heap) abort();",
              f"if (!me) {Rows(100).move(True, 'heap')}")
    assert_only_free_races(pto, lines, PES, races=not barrier)


def test_a_reset_forgets_all_tiles(pto):
    lines = ["#include <stdio.h>", *HEAD.splitlines()]
    lines += ("static int users; if (!me) users = getchar() - '0';",
              "pto_barrier();", f"if (users >> me & 1) {Rows(9).move(True)}",
              "if (users >> me & 1) puts(\"done\");", "for (;;);")
    machine = pto.start(compiled(pto, lines), "-smp", PES, "-M", "check=on")
    for users in (2, 4, 6):
        assert machine.stderr == ""
        machine.type(f"{users}\n")
        for _ in range(users.bit_count()):
            machine.expect("done")
        machine.qmp.execute("system_reset")
        machine.qmp.event("RESET")
    assert machine.stderr.count("data race") == 1


def test_many_pitches_take_little_memory(pto):
    lines = ["#include <stdio.h>", "#include <string.h>", *HEAD.splitlines()]
    lines += ("static char big[33 << 20]; PTO_TILE(U8, 4, 16) v;",
              "if (!me) memset(big, 1, sizeof big);", "pto_barrier();",
              "for (int pitch = 100; pitch < 140; pitch++)",
              "for (int at = 997 * me; at < 32 << 20; at += 4 * 997)",
              "TLOAD(v, big + at, pitch);",
              "pto_barrier(); if (!me) puts(\"done\"); for (;;);")
    assert memory_ratio(pto, compiled(pto, lines, "-O1"), PES) < 3
