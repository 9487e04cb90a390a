"""The configs of a tabular learner, of an on-chip environment, and of the two together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rlfabric.models.alias import AliasFormat, alias_table
from rlfabric.models.config import Config, Probe, State
from rlfabric.models.counters import EVENTS
from rlfabric.models.entropy.config import LatticeConfig
from rlfabric.models.entropy.source import EntropyConfig
from rlfabric.models.fixed import Fixed, Rounding
from rlfabric.models.generator import WORD, first_state, generator_field
from rlfabric.models.layout import FLAG, Array, Bits, Record, index_bits, random_values, record
from rlfabric.models.mdp import Mdp
from rlfabric.models.registers import Field, Role
from rlfabric.models.schedule import MAX_SHIFT, PHASES
from rlfabric.models.tabular import schedule
from rlfabric.models.tabular.rules import Rule
from rlfabric.models.tabular.schedule import Schedule

AGE = Bits(16)

# How a step shares out the learner's random word: (offset, width).
EXPLORE_DRAW = 0, schedule.EPSILON_BITS
ACTION_DRAW = 16, 24
TARGET_DRAW = 40, 8
UPDATE_DRAW = 49, MAX_SHIFT


@dataclass(frozen=True, kw_only=True)
class LearnerConfig:
    """An epsilon-greedy learner. An update is applied `lag` steps after its target is known."""

    rule: Rule
    states: int
    actions: int
    value: Fixed
    gamma_bits: int
    rounding: Rounding
    lag: int
    gamma: float
    initial_q: float
    schedule: Schedule
    lattice: LatticeConfig | None = None

    @property
    def entropy(self) -> EntropyConfig:
        """For exploration and rounding."""
        return EntropyConfig(name="learner_generator", width=WORD.width, lattice=self.lattice)

    @property
    def state(self) -> Bits:
        return index_bits(self.states)

    @property
    def action(self) -> Bits:
        return index_bits(self.actions)

    @property
    def transition(self) -> Record:
        """The learner answers each with an action for `next_state`.

        `learn` is 0 to ask for an action alone. After `terminated`, `next_state` plays no part in
        learning, so it may be the first state of the next episode.
        """
        return {
            "state": self.state,
            "action": self.action,
            "reward": self.value.bits,
            "next_state": self.state,
            "terminated": FLAG,
            "truncated": FLAG,
            "learn": FLAG,
        }

    @property
    def update(self) -> Record:
        target = self.value.bits
        return {"state": self.state, "action": self.action, "target": target, "learn": FLAG}

    @property
    def reward_sum(self) -> Bits:
        return Bits(min(self.value.width + 24, 62), signed=True)

    def structure(self) -> dict[str, Any]:
        return {"rule": self.rule.name, "rounding": str(self.rounding), **self.entropy.structure()}

    def fields(self) -> list[Field]:
        waiting = Field("pending", self.update, "Updates that wait, oldest first", (self.lag,))
        return [
            Field("q", self.value.bits, "Values by state and action", (self.states, self.actions)),
            Field("gamma", Bits(self.gamma_bits), f"The discount, in 2**-{self.gamma_bits}"),
            *self.entropy.fields(),
            *schedule.FIELDS,
            Field("episodes", EVENTS, "Episodes ended, in either way. Wraps"),
            Field("reward_sum", self.reward_sum, "The sum of all rewards learnt from. Wraps"),
            Field("saturations", EVENTS, "Targets that were clipped. Stops at 2**31"),
            *([waiting] if self.lag else []),
        ]

    def settings(self, seed: int, steps: int) -> State:
        return {
            "q": self.value.encode(self.initial_q),
            "gamma": round(self.gamma * 2**self.gamma_bits),
            **self.entropy.settings(seed),
            **self.schedule.settings(steps),
        }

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


@dataclass(frozen=True, kw_only=True)
class EnvironmentConfig:
    """`interleave` copies of an MDP that take turns."""

    mdp: Mdp
    value: Fixed
    interleave: int
    max_steps: int  # where training cuts an episode off, or 0 for nowhere
    time_limit: int | None  # the task's own, by which a policy is scored

    @property
    def state(self) -> Bits:
        return index_bits(self.mdp.states)

    @property
    def episode(self) -> Record:
        return {"state": self.state, "age": AGE}

    @cached_property
    def rewards(self) -> Array:
        """The distinct rewards. Outcomes hold an index into them, which is far narrower."""
        return np.unique(self.value.encode(self.mdp.outcomes["reward"]))

    @property
    def outcome(self) -> Record:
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
            Field("max_steps", AGE, "An episode is truncated at this length, or never if 0"),
            generator_field("environment_generator", "For outcomes and first states"),
            Field("environments", self.episode, "Each environment, in order of turn", turns),
            Field("next_actions", action, "What each environment does on its turn", turns),
        ]

    @cached_property
    def tables(self) -> dict[str, Array]:
        mdp, outcomes = self.mdp, self.mdp.outcomes
        reward_index = np.searchsorted(self.rewards, self.value.encode(outcomes["reward"]))
        packed = (reward_index << 1 | outcomes["terminated"]) << self.state.width
        packed |= outcomes["next_state"]
        firsts = np.flatnonzero(mdp.start)
        return {
            "outcomes": alias_table(
                mdp.pairs, packed, outcomes["probability"], self.outcome_format, self.packed_outcome
            ).reshape(mdp.states, mdp.actions, -1),
            "starts": alias_table(
                np.zeros_like(firsts), firsts, mdp.start[firsts], self.start_format, self.state
            )[0],
            "rewards": self.rewards,
        }

    def settings(self, seed: int) -> State:
        """Every environment begins its first episode with action 0 in the likeliest start."""
        return {
            "max_steps": self.max_steps,
            "environment_generator": first_state(seed, "environment"),
            "environments": record(self.episode, state=self.mdp.start.argmax()),
        }


@dataclass(frozen=True, kw_only=True, eq=False)
class TabularConfig(Config):
    """What the two ways of feeding a learner have in common."""

    learner: LearnerConfig

    def structure(self) -> dict[str, Any]:
        return self.learner.structure()

    def settings(self, lane: int) -> State:
        return self.learner.settings(self.seed + lane, self.steps)

    @property
    def probes(self) -> dict[str, Probe]:
        return self.learner.probes

    @property
    def lattice(self) -> LatticeConfig | None:
        return self.learner.lattice

    def _extremes(self, rng: np.random.Generator) -> State:
        """Values at the ends of the format, counters about to wrap, and every alpha in turn."""
        learner = self.learner
        shifts = rng.permutation(MAX_SHIFT + 1)
        epsilons = [0.0, 1.0, *rng.random(PHASES - 2)]
        return {
            "q": random_values(learner.value.bits, (learner.states, learner.actions), rng),
            "gamma": (1 << learner.gamma_bits) - 1,
            "episodes": EVENTS.highest,
            "reward_sum": learner.reward_sum.highest,
            **Schedule([2.0**-shift for shift in shifts], epsilons).settings(steps=1000),
        }


@dataclass(frozen=True, kw_only=True, eq=False)
class ClosedLoopConfig(TabularConfig):
    """A learner and its environment, both on chip."""

    environment: EnvironmentConfig

    def fields(self) -> list[Field]:
        return [*self.learner.fields(), *self.environment.fields()]

    def preloaded(self) -> dict[str, Array]:
        return self.environment.tables

    def settings(self, lane: int) -> State:
        return super().settings(lane) | self.environment.settings(self.seed + lane)

    def stresses(self, rng: np.random.Generator) -> dict[str, State]:
        environment = self.environment
        states = rng.integers(self.learner.states, size=environment.interleave)
        rewards = random_values(self.learner.value.bits, environment.rewards.shape, rng)
        scattered = {
            "rewards": rewards,
            "max_steps": 50,
            "environments": record(environment.episode, state=states, age=rng.integers(50)),
        }
        # Every episode is one step from the same state, so updates hit the same few entries.
        crowded = {
            "rewards": rewards,
            "max_steps": 1,
            "starts": record(environment.start_format.layout(environment.state), second=states[0]),
        }
        return {
            "extreme values": self._extremes(rng) | scattered,
            "crowded entries": self._extremes(rng) | crowded,
        }


@dataclass(frozen=True, kw_only=True, eq=False)
class StreamConfig(TabularConfig):
    """A learner whose environment is outside: transitions stream in and actions stream out."""

    reward_range: tuple[float, float]

    @property
    def input(self) -> Record:
        return self.learner.transition

    @property
    def output(self) -> Record:
        return {"action": self.learner.action}

    def fields(self) -> list[Field]:
        doc = "Inputs with a state or action out of range, which teach nothing. Stops at 2**31"
        return [*self.learner.fields(), Field("rejected", EVENTS, doc)]

    def stimulus(self, count: int, rng: np.random.Generator) -> Array:
        """Random transitions, with runs that hit one entry and a few that are out of range."""
        learner = self.learner
        transitions = record(
            learner.transition,
            state=rng.integers(learner.states, size=count),
            action=rng.integers(learner.actions, size=count),
            reward=learner.value.encode(rng.uniform(*self.reward_range, count)),
            next_state=rng.integers(learner.states, size=count),
            terminated=rng.random(count) < 0.1,
            truncated=rng.random(count) < 0.1,
            learn=rng.random(count) < 0.95,
        )
        crowded = np.repeat(rng.random(count // 16 + 1) < 0.3, 16)[:count]
        for name in ("state", "action", "next_state"):
            transitions[name][crowded] = rng.random(np.count_nonzero(crowded)) < 0.3
        wild = rng.random(count) < 0.05
        for name in ("state", "action", "next_state"):
            transitions[name][wild] = random_values(learner.transition[name], (count,), rng)[wild]
        return transitions

    def stresses(self, rng: np.random.Generator) -> dict[str, State]:
        return {"extreme values": self._extremes(rng)}
