# SPDX-License-Identifier: GPL-2.0-or-later
"""Matrix products and a transformer block, beside OpenBLAS on one thread."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable

import numpy

from ..lab import BUILD, PROJECT, Command, Lab, Measure, Sample, converted
from ..row import Row

ONE_THREAD = ["env", "OPENBLAS_NUM_THREADS=1"]
# Otherwise NumPy's temporaries would be faulted in again and again.
KEEP_MEMORY = ["MALLOC_MMAP_THRESHOLD_=30000000",
               "MALLOC_TRIM_THRESHOLD_=1000000000"]
REFERENCE = PROJECT / "guest/examples/transformer.py"
BLOCKS = 40
PRINTED_ROWS = 4
# The floating-point operations of one run.
WORK = 20e9


@dataclass(frozen=True)
class Type:
    name: str
    sum: str
    dtype: str


FP32 = Type("FP32", "FP32", "<f4")
FP16 = Type("FP16", "FP32", "<f2")
S8 = Type("S8", "S32", "i1")


def factors(lab: Lab, size: int, kind: Type) -> Path:
    """Small integers, which every type holds and any order sums exactly."""
    data = lab.new_file(".bin")
    values = numpy.random.default_rng(0).integers(-64, 64, 2 * size * size)
    data.write_bytes(values.astype(kind.dtype).tobytes())
    return data


def sizes(size: int) -> list[str]:
    return [f"-DSIZE={size}", f"-DPRINTED_ROWS={PRINTED_ROWS}"]


def turns_for(size: int) -> int:
    return round(WORK / (2 * size ** 3))


def as_rate(nanoseconds: Measure, size: int) -> Measure:
    return converted(nanoseconds, lambda time: 2 * size ** 3 / time)


def on_tiles(lab: Lab, size: int, kind: Type) -> Measure:
    data = factors(lab, size, kind)

    def command(turns: int) -> Command:
        return lab.pto(lab.pto_program(
            "matmul.S", "-nostdlib", *sizes(size), f"-DTURNS={turns}",
            f"-DTYPE={kind.name}", f"-DSUM={kind.sum}",
            f"-DBYTES={numpy.dtype(kind.dtype).itemsize}",
            f'-DDATA="{data.name}"'))

    rate = as_rate(lab.loop(command, turns_for(size)), size)

    def sample() -> Sample:
        taken = rate()
        sums = numpy.frombuffer(taken.outcome,
                                "<f4" if kind.sum == "FP32" else "<i4")
        return Sample(taken.value, sums.astype("<f4").tobytes())
    return sample


def beside_openblas(size: int, lab: Lab) -> tuple[Measure, Measure]:
    data = factors(lab, size, FP32)
    native = lab.native_program("matmul.c", *sizes(size), "-lopenblas")
    peer = lab.loop(lambda turns: [*ONE_THREAD, native, data, turns],
                    turns_for(size))
    return on_tiles(lab, size, FP32), as_rate(peer, size)


def beside_fp32(kind: Type, lab: Lab) -> tuple[Measure, Measure]:
    return on_tiles(lab, 512, kind), on_tiles(lab, 512, FP32)


def transformer(lab: Lab) -> tuple[Measure, Measure]:
    model, output = lab.new_file(".bin").name, lab.new_file(".bin").name
    lab.run([REFERENCE, "make", model])

    def ours(times: int) -> Command:
        return lab.pto(BUILD / "guest/transformer.elf", "-smp", 4,
                       "-semihosting", "-append", f"{model} {output} {times}")

    def peer(times: int) -> Command:
        return [*ONE_THREAD, *KEEP_MEMORY, REFERENCE, "run", model, output,
                times]

    def checked(command: Callable[[int], Command]) -> Measure:
        nanoseconds = lab.loop(command, BLOCKS, host_cores=1)

        def sample() -> Sample:
            (lab.directory / output).unlink(missing_ok=True)
            milliseconds = nanoseconds().value / 1e6
            lab.run([*ONE_THREAD, REFERENCE, "check", model, output])
            return Sample(milliseconds)
        return sample

    return checked(ours), checked(peer)


ROWS = [
    *(Row(f"matmul FP32 {size}", "GFLOP/s", "OpenBLAS, one thread", 0.6,
          partial(beside_openblas, size), rate=True) for size in (512, 1024)),
    *(Row(f"matmul {kind.name} 512", "GFLOP/s", "our FP32", 0.7,
          partial(beside_fp32, kind), rate=True) for kind in (FP16, S8)),
    Row("transformer block, one host core", "ms", "NumPy in FP32, one thread",
        0.5, transformer),
]
