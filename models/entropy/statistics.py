"""This module tests sampled channels for bias, correlation and periods.

Each statistic is judged against its sampling error. The tests can show that a source is bad, but
not that it has entropy: a lattice with no jitter is deterministic, and passes them all.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from rlfabric.models.core.layout import Array

MIN_SAMPLES = 256
LAGS = 32
FALSE_ALARM = 1e-3  # for each kind of test, over all channels together
_MATRIX_SIDE = 512
_REPEAT_SAMPLES = 96


@dataclass(frozen=True)
class Finding:
    """A finding is the worst value of one statistic, over all channels, lags or pairs.

    Attributes:
        value: The value of the greatest magnitude, with its sign.
        where: The channel, the lag and channel, or the pair of channels that has it.
        standard_error: The sampling error of one value.
        limit: The magnitude that an ideal source's worst exceeds with probability `FALSE_ALARM`.
    """

    value: float
    where: tuple[int, ...]
    standard_error: float
    limit: float

    @property
    def flagged(self) -> bool:
        return abs(self.value) > self.limit


@dataclass(frozen=True)
class Statistics:
    """These are the results of `analyse`.

    Attributes:
        samples: How many samples of each channel were tested.
        biases: Each channel's share of ones, less one half.
        autocorrelations: The autocorrelations, by lag from 1 and by channel.
        cross_correlations: The magnitudes of the correlation matrix. With many channels, each cell
            is the worst of a block.
        bias, autocorrelation, cross_correlation: The worst of each.
        min_entropy: The estimate for the worst channel, in bits per sample.
        stuck: The channels that never change.
        period: The samples after which some channel repeats itself, if any does.
    """

    samples: int
    biases: Array
    autocorrelations: Array
    cross_correlations: Array
    bias: Finding
    autocorrelation: Finding
    cross_correlation: Finding
    min_entropy: float
    stuck: list[int]
    period: int | None


def analyse(bits: Array, burst_starts: Array | None = None) -> Statistics:
    """Compute the statistics of `bits`, which has a row per sample and a column per channel.

    `burst_starts` has the first row of each burst of a capture. No lag spans two bursts.
    """
    samples, channels = bits.shape
    shares = bits.mean(axis=0)
    spread = np.sqrt(shares * (1 - shares))
    # A stuck channel has no variance, so it correlates with nothing.
    scaled = bits.astype(np.float32)
    scaled -= shares
    scaled /= np.where(spread, spread, np.inf)
    lagged, pairs = _autocorrelations(scaled, burst_starts)
    matrix, pair, correlation = _cross_correlations(scaled)
    channel, (lag, lagging) = _worst(shares - 0.5), _worst(lagged)
    error = samples**-0.5
    return Statistics(
        samples=samples,
        biases=shares - 0.5,
        autocorrelations=lagged,
        cross_correlations=matrix,
        bias=_finding(shares[channel] - 0.5, channel, error / 2, channels),
        autocorrelation=_finding(
            lagged[lag, lagging], (lag + 1, lagging), pairs**-0.5, lagged.size
        ),
        cross_correlation=_finding(correlation, pair, error, channels * (channels - 1) // 2),
        min_entropy=float(min_entropies(bits).min()),
        stuck=np.flatnonzero(spread == 0).tolist(),
        period=_period(bits),
    )


def _autocorrelations(scaled: Array, burst_starts: Array | None) -> tuple[Array, int]:
    """Return the autocorrelations by lag and channel, and the fewest sample pairs behind any.

    A lag that is longer than every burst gets zeros.
    """
    bursts = np.isin(np.arange(len(scaled)), [] if burst_starts is None else burst_starts).cumsum()
    lagged, fewest = np.zeros((LAGS, scaled.shape[1])), len(scaled)
    for lag in range(1, LAGS + 1):
        spanning = np.flatnonzero(bursts[lag:] != bursts[:-lag])
        if pairs := len(scaled) - lag - len(spanning):
            total = np.einsum("sc,sc->c", scaled[lag:], scaled[:-lag])
            total -= np.einsum("sc,sc->c", scaled[spanning + lag], scaled[spanning])
            lagged[lag - 1], fewest = total / pairs, pairs
    return lagged, fewest


def min_entropies(bits: Array) -> Array:
    """Estimate each channel's min-entropy, in bits per sample.

    It is the lower of two most-common-value estimates at 99 % confidence: that of the samples, and
    that of the changes between consecutive samples.
    """

    def commonest(values: Array) -> Array:
        share = np.maximum(values.mean(axis=0), 1 - values.mean(axis=0))
        bound = share - ndtri(0.005) * np.sqrt(share * (1 - share) / (len(values) - 1))
        return np.asarray(np.log2(1 / np.minimum(bound, 1)))

    return np.asarray(np.minimum(commonest(bits), commonest(bits[1:] ^ bits[:-1])))


def _worst(values: Array) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(np.abs(values).argmax(), values.shape)))


def _finding(value: float, where: tuple[int, ...], error: float, tests: int) -> Finding:
    limit = error * -ndtri(FALSE_ALARM / (2 * max(tests, 1)))
    return Finding(float(value), where, error, float(limit))


def _cross_correlations(scaled: Array) -> tuple[Array, tuple[int, ...], float]:
    """Return a reduced correlation matrix, the worst pair of channels, and their correlation.

    The matrix is computed in strips, since that of a large lattice would fill the memory.
    """
    samples, channels = scaled.shape
    block = -(-channels // _MATRIX_SIDE)
    edges, strip_rows = np.arange(0, channels, block), block * max(_MATRIX_SIDE // block, 1)
    strips, pair, worst = [], (0, 0), 0.0
    for first in range(0, channels, strip_rows):
        strip = scaled[:, first : first + strip_rows].T @ scaled / samples
        np.fill_diagonal(strip[:, first:], 0)
        row, column = _worst(strip)
        if abs(strip[row, column]) > abs(worst):
            pair, worst = (first + row, column), float(strip[row, column])
        across = np.maximum.reduceat(np.abs(strip), edges, axis=1)
        strips.append(np.maximum.reduceat(across, edges[edges < len(strip)], axis=0))
    return np.vstack(strips), tuple(sorted(pair)), worst


def _period(bits: Array) -> int | None:
    """Return how far back the last 96 samples of some channel also occur, if they do.

    Chance almost never repeats 96 unbiased bits. A constant run is left to the other tests.
    """
    for column in bits.T:
        data: bytes = column.tobytes()
        ending = data[-_REPEAT_SAMPLES:]
        earlier = data.rfind(ending, 0, len(data) - 1)
        if earlier >= 0 and len(set(ending)) > 1:
            return len(data) - _REPEAT_SAMPLES - earlier
    return None
