"""Alpha and epsilon over a run: sixteen phases of equal length, the last of which never ends."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlfabric.models.config import State
from rlfabric.models.jit import compiled
from rlfabric.models.layout import Array, Bits, record
from rlfabric.models.registers import Field

PHASES = 16
MAX_SHIFT = 15
EPSILON_BITS = 16
PROGRESS = Bits(45)
FINISHED = 1 << PROGRESS.width - 1
PHASE_LENGTH = FINISHED // PHASES
RATES = {"alpha_shift": Bits(4), "epsilon": Bits(EPSILON_BITS + 1)}

FIELDS = [
    Field("schedule", RATES, "Per phase: alpha is 2**-alpha_shift, epsilon in 2**-16", (PHASES,)),
    Field("progress", PROGRESS, "How far the schedule has run. It stops at 2**44 or just past"),
    Field("progress_step", Bits(PROGRESS.width - 1), "Added to `progress` at each step"),
]


@dataclass(frozen=True)
class Schedule:
    """Each sequence is spread evenly over the phases. Every alpha is a power of two."""

    alphas: Sequence[float]
    epsilons: Sequence[float]

    def settings(self, steps: int) -> State:
        rates = record(
            RATES,
            alpha_shift=np.rint(-np.log2(spread(self.alphas))),
            epsilon=np.rint(spread(self.epsilons) * (1 << EPSILON_BITS)),
        )
        return {"schedule": rates, "progress_step": min(-(-FINISHED // steps), FINISHED - 1)}


def spread(values: Sequence[float]) -> Array:
    return np.array([values[phase * len(values) // PHASES] for phase in range(PHASES)])


def halving(start: float, end: float) -> list[float]:
    """Powers of two from `start` to `end`, each for about as many phases as the others."""
    first, last = round(np.log2(start)), round(np.log2(end))
    direction = 1 if last > first else -1
    return [2.0**exponent for exponent in range(first, last + direction, direction)]


def linear(start: float, end: float) -> list[float]:
    return [float(value) for value in np.linspace(start, end, PHASES)]


@compiled
def next_phase(registers: np.void) -> int:
    """The phase of this step. Moves the schedule on."""
    progress = int(registers["progress"])
    if progress >= FINISHED:
        return PHASES - 1
    registers["progress"] = progress + registers["progress_step"]
    return progress // PHASE_LENGTH
