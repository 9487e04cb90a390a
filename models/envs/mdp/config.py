"""The config of a finite MDP on chip, whose outcomes are drawn from alias tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rlfabric.models.core.config import State
from rlfabric.models.core.fixed import Fixed
from rlfabric.models.core.layout import FLAG, Array, Bits, Record, index_bits, random_values, record
from rlfabric.models.core.registers import Field, Role
from rlfabric.models.core.spaces import Autoreset, Discrete, EnvSpec
from rlfabric.models.entropy.generator import first_state, generator_field
from rlfabric.models.envs.interface import AGE, MAX_STEPS_FIELD, EnvConfig
from rlfabric.models.envs.mdp.mdp import Mdp
from rlfabric.models.lib.alias import AliasFormat, alias_table


@dataclass(frozen=True, kw_only=True, eq=False)
class MdpConfig(EnvConfig):
    """The config of `interleave` copies of an MDP that take turns.

    Attributes:
        mdp: What the tables hold.
        value: The format of rewards.
        time_limit: The task's own limit, at which scored episodes end. Training uses `max_steps`.
        interval: The least clock cycles from one step to the next.
    """

    mdp: Mdp
    value: Fixed
    time_limit: int | None
    interval: int = 1

    @property
    def spec(self) -> EnvSpec:
        spaces = Discrete(self.mdp.states), Discrete(self.mdp.actions)
        return EnvSpec(
            observation=spaces[0],
            action=spaces[1],
            reward=self.value,
            autoreset=Autoreset.SAME_STEP,
            masks=("allowed", "acting_allowed") if self.mdp.masked else (),
        )

    @property
    def fractions(self) -> dict[str, int]:
        return {"rewards": self.value.fraction}

    @property
    def state(self) -> Bits:
        return index_bits(self.mdp.states)

    @property
    def episode(self) -> Record:
        """The layout of one copy's state."""
        return {"state": self.state, "age": AGE}

    @cached_property
    def rewards(self) -> Array:
        """The distinct rewards. Outcomes hold an index into them, which is far narrower."""
        return np.unique(self.value.encode(self.mdp.outcomes["reward"]))

    @property
    def reward_indices(self) -> Array:
        """Each outcome's index into `rewards`."""
        return np.searchsorted(self.rewards, self.value.encode(self.mdp.outcomes["reward"]))

    @property
    def next_states(self) -> Array:
        """Each outcome's next state in the tables. After `terminated` it is not used."""
        return self.mdp.outcomes["next_state"]

    @property
    def outcome(self) -> Record:
        """The layout of an outcome in the alias tables."""
        reward = index_bits(len(self.rewards))
        return {"next_state": self.state, "terminated": FLAG, "reward_index": reward}

    @property
    def packed_outcome(self) -> Bits:
        return Bits(sum(member.width for member in self.outcome.values()))

    @cached_property
    def outcome_format(self) -> AliasFormat:
        return AliasFormat.holding(
            outcomes=int(np.bincount(self.mdp.pairs).max()),
            smallest_probability=self.mdp.outcomes["probability"].min(),
        )

    @cached_property
    def start_format(self) -> AliasFormat:
        possible = self.mdp.start[self.mdp.start > 0]
        return AliasFormat.holding(outcomes=len(possible), smallest_probability=possible.min())

    def structure(self) -> dict[str, Any]:
        return {}

    @property
    def _masks(self) -> Field:
        doc, mask = "By state: bit a is set if action a is allowed", Bits(self.mdp.actions)
        return Field("masks", mask, doc, (self.mdp.states,), Role.PRELOADED, held_twice=True)

    def fields(self) -> list[Field]:
        outcomes, starts = self.outcome_format, self.start_format
        turns, action = (self.interleave,), index_bits(self.mdp.actions)
        return [
            Field(
                "outcomes",
                outcomes.layout(self.packed_outcome),
                "Alias tables by state and action. An outcome is, from its lowest bit: "
                "next state, terminated, index into `rewards`",
                (self.mdp.states, self.mdp.actions, outcomes.columns),
                Role.PRELOADED,
            ),
            Field(
                "starts",
                starts.layout(self.state),
                "The alias table of first states",
                (starts.columns,),
                Role.PRELOADED,
            ),
            Field("rewards", self.value.bits, "Rewards", self.rewards.shape, Role.PRELOADED),
            *([self._masks] if self.mdp.masked else []),
            MAX_STEPS_FIELD,
            generator_field("environment_generator", "For outcomes and first states"),
            Field("environments", self.episode, "Each environment, in order of turn", turns),
            Field("next_actions", action, "What each environment does on its turn", turns),
        ]

    @cached_property
    def tables(self) -> dict[str, Array]:
        mdp, outcomes = self.mdp, self.mdp.outcomes
        packed = (self.reward_indices << 1 | outcomes["terminated"]) << self.state.width
        packed |= self.next_states
        form = self.outcome_format
        rows = alias_table(
            mdp.allowed_pairs, packed, outcomes["probability"], form, self.packed_outcome
        )
        table = np.zeros((mdp.states, mdp.actions, form.columns), rows.dtype)
        table[mdp.allowed] = rows
        tables = {"outcomes": table, "starts": self.start_table, "rewards": self.rewards}
        return tables | ({"masks": mdp.masks} if mdp.masked else {})

    @property
    def start_table(self) -> Array:
        firsts = np.flatnonzero(start := self.mdp.start)
        rows = np.zeros_like(firsts)
        return np.asarray(
            alias_table(rows, firsts, start[firsts], self.start_format, self.state)[0]
        )

    def stress(self, rng: np.random.Generator) -> State:
        """Give the outcomes random rewards."""
        return {"rewards": random_values(self.value.bits, self.rewards.shape, rng)}

    def settings(self, seed: int) -> State:
        """Every environment begins in the likeliest start, with its lowest allowed action."""
        state = self.mdp.start.argmax()
        return {
            "max_steps": self.max_steps,
            "environment_generator": first_state(seed, "environment"),
            "environments": record(self.episode, state=state),
            **({"next_actions": self.mdp.allowed[state].argmax()} if self.mdp.masked else {}),
        }
