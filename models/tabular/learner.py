"""The golden model of a learner with one Q table: one transition in, one action out."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rlfabric.models.arithmetic import saturate
from rlfabric.models.counters import count_fault
from rlfabric.models.entropy.source import Entropy, draw
from rlfabric.models.generator import take
from rlfabric.models.jit import compiled, optional
from rlfabric.models.layout import Array, dtype_of
from rlfabric.models.masks import ALL, any_allowed, best_allowed
from rlfabric.models.model import Model, Trace
from rlfabric.models.schedule import next_phase
from rlfabric.models.tabular.q_config import (
    ACTION_DRAW,
    EXPLORE_DRAW,
    TARGET_DRAW,
    UPDATE_DRAW,
    QConfig,
)
from rlfabric.models.tabular.rules import Bootstrap, Outlook
from rlfabric.models.tabular.seam import BoundLearner, Learn
from rlfabric.models.tabular.statistics import count_transition
from rlfabric.models.tabular.target import Arithmetic, shifted, target_of


class QLearner(NamedTuple):
    """A learner's constants, state and probes, in the form that compiled code takes."""

    arithmetic: Arithmetic
    sum_bits: int
    lag: int
    entropy: Entropy
    scalars: Array
    q: Array
    updated: Array  # empty unless the lanes merge
    schedule: Array
    pending: Array
    transitions: Array
    updates: Array
    choices: Array
    targets: Array


def bind(config: QConfig, model: Model, trace: Trace) -> BoundLearner:
    learner = QLearner(
        arithmetic=Arithmetic.of(config),
        sum_bits=config.reward_sum.width,
        lag=config.lag,
        entropy=Entropy.of(config.entropy, model),
        scalars=model.scalars,
        q=model.state["q"],
        updated=model.state.get("updated", np.zeros((0, 0), np.int64)),
        schedule=model.state["schedule"],
        pending=model.state.get("pending", np.zeros(1, dtype_of(config.update))),
        transitions=trace["transition"],
        updates=trace["update"],
        choices=trace["choice"]["next_action"],
        targets=trace["target"]["target"],
    )
    return BoundLearner(
        _learn_by(config.rule.bootstrap), learner, learner.entropy, [learner.pending]
    )


@cache
def _learn_by(bootstrap: Bootstrap) -> Learn:
    @compiled
    def learn_by_rule(learner: QLearner, step: int, transition: np.void, acting_state: int) -> int:
        return learn(learner, bootstrap, step, transition)

    return learn_by_rule


@compiled
def learn(learner: QLearner, bootstrap: Bootstrap, step: int, transition: np.void) -> int:
    """Q[s, a] += alpha * (r + gamma * V(s') - Q[s, a]), and an epsilon-greedy action for s'."""
    registers = learner.scalars[0]
    draw(learner.entropy)
    word = learner.entropy.words[0]
    rates = learner.schedule[next_phase(registers)]
    update = learner.pending[step % len(learner.pending)]
    if learner.lag:
        _apply(learner, step, update, rates["alpha_shift"], word)

    row, allowed = learner.q[transition["next_state"]], optional(transition, "allowed", ALL)
    exploring, learning = optional(registers, "exploring", 1), optional(registers, "learning", 1)
    epsilon, greedy = rates["epsilon"] if exploring else 0, best_allowed(row, allowed)
    drawn = any_allowed(len(row), allowed, take(word, *ACTION_DRAW), ACTION_DRAW[1])
    chosen = drawn if take(word, *EXPLORE_DRAW) < epsilon else greedy

    worth = bootstrap(Outlook(row, row[greedy], chosen, epsilon, allowed))
    worth = saturate(worth, learner.arithmetic.value_bits)
    target = target_of(
        learner.arithmetic, transition, registers["gamma"], worth, take(word, *TARGET_DRAW)
    )
    clipped = saturate(target, learner.arithmetic.value_bits)

    update["state"], update["action"] = transition["state"], transition["action"]
    update["target"], update["learn"] = clipped, transition["learn"] & learning
    if not learner.lag:
        _apply(learner, step, update, rates["alpha_shift"], word)
    if transition["learn"]:
        count_transition(registers, transition, learner.sum_bits)
    if update["learn"]:
        registers["saturations"] = count_fault(registers["saturations"], clipped != target)

    # The one row that a step may read went to the target, so the next episode opens at random.
    cut_off = transition["truncated"] and not transition["terminated"]
    action = drawn if cut_off and exploring else chosen
    if len(learner.transitions):
        learner.transitions[step] = transition
        learner.choices[step], learner.targets[step] = action, clipped
    return action


@compiled
def _apply(learner: QLearner, step: int, update: np.void, shift: int, word: np.uint64) -> None:
    """Move an entry from its latest value towards the target. It can never pass the target."""
    if update["learn"]:
        entry = update["state"], update["action"]
        error = update["target"] - learner.q[entry]
        learner.q[entry] += shifted(learner.arithmetic, error, shift, take(word, *UPDATE_DRAW))
        if len(learner.updated):
            learner.updated[entry] = 1
        if len(learner.updates):
            shown = learner.updates[step]
            shown["state"], shown["action"] = entry
            shown["value"] = learner.q[entry]
