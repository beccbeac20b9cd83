# SPDX-License-Identifier: GPL-2.0-or-later
"""Matrix products and models, beside OpenBLAS and oneDNN on one thread."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Callable

import numpy

from ..lab import (PROJECT, BenchError, Command, Lab, Measure, Sample,
                   converted)
from ..row import Row

# Otherwise NumPy's temporaries would be faulted in again and again.
KEEP_MEMORY = ["env", "MALLOC_MMAP_THRESHOLD_=30000000",
               "MALLOC_TRIM_THRESHOLD_=1000000000"]
REFERENCE = PROJECT / "guest/examples/transformer.py"
# A short run of NumPy's would drown in the changing time of Python's start.
BLOCKS, NUMPY_BLOCKS = 30, 150
# As in the example of flash attention.
QUERIES, KEYS, HEAD = 126, 256, 64
ATTENTION_TURNS = 300
PRINTED_ROWS = 4
# The floating-point operations of one run.
WORK = 10e9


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
    values = numpy.random.default_rng(0).integers(-64, 64, (2, size * size))
    values[0] = abs(values[0])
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

    return as_rate(lab.loop(command, turns_for(size)), size)


def beside_library(size: int, kind: Type, lab: Lab) -> tuple[Measure, Measure]:
    library = ["-DBYTES", "-ldnnl"] if kind is S8 else ["-lopenblas"]
    data = factors(lab, size, S8 if kind is S8 else FP32)
    native = lab.native_program("matmul.c", *sizes(size), *library)
    peer = lab.loop(lambda turns: [native, data, turns], turns_for(size))
    return on_tiles(lab, size, kind), as_rate(peer, size)


def transformer(lab: Lab) -> tuple[Measure, Measure]:
    model, output = lab.new_file(".bin").name, lab.new_file(".bin").name
    lab.run([REFERENCE, "make", model])
    elf = lab.pto_program(REFERENCE.with_suffix(".c"), "-O2")

    def ours(times: int) -> Command:
        return lab.pto(elf, "-smp", 4, "-semihosting",
                       "-append", f"{model} {output} {times}")

    def peer(times: int) -> Command:
        return [*KEEP_MEMORY, REFERENCE, "run", model, output, times]

    def checked(command: Callable[[int], Command], blocks: int) -> Measure:
        nanoseconds = lab.loop(command, blocks, host_cores=1)

        def sample() -> Sample:
            (lab.directory / output).unlink(missing_ok=True)
            milliseconds = nanoseconds().value / 1e6
            lab.run([REFERENCE, "check", model, output])
            return Sample(milliseconds)
        return sample

    return checked(ours, BLOCKS), checked(peer, NUMPY_BLOCKS)


def attention(lab: Lab) -> tuple[Measure, Measure]:
    rng = numpy.random.default_rng(0)
    queries, keys, values = inputs = [
        rng.standard_normal((rows, HEAD), numpy.float32)
        for rows in (QUERIES, KEYS, KEYS)]
    data = lab.new_file(".bin")
    data.write_bytes(b"".join(matrix.tobytes() for matrix in inputs))
    elf = lab.pto_program("attention.c", "-O2", "-std=gnu23",
                          f'-DDATA="{data}"', f"-DQUERIES={QUERIES}",
                          f"-DKEYS={KEYS}", f"-DHEAD={HEAD}")
    weights = numpy.empty((QUERIES, KEYS), numpy.float32)

    def peer() -> Any:
        numpy.matmul(queries * HEAD ** -0.5, keys.T, weights)
        numpy.subtract(weights, weights.max(1, keepdims=True), weights)
        numpy.exp(weights, weights)
        return weights @ values / weights.sum(1, keepdims=True)

    def checked(nanoseconds: Measure) -> Measure:
        def sample() -> Sample:
            taken = nanoseconds()
            if not numpy.allclose(numpy.frombuffer(taken.outcome, "<f4"),
                                  peer().ravel(), atol=1e-5):
                raise BenchError("the attention is wrong")
            return Sample(taken.value / 1e3)
        return sample

    return (checked(lab.loop(lambda turns: lab.pto(elf, "-append", turns),
                             ATTENTION_TURNS)),
            checked(lab.calls(peer, ATTENTION_TURNS)))


def product_row(kind: Type, size: int, peer: str, target: float) -> Row:
    return Row(f"matmul {kind.name} {size}", "Gop/s", peer, target,
               partial(beside_library, size, kind), rate=True)


ROWS = [
    product_row(FP32, 512, "OpenBLAS", 0.9),
    product_row(FP32, 1024, "OpenBLAS", 0.9),
    product_row(FP16, 512, "OpenBLAS in FP32", 0.9),
    product_row(S8, 512, "oneDNN", 0.6),
    Row("transformer block, one host core", "ms", "NumPy in FP32", 1,
        transformer),
    Row("flash attention, one PE", "us", "NumPy", 1, attention),
]
