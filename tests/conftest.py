# SPDX-License-Identifier: GPL-2.0-or-later
"""Options and fixtures for all tests."""

import itertools
import os
import time
from pathlib import Path

import pytest

from support import PROJECT, RELEASES
from support.workbench import Workbench


def pytest_addoption(parser):
    parser.addoption("--build-dir", type=Path, default=PROJECT / "build",
                     help="where the emulator and the tools were built")
    parser.addoption("--csmith", type=int, default=20, metavar="COUNT",
                     help="how many random C programs to try")
    parser.addoption("--torture", choices=("one", "all"), default="one",
                     help="at how many levels each of GCC's tests runs")
    parser.addoption("--release", choices=RELEASES,
                     help="what the tests of C and C++ build for")
    parser.addoption("--fuzz-seconds", type=float, default=0,
                     help="how long each fuzzing test goes on to new seeds")
    parser.addoption("--sanitize", choices=["none", "address", "thread"],
                     default="none", help="what the emulator was built with")


def pytest_configure(config):
    kind = config.getoption("--sanitize")
    if kind == "none":
        return
    # A sanitizer's status must differ from the 1 that many tests expect.
    # scripts/test also counts the logs, as no test may be there to notice.
    log = config.getoption("--build-dir").resolve() / "tests/sanitizer"
    reporting = f'halt_on_error=1:exitcode=99:log_path="{log}"'
    suppressions = f'suppressions="{PROJECT}/tests/suppressions'
    os.environ.update(
        ASAN_OPTIONS=f"{reporting}:detect_leaks={int(kind == 'address')}",
        LSAN_OPTIONS=f'{os.environ.get("LSAN_OPTIONS", "")}:'
                     f'print_suppressions=0:{suppressions}.lsan"',
        UBSAN_OPTIONS=f"{reporting}:print_stacktrace=1",
        TSAN_OPTIONS=f'{reporting}:detect_deadlocks=0:{suppressions}.tsan"',
        # GLib's own allocator would hide leaks, and pass memory unseen.
        G_SLICE="always-malloc")


@pytest.fixture
def qemu_leaks(monkeypatch):
    """The suppressions for them need whole stacks, which are slow to take."""
    monkeypatch.setenv("LSAN_OPTIONS", os.environ.get("LSAN_OPTIONS", "")
                       + ":fast_unwind_on_malloc=0")


@pytest.fixture
def steady_heap(monkeypatch):
    """Lets the emulator's resident size follow what it has allocated."""
    # An arena for each thread would keep the most that this one ever had. Its
    # cache of small blocks takes a minute to fill, and pins the heap's top.
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.arena_max=1:"
                       "glibc.malloc.tcache_count=0")
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "")
                       + ":quarantine_size_mb=0")


@pytest.fixture(scope="session")
def build_dir(request):
    return request.config.getoption("--build-dir").resolve()


@pytest.fixture
def seeds(request):
    """seeds(n) gives 0 to n - 1, and more while --fuzz-seconds last."""
    def generate(count):
        end = time.monotonic() + request.config.getoption("--fuzz-seconds")
        return itertools.takewhile(
            lambda seed: seed < count or time.monotonic() < end,
            itertools.count())
    return generate


@pytest.fixture(scope="session")
def chosen_release(request):
    return request.config.getoption("--release") or RELEASES[0]


@pytest.fixture(scope="session")
def release_in_turn(request):
    """The release for the case with a number, unless --release says."""
    chosen = request.config.getoption("--release")
    return lambda number: chosen or RELEASES[number % len(RELEASES)]


@pytest.fixture
def pto(build_dir, tmp_path, chosen_release):
    """Builds and runs guest programs in the test's own directory."""
    with Workbench(build_dir, tmp_path, chosen_release) as workbench:
        yield workbench


@pytest.fixture
def pto59(pto):
    """The same, for release 0.59.1."""
    pto.release = "0.59.1"
    return pto


@pytest.fixture(params=RELEASES)
def release(request, pto):
    """Runs a test for each release, with pto set to it."""
    pto.release = request.param or pto.release
    return pto.release
