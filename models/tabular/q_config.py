"""The config of a learner with one Q table, which explores epsilon-greedily."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlfabric.models.config import Probe, State
from rlfabric.models.counters import EVENTS
from rlfabric.models.entropy.source import EntropyConfig
from rlfabric.models.generator import WORD
from rlfabric.models.layout import FLAG, Bits, Record, random_values
from rlfabric.models.registers import Field
from rlfabric.models.schedule import MAX_SHIFT, PHASES
from rlfabric.models.tabular import schedule
from rlfabric.models.tabular.rules import Rule
from rlfabric.models.tabular.schedule import Schedule
from rlfabric.models.tabular.seam import LearnerConfig
from rlfabric.models.tabular.target import TARGET_DRAW_BITS

# How a step shares out the learner's random word: (offset, width).
EXPLORE_DRAW = 0, schedule.EPSILON_BITS
ACTION_DRAW = 16, 24
TARGET_DRAW = 40, TARGET_DRAW_BITS
UPDATE_DRAW = 49, MAX_SHIFT


@dataclass(frozen=True, kw_only=True, eq=False)
class QConfig(LearnerConfig):
    rule: Rule
    initial_q: float
    schedule: Schedule

    @property
    def entropy(self) -> EntropyConfig:
        """For exploration and rounding."""
        return EntropyConfig(name="learner_generator", width=WORD.width, lattice=self.lattice)

    @property
    def update(self) -> Record:
        target = self.value.bits
        return {"state": self.state, "action": self.action, "target": target, "learn": FLAG}

    @property
    def fractions(self) -> dict[str, int]:
        own = {"q": self.value.fraction, "schedule.epsilon": schedule.EPSILON_BITS}
        return super().fractions | own

    def structure(self) -> dict[str, Any]:
        return {"rule": self.rule.name, "rounding": str(self.rounding), **self.entropy.structure()}

    def fields(self) -> list[Field]:
        return [
            Field("q", self.value.bits, "Values by state and action", (self.states, self.actions)),
            Field("gamma", Bits(self.gamma_bits), f"The discount, in 2**-{self.gamma_bits}"),
            *self.entropy.fields(),
            *schedule.FIELDS,
            *self.statistics_fields(),
            Field("saturations", EVENTS, "Targets that were clipped. Stops at 2**31"),
            *self.pending_fields(self.update),
        ]

    def settings(self, seed: int, steps: int) -> State:
        return {
            "q": self.value.encode(self.initial_q),
            "gamma": round(self.gamma * 2**self.gamma_bits),
            **self.entropy.settings(seed),
            **self.schedule.settings(steps),
        }

    def stresses(self, rng: np.random.Generator) -> dict[str, State]:
        """Values at the ends of the format, and every alpha in turn."""
        shifts = rng.permutation(MAX_SHIFT + 1)
        epsilons = [0.0, 1.0, *rng.random(PHASES - 2)]
        extremes = {
            "q": random_values(self.value.bits, (self.states, self.actions), rng),
            "gamma": (1 << self.gamma_bits) - 1,
            **Schedule([2.0**-shift for shift in shifts], epsilons).settings(steps=1000),
        }
        return {"extreme values": extremes}

    @property
    def probes(self) -> dict[str, Probe]:
        written = {"state": self.state, "action": self.action, "value": self.value.bits}
        transition = {"transition": Probe(self.transition)}
        update = {"update": Probe(written, lag=self.lag)}
        decision = {
            "choice": Probe({"next_action": self.action}),
            "target": Probe({"target": self.value.bits}),
        }
        return transition | (update | decision if self.lag else decision | update)
