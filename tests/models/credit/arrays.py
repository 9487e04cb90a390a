"""Random trajectories for the engine."""

import numpy as np

from rlfabric.models.credit.estimators import ESTIMATORS


def trajectories(name, shape, seed=0, ending=0.1):
    """The keywords of `rlfabric.credit`, with both kinds of episode end."""
    rng, estimator = np.random.default_rng(seed), ESTIMATORS[name]
    arrays = {f"{number}s": rng.uniform(-1, 1, shape) for number in estimator.numbers}
    if estimator.off_policy:
        arrays["ratios"] = rng.lognormal(0, 0.8, shape)
    chance = rng.random(shape)
    return arrays | {"terminated": chance < ending, "truncated": chance > 1 - ending}
