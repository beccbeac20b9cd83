# SPDX-License-Identifier: GPL-2.0-or-later
"""Random C programs give the checksums that they give on the host.

"--csmith=200" runs more than the usual 20. They take turns at the releases.
"""

import contextlib
import shutil
import subprocess

import pytest

HEADERS = "-I/usr/include/csmith"

CSMITH = ["--no-argc", "--packed-struct"]
HOST_CC = ["-O0", "-w", "-funsigned-char", HEADERS, "-fsanitize=alignment",
           "-fsanitize-trap=alignment"]

# Some programs never end. Nearly all others take a millisecond.
HOST_SECONDS = 2


def pytest_generate_tests(metafunc):
    metafunc.parametrize("number",
                         range(1, metafunc.config.getoption("--csmith") + 1))


def first_program_that_ends(pto, number):
    """Write random.c, and return its seed and its output on the host.

    Some read packed members through plain pointers. C leaves that undefined,
    and the host's sanitizer stops them, as PTO would.
    """
    for seed in range(number, 10 ** 7, 10 ** 5):
        for name, *arguments in (
                ["csmith", *CSMITH, "--seed", seed, "--output", "random.c"],
                ["clang-19", *HOST_CC, "-o", "host", "random.c"]):
            result = pto.tool(shutil.which(name), *arguments)
            assert result.returncode == 0, result.stderr
        with contextlib.suppress(subprocess.TimeoutExpired):
            result = pto.tool(pto.directory / "host", timeout=HOST_SECONDS)
            if result.returncode == 0:
                return seed, result.stdout
    pytest.fail("no program ended on the host")


def test_checksum(pto, number, release_in_turn):
    pto.release = release_in_turn(number)
    seed, expected = first_program_that_ends(pto, number)
    assert expected.startswith("checksum = ")
    for level in ("-O0", "-O2"):
        elf = pto.directory / f"random{level}.elf"
        built = pto.tool("pto-cc", level, "-w", HEADERS, "-o", elf, "random.c",
                         timeout=600)
        assert built.returncode == 0, built.stderr
        result = pto.run(elf)
        assert (result.stdout, result.returncode) == (expected, 0), (
            f"seed {seed} at {level}\n{result.stderr}")
