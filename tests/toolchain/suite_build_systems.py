# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's packages, built unchanged, pass their own tests through pto-run."""

import os
import re
import subprocess

import pytest

from support import PATIENCE, PROJECT


@pytest.fixture
def shell(build_dir, tmp_path, chosen_release):
    """Runs a command line with a package's $source, and the $cpu."""
    def run(package, line):
        source = build_dir / "src" / package
        subprocess.check_call([PROJECT / "scripts/fetch-debian", package,
                               source])
        result = subprocess.run(
            ["sh", "-ec", line], cwd=tmp_path, stdin=subprocess.DEVNULL,
            env={**os.environ, "source": source, "build": build_dir,
                 "cpu": f"v{chosen_release}",
                 "PATH": f"{build_dir}:{os.environ['PATH']}"},
            capture_output=True, text=True, timeout=10 * PATIENCE)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout
    return run


def test_meson_with_tinyxml2(shell):
    # Its test writes beside its sources.
    printed = shell("tinyxml2", """
        cp -a "$source" tree
        printf "[constants]\\ncpu = '$cpu'\\n" > cpu.ini
        meson setup --cross-file "$build/pto-cross.ini" \\
            --cross-file cpu.ini out tree
        meson test -C out --verbose --timeout-multiplier=10""")
    assert re.search(r"Pass \d\d\d, Fail 0\n", printed)


def test_cmake_with_libyaml(shell):
    assert "0 tests failed out of 2" in shell("libyaml", """
        cmake -S "$source" -B out --toolchain "$build/pto-toolchain.cmake" \\
            -DPTO_CPU=$cpu
        cmake --build out -j 2 --target test-version test-reader
        ctest --test-dir out""")


def test_autoconf_with_libmd(shell):
    printed = shell("libmd", """
        "$source/configure" --host=pto ac_cv_host=pto-unknown-elf \\
            CC="pto-cc -mcpu=$cpu"
        make -j 2 check LOG_COMPILER=pto-run""")
    assert re.search(r"# TOTAL: 6\n# PASS:  6\n", printed)
