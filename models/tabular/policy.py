"""A tabular policy that only acts: its config and its golden model."""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from rlfabric.models.config import Probe, State
from rlfabric.models.jit import compiled, optional
from rlfabric.models.layout import Array, Layout, random_values, record
from rlfabric.models.masks import ALL, best_allowed
from rlfabric.models.model import Model, Trace
from rlfabric.models.registers import Field
from rlfabric.models.tabular.seam import BoundLearner, LearnerConfig
from rlfabric.models.tabular.statistics import count_transition


@dataclass(frozen=True, kw_only=True, eq=False)
class PolicyConfig(LearnerConfig):
    """It holds each state's best action. With masks it holds the rank of every action instead."""

    learners_masks: tuple[str, ...]  # so that it takes the same inputs as its learner

    @classmethod
    def of(cls, learner: LearnerConfig) -> Self:
        common = {field.name: getattr(learner, field.name) for field in fields(LearnerConfig)}
        return replace(cls(**common, learners_masks=learner.masks), lag=0, lattice=None)

    @property
    def masks(self) -> tuple[str, ...]:
        return self.learners_masks

    @property
    def entry(self) -> Layout:
        ranks = {f"rank{action}": self.action for action in range(self.actions)}
        return ranks if self.masked else self.action

    def table(self, preferences: Array) -> Array:
        """`policy`, from values by state and action. Of equal ones, the lowest action is first."""
        order = np.argsort(-preferences, axis=1, kind="stable")
        if not isinstance(entry := self.entry, dict):
            return order[:, 0]
        ranks = self.actions - 1 - np.argsort(order, axis=1)
        return record(entry, **dict(zip(entry, ranks.T, strict=True)))

    def preferences(self, table: Array) -> Array:
        """Values by state and action that give the same choices."""
        if self.masked:
            return np.column_stack([table[name] for name in table.dtype.names or ()])
        return np.asarray(table[:, None] == np.arange(self.actions), np.int64)

    @property
    def fractions(self) -> dict[str, int]:
        return {"reward_sum": self.value.fraction}

    def structure(self) -> dict[str, Any]:
        return {"rule": "policy"}

    def fields(self) -> list[Field]:
        doc = "The allowed action of the highest rank is taken" if self.masked else "The action"
        return [
            Field("policy", self.entry, f"{doc}, by state", (self.states,)),
            *self.statistics_fields(),
        ]

    def settings(self, seed: int, steps: int) -> State:
        return {}

    def stresses(self, rng: np.random.Generator) -> dict[str, State]:
        table = random_values(self.entry, (self.states,), rng)
        return {"another policy": {"policy": table if self.masked else table % self.actions}}

    @property
    def probes(self) -> dict[str, Probe]:
        return {"transition": Probe(self.transition), "choice": Probe({"next_action": self.action})}


class Policy(NamedTuple):
    masked: bool
    sum_bits: int
    scalars: Array
    table: Array  # a row for each state
    transitions: Array
    choices: Array


def bind(config: PolicyConfig, model: Model, trace: Trace) -> BoundLearner:
    policy = Policy(
        masked=config.masked,
        sum_bits=config.reward_sum.width,
        scalars=model.scalars,
        table=model.state["policy"].view(np.int64).reshape(config.states, -1),
        transitions=trace["transition"],
        choices=trace["choice"]["next_action"],
    )
    return BoundLearner(act, policy, None, [])


@compiled
def act(policy: Policy, step: int, transition: np.void, acting_state: int) -> int:
    row = policy.table[acting_state]
    action = best_allowed(row, optional(transition, "allowed", ALL)) if policy.masked else row[0]
    if transition["learn"]:
        count_transition(policy.scalars[0], transition, policy.sum_bits)
    if len(policy.transitions):
        policy.transitions[step], policy.choices[step] = transition, action
    return int(action)
