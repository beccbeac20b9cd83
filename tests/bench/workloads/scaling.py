# SPDX-License-Identifier: GPL-2.0-or-later
"""How the cost grows with the number of PEs, and with the data."""

import os
from functools import partial
from typing import Callable

from ..lab import BenchError, Command, Lab, Measure, Sample, converted
from ..row import Row
from .scalar import RISCV, pto_loop, riscv_loop

PE_COUNTS = [4, 64]
TURNS = 32_000_000
# Neither should fit in the host's caches.
SMALL_MIB, LARGE_MIB = 64, 640


def integer_loop(lab: Lab, pes: int, turns: int) -> Command:
    return pto_loop(lab, "integer", turns, "-smp", str(pes))


def per_pe(pes: int, measure: Measure) -> Measure:
    """Every PE prints the same result; keep one."""
    def sample() -> Sample:
        taken = measure()
        if not taken.outcome or taken.outcome != taken.outcome[:8] * pes:
            raise BenchError(f"the {pes} PEs' results differ")
        return Sample(taken.value, taken.outcome[:8])
    return sample


def on_two_cores_and_one(lab: Lab, command: Callable[[int], Command],
                         turns: int) -> tuple[Measure, Measure]:
    if len(os.sched_getaffinity(0)) < 2:
        raise BenchError("this needs two host cores")
    return (lab.loop(command, turns, host_cores=2),
            lab.loop(command, turns, host_cores=1))


def independent_pes(lab: Lab) -> tuple[Measure, Measure]:
    return on_two_cores_and_one(lab, partial(integer_loop, lab, 4), TURNS // 2)


def shared_products(lab: Lab) -> tuple[Measure, Measure]:
    elf = lab.pto_program("shared.c", "-O2")
    two, one = (converted(side, lambda ns: ns / 1e6)
                for side in on_two_cores_and_one(
                    lab, lambda turns: lab.pto(elf, "-smp", 4, "-append",
                                               turns), 40))
    return two, one


def time_of_pes(pes: int, lab: Lab) -> tuple[Measure, Measure]:
    """The same turns in all, from one run of many PEs or many runs of one."""
    many = lab.loop(partial(integer_loop, lab, pes), TURNS // pes)
    idle, work = (integer_loop(lab, 1, turns + 1) for turns in (0, TURNS))
    expected = lab.run(integer_loop(lab, 1, TURNS // pes + 1)).output
    one = lab.seconds(work, idle)
    return (converted(per_pe(pes, many), lambda ns: ns / pes),
            lambda: Sample(one().value * 1e9 / TURNS, expected))


def memory_of_pes(pes: int, lab: Lab) -> tuple[Measure, Measure]:
    return (per_pe(pes, lab.peak_memory(integer_loop(lab, pes, 1))),
            lab.peak_memory(riscv_loop(lab, "integer", 1, "-smp", str(pes))))


def stream(lab: Lab, mib: int, passes: int) -> Command:
    return lab.pto(lab.pto_program("stream.S", "-nostdlib", f"-DMIB={mib}",
                                   f"-DPASSES={passes}"), "-m", "2G")


def time_of_data(lab: Lab) -> tuple[Measure, Measure]:
    """In user time: the host's time to give fresh pages varies a lot."""
    def microseconds_a_mib(mib: int) -> Measure:
        passes = 3 * LARGE_MIB // mib
        command = stream(lab, mib, passes)
        return lambda: Sample(
            lab.run(command).user_seconds * 1e6 / (passes * mib))

    return microseconds_a_mib(LARGE_MIB), microseconds_a_mib(SMALL_MIB)


def memory_of_data(lab: Lab) -> tuple[Measure, Measure]:
    def beside_the_data(mib: int) -> Measure:
        return converted(lab.peak_memory(stream(lab, mib, 1)),
                         lambda peak: peak - mib)

    return beside_the_data(LARGE_MIB), beside_the_data(SMALL_MIB)


ROWS = [
    Row("4 independent PEs on two host cores", "ns", "one host core", 1.8,
        independent_pes),
    Row("Shared products on two host cores", "ms", "one host core", 1.6,
        shared_products),
    *(Row(f"{pes} PEs, CPU time a turn", "ns", "one PE", None,
          partial(time_of_pes, pes)) for pes in PE_COUNTS),
    *(Row(f"{pes} PEs, memory", "MiB", RISCV, None,
          partial(memory_of_pes, pes)) for pes in PE_COUNTS),
    Row("ten times the data, time a MiB", "us", f"{SMALL_MIB} MiB", None,
        time_of_data),
    Row("ten times the data, other memory", "MiB", f"{SMALL_MIB} MiB", None,
        memory_of_data),
]
