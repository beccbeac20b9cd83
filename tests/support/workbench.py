# SPDX-License-Identifier: GPL-2.0-or-later
"""Building guest programs and running them."""

import itertools
import subprocess
from contextlib import ExitStack
from pathlib import Path

from . import PATIENCE, PROJECT, RELEASES
from .machine import Machine

COMPILERS = ("pto-cc", "pto-c++")
ENTRY = "\t.text\n\t.globl _start\n_start:\n"


class Workbench(ExitStack):
    """The built tools, and a directory to use them in.

    Where a method takes a program, that is assembly text, the path of an
    ELF file to pass as -kernel, or None. Programs are built for `release`,
    which their note then makes the machine follow.
    """

    def __init__(self, build_dir, directory, release=RELEASES[0]):
        super().__init__()
        self.build_dir = build_dir
        self.directory = directory
        self.qemu = build_dir / "qemu-system-pto"
        self.release = release
        self._numbers = itertools.count()

    @property
    def strict_cpu(self):
        return f"v{self.release}"

    def tool(self, name, *arguments, input="", timeout=PATIENCE):
        """Run a program of the build directory, capturing its output."""
        if name in COMPILERS and self.release != RELEASES[0]:
            arguments = (f"-mcpu={self.strict_cpu}", *arguments)
        result = subprocess.run(
            [self.build_dir / name, *map(str, arguments)], cwd=self.directory,
            input=input.encode(), capture_output=True, timeout=timeout)
        result.stdout = result.stdout.decode(errors="surrogateescape")
        result.stderr = result.stderr.decode(errors="replace")
        return result

    def build(self, text, suffix, *options):
        """Make an ELF file from the text of one source file."""
        source = self.directory / f"program{next(self._numbers)}{suffix}"
        source.write_text(text + "\n")
        elf = source.with_suffix(".elf")
        result = self.tool("pto-cc", "-o", elf, source, *options)
        assert result.returncode == 0, result.stderr
        return elf

    def assemble(self, text, *options):
        """Make a bare program, which starts at its top if it has no _start."""
        if "_start:" not in text:
            text = ENTRY + text
        return self.build(text, ".s", "-nostdlib", *options)

    def compile(self, text, *options):
        """Make a C program."""
        return self.build(text, ".c", *options)

    def example(self, name):
        """One in C. The build has those for the default release."""
        if self.release == RELEASES[0]:
            return self.build_dir / f"guest/{name}.elf"
        source = PROJECT / f"guest/examples/{name}.c"
        return self.compile(source.read_text(), "-O2", "-Werror")

    @staticmethod
    def symbols(elf):
        """The address of each symbol, by name."""
        listing = subprocess.check_output(["readelf", "-sW", elf], text=True)
        rows = (line.split() for line in listing.splitlines())
        return {row[7]: int(row[1], 16) for row in rows
                if len(row) == 8 and row[0][:-1].isdigit()}

    def _options(self, program, options):
        if isinstance(program, str):
            program = self.assemble(program)
        kernel = ["-kernel", program] if isinstance(program, Path) else []
        return ["-display", "none", "-monitor", "none",
                *map(str, [*kernel, *options])]

    def run(self, program, *options, input="", timeout=PATIENCE):
        """Run to the end, with the console on standard input and output."""
        return self.tool(self.qemu, "-serial", "stdio",
                         *self._options(program, options),
                         input=input, timeout=timeout)

    def start(self, program, *options, debugger=False):
        """Start a Machine, which is killed when the test ends."""
        machine = Machine([self.qemu, *self._options(program, options)],
                          self.directory, debugger)
        self.callback(machine.close)
        return machine

    def debug(self, program, *options):
        """Start a Machine that is stopped at reset, under a debugger."""
        return self.start(program, "-S", *options, debugger=True)
