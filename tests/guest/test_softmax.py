# SPDX-License-Identifier: GPL-2.0-or-later
"""guest/examples/softmax.c, beside NumPy."""

import numpy as np
import pytest


def run(pto, arguments):
    return pto.run(pto.example("softmax"), "-append", arguments)


@pytest.mark.parametrize("rows, columns", [(1, 1), (16, 256), (33, 33),
                                           (17, 257), (3, 4096)])
def test_softmax(pto, rows, columns):
    row, column = np.indices((rows, columns))
    offsets = np.where(row % 2, 200, -200) * row
    scores = offsets + (row + column) * column % 61 / 8
    weights = np.exp(scores - scores.max(1, keepdims=True))
    result = run(pto, f"{rows} {columns}")
    assert (result.returncode, result.stderr) == (0, "")
    np.testing.assert_allclose(np.loadtxt(result.stdout.splitlines(), ndmin=2),
                               weights / weights.sum(1, keepdims=True),
                               rtol=1e-5)


@pytest.mark.parametrize("arguments", ["3", "0 4", "4 4097", "4 4x"])
def test_bad_extents(pto, arguments):
    result = run(pto, arguments)
    assert result.returncode == 1
    assert result.stdout.startswith("usage: softmax")
