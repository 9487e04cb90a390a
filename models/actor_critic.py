"""What the configs of all actor-critics share: rates, switches, weights and saturation counts."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from math import log2
from typing import Any, ClassVar

import numpy as np

from rlfabric.models.config import State
from rlfabric.models.counters import EVENTS
from rlfabric.models.entropy.config import LatticeConfig
from rlfabric.models.entropy.source import EntropyConfig
from rlfabric.models.fixed import Fixed
from rlfabric.models.layout import Array, Bits, index_bits, random_values, record
from rlfabric.models.registers import Field
from rlfabric.models.schedule import MAX_SHIFT, PHASES, schedule_fields, schedule_settings
from rlfabric.models.softmax import PROBABILITY_BITS
from rlfabric.models.switches import SWITCHES

GAMMA_BITS = 15
RATES = {"actor_shift": Bits(4), "critic_shift": Bits(4)}
# By phase: annealed rates halve at 1/2, 3/4, 7/8 and 15/16 of the run.
_HALVINGS = np.repeat(range(5), [8, 4, 2, 1, 1])


def counter_of(tensor: str) -> str:
    return f"{tensor}_saturations"


@dataclass(frozen=True, kw_only=True, eq=False)
class ActorCriticConfig(ABC):
    """A softmax actor and a critic. A rate is FASTEST_RATE * 2**-shift."""

    FASTEST_RATE: ClassVar[float]
    DRAW_BITS: ClassVar[int] = PROBABILITY_BITS  # that each step takes

    actions: int
    gamma: float
    actor_rate: float
    critic_rate: float
    anneal: bool
    advantage_limit: float
    learning: bool = True
    exploring: bool = True
    lattice: LatticeConfig | None = None
    loaded: Mapping[str, Array] | None = None  # real numbers, in place of `fresh_weights`

    @property
    @abstractmethod
    def weights(self) -> dict[str, Fixed]:
        """The fields that are learnt, and their formats."""

    @property
    @abstractmethod
    def tensors(self) -> dict[str, Fixed]:
        """Every quantity that may be clipped to fit its format. Each has a counter."""

    @property
    @abstractmethod
    def advantage(self) -> Fixed:
        """The format in which `advantage_limit` is held."""

    @abstractmethod
    def datapath_fields(self) -> list[Field]:
        """The weights, and all other state that is not in `shared_fields`."""

    @abstractmethod
    def datapath_structure(self) -> dict[str, Any]:
        """What shapes the gateware and does not show in the fields' sizes."""

    def fresh_weights(self, seed: int) -> Mapping[str, Array | float]:
        """Real numbers. One value stands for a whole field."""
        return dict.fromkeys(self.weights, 0.0)

    def first_weights(self, seed: int) -> Mapping[str, Array | float]:
        return self.loaded or self.fresh_weights(seed)

    @property
    def action(self) -> Bits:
        return index_bits(self.actions)

    @property
    def entropy(self) -> EntropyConfig:
        return EntropyConfig(name="learner_generator", width=self.DRAW_BITS, lattice=self.lattice)

    @property
    def limit(self) -> Bits:
        return Bits(self.advantage.width - 1)

    @property
    def fractions(self) -> dict[str, int]:
        """As in `Config`."""
        weights = {name: form.fraction for name, form in self.weights.items()}
        return weights | {"gamma": GAMMA_BITS, "advantage_limit": self.advantage.fraction}

    def rates(self, phase: int) -> tuple[float, float]:
        """Of the actor and the critic."""
        slowest = self.FASTEST_RATE * 2.0**-MAX_SHIFT
        factor = 2.0 ** -int(_HALVINGS[phase]) if self.anneal else 1
        return max(self.actor_rate * factor, slowest), max(self.critic_rate * factor, slowest)

    def structure(self) -> dict[str, Any]:
        return self.datapath_structure() | self.entropy.structure()

    def shared_fields(self) -> list[Field]:
        limit = f"The actor's advantage is held within this, in 2**-{self.advantage.fraction}"
        return [
            Field("gamma", Bits(GAMMA_BITS), f"The discount, in 2**-{GAMMA_BITS}"),
            Field("advantage_limit", self.limit, limit),
            *SWITCHES,
            *self.entropy.fields(),
            *schedule_fields(RATES, f"each rate is {self.FASTEST_RATE:g} * 2**-shift"),
            *(
                Field(counter_of(tensor), EVENTS, "Values that were clipped. Stops at 2**31")
                for tensor in self.tensors
            ),
        ]

    def fields(self) -> list[Field]:
        return [*self.datapath_fields(), *self.shared_fields()]

    def settings(self, seed: int, steps: int) -> State:
        actor, critic = (
            [round(log2(self.FASTEST_RATE / rate)) for rate in rates]
            for rates in zip(*map(self.rates, range(PHASES)), strict=True)
        )
        weights = self.first_weights(seed)
        return {
            **{name: form.encode(weights[name]) for name, form in self.weights.items()},
            "gamma": round(self.gamma * 2**GAMMA_BITS),
            "advantage_limit": self.advantage.encode(self.advantage_limit),
            "learning": self.learning,
            "exploring": self.exploring,
            **self.entropy.settings(seed),
            **schedule_settings(record(RATES, actor_shift=actor, critic_shift=critic), steps),
        }

    def stresses(self, rng: np.random.Generator) -> dict[str, State]:
        """Weights at the ends of their formats with every rate in turn, and inference alone."""
        shapes = {field.name: field.shape for field in self.datapath_fields()}
        weights = {
            name: random_values(form.bits, shapes[name], rng) for name, form in self.weights.items()
        }
        shifts = {name: rng.permutation(MAX_SHIFT + 1) for name in RATES}
        hurried = schedule_settings(record(RATES, **shifts), steps=500) | {
            "gamma": (1 << GAMMA_BITS) - 1,
            "advantage_limit": self.limit.highest,
            "learning": 1,
            "exploring": 1,
        }
        small = {name: values >> 4 for name, values in weights.items()}
        return {
            "extreme weights": weights | hurried,
            "every rate": small | hurried,
            "inference only": small | {"learning": 0, "exploring": 0},
        }
