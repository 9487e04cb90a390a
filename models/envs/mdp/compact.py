"""The config of a finite MDP in the cheapest tables that hold it, which never change."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from rlfabric.models.core.layout import Array, Bits, Record, index_bits
from rlfabric.models.envs.mdp.config import MdpConfig
from rlfabric.models.lib.alias import AliasFormat


@dataclass(frozen=True, kw_only=True, eq=False)
class CompactMdpConfig(MdpConfig):
    """An `MdpConfig` whose tables and time limit are constants of the gateware."""

    @classmethod
    def of(cls, config: MdpConfig) -> Self:
        return cls(**{field.name: getattr(config, field.name) for field in fields(MdpConfig)})

    @cached_property
    def outcome_format(self) -> AliasFormat:
        probabilities = self.mdp.outcomes["probability"]
        return super().outcome_format.or_cheaper(probabilities, self.packed_outcome)

    @cached_property
    def start_format(self) -> AliasFormat:
        return super().start_format.or_cheaper(self.mdp.start[self.mdp.start > 0], self.state)

    @property
    def formats(self) -> dict[str, AliasFormat]:
        """The format of each table that takes a draw, by the draw's name."""
        formats = {"outcome_draw": self.outcome_format, "start_draw": self.start_format}
        return {name: each for name, each in formats.items() if each.draws > 1}

    @property
    def next_states(self) -> Array:
        """An outcome that terminates leads to a start, which saves logic if there is only one."""
        outcomes = self.mdp.outcomes
        return np.where(outcomes["terminated"], self.mdp.start.argmax(), outcomes["next_state"])

    @property
    def episode(self) -> Record:
        """The layout of what a copy needs for its next step. Draws are made a step ahead."""
        draws = {name: index_bits(each.draws) for name, each in self.formats.items()}
        return {"state": self.state, "action": index_bits(self.mdp.actions), **draws}

    @property
    def steps_left(self) -> Bits:
        return index_bits(self.max_steps + 1)

    @property
    def may_overflow(self) -> bool:
        """Whether a TD target can leave the format: only if it has a reward and a value."""
        onward = ~self.mdp.outcomes["terminated"]
        return bool(self.rewards[self.reward_indices[onward]].any())
