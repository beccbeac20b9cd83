# SPDX-License-Identifier: GPL-2.0-or-later
"""The ways in which a test of the compiler builds its program."""

import pytest

from . import RELEASES


def at_each_level(later):
    """-O0 and -O2, and the later releases at one of them, to save time."""
    return pytest.mark.parametrize(
        "level, release", [("-O0", None), ("-O2", None),
                           *((later, name) for name in RELEASES[1:])],
        indirect=["release"], ids=lambda value: value or "chosen")
