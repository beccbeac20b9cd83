# SPDX-License-Identifier: GPL-2.0-or-later
"""The virt board's addresses, and pieces of programs that use it."""

import subprocess

import pytest

CONSOLE = 0x1000_0000
FINISHER = 0x1000_9000
DOORBELL = 0x1000_A000
DEVICE_TREE = 0x1010_0000
VIRTIO = 0x3000_1000

MIB = 1 << 20

# Host calls
UNLINKAT, FTRUNCATE, OPENAT, CLOSE, LSEEK = 35, 46, 56, 57, 62
READ, WRITE, WRITEV, FSTAT, FSYNC = 63, 64, 66, 80, 82
EXIT, EXIT_GROUP, CLOCK_GETTIME = 93, 94, 113

SPIN = "C.BSTART DIRECT, .; C.BSTOP\n"

# The options of each way in which TCG runs several vCPUs.
SCHEDULERS = {
    "mttcg": ["-accel", "tcg,thread=multi"],
    "single-thread": ["-accel", "tcg,thread=single"],
    "icount": ["-icount", "shift=0"],
}
each_scheduler = pytest.mark.parametrize("scheduler", SCHEDULERS)


def store(address, value, mnemonic="swi"):
    return f"""
        C.BSTART.STD
        li {address}, ->x0
        li {value}, ->t
        {mnemonic} t#1, [x0, 0]
    """


def host_call(number, *arguments, register="a7"):
    """An argument is a number, a label, or a register after "="."""
    lines = ["C.BSTART.SYS"]
    for index, argument in enumerate(arguments):
        if isinstance(argument, int):
            lines.append(f"li {argument}, ->a{index}")
        elif argument.startswith("="):
            lines.append(f"mov {argument[1:]}, ->a{index}")
        else:
            lines.append(f"la {argument}, ->a{index}")
    return "\n".join([*lines, f"li {number}, ->{register}", "acrc 1",
                      "C.BSTOP", ""])


def fdt_get(blob, node, name, kind="u"):
    """A property of a device tree file, as cells or (kind "s") as text."""
    text = subprocess.check_output(["fdtget", "-t", kind, blob, node, name],
                                   text=True)
    return text[:-1] if kind == "s" else [int(cell) for cell in text.split()]


def fdt_ranges(blob, node, name="reg"):
    cells = fdt_get(blob, node, name)
    numbers = [high << 32 | low for high, low in zip(cells[::2], cells[1::2])]
    return list(zip(numbers[::2], numbers[1::2]))
