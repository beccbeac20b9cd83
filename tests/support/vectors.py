# SPDX-License-Identifier: GPL-2.0-or-later
"""The conformance vectors; see conformance/README.md."""

import json
import lzma
import shlex
import subprocess
import sys
from functools import cache

from . import PROJECT

DIRECTORY = PROJECT / "tests/conformance"
FAMILIES = sorted(path.name.partition(".")[0]
                  for path in DIRECTORY.glob("*.xz"))


@cache
def read_vectors(family):
    with lzma.open(DIRECTORY / f"{family}.jsonl.xz") as lines:
        return [json.loads(line) for line in lines]


def check_vectors(pto, family, *options):
    """Every vector of a family passes with these options of the emulator."""
    result = subprocess.run(
        [sys.executable, DIRECTORY / "run-vectors",
         "--qemu", shlex.join([str(pto.qemu), *options]),
         DIRECTORY / f"{family}.jsonl.xz"],
        capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
