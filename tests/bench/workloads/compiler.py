# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-cc, beside the clang that it runs making objects for RISC-V."""

from functools import partial

from ..lab import BUILD, PROJECT, Command, Lab, Measure, Sample
from ..row import Row

PTO_CC: Command = [BUILD / "pto-cc"]
CLANG: Command = ["clang-19", "--target=riscv64-unknown-elf", "-march=rv64gc",
                  "-nostdlibinc", "-isystem",
                  PROJECT / "guest/runtime/include",
                  "-idirafter", BUILD / "sysroot/include"]


def compile_lua(lab: Lab) -> tuple[Measure, Measure]:
    """A run for each file, as make would have it."""
    directory = BUILD / "src/lua5.4"
    lab.run([PROJECT / "scripts/fetch-debian", "lua5.4", directory])

    def seconds(compiler: Command) -> Sample:
        return Sample(sum(lab.run([*compiler, "-O2", "-c", source]).cpu_seconds
                          for source in directory.glob("src/*.c")))

    return partial(seconds, PTO_CC), partial(seconds, CLANG)


ROWS = [Row("compiling Lua", "s", "clang for RISC-V", 1 / 1.5, compile_lua)]
