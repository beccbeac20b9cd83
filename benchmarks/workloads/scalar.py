# SPDX-License-Identifier: GPL-2.0-or-later
"""Scalar code, beside the same code on RISC-V, and several PEs at once."""

import os
from functools import partial

from ..lab import BenchError, Command, Lab, Measure, Sample, converted
from ..row import Row

RISCV = "qemu-system-riscv64"
WITHIN_HALF_AGAIN = 1 / 1.5


def pto_loop(lab: Lab, name: str, turns: int, *options: str) -> Command:
    return lab.pto(lab.pto_program("loops-pto.S", "-nostdlib",
                                   f"-DLOOP={name}", f"-DTURNS={turns}"),
                   *options)


def riscv_loop(lab: Lab, name: str, turns: int) -> Command:
    return lab.riscv(lab.riscv_program("loops-riscv.S", f"-DLOOP={name}",
                                       f"-DTURNS={turns}"))


def both_loops(name: str, turns: int, lab: Lab) -> tuple[Measure, Measure]:
    return (lab.loop(partial(pto_loop, lab, name), turns),
            lab.loop(partial(riscv_loop, lab, name), turns))


def shortest_programs(lab: Lab) -> tuple[Command, Command]:
    return pto_loop(lab, "integer", 1), riscv_loop(lab, "integer", 1)


def start_time(lab: Lab) -> tuple[Measure, Measure]:
    def milliseconds(command: Command) -> Measure:
        elapsed = lab.seconds(command, host_cores=os.cpu_count())
        return converted(elapsed, lambda seconds: seconds * 1e3)

    ours, peer = map(milliseconds, shortest_programs(lab))
    return ours, peer


def start_memory(lab: Lab) -> tuple[Measure, Measure]:
    # A child of this process would start with this process's peak.
    def peak(command: Command) -> Sample:
        report = lab.new_file(".txt")
        run = lab.run(["time", "-f", "%M", "-o", report, *command])
        return Sample(int(report.read_text()) / 1024, run.output)

    ours, peer = shortest_programs(lab)
    return partial(peak, ours), partial(peak, peer)


def independent_pes(lab: Lab) -> tuple[Measure, Measure]:
    def command(turns: int) -> Command:
        return pto_loop(lab, "integer", turns, "-smp", "4")

    if len(os.sched_getaffinity(0)) < 2:
        raise BenchError("this needs two host cores")
    return (lab.loop(command, 30_000_000, host_cores=2),
            lab.loop(command, 30_000_000, host_cores=1))


ROWS = [
    Row("integer loop", "ns", RISCV, WITHIN_HALF_AGAIN,
        partial(both_loops, "integer", 60_000_000)),
    Row("call-heavy loop", "ns", RISCV, WITHIN_HALF_AGAIN,
        partial(both_loops, "calls", 80_000)),
    Row("memory loop", "ns", RISCV, WITHIN_HALF_AGAIN,
        partial(both_loops, "memory", 60_000_000)),
    Row("system call and return", "ns", RISCV, WITHIN_HALF_AGAIN,
        partial(both_loops, "system_calls", 2_000_000)),
    Row("start to exit, time", "ms", RISCV, 1, start_time),
    Row("start to exit, memory", "MiB", RISCV, 1, start_memory),
    Row("4 independent PEs on two host cores", "ns", "one host core", 1.8,
        independent_pes),
]
