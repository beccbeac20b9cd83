# SPDX-License-Identifier: GPL-2.0-or-later
"""Linux: how long it takes to start, and what it costs a program."""

import subprocess
from functools import partial
from pathlib import Path

from ..lab import (BUILD, FIRST_RELEASE, PROGRAMS, BenchError, Command, Lab,
                   Measure, Sample)
from ..row import Row
from .programs import LUA

LINUX = BUILD / "guest/linux"
# The console's lines end as a terminal wants them.
RAW = "stty -opost"


def initramfs() -> Path:
    if not (path := LINUX / "initramfs.cpio").exists():
        raise BenchError("run ninja -C build linux first")
    return path


def boot(lab: Lab, commands: str, pes: int = 1, *options: str) -> Command:
    """Have BusyBox's shell run the commands, and power off."""
    return lab.pto(
        LINUX / "vmlinux", "-cpu", "max,mmu=on", "-smp", pes,
        "-bios", BUILD / "guest/firmware/firmware.elf",
        "-initrd", initramfs(),
        "-append", f'loglevel=0 run="{commands}"', *options)


def start_time(lab: Lab) -> tuple[Measure, Measure]:
    def milliseconds(pes: int) -> Sample:
        run = lab.run(boot(lab, "echo shell", pes))
        return Sample(run.wall_seconds * 1e3, run.output.split()[-1])

    return partial(milliseconds, 4), partial(milliseconds, 1)


def lua(lab: Lab) -> tuple[Measure, Measure]:
    """The same main() and script on both sides, each with its C library."""
    directory = BUILD / "programs/lua-linux/src"
    lab.run([BUILD / "pto-cc", "--target=pto-linux-musl", "-O2", "-std=gnu23",
             "-o", "mixed", "-I", directory, PROGRAMS / "lua.c",
             directory / "liblua.a"])
    listing = lab.new_file(".list")
    listing.write_text(f"file /mixed {lab.directory}/mixed 755 0 0\n")
    initrd = lab.new_file(".cpio")
    initrd.write_bytes(
        initramfs().read_bytes() + subprocess.check_output(
            [LINUX / "objects/usr/gen_init_cpio", listing]))
    work, idle = (boot(lab, f"{RAW}; {command}", 1, "-initrd", str(initrd))
                  for command in ("/mixed", ":"))
    timed = lab.seconds(work, idle)

    def under_linux() -> Sample:
        taken = timed()
        return Sample(taken.value, taken.outcome.partition(b"parked\n")[2])

    return under_linux, lab.seconds(lab.pto(LUA.for_pto(lab)))


ROWS = [
    Row("Linux on 4 PEs, start to shell", "ms", "one PE", None, start_time,
        needs=("linux",), releases=FIRST_RELEASE),
    Row("Lua under Linux", "s", "the bare board", 1 / 1.15, lua,
        needs=("linux", "lua-linux.path", LUA.target()),
        releases=FIRST_RELEASE),
]
