# SPDX-License-Identifier: GPL-2.0-or-later
"""A row of the table: one piece of work, done by us and by a peer."""

import math
import statistics
import time
from dataclasses import dataclass
from typing import Callable

from .lab import RELEASES, BenchError, Lab, Measure

FEWEST_RUNS = 3


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    peer: str
    # The least ratio that is good enough; above 1 we are the faster.
    target: float | None
    # Builds the programs, and gives our measure and the peer's.
    prepare: Callable[[Lab], tuple[Measure, Measure]]
    # The figures are work per time, not costs.
    rate: bool = False
    # Ninja's targets that only some rows need. "{release}" is filled in.
    needs: tuple[str, ...] = ()
    releases: tuple[str, ...] = RELEASES


@dataclass(frozen=True)
class Mean:
    """The geometric mean of some rows, shown if all of them ran."""

    name: str
    target: float
    rows: list[Row]


@dataclass(frozen=True)
class Result:
    name: str
    ours: float
    peer: float
    unit: str
    ratio: float
    target: float | None


def measure(row: Row, lab: Lab, runs: int,
            seconds: float = math.inf) -> Result:
    """Take turns, so that a slow spell of the host slows both sides.

    The result is the turn whose ratio is the median. A row that has used up
    its seconds makes do with fewer runs.
    """
    deadline = time.monotonic() + seconds
    ours, peer = row.prepare(lab)
    pairs = []
    for done in range(runs):
        if done >= FEWEST_RUNS and time.monotonic() > deadline:
            break
        pairs.append((ours(), peer()))
    for our, their in pairs:
        if our.outcome != their.outcome:
            raise BenchError(f"our result {our.outcome[:40]!r} is not the "
                             f"peer's, {their.outcome[:40]!r}")
    turns = [(our.value, their.value) for our, their in pairs
             if min(our.value, their.value) > 0]
    if 2 * len(turns) <= len(pairs):
        raise BenchError("the work is lost in the start-up time")
    ratio, our_value, peer_value = statistics.median_low(
        (our / their if row.rate else their / our, our, their)
        for our, their in turns)
    return Result(row.name, our_value, peer_value, row.unit, ratio, row.target)


def summarize(mean: Mean, parts: list[Result]) -> Result:
    return Result(mean.name,
                  statistics.geometric_mean(part.ours for part in parts),
                  statistics.geometric_mean(part.peer for part in parts),
                  parts[0].unit,
                  statistics.geometric_mean(part.ratio for part in parts),
                  mean.target)
