# SPDX-License-Identifier: GPL-2.0-or-later
"""GCC's gcc.c-torture/execute, from Debian's source.

A program passes, or is refused for a listed reason, or fails on RISC-V too
with the same clang. The programs take turns at the levels and the releases;
with "--torture=all" each runs at all levels.
"""

import contextlib
import io
import multiprocessing
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from support import PATIENCE, PROJECT
from toolchain.cc import driver
from toolchain.host import ToolError

LEVELS = ("-O0", "-O2", "-Os")
# They are written in old C, which clang would refuse.
OPTIONS = ["-w", "-std=gnu17", "-Wno-implicit-int", "-Wno-int-conversion",
           "-Wno-implicit-function-declaration", "-Wno-return-mismatch",
           "-Wno-incompatible-function-pointer-types"]
# Of the options that a program asks for, those that change what it means.
WANTED = re.compile(r"-(?:std=\w+|DSIGNAL_SUPPRESS|f(?:gnu89-inline|wrapv|pic"
                    r"|no-strict-\w+|no-inline|instrument-functions"
                    r"|no-builtin-\w+))")
PEER = ["clang-19", "--target=riscv64-linux-gnu", "-static",
        "-ffp-contract=off"]

# What the compiler says, and of which programs.
REFUSED = {
    "'sys/mman.h' file not found": "loop-2f loop-2g",   # there is no mmap()
}


def fetch(build_dir):
    """Debian's tarball holds GCC's."""
    package = build_dir / "src/gcc-12"
    directory = build_dir / "src/gcc-torture"
    if not directory.exists():
        subprocess.run([PROJECT / "scripts/fetch-debian", "gcc-12", package,
                        "gcc-12*.tar.xz"], check=True)
        with tempfile.TemporaryDirectory(dir=package.parent) as scratch:
            subprocess.run(
                ["tar", "-xf", *package.glob("*.tar.xz"), "-C", scratch,
                 "--strip-components=4", "--wildcards",
                 "*/gcc/testsuite/gcc.c-torture/execute"], check=True)
            Path(scratch, "execute").rename(directory)
    return sorted([*directory.glob("*.c"), *directory.glob("ieee/*.c")])


def options_of(source, level):
    asked = re.findall(r"dg-(?:additional-)?options.*",
                       source.read_text(errors="replace"))
    return [*OPTIONS, *WANTED.findall(" ".join(asked)), level]


def failure_of(command):
    """The limit is on CPU time, so that a loaded host changes no verdict."""
    result = subprocess.run(["prlimit", f"--cpu={PATIENCE}", *command],
                            stdin=subprocess.DEVNULL, capture_output=True,
                            text=True, errors="replace")
    return result.returncode and f"status {result.returncode} {result.stderr}"


def failure_on_pto(build_dir, arguments):
    """The compiler is called in this process, so that Python starts once."""
    sys.argv[0] = str(build_dir / "pto-cc")
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            driver.main([*arguments, "-o", "pto.elf"])
    except ToolError as error:
        return str(error)
    return failure_of([build_dir / "qemu-system-pto", "-display", "none",
                       "-monitor", "none", "-serial", "stdio", "-semihosting",
                       "-kernel", "pto.elf"])


def verdict(build_dir, job):
    """'passes', 'refused', 'fails on RISC-V', or else what went wrong."""
    source, level, release = job
    arguments = [*options_of(source, level), str(source), "-lm"]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        failure = failure_on_pto(build_dir, [f"-mcpu=v{release}", *arguments])
        if not failure:
            return "passes"
        if any(source.stem in names.split() and re.search(reason, failure)
               for reason, names in REFUSED.items()):
            return "refused"
        if failure_of([*PEER, *arguments, "-o", "riscv.elf"]) \
                or failure_of(["qemu-riscv64", "riscv.elf"]):
            return "fails on RISC-V"
    return f"{source.name} {level} {release}: {failure}"


def test_torture(build_dir, request, tmp_path, release_in_turn):
    sources = fetch(build_dir)
    # A peer that fails at everything would excuse everything.
    peer = tmp_path / "peer"
    assert not failure_of([*PEER, *OPTIONS, sources[0], "-o", peer])
    assert not failure_of(["qemu-riscv64", peer])

    at_all_levels = request.config.getoption("--torture") == "all"
    jobs = [(source, level, release_in_turn(number))
            for number, source in enumerate(sources)
            for level in (LEVELS if at_all_levels
                          else [LEVELS[number % len(LEVELS)]])]
    # The compiler collects no garbage, so a worker is replaced now and then.
    with multiprocessing.Pool(maxtasksperchild=20) as pool:
        verdicts = pool.map(partial(verdict, build_dir), jobs, chunksize=10)
    expected = ("passes", "refused", "fails on RISC-V")
    print({name: verdicts.count(name) for name in expected})
    assert [text for text in verdicts if text not in expected] == []
    assert verdicts.count("passes") > 0.9 * len(jobs)
