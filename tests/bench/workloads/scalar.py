# SPDX-License-Identifier: GPL-2.0-or-later
"""Scalar code, beside the same code on RISC-V."""

import statistics
from functools import partial

from ..lab import Command, Lab, Measure, Sample
from ..row import Row

RISCV = "qemu-system-riscv64"
WITHIN_HALF_AGAIN = 1 / 1.5


def pto_loop(lab: Lab, name: str, turns: int, *options: str) -> Command:
    return lab.pto(lab.pto_program("loops-pto.S", "-nostdlib",
                                   f"-DLOOP={name}", f"-DTURNS={turns}"),
                   *options)


def riscv_loop(lab: Lab, name: str, turns: int, *options: str) -> Command:
    return lab.riscv(lab.riscv_program("loops-riscv.S", f"-DLOOP={name}",
                                       f"-DTURNS={turns}"), *options)


def both_loops(name: str, turns: int, lab: Lab) -> tuple[Measure, Measure]:
    return (lab.loop(partial(pto_loop, lab, name), turns),
            lab.loop(partial(riscv_loop, lab, name), turns))


def shortest_programs(lab: Lab) -> tuple[Command, Command]:
    return pto_loop(lab, "integer", 1), riscv_loop(lab, "integer", 1)


def start_time(lab: Lab) -> tuple[Measure, Measure]:
    def milliseconds(command: Command) -> Sample:
        runs = [lab.run(command) for _ in range(9)]
        seconds = statistics.median(run.wall_seconds for run in runs)
        return Sample(seconds * 1e3, runs[0].output)

    ours, peer = shortest_programs(lab)
    return partial(milliseconds, ours), partial(milliseconds, peer)


def start_memory(lab: Lab) -> tuple[Measure, Measure]:
    ours, peer = map(lab.peak_memory, shortest_programs(lab))
    return ours, peer


ROWS = [
    Row("integer loop", "ns", RISCV, WITHIN_HALF_AGAIN,
        partial(both_loops, "integer", 60_000_000)),
    Row("call-heavy loop", "ns", RISCV, WITHIN_HALF_AGAIN,
        partial(both_loops, "calls", 80_000)),
    Row("memory loop", "ns", RISCV, WITHIN_HALF_AGAIN,
        partial(both_loops, "memory", 60_000_000)),
    Row("system call and return", "ns", RISCV, WITHIN_HALF_AGAIN,
        partial(both_loops, "system_calls", 2_000_000)),
    Row("start to exit, time", "ms", RISCV, 2, start_time),
    Row("start to exit, memory", "MiB", RISCV, 1, start_memory),
]
