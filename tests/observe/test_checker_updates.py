# SPDX-License-Identifier: GPL-2.0-or-later
"""Gathers that are scattered back, and those that wait for that in vain."""

import json
import random

import pytest

from support.races import HEAD, Rows, assert_races, lanes, overlaps, pause

PES, LANES = 4, 4


def bundles(*moves):
    """Each move is whether it writes, and its offsets. Nothing is between."""
    text = f"PTO_TILE(U32, 1, {LANES}) v; TEXPANDS(v, 1);"
    for n, (_, starts) in enumerate(moves):
        text += (f"static const int n{n}[] = {{ {str(starts)[1:-1]} }}; "
                 f"PTO_TILE(S32, 1, {LANES}) at{n}; TLOAD(at{n}, n{n}, 32);")
    for n, (writes, _) in enumerate(moves):
        text += (f"MSCATTER(all, at{n}, v);" if writes else
                 f"MGATHER(v, all, at{n});")
    return f"{{ {text} }}"


GATHER = bundles((False, [0, 4, 8, 12]))


@pytest.mark.parametrize("level", ("-O0", "-O2"))
@pytest.mark.parametrize("seed", range(2))
def test_races_are_the_overlaps(pto, seed, level):
    """Up to six gathers, of which some are scattered back, in any order."""
    rng, lines, expected = random.Random(seed), HEAD.splitlines(), set()
    for _ in range(16):
        made = {}
        for pe in range(PES):
            reads = [rng.sample(range(0, 4096, 4), LANES)
                     for _ in range(rng.randint(1, 6))]
            writes = rng.sample(reads, rng.randint(0, len(reads)))
            if rng.random() < 0.3:
                writes.insert(0, [*reads[0][:-1], reads[0][-1] ^ 4])
            moves = [*((False, starts) for starts in reads),
                     *((True, starts) for starts in writes)]
            lines.append(f"if (me == {pe}) {bundles(*moves)}")
            made[len(lines)] = moves
        lines.append("pto_barrier();")
        pairs = overlaps({(line, n): (writes, set(starts))
                          for line, moves in made.items()
                          for n, (writes, starts) in enumerate(moves)})
        expected |= {(a, b) for (a, _), (b, _) in pairs if a != b}
    assert 5 < len(expected) < 40
    assert_races(pto, lines, PES, expected, level=level)


@pytest.mark.parametrize("start, width, covers",
                         [(0, 16, True), (1, 20, False), (0, 15, False)])
def test_a_store_stands_for_a_gather_that_it_covers(pto, start, width, covers):
    """The other PE writes the gather's first byte and its last."""
    lines = HEAD.splitlines()
    lines += ("for (int n = 0; me == 1 && n < 1000; n++) {", GATHER,
              f"{Rows(start, 0, 1, width).move(True)} }}", pause("!me"),
              "if (!me) all[0] = 1;", "if (!me) all[15] = 1;")
    gather, store, first, last = (len(lines) - n for n in (4, 3, 1, 0))
    expected = {(store, line) for line, at in ((first, 0), (last, 15))
                if start <= at < start + width}
    if not covers:
        expected |= {(gather, first), (gather, last)}
    assert_races(pto, lines, PES, expected, ["lockstep"], "-O1")


BACKTRACE = """\
#include <stdlib.h>
#include <pto/sys.h>
#include <pto/tile.h>
#define APART __attribute__((noinline))
int all[4], offsets[4] = { 0, 4, 8, 12 };
volatile int zero;
APART int other(int depth) { return depth ? other(depth - 1) * zero : zero; }
APART void inner(void) {
    PTO_TILE(S32, 1, 4) at, v; TLOAD(at, offsets, 32);
    MGATHER(v, all, at);
}
APART int outer(void) { inner(); return other(zero) + 1; }
APART void detour(void) { other(5); zero; }
void work(void *unused) {
    if (pto_pe_id() == 1) {
        other(100); for (int n = 0; n < 100000; n++) zero;
        outer();
        THEN;
    }
    if (pto_pe_id() == 0) {
        all[2] = 1; for (int n = 0; n < 10000000; n++) zero;
        exit(0);
    }
}
int main(void) { pto_run_on_all_pes(work, 0); }
"""


@pytest.mark.parametrize("level", ("-O0", "-O2"))
@pytest.mark.parametrize(
    "then", ("", "detour()", "free(malloc(9))", "for (;;)"))
def test_a_gather_has_its_backtrace_whatever_follows(pto, then, level):
    elf = pto.compile(BACKTRACE, "-g", level, "-w", f"-DTHEN={then}")
    path = pto.directory / "report.json"
    result = pto.tool("pto-run", f"--check-report={path}", "--pes=4",
                      "--qemu=-M schedule=lockstep", elf)
    (race,) = json.loads(path.read_text())["findings"]
    assert result.returncode == 1
    assert [(frame["function"], frame["line"])
            for frame in race["accesses"][0]["frames"][:3]] == [
                ("inner", 10), ("outer", 12), ("work", 17)]


def test_a_gather_is_judged_though_its_pe_does_nothing_more(pto):
    lines = ["#include <stdlib.h>", *HEAD.splitlines()]
    lines += (f"if (me == 1) {{ {GATHER} for (;;); }}",
              pause("!me"), "if (!me) { all[4] = 1; exit(0); }")
    assert_races(pto, lines, PES, {(len(lines) - 2, len(lines))}, ["lockstep"],
                 "-O1")


# No PE polls while this place stores, so it is soon taken for an ordinary one.
SIGNAL = """\
static volatile int words[1024], zero;
for (int n = 0; me == 1 && n < 1024; n++) {{ if (n == 1023) {}
    words[n] = 1; }} for (int n = 0; me == 1 && n < 9000000; n++) zero;
for (int n = 0; !me && n < 1000000; n++) zero; while (!me && !words[1023]);"""


@pytest.mark.parametrize("early", (False, True))
def test_a_late_gather_races_only_with_writes_before_a_signal(pto, early):
    lines = HEAD.splitlines()
    lines += (f"if (!me && {int(early)}) all[0] = 1;",
              *SIGNAL.format(GATHER).splitlines(),
              "if (!me) all[4] = 1;")
    first = len(lines) - 5
    assert_races(pto, lines, PES, {(first, first + 2)} if early else set(),
                 ["lockstep"], "-O1")


def test_a_repeated_scatter_races_with_who_heard_of_the_first(pto):
    """The first two scatters crowd the range, so that its tags are shared."""
    lines = HEAD.splitlines()
    lines += (
        "static volatile int zero;",
        f"if (me == 2) {lanes(True, 4, [0, 400])}", pause("me < 2", 100000),
        "for (int turn = 0; me == 1 && turn < 2 + zero; turn++) {",
        bundles((True, [4, 8, 12, 16])),
        "for (int n = 0; n < 3000000; n++) zero; }",
        "while (!me && !*(volatile int *)(all + 16));",
        "if (!me) all[8] = 2;")
    assert_races(pto, lines, PES, {(len(lines) - 3, len(lines))}, ["lockstep"],
                 "-O1")
