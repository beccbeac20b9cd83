# SPDX-License-Identifier: GPL-2.0-or-later
"""The conformance vectors; see conformance/README.md."""

import shlex
import subprocess
import sys

import pytest

from support import PROJECT

VECTORS = PROJECT / "tests/conformance"

FAMILIES = (VECTORS / "families").read_text().split()

MODES = {
    "default": [],
    "one-insn-per-tb": ["-accel", "tcg,one-insn-per-tb=on"],
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("family", FAMILIES)
def test_vectors(pto, family, mode):
    result = subprocess.run(
        [sys.executable, VECTORS / "run-vectors",
         "--qemu", shlex.join([str(pto.qemu), *MODES[mode]]),
         VECTORS / f"{family}.jsonl.xz"],
        capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
