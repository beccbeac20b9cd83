# SPDX-License-Identifier: GPL-2.0-or-later
"""Steps that a PE has made many times are checked like its first."""

import pytest

from support.races import (AFTER_PRACTICE, HEAD, SIGNAL, TICK, WAIT,
                           assert_races, count, lanes, pause)

PES = 4


def sweep(writes, first, last, step=1):
    word = "((volatile int *)all)[n]"
    return (f"for (int n = {first}; !me && n <= {last}; n += {step}) "
            f"{word}{' = 1' * writes};")


def assert_one_race(pto, lines, earlier):
    """It is between the last line and the one so far before it."""
    assert_races(pto, lines, PES, {(len(lines) - earlier, len(lines))},
                 ["lockstep"], "-O1")


@pytest.mark.parametrize("writes", (False, True))
def test_a_loop_comes_to_a_scattered_word(pto, writes):
    assert_one_race(pto, [
        *HEAD.splitlines(), f"if (me == 1) {lanes(True, 4, [3600])}",
        pause("!me"), sweep(writes, 0, 1000)], 2)


def test_a_loop_comes_to_a_word_that_was_looked_up(pto):
    assert_one_race(pto, [
        *HEAD.splitlines(),
        "for (int n = 0; n < 512; n++)",
        f"{{ {TICK} ((volatile int *)all)[n]; }}",
        "pto_barrier();", "if (me == 1) ((volatile int *)all)[1000];",
        pause("!me"), sweep(True, 600, 1000)], 2)


def test_a_loop_comes_after_what_went_before_a_bin_that_it_loads(pto):
    assert_one_race(pto, [
        *HEAD.splitlines(), AFTER_PRACTICE, "if (me == 1) own[1][0] = 1;",
        count("me").replace("!= 63", "!= 63 || (t && bin == 8191)"), "}",
        "if (me == 1) own[1][1] = 1;", pause("!me"),
        sweep(False, 63, 8191, 64), "if (!me) own[0][0] = own[1][0];",
        "if (!me) own[0][1] = own[1][1];"], 4)


def test_a_late_store_of_a_loop_does_not_come_before_its_bins(pto):
    assert_one_race(pto, [
        *HEAD.splitlines(), "static volatile int data[1000];",
        AFTER_PRACTICE,
        "for (int left = me == 1 && t ? 1000 : 1; left--;) {",
        count("!left && me && (me == 1 || !t)"),
        "if (me == 1) data[left + !t] = 1; } }", pause("!me"),
        "while (!me && __atomic_load_n((int *)all + 7000, 2) < 4);",
        "if (!me) data[0];"], 3)


def test_a_flag_amid_a_loops_stores_orders_only_the_earlier(pto):
    assert_one_race(pto, [
        *HEAD.splitlines(), "static volatile int words[1024];",
        "if (!me) { __atomic_fetch_add(&words[900], 1, 0);",
        "PTO_TILE(S32, 32, 32) v; TEXPANDS(v, 0);",
        "TSTORE((int *)words, 128, v); } pto_barrier();",
        "for (int n = 0; me == 1 && n < 1000; n++) words[n] = 1;",
        pause("!me"), "while (!me && !words[900]);", "if (!me) words[899];",
        "if (!me) { PTO_TILE(S32, 1, 8) v; TLOAD(v, (int *)words + 901, 0); }"
    ], 4)


def test_rows_are_noted_after_one_that_needed_nothing(pto):
    assert_one_race(pto, [
        *HEAD.splitlines(),
        "if (me == 1) { PTO_TILE(U8, 1, 64) v; TLOAD(v, all, 0); }",
        "if (me == 1) { PTO_TILE(U8, 4, 64) v; TLOAD(v, all, 128); }",
        pause("!me"), "if (!me) all[256] = 1;"], 2)


def test_a_collection_keeps_a_read_behind_one_that_all_have_heard_of(pto):
    read = "{ PTO_TILE(U8, 1, 256) v; TLOAD(v, all, 0); }"
    assert_one_race(pto, [
        *HEAD.splitlines(), f"if (me == 3) {read}", pause("me == 1"),
        f"if (me == 1) {{ {read} {SIGNAL} }}", WAIT,
        f"for (int n = 0; !me && n < 300000; n++) {TICK}",
        "if (!me) all[200] = 1;"], 5)
