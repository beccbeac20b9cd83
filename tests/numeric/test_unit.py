# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the C programs of tests/numeric, on this host and on AArch64."""

import os
import platform
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import PROJECT

UNIT = PROJECT / "tests/numeric"
NUMERIC = PROJECT / "target-pto/numeric"
PROGRAMS = sorted(path.stem for path in UNIT.glob("test-*.c"))


def succeed(*command):
    result = subprocess.run(command, capture_output=True, text=True,
                            timeout=1200)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def build_for_aarch64(build_dir, tmp_path_factory):
    """Compile numeric/, and give a function that links a program with it."""
    directory = tmp_path_factory.mktemp("aarch64")
    compiler = [
        "aarch64-linux-gnu-gcc", "-O2", "-Wall", "-Werror", "-fwrapv",
        "-fno-strict-aliasing", "-ffp-contract=off", "-DPTO_VECTOR_PATH=neon",
        "-I", UNIT / "standalone", "-I", NUMERIC.parent,
        "-I", build_dir / "qemu/src/include"]

    def compile_one(source):
        code = directory / f"{source.parent.name}-{source.stem}.o"
        succeed(*compiler, "-c", "-o", code, source)
        return code

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, NUMERIC.rglob("*.c")))

    def link(name):
        succeed(*compiler, "-frounding-math", "-static", "-o",
                directory / name, UNIT / f"{name}.c", *objects, "-lm")
        return directory / name
    return link


@pytest.mark.parametrize("name", PROGRAMS)
def test_on_this_host(build_dir, name):
    succeed(build_dir / "qemu/build/tests/pto" / name)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_products_without_vnni(build_dir):
    succeed("qemu-x86_64", "-cpu", "Haswell",
            build_dir / "qemu/build/tests/pto/test-matrix")


@pytest.mark.parametrize("name", PROGRAMS)
def test_on_aarch64(build_for_aarch64, name):
    output = succeed("qemu-aarch64", build_for_aarch64(name))
    assert name != "test-kernels" or "path neon" in output
