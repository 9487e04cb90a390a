"""The config of a tile-coded actor-critic: its tilings, its number formats and its state."""

from dataclasses import asdict, dataclass
from typing import Any

from rlfabric.models.config import Probe
from rlfabric.models.control.config import AgentConfig
from rlfabric.models.fixed import Fixed
from rlfabric.models.layout import Record
from rlfabric.models.registers import Field
from rlfabric.models.softmax import PROBABILITY, SoftmaxConfig
from rlfabric.models.tiles.tilings import Tilings

FASTEST_RATE_BITS = 3
_LOGIT_FRACTION = 8  # the softmax tells apart far less, so more would only widen it


@dataclass(frozen=True, kw_only=True, eq=False)
class TileConfig(AgentConfig):
    """`actor` and `critic` are the formats of the weights."""

    FASTEST_RATE = 2.0**FASTEST_RATE_BITS

    tilings: Tilings
    actor: Fixed
    critic: Fixed

    @property
    def carry_bits(self) -> int:
        """How much wider than a weight the sum over all tilings is."""
        return (self.tilings.count - 1).bit_length()

    @property
    def value(self) -> Fixed:
        """Of a state's value and a TD error. It is the top of the sum, so no value overflows."""
        return Fixed(self.critic.width, self.critic.fraction - self.carry_bits)

    @property
    def advantage(self) -> Fixed:
        return self.value

    @property
    def softmax(self) -> SoftmaxConfig:
        dropped = max(self.actor.fraction - _LOGIT_FRACTION, 0)
        logit = Fixed(self.actor.width + self.carry_bits - dropped, self.actor.fraction - dropped)
        return SoftmaxConfig(self.actions, logit)

    @property
    def weights(self) -> dict[str, Fixed]:
        return {"actor": self.actor, "critic": self.critic}

    @property
    def tensors(self) -> dict[str, Fixed]:
        return {**self.weights, "td_error": self.value}

    @property
    def choice(self) -> Record:
        """An action, and the probabilities that it was drawn with."""
        return self.answer | {f"probability{each}": PROBABILITY for each in range(self.actions)}

    def datapath_fields(self) -> list[Field]:
        tiles, turns = (self.tilings.count, self.tilings.tiles), (self.interleave,)
        waiting = "For each environment, next first:"
        return [
            Field("actor", self.actor.bits, "By tiling, tile and action", (*tiles, self.actions)),
            Field("critic", self.critic.bits, "By tiling and tile", tiles),
            Field("last_positions", self.tilings.positions, f"{waiting} where it was", turns),
            Field("last_choices", self.choice, f"{waiting} what was drawn there", turns),
        ]

    def datapath_structure(self) -> dict[str, Any]:
        parts = {"tilings": self.tilings, "actor": self.actor, "critic": self.critic}
        return {"design": "tiles"} | {name: asdict(part) for name, part in parts.items()}

    @property
    def probes(self) -> dict[str, Probe]:
        return {
            "transition": Probe(self.transition),
            "critique": Probe({"td_error": self.value.bits}),
            "choice": Probe(self.answer),
        }

    @property
    def multiplications(self) -> float:
        """The discount, and for each action a probability and a gradient."""
        return 1 + 2 * self.actions
