# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs for Linux, under qemu-pto."""

import re

import pytest

from . import PROJECT
from .workbench import Workbench

TARGET = "--target=pto-linux-musl"
PROGRAMS = PROJECT / "tests/linux-user/programs"


def cases_of(name, *left_out):
    """The cases of a program that includes cases.h."""
    found = re.findall(r"(?m)^CASE\((\w+)\)", (PROGRAMS / name).read_text())
    return [case for case in found if case not in left_out]


def program_fixture(source, compiler="pto-cc"):
    """Builds one of PROGRAMS, once for all tests of a file."""
    @pytest.fixture(scope="module")
    def program(build_dir, tmp_path_factory):
        builder = Workbench(build_dir, tmp_path_factory.mktemp("linux"))
        elf = builder.directory / (PROGRAMS / source).stem
        result = builder.tool(compiler, TARGET, "-O2", "-g", "-w", "-o", elf,
                              PROGRAMS / source)
        assert result.returncode == 0, result.stderr
        return elf
    return program


def succeeds(result):
    """Its output."""
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout
