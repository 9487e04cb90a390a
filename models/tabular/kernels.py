"""The golden models of a whole lane: a learner fed by an on-chip MDP, or by a stream."""

import numpy as np

from rlfabric.models.counters import count_fault
from rlfabric.models.entropy.source import warm_up
from rlfabric.models.jit import compiled
from rlfabric.models.layout import Array, dtype_of
from rlfabric.models.model import Model, Trace, rotate_queues
from rlfabric.models.tabular.config import ClosedLoopConfig, StreamConfig
from rlfabric.models.tabular.environment import Environment, act
from rlfabric.models.tabular.learner import Learner, learn
from rlfabric.models.tabular.rules import Bootstrap


class ClosedLoopModel(Model):
    config: ClosedLoopConfig

    def _run(self, steps: int, inputs: Array | None, trace: Trace) -> None:
        learner = Learner.of(self.config.learner, self, trace)
        warm_up(learner.entropy)
        env = Environment.of(self.config.environment, self)
        scratch = np.zeros(1, dtype_of(self.config.learner.transition))
        _interact(env, learner, self.config.learner.rule.bootstrap, steps, scratch)
        rotate_queues(steps, learner.pending, env.episodes, env.next_actions)


class StreamModel(Model):
    config: StreamConfig

    def _run(self, steps: int, inputs: Array | None, trace: Trace) -> None:
        assert inputs is not None and len(inputs) == steps
        learner = Learner.of(self.config.learner, self, trace)
        warm_up(learner.entropy)
        bootstrap = self.config.learner.rule.bootstrap
        _consume(learner, bootstrap, inputs.copy(), trace["output"]["action"])
        rotate_queues(steps, learner.pending)


@compiled
def _interact(
    env: Environment, learner: Learner, bootstrap: Bootstrap, steps: int, scratch: Array
) -> None:
    transition = scratch[0]
    for step in range(steps):
        turn = step % len(env.episodes)
        act(env, turn, transition)
        env.next_actions[turn] = learn(learner, bootstrap, step, transition)


@compiled
def _consume(learner: Learner, bootstrap: Bootstrap, transitions: Array, actions: Array) -> None:
    registers, (states, choices) = learner.scalars[0], learner.q.shape
    for step, transition in enumerate(transitions):
        lost = transition["next_state"] >= states
        foreign = transition["state"] >= states or transition["action"] >= choices
        if lost or (foreign and transition["learn"]):
            registers["rejected"] = count_fault(registers["rejected"], True)
            transition["learn"] = 0
        if lost:
            transition["next_state"] = 0
        actions[step] = learn(learner, bootstrap, step, transition)
