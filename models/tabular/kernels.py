"""The golden models of a whole lane: a learner fed by an on-chip MDP, or by a stream."""

from typing import Any

import numpy as np

from rlfabric.models.counters import count_fault
from rlfabric.models.entropy.source import warm_up
from rlfabric.models.jit import compiled
from rlfabric.models.layout import Array, dtype_of
from rlfabric.models.model import Model, Trace, rotate_queues
from rlfabric.models.tabular.config import ClosedLoopConfig, StreamConfig, TabularConfig
from rlfabric.models.tabular.environment import Environment, act
from rlfabric.models.tabular.seam import BoundLearner, Learn, LearnerModel


class TabularModel(Model):
    config: TabularConfig

    def __init__(self, config: TabularConfig, lane: int, learner: LearnerModel) -> None:
        super().__init__(config, lane)
        self._learner = learner

    def _bound_learner(self, trace: Trace) -> BoundLearner:
        learner = self._learner(self.config.learner, self, trace)
        warm_up(learner.entropy)
        return learner


class ClosedLoopModel(TabularModel):
    config: ClosedLoopConfig

    def _run(self, steps: int, inputs: Array | None, trace: Trace) -> None:
        learner, env = self._bound_learner(trace), Environment.of(self.config.environment, self)
        scratch = np.zeros(1, dtype_of(self.config.learner.transition))
        _interact(env, learner.learn, learner.data, steps, scratch)
        rotate_queues(steps, *learner.queues, env.episodes, env.next_actions)


class StreamModel(TabularModel):
    config: StreamConfig

    def _run(self, steps: int, inputs: Array | None, trace: Trace) -> None:
        assert inputs is not None and len(inputs) == steps
        learner, config = self._bound_learner(trace), self.config.learner
        checked, actions = inputs.copy(), trace["output"]["action"]
        _check(self.scalars, config.states, config.actions, checked)
        _consume(learner.learn, learner.data, checked, actions)
        rotate_queues(steps, *learner.queues)


@compiled
def _interact(env: Environment, learn: Learn, learner: Any, steps: int, scratch: Array) -> None:
    transition = scratch[0]
    for step in range(steps):
        turn = step % len(env.episodes)
        acting_state = act(env, turn, transition)
        env.next_actions[turn] = learn(learner, step, transition, acting_state)


@compiled
def _check(scalars: Array, states: int, actions: int, transitions: Array) -> None:
    """Make transitions that are out of range harmless, and count them."""
    registers = scalars[0]
    for transition in transitions:
        lost = transition["next_state"] >= states
        foreign = transition["state"] >= states or transition["action"] >= actions
        if lost or (foreign and transition["learn"]):
            registers["rejected"] = count_fault(registers["rejected"], True)
            transition["learn"] = 0
        if lost:
            transition["next_state"] = 0


@compiled
def _consume(learn: Learn, learner: Any, transitions: Array, actions: Array) -> None:
    for step, transition in enumerate(transitions):
        actions[step] = learn(learner, step, transition, transition["next_state"])
