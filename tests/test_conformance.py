# SPDX-License-Identifier: GPL-2.0-or-later
"""The conformance vectors; see conformance/README.md."""

import shlex
import subprocess
import sys

import pytest

from support import PROJECT

VECTORS = PROJECT / "tests/conformance"
FAMILIES = sorted(path.name.partition(".")[0] for path in VECTORS.glob("*.xz"))
COMPUTING = ["numeric_tile", "tile_cube", "tile_elementwise", "tile_errata",
             "tile_layout", "tile_reduce"]
KERNEL_PATHS = ["softfloat", "sse2", "avx2", "avx512", "neon"]


def check(pto, family, *options):
    result = subprocess.run(
        [sys.executable, VECTORS / "run-vectors",
         "--qemu", shlex.join([str(pto.qemu), *options]),
         VECTORS / f"{family}.jsonl.xz"],
        capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("family", FAMILIES)
def test_vectors(pto, family):
    check(pto, family)


@pytest.mark.parametrize("family", FAMILIES)
def test_one_instruction_at_a_time(pto, family):
    check(pto, family, "-accel", "tcg,one-insn-per-tb=on")


@pytest.mark.parametrize("family", COMPUTING)
@pytest.mark.parametrize("path", KERNEL_PATHS)
def test_each_kernel_path(pto, family, path):
    option = ["-global", f"pto-cpu.tile-kernels={path}"]
    probe = pto.tool(pto.qemu, "-S", "-display", "none", "-monitor", "stdio",
                     *option, input="quit\n")
    if "this host cannot run" in probe.stderr:
        pytest.skip(probe.stderr)
    assert (probe.returncode, probe.stderr) == (0, "")
    check(pto, family, *option)
