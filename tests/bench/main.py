# SPDX-License-Identifier: GPL-2.0-or-later
"""Compare the emulator's speed with its peers', in one run on this host.

A ratio above 1 means that qemu-system-pto is the faster.
"""

import argparse
import dataclasses
import importlib
import json
import math
import os
import pkgutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator

from toolchain.host import version_line

from . import workloads
from .lab import PROJECT, RELEASES, BenchError, Lab
from .row import Mean, Result, Row, measure, summarize

RUNS = 5
# What all rows may take, leaving some of five minutes for the last to end.
SECONDS = 270


def all_rows() -> Iterator[Row | Mean]:
    # NumPy reads these when it is imported, and the other peers inherit them.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    # OpenBLAS takes processors that are newer than itself for older ones.
    if "avx512vl" in Path("/proc/cpuinfo").read_text().split():
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"
    for module in pkgutil.iter_modules(workloads.__path__):
        name = f"{workloads.__name__}.{module.name}"
        yield from getattr(importlib.import_module(name), "ROWS", [])


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 1000 else f"{value:#.3g}".rstrip(".")


def table(results: list[Result], peers: dict[str, str]) -> str:
    lines = [["work", "ours", "peer", "unit", "ratio", "against"]]
    for result in results:
        lines.append([result.name, figure(result.ours), figure(result.peer),
                      result.unit, f"{result.ratio:.2f}",
                      peers.get(result.name, "")])
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join(
        "  ".join(f"{cell:{side}{width}}" for cell, side, width
                  in zip(line, "<>><><", widths)).rstrip()
        for line in lines)


def run_rows(rows: list[Row], runs: int | None,
             release: str) -> dict[str, Result]:
    results = {}
    end = math.inf if runs else time.monotonic() + SECONDS
    with tempfile.TemporaryDirectory() as directory:
        lab = Lab(Path(directory), release)
        for number, row in enumerate(rows, 1):
            print(f"[{number}/{len(rows)}] {row.name}", file=sys.stderr)
            share = (end - time.monotonic()) / (len(rows) - number + 1)
            try:
                results[row.name] = measure(row, lab, runs or RUNS, share)
            except BenchError as error:
                print(f"bench: {row.name}: {error}", file=sys.stderr)
    return results


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="only the rows whose name holds one of these")
    parser.add_argument("--list", action="store_true", help="name the rows")
    parser.add_argument("--json", action="store_true",
                        help="print JSON, with each row's target")
    parser.add_argument("--release", choices=RELEASES, default=RELEASES[0],
                        help="of the ISA (default: %(default)s)")
    parser.add_argument("--runs", type=int,
                        help=f"of each side, for the median (default: {RUNS}, "
                        "or fewer if time is short)")
    parser.add_argument("--no-build", action="store_true",
                        help="use the emulator as it is")
    parser.add_argument("--version", action="version",
                        version=version_line(parser.prog))
    return parser


def matches(row: Row, names: list[str]) -> bool:
    return not names or any(name.lower() in row.name.lower() for name in names)


def succeeds(script: str, *arguments: str) -> bool:
    return not subprocess.call([PROJECT / "scripts" / script, *arguments],
                               stdout=sys.stderr)


def main() -> int:
    parser = argument_parser()
    options = parser.parse_args()
    if options.runs is not None and options.runs < 1:
        parser.error("--runs must be at least 1")
    # NumPy picks its BLAS as the rows import it, so that must be there first.
    if not options.no_build and not succeeds(
            "install-deps", "run" if options.list else "bench"):
        return 1

    everything = list(all_rows())
    rows = [row for row in everything
            if isinstance(row, Row) and options.release in row.releases]
    for name in options.names:
        if not any(matches(row, [name]) for row in rows):
            parser.error(f"no row is named like '{name}'; see --list")
    rows = [row for row in rows if matches(row, options.names)]
    if options.list:
        print(*(row.name for row in rows), sep="\n")
        return 0
    if not options.no_build and not succeeds(
            "build", "bench", "all", "qemu-system-riscv64",
            *{target.format(release=options.release)
              for row in rows for target in row.needs}):
        return 1

    measured = run_rows(rows, options.runs, options.release)
    results = []
    for entry in everything:
        if isinstance(entry, Row):
            results += [measured[entry.name]] if entry.name in measured else []
        elif all(row.name in measured for row in entry.rows):
            results.append(summarize(entry, [measured[row.name]
                                             for row in entry.rows]))
    if options.json:
        print(json.dumps(list(map(dataclasses.asdict, results)), indent=2))
    else:
        print(table(results, {row.name: row.peer for row in rows}))
    return 0 if len(measured) == len(rows) else 1
