# SPDX-License-Identifier: GPL-2.0-or-later
"""Lua, zlib and SQLite, beside the same sources and C library on RISC-V."""

import shlex
from functools import partial
from pathlib import Path

from ..lab import BUILD, PROGRAMS, PROJECT, BenchError, Lab, Measure
from ..row import Mean, Row

TESTS = PROJECT / "tests/guest/programs"

# Our main(), and the headers and the code in the program's build directory.
PARTS = {
    "lua": (PROGRAMS / "lua.c", "src", "src/liblua.a"),
    "zlib": (PROGRAMS / "zlib.c", ".", "libz.a"),
    "sqlite": (TESTS / "sql.c", ".", "sqlite3.o"),
}


def build(lab: Lab, program: str, machine: str) -> Path:
    main, headers, code = PARTS[program]
    directory = BUILD / "programs" / f"{program}-{machine}"
    if not directory.exists():
        raise BenchError("run ninja -C build bench-programs first")
    elf = lab.new_file(".elf")
    lab.run([BUILD / f"{machine}-cc", "-O2", "-std=gnu23", "-o", elf,
             "-I", directory / headers, main, directory / code])
    return elf


def both(program: str, lab: Lab) -> tuple[Measure, Measure]:
    arguments = [":memory:", (TESTS / "orders.sql").read_text()]
    options = ["-append", shlex.join(arguments)] if program == "sqlite" else []
    return (lab.seconds(lab.pto(build(lab, program, "pto"), *options)),
            lab.seconds(lab.riscv(build(lab, program, "riscv"), *options)))


PROGRAM_ROWS = [
    Row(name, "s", "qemu-system-riscv64", 1 / 1.25,
        partial(both, name.lower())) for name in ("Lua", "zlib", "SQLite")]
ROWS = [*PROGRAM_ROWS, Mean("Lua, zlib and SQLite", 1, PROGRAM_ROWS)]
