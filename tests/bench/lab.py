# SPDX-License-Identifier: GPL-2.0-or-later
"""Building a benchmark's programs and timing them."""

import itertools
import os
import resource
import shlex
import statistics
import subprocess
import sys
import time
import timeit
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Callable, Sequence

from toolchain.isa import tables

PROJECT = Path(__file__).resolve().parents[2]
PROGRAMS = PROJECT / "tests/bench/programs"
BUILD = PROJECT / "build"

PATIENCE = 300
HEADLESS = ["-display", "none", "-monitor", "none", "-serial", "stdio"]
RISCV_RAM = 0x80000000
RISCV_CPU = "rv64,zba=on,zbb=on,zbs=on,zicond=on"
RELEASES = tables.RELEASES
FIRST_RELEASE = RELEASES[:1]

Word = str | int | Path
Command = Sequence[Word]


class BenchError(Exception):
    """A program did not build, failed or gave a wrong result."""


@dataclass(frozen=True)
class Sample:
    value: float
    # What the work computed. It must be the same on both sides.
    outcome: bytes = b""


Measure = Callable[[], Sample]


@dataclass(frozen=True)
class Run:
    cpu_seconds: float
    user_seconds: float
    wall_seconds: float
    output: bytes


class Lab:
    """The tools, and a directory in which all commands run.

    A source is a name in tests/bench/programs, or an absolute path.
    """

    def __init__(self, directory: Path, release: str) -> None:
        self.directory = directory
        self.release = release
        self._numbers = itertools.count()

    def run(self, command: Command, host_cores: int | None = None) -> Run:
        """Run a command, which must succeed, on at most so many cores."""
        words = [str(word) for word in command]
        if host_cores:
            cores = sorted(os.sched_getaffinity(0))[:host_cores]
            words = ["taskset", "-c", ",".join(map(str, cores)), *words]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        start = time.perf_counter()
        try:
            result = subprocess.run(
                words, cwd=self.directory, stdin=subprocess.DEVNULL,
                capture_output=True, timeout=PATIENCE)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise BenchError(error) from error
        if result.returncode:
            raise BenchError(f"status {result.returncode} from "
                             f"{shlex.join(words)}\n"
                             + result.stderr.decode(errors="replace"))
        wall = time.perf_counter() - start
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        user = after.ru_utime - before.ru_utime
        return Run(user + after.ru_stime - before.ru_stime, user, wall,
                   result.stdout)

    def new_file(self, suffix: str) -> Path:
        return self.directory / f"{next(self._numbers)}{suffix}"

    def pto_program(self, source: str | Path, *options: Word) -> Path:
        elf = self.new_file(".elf")
        self.run([BUILD / "pto-cc", f"-mcpu=v{self.release}", "-I", PROGRAMS,
                  "-o", elf, PROGRAMS / source, *options])
        return elf

    def riscv_program(self, source: str | Path, *options: Word) -> Path:
        """Assemble a bare program; the options go to cpp."""
        text, code, elf = map(self.new_file, (".s", ".o", ".elf"))
        self.run(["cpp", "-x", "assembler-with-cpp", "-I", PROGRAMS, *options,
                  "-o", text, PROGRAMS / source])
        self.run(["riscv64-unknown-elf-as", "-march=rv64gcv_zba_zbb_zbs",
                  "-o", code, text])
        self.run(["riscv64-unknown-elf-ld", "--no-relax",
                  f"-Ttext={RISCV_RAM:#x}", "-o", elf, code])
        return elf

    def native_program(self, source: str | Path, *options: Word,
                       compiler: str = "cc") -> Path:
        program = self.new_file("")
        self.run([compiler, "-O3", "-march=native", "-o", program,
                  PROGRAMS / source, *options])
        return program

    def pto(self, elf: Path, *options: Word) -> Command:
        return [BUILD / "qemu-system-pto", *HEADLESS, "-kernel", elf, *options]

    @cached_property
    def _riscv_emulator(self) -> Path:
        name = "qemu-system-riscv64"
        if not (BUILD / name).exists() and subprocess.call(
                ["ninja", "-C", BUILD, name], stdout=sys.stderr):
            raise BenchError(f"{name} did not build")
        return BUILD / name

    def riscv(self, elf: Path, *options: Word) -> Command:
        return [self._riscv_emulator, "-M", "virt", "-cpu", RISCV_CPU,
                "-bios", "none", *HEADLESS, "-kernel", elf, *options]

    def seconds(self, command: Command, idle: Command | None = None,
                host_cores: int | None = None) -> Measure:
        """Measure CPU time, or elapsed time if host_cores is given.

        The time of idle, which does all but the work, is taken off. The
        command's output is the outcome.
        """
        def time_of(run: Run) -> float:
            return run.wall_seconds if host_cores else run.cpu_seconds

        overhead = statistics.median(
            time_of(self.run(idle, host_cores)) for _ in range(3)
        ) if idle else 0

        def sample() -> Sample:
            run = self.run(command, host_cores)
            return Sample(time_of(run) - overhead, run.output)
        return sample

    def loop(self, command: Callable[[int], Command], count: int,
             host_cores: int | None = None) -> Measure:
        """Measure the nanoseconds of one turn of command(turns)'s loop."""
        total = self.seconds(command(count + 1), command(1), host_cores)
        return converted(total, lambda seconds: seconds * 1e9 / count)

    def calls(self, function: Callable[[], Any], count: int) -> Measure:
        """The same for calls, here, of a function that gives a NumPy array."""
        def sample() -> Sample:
            seconds = timeit.timeit(function, timer=time.process_time,
                                    number=count)
            return Sample(seconds * 1e9 / count, function().tobytes())
        return sample

    def peak_memory(self, command: Command) -> Measure:
        """Measure the resident MiB. The command's output is the outcome."""
        def sample() -> Sample:
            # A child of this process would start with this process's peak.
            report = self.new_file(".txt")
            run = self.run(["time", "-f", "%M", "-o", report, *command])
            return Sample(int(report.read_text()) / 1024, run.output)
        return sample


def converted(measure: Measure, convert: Callable[[float], float]) -> Measure:
    """The same measure in another unit."""
    def sample() -> Sample:
        taken = measure()
        return Sample(convert(taken.value), taken.outcome)
    return sample
