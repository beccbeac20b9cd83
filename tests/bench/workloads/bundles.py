# SPDX-License-Identifier: GPL-2.0-or-later
"""Tile transfers, the fixed cost of a bundle, and that of a collective."""

import os
import random
import struct
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..lab import (FIRST_RELEASE, RELEASES, RISCV_CPU, Command, Lab, Measure,
                   converted)
from ..row import Row

UNROLLED = 8
SMALL, LARGE = 128, 64 << 10


@dataclass(frozen=True)
class Work:
    """A macro of bundles.S, and how often to repeat it."""

    macro: str
    size: int
    count: int
    type: str = "FP32"
    pes: int = 1

    def data(self, lab: Lab) -> Path:
        values = random.Random(0)
        path = lab.new_file(".bin")
        path.write_bytes(b"".join(struct.pack("<f", values.uniform(-1, 1))
                                  for _ in range(self.size // 4)))
        return path

    def defines(self, data: Path, turns: int) -> list[str]:
        return [f"-DWORK={self.macro}", f"-DBYTES={self.size}",
                f"-DTYPE={self.type}", f'-DDATA="{data.name}"',
                f"-DTURNS={turns}"]

    def pto(self, lab: Lab, data: Path, turns: int) -> Command:
        return lab.pto(lab.pto_program("bundles.S", "-nostdlib",
                                       *self.defines(data, turns)),
                       "-smp", self.pes)

    def riscv(self, lab: Lab, data: Path, turns: int) -> Command:
        return lab.riscv(lab.riscv_program("bundles-riscv.S",
                                           *self.defines(data, turns)),
                         "-cpu", f"{RISCV_CPU},v=on,vlen=128,vext_spec=v1.0")

    def native(self, lab: Lab, data: Path, turns: int) -> Command:
        return [lab.native_program("bundles.c", f"-DBYTES={self.size}",
                                   f"-DTHREADS={self.pes}", "-pthread"),
                data, turns]

    def beside(self, peer: str, lab: Lab) -> tuple[Measure, Measure]:
        """Threads that wait for each other are measured in elapsed time."""
        data = self.data(lab)
        cores = len(os.sched_getaffinity(0)) if self.pes > 1 else None

        def each(side: str) -> Measure:
            turn = lab.loop(partial(getattr(self, side), lab, data),
                            self.count // UNROLLED, cores)
            return converted(turn, lambda ns: ns / UNROLLED)

        return each("pto"), each(peer)


def row(name: str, peer: str, target: float | None, work: Work,
        side: str) -> Row:
    return Row(name, "ns", peer, target, partial(work.beside, side),
               releases=FIRST_RELEASE if work.pes > 1 else RELEASES)


def places(ours: list[str], peer: list[str],
           lab: Lab) -> tuple[Measure, Measure]:
    """The loop of places.S with two sets of definitions."""
    def command(defines: list[str], turns: int) -> Command:
        return lab.pto(lab.pto_program("places.S", "-nostdlib", *defines,
                                       f"-DTURNS={turns}"), "-m", "2G")

    return (lab.loop(partial(command, ours), 2_000_000),
            lab.loop(partial(command, peer), 2_000_000))


LOW, HIGH = "-DTO=0x4000000", "-DTO=0x40000000"  # below and above the devices
APART, DENSE = "-DSTRIDE=8192", "-DSTRIDE=32"

ROWS = [
    row("TLOAD of 64 KiB", "memcpy", 0.9, Work("load", LARGE, 60_000),
        "native"),
    row("TSTORE of 64 KiB", "memcpy", 0.9, Work("store", LARGE, 60_000),
        "native"),
    row("128-byte TADD FP32", "RVV vfadd.vv", 1,
        Work("sum", SMALL, 3_000_000), "riscv"),
    row("128-byte TADD S32", "RVV vadd.vv", 1,
        Work("sum", SMALL, 8_000_000, "S32"), "riscv"),
    row("128-byte TLOAD and TSTORE", "RVV vle32.v, vse32.v", 1,
        Work("copy", SMALL, 4_000_000), "riscv"),
    row("collective of four PEs", "pthread barrier", None,
        Work("collective", SMALL, 40_000, pes=4), "native"),
    Row("strided TSTORE around code", "ns", "no code between the rows", 0.5,
        partial(places, [APART], [APART, LOW])),
    Row("TLOAD and TSTORE in two regions", "ns", "one region", 0.8,
        partial(places, [DENSE, HIGH], [DENSE, LOW])),
]
