"""The golden model of a tabular learner: one transition in, one action out."""

from typing import NamedTuple

import numpy as np

from rlfabric.models.counters import EVENTS, count_fault
from rlfabric.models.entropy.source import Entropy, draw
from rlfabric.models.fixed import Rounding
from rlfabric.models.generator import take
from rlfabric.models.jit import argmax, compiled
from rlfabric.models.layout import Array, dtype_of
from rlfabric.models.model import Model, Trace
from rlfabric.models.schedule import next_phase
from rlfabric.models.tabular.config import (
    ACTION_DRAW,
    EXPLORE_DRAW,
    TARGET_DRAW,
    UPDATE_DRAW,
    LearnerConfig,
)
from rlfabric.models.tabular.rules import Bootstrap

_EVENT_MASK = EVENTS.highest


class Learner(NamedTuple):
    """A learner's constants, state and probes, in the form that compiled code takes."""

    lowest: int
    highest: int
    gamma_bits: int
    sum_bits: int
    stochastic: bool
    nearest: bool
    lag: int
    entropy: Entropy
    scalars: Array
    q: Array
    schedule: Array
    pending: Array
    transitions: Array
    updates: Array
    choices: Array
    targets: Array

    @classmethod
    def of(cls, config: LearnerConfig, model: Model, trace: Trace) -> "Learner":
        return cls(
            lowest=config.value.bits.lowest,
            highest=config.value.bits.highest,
            gamma_bits=config.gamma_bits,
            sum_bits=config.reward_sum.width,
            stochastic=config.rounding is Rounding.STOCHASTIC,
            nearest=config.rounding is Rounding.NEAREST,
            lag=config.lag,
            entropy=Entropy.of(config.entropy, model),
            scalars=model.scalars,
            q=model.state["q"],
            schedule=model.state["schedule"],
            pending=model.state.get("pending", np.zeros(1, dtype_of(config.update))),
            transitions=trace["transition"],
            updates=trace["update"],
            choices=trace["choice"]["next_action"],
            targets=trace["target"]["target"],
        )


@compiled
def learn(learner: Learner, bootstrap: Bootstrap, step: int, transition: np.void) -> int:
    """Q[s, a] += alpha * (r + gamma * V(s') - Q[s, a]), and an epsilon-greedy action for s'."""
    registers = learner.scalars[0]
    draw(learner.entropy)
    word = learner.entropy.words[0]
    rates = learner.schedule[next_phase(registers)]
    update = learner.pending[step % len(learner.pending)]
    if learner.lag:
        _apply(learner, step, update, rates["alpha_shift"], word)

    row = learner.q[transition["next_state"]]
    drawn = take(word, *ACTION_DRAW) * len(row) >> ACTION_DRAW[1]
    chosen = drawn if take(word, *EXPLORE_DRAW) < rates["epsilon"] else argmax(row)

    target = transition["reward"]
    if not transition["terminated"]:
        discounted = registers["gamma"] * bootstrap(row, chosen, rates["epsilon"])
        noise = take(word, *TARGET_DRAW) << learner.gamma_bits - TARGET_DRAW[1]
        target += _round(learner, discounted, learner.gamma_bits, noise)
    clipped = min(max(target, learner.lowest), learner.highest)

    update["state"], update["action"] = transition["state"], transition["action"]
    update["target"], update["learn"] = clipped, transition["learn"]
    if not learner.lag:
        _apply(learner, step, update, rates["alpha_shift"], word)
    if transition["learn"]:
        _count(learner, transition, clipped != target)

    # The one row that a step may read went to the target, so the next episode opens at random.
    action = drawn if transition["truncated"] and not transition["terminated"] else chosen
    if len(learner.transitions):
        learner.transitions[step] = transition
        learner.choices[step], learner.targets[step] = action, clipped
    return action


@compiled
def _apply(learner: Learner, step: int, update: np.void, shift: int, word: np.uint64) -> None:
    """Move an entry from its latest value towards the target. It can never pass the target."""
    if update["learn"]:
        entry = update["state"], update["action"]
        error = update["target"] - learner.q[entry]
        learner.q[entry] += _round(learner, error, shift, take(word, *UPDATE_DRAW))
        if len(learner.updates):
            shown = learner.updates[step]
            shown["state"], shown["action"] = entry
            shown["value"] = learner.q[entry]


@compiled
def _round(learner: Learner, value: int, dropped_bits: int, noise: int) -> int:
    """`value` divided by 2**dropped_bits."""
    unit = 1 << dropped_bits
    if learner.stochastic:
        value += noise & unit - 1
    elif learner.nearest:
        value += unit >> 1
    return value >> dropped_bits


@compiled
def _count(learner: Learner, transition: np.void, saturated: bool) -> None:
    registers, half = learner.scalars[0], 1 << learner.sum_bits - 1
    ended = transition["terminated"] | transition["truncated"]
    registers["episodes"] = registers["episodes"] + ended & _EVENT_MASK
    total = registers["reward_sum"] + transition["reward"]
    registers["reward_sum"] = (total + half & 2 * half - 1) - half
    registers["saturations"] = count_fault(registers["saturations"], saturated)
