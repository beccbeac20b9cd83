# SPDX-License-Identifier: GPL-2.0-or-later
"""Operations on tiles, and a vector add, beside the best native loops."""

import math
import random
import struct
from dataclasses import dataclass
from pathlib import Path

from ..lab import (FIRST_RELEASE, RELEASES, BenchError, Command, Lab, Measure,
                   Sample, converted)
from ..row import Row

LARGE, SMALL = 16 << 10, 1 << 10
LEAST_TILE_BYTES = 128
HAND_ENTRIES = 16
VECTOR_ELEMENTS = 1 << 16

# The work of one run of one side.
RUN_NANOSECONDS = 40_000_000

# GCC 12 leaves FP16 to scalar code, and Clang uses F16C's vectors.
COMPILERS = ("cc", "clang-19")
# BAND and SQUARES for kernels.c, where there is a choice.
LOOP_FORMS = {"TROWSUM": [(1, 0), (8, 0)], "TTRANS": [(8, 0), (8, 2), (8, 4)]}
# What libmvec promises.
VECTOR_EXP_ULPS = 4

SIZES = {"FP32": 4, "FP16": 2, "BF16": 2, "S32": 4, "S8": 1}


def encode(kind: str, value: float) -> bytes:
    """Every type gets numbers that all the others can hold."""
    if kind == "BF16":
        return struct.pack("<f", value)[2:]
    if kind.startswith("FP"):
        return struct.pack("<f" if kind == "FP32" else "<e", value)
    return int(10 * value).to_bytes(SIZES[kind], "little", signed=True)


def data_file(lab: Lab, kind: str, count: int) -> Path:
    values = random.Random(0)
    path = lab.new_file(".bin")
    path.write_bytes(b"".join(encode(kind, values.uniform(-10, 10))
                              for _ in range(count)))
    return path


@dataclass(frozen=True)
class Work:
    operation: str
    source: str
    result: str
    # Roughly what a turn takes, to choose the number of turns.
    nanoseconds: int
    size: int = LARGE
    # The results that the peer keeps.
    kept: int = 1

    @property
    def shape(self) -> tuple[int, int]:
        """The wider of the source and the result fills a tile."""
        elements = self.size // max(SIZES[self.source], SIZES[self.result])
        rows = 1 << int(math.log2(elements)) // 2
        return rows, elements // rows

    def defines(self, data: Path) -> list[str]:
        rows, columns = self.shape
        to_rows, to_columns = {
            "TROWSUM": (rows, 1), "TCOLSUM": (1, columns),
            "TTRANS": (columns, rows)}.get(self.operation, self.shape)
        to_bytes = to_rows * to_columns * SIZES[self.result]
        return [f"-D{name}={value}" for name, value in dict(
            OPERATION=self.operation, DATA=f'"{data.name}"',
            SOURCES=2 if self.operation == "TADD" else 1,
            FROM=self.source, FROM_SIZE=SIZES[self.source], ROWS=rows,
            COLUMNS=columns, TO=self.result, TO_SIZE=SIZES[self.result],
            TO_ROWS=to_rows, TO_COLUMNS=to_columns,
            TO_BYTES=max(to_bytes, LEAST_TILE_BYTES)).items()]

    def best_native(self, lab: Lab, defines: list[str]) -> Measure:
        """Of each compiler's loops, along rows, across some, or by hand."""
        forms = LOOP_FORMS.get(self.operation, [(1, 0)])
        fast_math = ["-ffast-math"] * (self.operation == "TEXP")
        trial = RUN_NANOSECONDS // 8 // self.nanoseconds
        seconds, best = min(
            (min(lab.run([program, trial]).cpu_seconds for _ in range(2)),
             program) for program in (
                lab.native_program("kernels.c", *defines, *fast_math,
                                   f"-DKEPT={self.kept}", f"-DBAND={band}",
                                   f"-DSQUARES={squares}", "-lm",
                                   compiler=compiler)
                for compiler in COMPILERS for band, squares in forms))
        return lab.loop(lambda turns: [best, turns],
                        int(trial * RUN_NANOSECONDS / 1e9 / seconds))

    def prepare(self, lab: Lab) -> tuple[Measure, Measure]:
        data = data_file(lab, self.source, 2 * math.prod(self.shape))
        defines = self.defines(data)

        def guest(turns: int) -> Command:
            return lab.pto(lab.pto_program("kernels.S", "-nostdlib", *defines,
                                           f"-DTURNS={turns}"))

        # A run that is too short would drown in the emulator's start.
        trial = lab.loop(guest, RUN_NANOSECONDS // self.nanoseconds)().value
        turn = min(max(trial, self.nanoseconds / 8), self.nanoseconds)
        ours = lab.loop(guest, int(RUN_NANOSECONDS / turn))
        peer = self.best_native(lab, defines)
        if self.operation == "TEXP":
            return (near_exp(ours, data, 0),
                    near_exp(peer, data, VECTOR_EXP_ULPS))
        return ours, peer


def near_exp(measure: Measure, data: Path, ulps: int) -> Measure:
    """The C library does not round correctly, so the bits may differ."""
    arguments = memoryview(data.read_bytes()[:LARGE]).cast("f")
    expected = memoryview(b"".join(encode("FP32", math.exp(argument))
                                   for argument in arguments)).cast("i")

    def sample() -> Sample:
        taken = measure()
        if len(taken.outcome) != LARGE or any(
                abs(got - wanted) > ulps for got, wanted
                in zip(memoryview(taken.outcome).cast("i"), expected)):
            raise BenchError("an exponential is wrong")
        return Sample(taken.value)
    return sample


def vector_add(lab: Lab) -> tuple[Measure, Measure]:
    data = data_file(lab, "FP32", 2 * VECTOR_ELEMENTS)
    defines = [f"-DBYTES={4 * VECTOR_ELEMENTS}", f'-DDATA="{data.name}"']

    def ours(turns: int) -> Command:
        return lab.pto(lab.pto_program("vector-add.S", "-nostdlib", *defines,
                                       f"-DTURNS={turns}"))

    def rate(turn: Measure) -> Measure:
        return converted(turn, lambda ns: VECTOR_ELEMENTS / ns)

    native = lab.native_program("vector-add.c", *defines)
    return (rate(lab.loop(ours, 4000)),
            rate(lab.loop(lambda turns: [native, turns], 8000)))


def tile_row(operation: str, types: str, nanoseconds: int,
             size: int = LARGE) -> Row:
    names = types.split()
    work = Work(operation, names[0], names[-1], nanoseconds, size)
    target = 0.5 if size == SMALL else 0.9 if operation == "TADD" else 0.8
    return Row(f"{operation} {types}" + ", 1 KiB" * (size == SMALL), "ns",
               "native loop", target, work.prepare,
               releases=FIRST_RELEASE if operation == "TTRANS" else RELEASES)


ROWS = [
    tile_row("TADD", "FP32", 500),
    tile_row("TADD", "FP16", 800),
    tile_row("TADD", "BF16", 1500),
    tile_row("TADD", "S32", 500),
    tile_row("TADD", "S8", 500),
    tile_row("TCVT", "FP32 to FP16", 500),
    tile_row("TCVT", "FP16 to FP32", 300),
    tile_row("TCVT", "FP32 to BF16", 500),
    tile_row("TCVT", "BF16 to FP32", 300),
    tile_row("TCVT", "S32 to FP32", 400),
    tile_row("TCVT", "FP32 to S8", 400),
    tile_row("TROWSUM", "FP32", 600),
    tile_row("TROWSUM", "FP16", 1500),
    tile_row("TROWSUM", "S32", 200),
    tile_row("TCOLSUM", "FP32", 150),
    tile_row("TCOLSUM", "FP16", 800),
    tile_row("TCOLSUM", "S32", 150),
    tile_row("TTRANS", "FP32", 700),
    tile_row("TTRANS", "FP16", 700),
    tile_row("TTRANS", "S8", 700),
    tile_row("TADD", "FP32", 50, SMALL),
    tile_row("TCVT", "FP32 to FP16", 50, SMALL),
    tile_row("TROWSUM", "FP32", 100, SMALL),
    tile_row("TTRANS", "FP32", 70, SMALL),
    # A hand's results do not fit the host's first cache; one result does.
    Row("TADD FP32, 16 results kept", "ns", "native loop", None,
        Work("TADD", "FP32", "FP32", 500, kept=HAND_ENTRIES).prepare),
    Row("TEXP FP32", "ns", "libmvec", 0.9,
        Work("TEXP", "FP32", "FP32", 4000).prepare),
    Row("FP32 vector add, memory to memory", "G elements/s", "native loop",
        0.6, vector_add, rate=True),
]
