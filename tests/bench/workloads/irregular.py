# SPDX-License-Identifier: GPL-2.0-or-later
"""Sorting, gathers and their kin on 4,096 words, beside NumPy."""

from functools import partial
from typing import Any, Callable

import numpy
from numpy.typing import NDArray

from ..lab import FIRST_RELEASE, RELEASES, Lab, Measure
from ..row import Row

Array = NDArray[Any]
# The two operands for irregular.c, and NumPy's way to its result.
Case = tuple[Array, Array, Callable[[], Array]]

SIDE, GROUP, BINS = 64, 32, 256
COUNT = SIDE * SIDE

rng = numpy.random.default_rng(0)
VALUES = rng.standard_normal(COUNT, numpy.float32)
# NumPy gets flat indices of its own width, so that it converts nothing.
PLACES = rng.permutation(COUNT)
ROWS_TAKEN = rng.permuted(numpy.indices((SIDE, SIDE))[0], axis=0)
PLACES_IN_COLUMNS = (ROWS_TAKEN * SIDE + numpy.arange(SIDE)).ravel()


def sort() -> Case:
    starts = numpy.arange(0, COUNT, GROUP)[:, None]
    result = numpy.empty((2, COUNT // GROUP, GROUP), numpy.uint32)

    def peer() -> Array:
        order = VALUES.reshape(-1, GROUP).argsort(kind="stable")
        result[0] = VALUES.view(numpy.uint32).take(order + starts)
        result[1] = order
        return result
    return VALUES, VALUES, peer


def merge() -> Case:
    both = numpy.sort([VALUES, VALUES + 1])
    return both[0], both[1], lambda: numpy.sort(both, None, kind="stable")


def histogram() -> Case:
    keys = (PLACES * 0x9e3779b1).astype(numpy.uint32)
    return keys, keys, lambda: numpy.bincount(
        keys >> 24, minlength=BINS).cumsum(dtype=numpy.uint32)


def gather(indices: Array, places: Array) -> Case:
    return VALUES, indices.astype(numpy.uint32), lambda: VALUES.take(places)


def scatter(indices: Array, places: Array) -> Case:
    result = numpy.empty_like(VALUES)

    def peer() -> Array:
        result[places] = VALUES
        return result
    return VALUES, indices.astype(numpy.uint32), peer


def beside_numpy(work: str, case: Callable[[], Case], turns: int,
                 lab: Lab) -> tuple[Measure, Measure]:
    first, second, peer = case()
    data = lab.new_file(".bin")
    data.write_bytes(first.tobytes() + second.tobytes())
    elf = lab.pto_program("irregular.c", "-O2", "-std=gnu23", "-w",
                          f"-DWORK={work}", f'-DDATA="{data}"')
    return (lab.loop(lambda count: lab.pto(elf, "-append", count), turns),
            lab.calls(peer, turns))


def row(name: str, work: str, case: Callable[[], Case], turns: int,
        releases: tuple[str, ...] = RELEASES) -> Row:
    return Row(name, "ns", "NumPy", 1,
               partial(beside_numpy, work, case, turns), releases=releases)


IN_COLUMNS, IN_MEMORY = (ROWS_TAKEN, PLACES_IN_COLUMNS), (4 * PLACES, PLACES)

ROWS = [
    row("TSORT", "sort", sort, 1500, FIRST_RELEASE),
    row("TMRGSORT", "merge", merge, 2000, FIRST_RELEASE),
    row("THISTOGRAM", "histogram", histogram, 8000, FIRST_RELEASE),
    row("TGATHER", "gather", partial(gather, *IN_COLUMNS), 12000),
    row("TSCATTER", "scatter", partial(scatter, *IN_COLUMNS), 8000),
    row("MGATHER", "gather_memory", partial(gather, *IN_MEMORY), 12000),
    row("MSCATTER", "scatter_memory", partial(scatter, *IN_MEMORY), 8000),
]
