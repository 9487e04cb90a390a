"""The schedules of a Q learner's alpha and epsilon."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlfabric.models.core.config import State
from rlfabric.models.core.layout import Array, Bits, Record, record
from rlfabric.models.core.registers import Field
from rlfabric.models.lib.schedule import PHASES, schedule_fields, schedule_settings

EPSILON_BITS = 16
EPSILON = Bits(EPSILON_BITS + 1)
ALPHA_BITS, MAX_ALPHA_BITS = 4, 5  # of the shift that stands for alpha


def least_alpha(alpha_bits: int) -> float:
    return 2.0 ** -Bits(alpha_bits).highest


def _rates(alpha_bits: int, epsilon_bits: int) -> Record:
    return {"alpha_shift": Bits(alpha_bits), "epsilon": Bits(epsilon_bits + 1)}


def fields(alpha_bits: int, epsilon_bits: int = EPSILON_BITS) -> list[Field]:
    doc = f"alpha is 2**-alpha_shift, epsilon in 2**-{epsilon_bits}"
    return schedule_fields(_rates(alpha_bits, epsilon_bits), doc)


@dataclass(frozen=True)
class Schedule:
    """Alpha and epsilon over a run. Each list is spread evenly, and alphas are powers of two."""

    alphas: Sequence[float]
    epsilons: Sequence[float]

    def settings(self, steps: int, alpha_bits: int, epsilon_bits: int = EPSILON_BITS) -> State:
        epsilons = np.rint(spread(self.epsilons) * (1 << EPSILON_BITS))
        rates = record(
            _rates(alpha_bits, epsilon_bits),
            alpha_shift=np.rint(-np.log2(spread(self.alphas))),
            # Fewer bits round up, so that they turn no exploring off.
            epsilon=np.ceil(np.ldexp(epsilons, epsilon_bits - EPSILON_BITS)),
        )
        return schedule_settings(rates, steps)


def spread(values: Sequence[float]) -> Array:
    return np.array([values[phase * len(values) // PHASES] for phase in range(PHASES)])


def halving(start: float, end: float) -> list[float]:
    """Return the powers of two from `start` to `end`."""
    first, last = round(np.log2(start)), round(np.log2(end))
    direction = 1 if last > first else -1
    return [2.0**exponent for exponent in range(first, last + direction, direction)]


def linear(start: float, end: float) -> list[float]:
    return [float(value) for value in np.linspace(start, end, PHASES)]
