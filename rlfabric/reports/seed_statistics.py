"""Statistics over seeds, as in Agarwal et al., "Deep Reinforcement Learning at the Edge of the
Statistical Precipice" (2021), and its library rliable."""

from collections.abc import Sequence

import numpy as np
from scipy import special, stats

from rlfabric.models.core.layout import Array

CONFIDENCE, _RESAMPLES = 0.95, 2000
_TAILS = (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2
_MOST_TESTED_EXACTLY = 20


def mean_and_interval(values: Array, *, trimmed: float = 0) -> Array:
    """Return the mean over the first axis, and its percentile bootstrap interval.

    That share of the values is `trimmed` from each end. An infinite value, such as the steps of a
    seed that never got there, makes the mean infinite unless it is trimmed.
    """
    size, ordered = len(values), np.sort(values, axis=0)
    cut = int(trimmed * size)
    counts = np.vstack([np.ones(size), _resampled(size, np.random.default_rng(0))])
    # Of sorted values, the trimming keeps those whose running count lies between the cuts.
    kept = np.diff(counts.cumsum(axis=1).clip(cut, size - cut), prepend=cut, axis=1)
    known = np.isfinite(ordered)
    means = kept @ np.where(known, ordered, 0) / (size - 2 * cut)
    return _with_interval(np.where(kept @ ~known > 0, np.inf, means))


def iqm_and_interval(values: Array) -> Array:
    """Return the interquartile mean, which is that of the middle half, and its interval."""
    return mean_and_interval(values, trimmed=0.25)


def improvement_and_interval(scores: Array, rivals: Array) -> Array:
    """Return the probability that a run beats a rival's, with its interval. A tie is a half."""
    wins, rng = (1 + np.sign(scores[:, None] - rivals)) / 2, np.random.default_rng(0)
    own, theirs = _resampled(len(scores), rng), _resampled(len(rivals), rng)
    return _with_interval(np.append(wins.mean(), (own @ wins * theirs).sum(axis=1) / wins.size))


def median_interval(values: Array) -> Array | None:
    """Return two of the values, which enclose the true median whatever their distribution.

    Fewer than six values give no interval.
    """
    size = len(values)
    outside = int((special.bdtr(np.arange(size), size, 0.5) <= _TAILS[0]).sum())
    return np.sort(values)[[outside - 1, -outside]] if outside else None


def share_interval(count: int, total: int) -> list[float]:
    """Return Wilson's score interval for the share of runs that succeed."""
    interval = stats.binomtest(count, total).proportion_ci(CONFIDENCE, "wilson")
    return [float(end) for end in interval]


def ranks_of(groups: Sequence[Array]) -> list[int]:
    """Rank groups of losses from 1, by their medians and then their means. Ties share a rank."""
    keys = [(np.median(group), np.sort(group).mean()) for group in groups]
    return [1 + sum(bool(other < key) for other in keys) for key in keys]


def may_be_best(losses: Array, best: Array, groups: int) -> bool:
    """Whether chance could explain how much higher one group's losses are than the `best` one's.

    This is Mann and Whitney's test. The best is the luckiest of many `groups`, so Bonferroni's
    correction applies, and the truly best group passes with at least the usual confidence.
    """
    method = "exact" if max(len(losses), len(best)) <= _MOST_TESTED_EXACTLY else "asymptotic"
    test = stats.mannwhitneyu(losses, best, alternative="greater", method=method)
    return not test.pvalue * (groups - 1) <= 1 - CONFIDENCE


def _resampled(size: int, rng: np.random.Generator) -> Array:
    """Return how often each bootstrap resample draws each value."""
    return rng.multinomial(size, np.full(size, 1 / size), _RESAMPLES)


def _with_interval(estimates: Array) -> Array:
    """Return an estimate and its interval, given it and then those of its resamples."""
    ends = np.quantile(estimates[1:], _TAILS, axis=0, method="inverted_cdf")
    return np.array([estimates[0], *ends])
