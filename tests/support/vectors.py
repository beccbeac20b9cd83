# SPDX-License-Identifier: GPL-2.0-or-later
"""The conformance vectors; see conformance/README.md."""

import json
import lzma
import shlex
import subprocess
import sys
from functools import cache

from . import PATIENCE, PROJECT, seeking_leaks

DIRECTORY = PROJECT / "tests/conformance"
FAMILIES = sorted(path.name.partition(".")[0]
                  for path in DIRECTORY.glob("*.xz"))


@cache
def read_vectors(family):
    with lzma.open(DIRECTORY / f"{family}.jsonl.xz") as lines:
        return [json.loads(line) for line in lines]


def check_vectors(pto, family, *options, named=""):
    """A family's vectors pass with these options of the emulator."""
    # The runner kills what it started. If that is flock, the emulator gets a
    # SIGTERM instead, and holds the lock until it has looked for leaks.
    lock = str(pto.directory / "running")
    gently = ["flock", "--shared", lock, "setpriv", "--pdeathsig", "TERM"]
    wrapper = gently if seeking_leaks() else []
    result = subprocess.run(
        [sys.executable, DIRECTORY / "run-vectors", "-k", named,
         "--qemu", shlex.join([*wrapper, str(pto.qemu), *options]),
         DIRECTORY / f"{family}.jsonl.xz"],
        capture_output=True, text=True)
    if wrapper:
        subprocess.check_call(["flock", lock, "true"], timeout=PATIENCE)
    assert result.returncode == 0, result.stdout + result.stderr
