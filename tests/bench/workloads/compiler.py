# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-cc, beside the clang that it runs making objects for RISC-V."""

from functools import partial

from ..lab import BUILD, PROJECT, Command, Lab, Measure, Sample
from ..row import Row

CLANG: Command = ["clang-19", "--target=riscv64-unknown-elf", "-march=rv64gc",
                  "-nostdlibinc", "-isystem",
                  PROJECT / "guest/runtime/include",
                  "-idirafter", BUILD / "sysroot/include"]


def compile_lua(together: bool, lab: Lab) -> tuple[Measure, Measure]:
    """Every sixth of its files, of 800 lines on average."""
    directory = BUILD / "src/lua5.4"
    lab.run([PROJECT / "scripts/fetch-debian", "lua5.4", directory])
    sources = sorted(directory.glob("src/*.c"))[::6]
    if together:
        whole = lab.new_file(".c")
        whole.write_text("".join(f'#include "{path}"\n' for path in sources))
        sources = [whole]

    def seconds(compiler: Command) -> Sample:
        runs = [lab.run([*compiler, "-O2", "-c", path]) for path in sources]
        return Sample(sum(run.wall_seconds for run in runs))

    return (partial(seconds, [BUILD / "pto-cc", f"-mcpu=v{lab.release}"]),
            partial(seconds, CLANG))


ROWS = [Row(f"compiling {what}", "s", "clang for RISC-V", 1 / 1.5,
            partial(compile_lua, together))
        for what, together in (("a large file", True), ("small files", False))]
