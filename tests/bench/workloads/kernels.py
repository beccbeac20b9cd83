# SPDX-License-Identifier: GPL-2.0-or-later
"""Operations on 16 KiB tiles beside native loops, and a vector add."""

import math
import random
import struct
from dataclasses import dataclass
from pathlib import Path

from ..lab import BenchError, Command, Lab, Measure, Sample, converted
from ..row import Row

TILE_BYTES = 16 << 10
LEAST_TILE_BYTES = 128
HAND_ENTRIES = 16
VECTOR_ELEMENTS = 1 << 16

# The work of one run of one side.
RUN_NANOSECONDS = 100_000_000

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
    # Roughly what a turn takes each side, to choose the number of turns.
    our_nanoseconds: int
    peer_nanoseconds: int
    # The results that the peer keeps.
    kept: int = 1

    @property
    def shape(self) -> tuple[int, int]:
        """The wider of the source and the result fills a tile."""
        elements = TILE_BYTES // max(SIZES[self.source], SIZES[self.result])
        columns = 64 if elements == 64 * 64 else 128
        return elements // columns, columns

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

    def prepare(self, lab: Lab) -> tuple[Measure, Measure]:
        data = data_file(lab, self.source, 2 * math.prod(self.shape))
        defines = self.defines(data)
        native = lab.native_program("kernels.c", *defines,
                                    f"-DKEPT={self.kept}", "-lm")

        def guest(turns: int) -> Command:
            return lab.pto(lab.pto_program("kernels.S", "-nostdlib", *defines,
                                           f"-DTURNS={turns}"))

        ours = lab.loop(guest, RUN_NANOSECONDS // self.our_nanoseconds)
        peer = lab.loop(lambda turns: [native, turns],
                        RUN_NANOSECONDS // self.peer_nanoseconds)
        if self.operation == "TEXP":
            return near_exp(ours, data, 0), near_exp(peer, data, 1)
        return ours, peer


def near_exp(measure: Measure, data: Path, ulps: int) -> Measure:
    """The C library does not round correctly, so the bits may differ."""
    arguments = memoryview(data.read_bytes()[:TILE_BYTES]).cast("f")
    expected = memoryview(b"".join(encode("FP32", math.exp(argument))
                                   for argument in arguments)).cast("i")

    def sample() -> Sample:
        taken = measure()
        if len(taken.outcome) != TILE_BYTES or any(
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

    def peer(turns: int) -> Command:
        return lab.riscv(lab.riscv_program("vector-add-riscv.S", *defines,
                                           f"-DTURNS={turns}"),
                         "-cpu", "rv64,v=true,vext_spec=v1.0")

    def rate(turn: Measure) -> Measure:
        return converted(turn, lambda ns: VECTOR_ELEMENTS / ns)

    return rate(lab.loop(ours, 4000)), rate(lab.loop(peer, 300))


def tile_row(operation: str, types: str, ours: int, peer: int) -> Row:
    names = types.split()
    work = Work(operation, names[0], names[-1], ours, peer)
    return Row(f"{operation} {types}", "ns", "native loop", 0.7, work.prepare)


ROWS = [
    tile_row("TADD", "FP32", 400, 300),
    tile_row("TADD", "FP16", 800, 8000),
    tile_row("TADD", "BF16", 1200, 1500),
    tile_row("TADD", "S32", 400, 300),
    tile_row("TADD", "S8", 400, 300),
    tile_row("TCVT", "FP32 to FP16", 300, 3000),
    tile_row("TCVT", "FP16 to FP32", 300, 3000),
    tile_row("TCVT", "FP32 to BF16", 500, 500),
    tile_row("TCVT", "BF16 to FP32", 300, 200),
    tile_row("TCVT", "S32 to FP32", 300, 200),
    tile_row("TCVT", "FP32 to S8", 400, 400),
    tile_row("TROWSUM", "FP32", 600, 2000),
    tile_row("TROWSUM", "FP16", 1500, 50000),
    tile_row("TROWSUM", "BF16", 2000, 25000),
    tile_row("TROWSUM", "S32", 200, 200),
    tile_row("TROWSUM", "S8", 300, 300),
    tile_row("TCOLSUM", "FP32", 200, 150),
    tile_row("TCOLSUM", "FP16", 800, 8000),
    tile_row("TCOLSUM", "BF16", 1200, 1500),
    tile_row("TCOLSUM", "S32", 150, 150),
    tile_row("TCOLSUM", "S8", 150, 150),
    tile_row("TTRANS", "FP32", 700, 2000),
    tile_row("TTRANS", "FP16", 700, 4000),
    tile_row("TTRANS", "S8", 700, 8000),
    # A hand's results do not fit the host's first cache; one result does.
    Row("TADD FP32, 16 results kept", "ns", "native loop", None,
        Work("TADD", "FP32", "FP32", 400, 400, HAND_ENTRIES).prepare),
    Row("TEXP FP32", "ns", "expf in a loop", 1,
        Work("TEXP", "FP32", "FP32", 4000, 15000).prepare),
    Row("FP32 vector add, memory to memory", "G elements/s", "RVV", 30,
        vector_add, rate=True),
]
