# SPDX-License-Identifier: GPL-2.0-or-later
"""The conformance vectors; see conformance/README.md."""

import pytest

from support.vectors import FAMILIES, check_vectors

COMPUTING = ["numeric_tile", "tile_cube", "tile_elementwise", "tile_errata",
             "tile_layout", "tile_reduce"]
KERNEL_PATHS = ["softfloat", "sse2", "avx2", "avx512", "neon"]


@pytest.mark.parametrize("family", FAMILIES)
def test_vectors(pto, family):
    check_vectors(pto, family)


@pytest.mark.parametrize("family", FAMILIES)
def test_one_instruction_at_a_time(pto, family):
    check_vectors(pto, family, "-accel", "tcg,one-insn-per-tb=on")


@pytest.mark.parametrize("family", COMPUTING)
@pytest.mark.parametrize("path", KERNEL_PATHS)
def test_each_kernel_path(pto, family, path):
    option = ["-global", f"pto-cpu.tile-kernels={path}"]
    probe = pto.tool(pto.qemu, "-S", "-display", "none", "-monitor", "stdio",
                     *option, input="quit\n")
    if "this host cannot run" in probe.stderr:
        pytest.skip(probe.stderr)
    assert (probe.returncode, probe.stderr) == (0, "")
    check_vectors(pto, family, *option)
