# SPDX-License-Identifier: GPL-2.0-or-later
"""Whole programs, beside the same sources and C library on RISC-V."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from ..lab import BUILD, PROGRAMS, PROJECT, BenchError, Lab, Measure, Word
from ..row import Mean, Row
from .scalar import RISCV

TESTS = PROJECT / "tests/guest/programs"


@dataclass(frozen=True)
class Program:
    # What scripts/build-program calls it.
    name: str
    main: Path
    # These two are in its build directory.
    headers: str
    code: str
    arguments: tuple[str, ...] = ()

    def target(self, machine: str = "pto-v{release}") -> str:
        return f"{self.name}-{machine}.path"

    def link(self, lab: Lab, machine: str, *compiler: Word) -> Path:
        built = BUILD / self.target(machine)
        if not built.exists():
            raise BenchError(f"run ninja -C build {built.name}")
        directory = Path(built.read_text().removesuffix("\n"))
        language = (["-fno-exceptions", "-fno-rtti"]
                    if self.main.suffix == ".cpp" else ["-std=gnu23"])
        elf = lab.new_file(".elf")
        lab.run([*compiler, "-O2", *language, "-o", elf, "-I",
                 directory / self.headers, self.main, directory / self.code])
        return elf

    def for_pto(self, lab: Lab) -> Path:
        return self.link(lab, f"pto-v{lab.release}", BUILD / "pto-cc",
                         f"-mcpu=v{lab.release}")

    def beside_riscv(self, lab: Lab) -> tuple[Measure, Measure]:
        options = ["-append", shlex.join(self.arguments)]
        peer = self.link(lab, "riscv", BUILD / "riscv-cc")
        return (lab.seconds(lab.pto(self.for_pto(lab), *options)),
                lab.seconds(lab.riscv(peer, *options)))


def copies(lab: Lab) -> tuple[Measure, Measure]:
    options, peer = ["-O2", "-fno-builtin"], lab.new_file(".elf")
    lab.run([BUILD / "riscv-cc", *options, "-o", peer, PROGRAMS / "copies.c"])
    return (lab.seconds(lab.pto(lab.pto_program("copies.c", *options))),
            lab.seconds(lab.riscv(peer)))


LUA = Program("lua", PROGRAMS / "lua.c", "src", "src/liblua.a")
ALL = {
    "Lua": LUA,
    "zlib": Program("zlib", PROGRAMS / "zlib.c", ".", "libz.a"),
    "SQLite": Program("sqlite", TESTS / "sql.c", ".", "sqlite3.o",
                      (":memory:", (TESTS / "orders.sql").read_text())),
    "xz": Program("xz", PROGRAMS / "xz.c", "src/liblzma/api",
                  "src/liblzma/.libs/liblzma.a"),
    "cJSON": Program("cjson", PROGRAMS / "cjson.c", ".", "cJSON.o"),
    "pugixml, in C++": Program("pugixml", PROGRAMS / "pugixml.cpp", "src",
                               "pugixml.o"),
}
PROGRAM_ROWS = [Row(name, "s", RISCV, 1, program.beside_riscv,
                    needs=(program.target(), program.target("riscv")))
                for name, program in ALL.items()]
ROWS = [
    *PROGRAM_ROWS,
    Mean("these six programs", 1.5, PROGRAM_ROWS),
    # Each is one instruction in 0.58.3, and a loop on RISC-V.
    Row("memset and memcpy of 4 KiB", "s", RISCV, None, copies,
        needs=("riscv-cc", "riscv-sysroot")),
]
