# SPDX-License-Identifier: GPL-2.0-or-later
"""More random programs under GDB, with more stops."""

import pytest

from test_gdb_tile_programs import Stopping, StoppingInCxx, check


@pytest.mark.parametrize("kind", [Stopping, StoppingInCxx])
@pytest.mark.parametrize("seed", range(10, 18))
def test_variables_agree_with_numpy(pto, kind, seed, release_in_turn):
    pto.release = release_in_turn(seed // 4)
    level = ["-O0", "-O2", "-Os", "-O3"][seed % 4]
    shown, asked = check(pto, kind(seed), level, most_stops=50, most_names=10)
    assert shown > asked / 3
