# SPDX-License-Identifier: GPL-2.0-or-later
"""A capacity fault lists the tiles that were live."""

import re

SMALL = ["-M", "virt,tile-capacity=16K"]
# Each tile is charged 4 KiB. d is dead when f is made, but the others are not.
PROGRAM = """\
#include <pto/tile.h>
float m[16][16];
int main(void)
{
    PTO_TILE(FP32, 16, 16) a, b, c, d, e, f;
    TLOAD(a, m, 64);
    TLOAD(b, m, 64);
    TLOAD(c, m, 64);
    TLOAD(d, m, 64);
    TSTORE(m, 64, d);
    TLOAD(e, m, 64);
    TLOAD(f, m, 64);
    TSTORE(m, 64, e);
    TSTORE(m, 64, c);
    TSTORE(m, 64, b);
    TSTORE(m, 64, f);
    TSTORE(m, 64, a);
}"""


def listed(pto, program, *options):
    result = pto.run(pto.compile(program, "-g"), *options)
    assert result.returncode == 1
    report, _, tiles = result.stderr.partition("The tiles that were live")
    title, *lines = tiles.splitlines()
    return report, title, sorted(
        (int(re.search(r"(\d+) bytes", line)[1]),
         int(made[1]) if (made := re.search(r"in main at \S+:(\d+)", line))
         else 0) for line in lines)


def test_a_read_shows_an_earlier_peak(pto):
    report, title, tiles = listed(pto, PROGRAM, *SMALL)
    assert "in main at program0.c:17\n" in report
    assert title == " in main at program0.c:12:"
    assert tiles == [(4096, line) for line in (6, 7, 8, 11, 12)]


def test_all_that_are_allocated(pto):
    report, _, tiles = listed(pto, PROGRAM, *SMALL, "-cpu",
                              "max,tile-accounting=allocated")
    assert "in main at program0.c:11\n" in report
    assert tiles == [(4096, line) for line in (0, 6, 7, 8, 9)]


def test_operands_and_shared_tiles(pto):
    _, _, tiles = listed(pto, """\
        #include <pto/tile.h>
        float m[32][16];
        int main(void)
        {
            PTO_SHARED(1, FP32, 16, 16) s;
            PTO_TILE(FP32, 32, 16) a, b;
            TLOAD(s, m, 64);
            TLOAD(a, m, 64);
            TADD(b, a, a);
            TSTORE(m, 64, b);
        }""", *SMALL)
    assert tiles == [(4096, 7), (8192, 0), (8192, 8)]
