# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs with an access on each line, and which of the lines race."""

import itertools
import json
import re
from typing import NamedTuple

SCHEDULES = ("lockstep", "parallel")
HEAD = """\
#include <stdint.h>
#include <pto/sys.h>
#include <pto/tile.h>
char all[10 * 4096] __attribute__((aligned(4096))), own[8][32];
int ticks[8];
void work(void *unused) { int me = pto_pe_id();"""
# It tells a PE's later accesses from its earlier ones, and orders nothing.
TICK = "__atomic_fetch_add(&ticks[me], 1, __ATOMIC_RELAXED);"
SIGNAL = "__atomic_fetch_add(&ticks[7], 1, __ATOMIC_RELEASE);"
WAIT = "while (!__atomic_load_n(&ticks[7], __ATOMIC_ACQUIRE));"
BINS = 9 * 1024
# By its second turn, a loop is known to fill a histogram.
AFTER_PRACTICE = "for (volatile int t = 0; t < 2; t++) { pto_barrier();"
TAIL = "} int main(void) { pto_run_on_all_pes(work, 0); }"


class Rows(NamedTuple):
    start: int
    pitch: int = 201
    count: int = 8
    width: int = 33

    def move(self, writes, base="all"):
        where = f"{base} + {self.start}"
        move = (f"TSTORE({where}, {self.pitch}, v)" if writes else
                f"TLOAD(v, {where}, {self.pitch})")
        return (f"{{ PTO_TILE(U8, {self.count}, {self.width}) v; "
                f"TEXPANDS(v, 1); {move}; }}")

    def bytes(self):
        return {self.start + row * self.pitch + column
                for row in range(self.count) for column in range(self.width)}


def scalar(writes, at):
    return f"((volatile char *)all)[{at}]{' = 1' if writes else ''};"


def with_lanes(size, starts, statements):
    """They have the offsets in the tile at, and ones in v."""
    return (f"{{ static const int n[] = {{ {str(starts)[1:-1]} }}; "
            f"PTO_TILE(S32, 1, {len(starts)}) at; TLOAD(at, n, 32); "
            f"PTO_TILE(U{8 * size}, 1, {len(starts)}) v; TEXPANDS(v, 1); "
            f"{statements}; }}")


def lanes(writes, size, starts, base="all", sink="own[me]"):
    move = f"MSCATTER({base}, at, v)" if writes else f"MGATHER(v, {base}, at)"
    return with_lanes(size, starts, f"{move}; TSTORE({sink}, 32, v)")


def count(pes):
    """In all bins but the last of each 64. At -O0 a PE takes each value."""
    return (f"for (int n = 0; {pes} && n < {BINS}; n++) {{ "
            f"int bin = n * (6 * me + 5) % {BINS}; if (bin % 64 != 63) "
            "__atomic_fetch_add((int *)all + bin, 1, __ATOMIC_RELAXED); }")


def pause(pes, turns=3000000):
    """Under lockstep, what these PEs do next comes last."""
    return f"for (volatile int n = 0; {pes} && n < {turns}; n++);"


def crowded():
    """Two PEs scatter to both ends of all, so that its tags are shared."""
    return [*HEAD.splitlines(),
            f"if (me == 2) {lanes(True, 4, [0, 40956])}",
            pause("me != 2", 100000),
            f"if (me == 1) {lanes(True, 4, [4, 40952])}"]


def compiled(pto, lines, level="-O0"):
    return pto.compile("\n".join([*lines, TAIL]), "-g", level, "-w")


def check(pto, elf, pes, properties):
    """The pairs of lines that race, and the lines that are suspected."""
    path = pto.directory / "report.json"
    pto.tool("pto-run", f"--check-report={path}", f"--pes={pes}",
             f"--qemu=-M {properties}", elf)
    report = json.loads(path.read_text())
    races = {
        tuple(sorted(one["frames"][0]["line"] for one in race["accesses"]))
        for race in report["findings"]}
    return races, {int(re.search(r":(\d+) may race", text)[1])
                   for text in report["unchecked"]}


def assert_races(pto, lines, pes, expected, schedules=SCHEDULES, level="-O0"):
    elf = compiled(pto, lines, level)
    for schedule in schedules:
        found, suspects = check(pto, elf, pes, f"schedule={schedule}")
        assert found == expected and not suspects, (schedule, found, suspects)


def assert_each_is_told(pto, pes, lines, expected, some_in_doubt=False):
    """With no memory to spare, a race may be only suspected."""
    elf = compiled(pto, lines)
    for schedule in SCHEDULES:
        found, suspects = check(pto, elf, pes,
                                f"schedule={schedule},check-memory=0")
        assert found <= expected and (suspects or schedule != "lockstep")
        assert found < expected or not some_in_doubt
        assert all(suspects & set(pair) for pair in expected - found)


def overlaps(made):
    return {(a, b) for a, b in itertools.combinations(made, 2)
            if (made[a][0] or made[b][0]) and made[a][1] & made[b][1]}


def random_rounds(rounds, pes, access):
    """The lines, and which race. access() gives a text, `writes` and bytes."""
    lines, expected = HEAD.splitlines(), set()
    for _ in range(rounds):
        made = {}
        for pe in range(pes):
            text, *made[len(lines) + 1] = access()
            lines.append(f"if (me == {pe}) {text}")
        lines.append("pto_barrier();")
        expected |= overlaps(made)
    return lines, expected


def assert_only_free_races(pto, lines, pes, races):
    result = pto.tool("pto-run", "--check", f"--pes={pes}",
                      "--qemu=-M schedule=lockstep", compiled(pto, lines))
    assert result.returncode == races
    assert result.stderr.count("data race") == races, result.stderr
    assert ("free" in result.stderr) == races


def memory_ratio(pto, elf, pes):
    """Of a right program that prints "done", with the checker and without."""
    def peak(side):
        machine = pto.start(elf, "-smp", pes, "-M", f"check={side}")
        machine.expect("done")
        assert machine.stderr == ""
        return machine.memory_kib("VmHWM")

    return peak("on") / peak("off")
