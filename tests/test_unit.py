# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the C programs of tests/unit."""

import pytest

from support import PROJECT

PROGRAMS = sorted(path.stem for path in PROJECT.glob("tests/unit/test-*.c"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(pto, name):
    result = pto.tool(f"qemu/build/tests/pto/{name}", timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
