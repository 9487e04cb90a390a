"""Walker's alias method, which samples any finite distribution with one table read.

A distribution has a power of two of columns. A draw picks a column, and takes its first outcome if
the draw's other bits are below the column's threshold, and otherwise its second. See Walker (1977),
"An efficient method for generating discrete random variables with general distributions".

Where every probability is a multiple of 1/n, n columns with no thresholds may be cheaper.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import lcm

import numpy as np

from rlfabric.models.core.jit import compiled
from rlfabric.models.core.layout import Array, Bits, Record, dtype_of, width_of

DRAW_BITS = 32
_MIN_BITS = 16
_GUARD_BITS = 7  # holds the smallest probability to within 1 %
_UNIFORM_GUARD_BITS = 12


@dataclass(frozen=True)
class AliasFormat:
    """An alias table's size. Probabilities are multiples of 1 / `draws`.

    Attributes:
        spare: How many of the last columns are never drawn. Such a table has no thresholds.
    """

    column_bits: int
    threshold_bits: int
    spare: int = 0

    @classmethod
    def holding(cls, *, outcomes: int, smallest_probability: float) -> "AliasFormat":
        if outcomes == 1:
            return cls(0, 0)
        needed = int(np.ceil(-np.log2(smallest_probability))) + _GUARD_BITS
        column_bits = (outcomes - 1).bit_length()
        return cls(column_bits, min(max(needed, _MIN_BITS), DRAW_BITS) - column_bits)

    @property
    def columns(self) -> int:
        return 1 << self.column_bits

    @property
    def draws(self) -> int:
        """How many equally likely draws it tells apart."""
        return self.columns - self.spare << self.threshold_bits

    def or_cheaper(self, probabilities: Array, outcome: Bits) -> "AliasFormat":
        """This format, or one of equally likely columns that is exact and has no more bits."""
        room = self.columns * width_of(self.layout(outcome)) // outcome.width
        count, most = 1, 1 << room.bit_length() - 1
        for probability in np.unique(probabilities).tolist():
            near = Fraction(probability).limit_denominator(most)
            count = lcm(count, near.denominator)
            if count > most or abs(near - probability) > 1e-9 * probability:
                return self
        bits = (count - 1).bit_length()
        return AliasFormat(bits, 0, spare=(1 << bits) - count)

    def layout(self, outcome: Bits) -> Record:
        """The layout of a column. With no thresholds, it stores only the outcome."""
        if not self.threshold_bits:
            return {"second": outcome}
        return {"second": outcome, "first": outcome, "threshold": Bits(self.threshold_bits)}


def uniform_bits(count: int) -> int:
    """The random bits that give `count` choices the same odds, to within one part in 4,096."""
    return (count - 1).bit_length() + (_UNIFORM_GUARD_BITS if count.bit_count() > 1 else 0)


def alias_table(
    groups: Array, outcomes: Array, probabilities: Array, form: AliasFormat, outcome: Bits
) -> Array:
    """Build a row of columns for each group. `groups` counts up from 0, with no gaps."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    position = groups, np.arange(len(groups)) - starts[groups]
    shape = len(starts), form.columns
    padded, exact = np.zeros(shape, np.int64), np.zeros(shape)
    padded[position], exact[position] = outcomes, probabilities
    table = np.zeros(shape, dtype_of(form.layout(outcome)))
    if not form.threshold_bits:
        drawn = np.repeat(padded, apportion(exact, form.draws).ravel()).reshape(-1, form.draws)
        table["second"] = np.pad(drawn, ((0, 0), (0, form.spare)), "edge")
        return table
    capacity = 1 << form.threshold_bits
    thresholds, others = _pair_up(apportion(exact, capacity * form.columns), capacity)
    table["threshold"], table["first"] = thresholds, padded
    table["second"] = np.take_along_axis(padded, others, axis=1)
    return table


def apportion(probabilities: Array, total: int) -> Array:
    """Round each row to integer weights that sum to `total`, by largest remainder."""
    exact = probabilities / probabilities.sum(axis=1, keepdims=True) * total
    weights = np.floor(exact).astype(np.int64)
    rank = np.argsort(np.argsort(weights - exact, axis=1, kind="stable"), axis=1)
    return np.asarray(weights + (rank < total - weights.sum(axis=1, keepdims=True)))


def _pair_up(weights: Array, capacity: int) -> tuple[Array, Array]:
    """Top up each light column from a heavy one. A full column is its own second outcome.

    From the last column down, a heavy one gives until it has nothing to spare. If it has then given
    too much, the next tops it up. Each row balances, so running sums pair up all rows at once.
    """
    flat = weights.ravel()
    light, heavy = np.flatnonzero(flat < capacity)[::-1], np.flatnonzero(flat > capacity)[::-1]
    lacking = capacity - flat[light]
    needed, spare = np.cumsum(lacking), np.cumsum(flat[heavy] - capacity)
    thresholds, others = np.zeros_like(flat), np.arange(len(flat))
    thresholds[light] = flat[light]
    others[light] = heavy[np.searchsorted(spare, needed - lacking, side="right")]
    overdraft = needed[np.searchsorted(needed, spare)] - spare
    overdrawn = np.flatnonzero(overdraft)
    thresholds[heavy[overdrawn]] = capacity - overdraft[overdrawn]
    others[heavy[overdrawn]] = heavy[overdrawn + 1]
    return thresholds.reshape(weights.shape), others.reshape(weights.shape) % weights.shape[1]


def as_integers(table: Array) -> Array:
    """View a table with its members along a last axis, so that one function reads any format."""
    return table[..., None].view(np.int64)


@compiled
def sample(columns: Array, threshold_bits: int, draw: int) -> int:
    """The outcome that `draw` picks from one distribution, given `as_integers`."""
    column = draw >> threshold_bits & len(columns) - 1
    if not threshold_bits:
        return int(columns[column, 0])
    below = draw & (1 << threshold_bits) - 1 < columns[column, 2]
    return int(columns[column, 1 if below else 0])
