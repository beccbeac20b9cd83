# SPDX-License-Identifier: GPL-2.0-or-later
"""The Debian package, by Debian's rules. Reading its libraries is slow."""

import subprocess

from support import PROJECT


def test_lintian_finds_no_error(build_dir, tmp_path):
    package = subprocess.check_output(
        [PROJECT / "scripts/package", build_dir, tmp_path], text=True).strip()
    result = subprocess.run(["lintian", "--fail-on", "error", package],
                            capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
