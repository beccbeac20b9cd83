# SPDX-License-Identifier: GPL-2.0-or-later
"""Each element operation beside its NumPy model, on random tiles."""

import numpy as np
import pytest

from support.operation_cases import Case
from support.operation_models import MODELS
from support.operations import Trials

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SETTINGS = [("0.58.3", "", None), ("0.59.1", "", None),
            ("0.59.1", "M16", None), ("0.59.1", "M32", None),
            ("0.59.1", "M16", "tile"), ("0.59.1", "M32", "tile"),
            ("0.59.1", "M16", "registers"), ("0.59.1", "M32", "registers")]


def try_models(pto, release, layout, mask, seed):
    """Returns how many bundles were judged."""
    pto.release = release
    trials, count = Trials(pto), 0
    rng = np.random.default_rng([seed,
                                 SETTINGS.index((release, layout, mask))])
    for model in MODELS:
        earlier = release == "0.58.3"
        if (layout not in model.layouts or (mask and not model.maskable)
                or (earlier and model.new)):
            continue
        types = [type for type in model.types
                 if not (earlier and type in model.gained)]
        model.function(Case(trials, rng, release, layout, mask, model.name,
                            types, model.narrow))
        count += 1
    trials.check()
    return count


@pytest.mark.parametrize("release, layout, mask", SETTINGS)
def test_operations_match_their_models(pto, release, layout, mask):
    assert try_models(pto, release, layout, mask, seed=0) > 60
