# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests use to build guest programs and to drive the emulator."""

import os
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]

# The first is the default.
RELEASES = ("0.58.3", "0.59.1")

# Seconds before a silent emulator or tool counts as hung.
PATIENCE = 60

# The sticky floating-point flags
NV, DZ, OF, UF, NX = 1, 2, 4, 8, 16


def seeking_leaks():
    """They are found at exit, so an emulator must then not be killed."""
    return "detect_leaks=1" in os.environ.get("ASAN_OPTIONS", "")
