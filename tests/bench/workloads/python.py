# SPDX-License-Identifier: GPL-2.0-or-later
"""A run from the Python module, beside the emulator's alone."""

import importlib
import sys
import time

import numpy

from ..lab import BUILD, Lab, Measure, Sample, converted
from ..row import Row

RUNS = 10
SOURCE = """
#include <pto/tile.h>

float a[32][64], b[32][64];

int main(void)
{
    PTO_TILE(FP32, 32, 64) x;

    TLOAD(x, a, sizeof(a[0]));
    TADD(x, x, x);
    TSTORE(b, sizeof(b[0]), x);
}
"""


def run_from_python(lab: Lab) -> tuple[Measure, Measure]:
    sys.path.insert(0, str(BUILD / "python"))
    program = importlib.import_module("pto").compile(source=SOURCE)
    ones = numpy.ones((32, 64), numpy.float32)

    def ours() -> Sample:
        start = time.perf_counter()
        right = all((program.run({"a": ones})["b"] == 2).all()
                    for _ in range(RUNS))
        return Sample((time.perf_counter() - start) * 1000 / RUNS,
                      b"" if right else b"wrong")

    alone = lab.seconds(lab.pto(program.path), host_cores=2)
    return ours, converted(alone, lambda seconds: seconds * 1000)


ROWS = [Row("a run from Python, with arrays", "ms", "the emulator alone", 0.5,
            run_from_python)]
