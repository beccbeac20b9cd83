# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests use to build guest programs and to drive the emulator."""

from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]

# Seconds before a silent emulator or tool counts as hung.
PATIENCE = 60

# The sticky floating-point flags
NV, DZ, OF, UF, NX = 1, 2, 4, 8, 16
