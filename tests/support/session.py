# SPDX-License-Identifier: GPL-2.0-or-later
"""Sessions of the real GDB."""

import re
import subprocess

from . import PATIENCE

MARK = "@@@\n"


class Transcript(list):
    """What each command printed, with the emulator's output."""

    def value(self, index):
        """The number that a print command showed."""
        found = re.search(r"\$\d+ = (?:\(.*?\) )?(-?\w+)", self[index])
        assert found, self[index]
        return int(found[1], 0)

    def values(self):
        return [self.value(index) for index, text in enumerate(self)
                if re.match(r"\$\d+ = ", text)]

    def lines(self):
        """The source line of each stop."""
        return [int(found[-1]) for text in self
                if (found := re.findall(r"(?m)^(?:0x\w+\t)?(\d+)\t", text))]


def converse(command, commands, directory, last=()):
    arguments = [word for line in commands
                 for word in ("-ex", "echo " + MARK.replace("\n", r"\n"),
                              "-ex", line)]
    output = subprocess.run(
        [*map(str, command), "-nx", "-batch", *arguments, *last],
        cwd=directory, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, text=True, timeout=PATIENCE).stdout
    print(output)
    assert "Python Exception" not in output and "internal-error" not in output
    return Transcript(output.split(MARK)[1:])


def debug(pto, program, *commands, options=()):
    """Run commands in pto-gdb on an ELF file or on assembly text."""
    if isinstance(program, str):
        program = pto.assemble(program, "-g")
    return converse([pto.build_dir / "pto-gdb", *options, program], commands,
                    pto.directory)


def status(text):
    found = re.search(r"exited (?:with code (\d+)|normally)", text)
    assert found, text
    return int(found[1] or "0", 8)


def functions(backtrace):
    return re.findall(r"(?m)^#\d+ +(?:0x\w+ in )?(\S+)", backtrace)
