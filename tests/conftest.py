# SPDX-License-Identifier: GPL-2.0-or-later
"""Options and fixtures for all tests."""

from pathlib import Path

import pytest

from support import PROJECT
from support.workbench import Workbench


def pytest_addoption(parser):
    parser.addoption("--build-dir", type=Path, default=PROJECT / "build",
                     help="where the emulator and the tools were built")


@pytest.fixture(scope="session")
def build_dir(request):
    return request.config.getoption("--build-dir").resolve()


@pytest.fixture
def pto(build_dir, tmp_path):
    """Builds and runs guest programs in the test's own directory."""
    with Workbench(build_dir, tmp_path) as workbench:
        yield workbench
