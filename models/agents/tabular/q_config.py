"""The config of a learner with one Q table, which explores epsilon-greedily."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from rlfabric.models.agents.switches import SWITCHES
from rlfabric.models.agents.tabular import schedule
from rlfabric.models.agents.tabular.interface import TabularAgentConfig
from rlfabric.models.agents.tabular.rules import Rule
from rlfabric.models.agents.tabular.schedule import ALPHA_BITS, EPSILON_BITS, Schedule
from rlfabric.models.agents.tabular.target import TARGET_DRAW_BITS, gamma_field
from rlfabric.models.core.config import Probe, State, Stepping
from rlfabric.models.core.counters import EVENTS
from rlfabric.models.core.layout import FLAG, Bits, Record, random_values
from rlfabric.models.core.registers import Field
from rlfabric.models.entropy.generator import WORD
from rlfabric.models.entropy.source import EntropyConfig
from rlfabric.models.lib.schedule import MAX_SHIFT, PHASES

# How a step shares out the learner's random word: (offset, width).
EXPLORE_DRAW = 0, EPSILON_BITS
ACTION_DRAW = 16, 24
TARGET_DRAW = 40, TARGET_DRAW_BITS
COIN_DRAW = 48, 1
UPDATE_DRAW = 49, MAX_SHIFT
# The rest of the update's noise, for a longer shift. These bits hardly sway the action.
LONG_UPDATE_DRAW = 16, 16

MERGE_STEPS = Bits(24)
MERGE_TIMER = [
    Field("merge_interval", MERGE_STEPS, "Steps from one merge of the lanes to the next"),
    Field("merge_countdown", MERGE_STEPS, "Steps until the next merge. 0 acts as 1"),
]


@dataclass(frozen=True, kw_only=True, eq=False)
class QConfig(TabularAgentConfig):
    """The config of a Q learner. A variation may add `TABLES`, and members of its `update`.

    Attributes:
        rule: What it bootstraps from.
        initial_q: The first value of every entry.
        schedule: Alpha and epsilon over the run.
        alpha_bits: The width of the shift that stands for alpha.
        epsilon_bits: The fraction bits of epsilon. Only a population has fewer than the draw.
        single_port: Whether the table is held once, so that a step takes several clock cycles.
        merge_every: The steps between merges of the lanes, or None. Only whether it is None shapes
            the gateware.
        switches: The first value of each of `SWITCHES`, or None if the gateware has none.
    """

    TABLES: ClassVar[Mapping[str, str]] = {"q": "Values"}

    rule: Rule
    initial_q: float
    schedule: Schedule
    alpha_bits: int = ALPHA_BITS
    epsilon_bits: int = EPSILON_BITS
    single_port: bool = False
    merge_every: int | None = None
    switches: Mapping[str, bool] | None = None

    @property
    def merged(self) -> bool:
        return self.merge_every is not None

    @property
    def stepping(self) -> Stepping:
        timer = frozenset(field.name for field in MERGE_TIMER)
        return Stepping(shared=timer, swept=self._updated.depth) if self.merged else Stepping()

    @property
    def _updated(self) -> Field:
        doc = "Whether this lane has updated the entry since the last merge"
        return Field("updated", FLAG, doc, (self.states, self.actions))

    @property
    def entropy(self) -> EntropyConfig:
        """The source of random bits for exploration and rounding."""
        return EntropyConfig(name="learner_generator", width=WORD.width, lattice=self.lattice)

    @property
    def update(self) -> Record:
        """The layout of an update that waits to be applied."""
        target = self.value.bits
        return {"state": self.state, "action": self.action, "target": target, "learn": FLAG}

    @property
    def fractions(self) -> dict[str, int]:
        own = {"q": self.value.fraction, "schedule.epsilon": self.epsilon_bits}
        return super().fractions | own

    def structure(self) -> dict[str, Any]:
        own = {"rule": self.rule.source or self.rule.name, "rounding": str(self.rounding)}
        return (
            own | ({"memory": "single-port"} if self.single_port else {}) | self.entropy.structure()
        )

    def _table(self, name: str) -> Field:
        doc, shape = f"{self.TABLES[name]} by state and action", (self.states, self.actions)
        table = Field(name, self.value.bits, doc, shape)
        if self.single_port:
            return replace(table, single_port_depth=table.depth)
        return replace(table, held_twice=True)

    def fields(self) -> list[Field]:
        return [
            *map(self._table, self.TABLES),
            gamma_field(self.gamma_bits),
            *self.entropy.fields(),
            *schedule.fields(self.alpha_bits, self.epsilon_bits),
            *self.statistics_fields(),
            Field("saturations", EVENTS, "Targets that were clipped. Stops at 2**31"),
            *self.pending_fields(self.update),
            *([self._updated, *MERGE_TIMER] if self.merged else []),
            *(SWITCHES if self.switches else []),
        ]

    def settings(self, seed: int, steps: int) -> State:
        return {
            "q": self.value.encode(self.initial_q),
            "gamma": round(self.gamma * 2**self.gamma_bits),
            **self.entropy.settings(seed),
            **self.schedule.settings(steps, self.alpha_bits, self.epsilon_bits),
            **{field.name: self.merge_every for field in MERGE_TIMER if self.merged},
            **(self.switches or {}),
        }

    def own_stress(self, rng: np.random.Generator) -> State:
        """What a variation adds to each of the `stresses`."""
        return {}

    def stresses(self, rng: np.random.Generator) -> dict[str, State]:
        """Put the values at the ends of their format, with another alpha in each phase."""
        shifts = rng.permutation(1 << self.alpha_bits)[:PHASES]
        epsilons = [0.0, 1.0, *rng.random(PHASES - 2)]
        shape, rates = (self.states, self.actions), Schedule(list(2.0**-shifts), epsilons)
        extremes = {
            **{name: random_values(self.value.bits, shape, rng) for name in self.TABLES},
            "gamma": (1 << self.gamma_bits) - 1 or 1,
            **rates.settings(1000, self.alpha_bits, self.epsilon_bits),
            **self.own_stress(rng),
        }
        switched = {
            f"no {name}": extremes | {each: each != name for each in self.switches or ()}
            for name in self.switches or ()
        }
        extremes |= dict.fromkeys(self.switches or (), 1)
        if not self.merged:
            return {"extreme values": extremes, **switched}
        # The first comes once the lanes differ, and the rest take a few times as long as the steps.
        frequent = {
            "merge_countdown": self.lag + 21,
            "merge_interval": self.stepping.swept // 4 + 13,
        }
        at_once = {
            "updated": random_values(FLAG, (self.states, self.actions), rng),
            "merge_countdown": 0,
            "merge_interval": (MERGE_STEPS.highest >> 1) + 20,  # soon borrows from its top bit
        }
        merging = {"extreme values": extremes | frequent, "a merge at once": extremes | at_once}
        return merging | switched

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
