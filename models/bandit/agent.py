"""The golden model of a tug-of-war agent: one reward in, one decision out."""

from typing import NamedTuple

import numpy as np

from rlfabric.models.bandit.config import (
    BIAS,
    BIAS_SHIFT,
    CEILING_DROP,
    CERTAIN,
    NOISE,
    SWEEPS,
    TALLY,
    AgentConfig,
)
from rlfabric.models.entropy.source import Entropy, draw
from rlfabric.models.generator import WORD, take
from rlfabric.models.jit import compiled
from rlfabric.models.layout import Array
from rlfabric.models.model import Model, Trace

_LOWEST, _HIGHEST = BIAS.lowest, BIAS.highest
_TALLY_MASK, _SWEEPS_MASK = TALLY.highest, SWEEPS.highest
_NOISE_BITS, _WORD_BITS = NOISE.width, WORD.width


class Agent(NamedTuple):
    """An agent's constants, state and probes, in the form that compiled code takes."""

    arms_per_clock: int
    entropy: Entropy
    scalars: Array
    counts: Array
    biases: Array
    estimates: Array
    feedbacks: Array
    updates: Array
    choices: Array

    @classmethod
    def of(cls, config: AgentConfig, model: Model, trace: Trace) -> "Agent":
        return cls(
            arms_per_clock=config.arms_per_clock,
            entropy=Entropy.of(config.entropy, model),
            scalars=model.scalars,
            counts=model.state["counts"],
            biases=model.state["biases"],
            estimates=model.state["estimates"],
            feedbacks=trace["feedback"],
            updates=trace["update"],
            choices=trace["choice"]["arm"],
        )


@compiled
def decide(agent: Agent, step: int, feedback: np.void, forget: bool) -> int:
    """Learn from a reward, or `forget` its arm. Then scan one arm, and choose one."""
    registers, scanned = agent.scalars[0], agent.estimates[step % len(agent.estimates)]
    _track(registers, scanned, forget)
    learnt_bias = 0
    if feedback["learn"]:
        _count(agent.counts[feedback["arm"]], feedback["reward"], forget)
        learnt_bias = _refresh(agent, feedback["arm"])

    arm = registers["scanner"]
    scanned_bias = _refresh(agent, arm)
    scanned["estimate"] = 0 if forget else _estimate(agent.counts[arm])
    scanned["opens_sweep"] = arm == 0 and not forget
    registers["scanner"] = 0 if forget else (arm + 1) % len(agent.counts)

    choice = _choose(agent)
    if len(agent.choices):
        agent.feedbacks[step], agent.choices[step], shown = feedback, choice, agent.updates[step]
        shown["threshold"] = registers["threshold"]
        shown["learnt_bias"], shown["scanned_bias"] = learnt_bias, scanned_bias
    return choice


@compiled
def _track(registers: np.void, scanned: np.void, forget: bool) -> None:
    """The threshold is the sum of the two best estimates of the last whole sweep."""
    leaders, estimate = registers["leaders"], scanned["estimate"]
    if forget:
        registers["threshold"], registers["sweeps"] = 2 * CERTAIN, 0
        leaders["first"] = leaders["second"] = CERTAIN
    elif scanned["opens_sweep"]:
        registers["threshold"] = leaders["first"] + leaders["second"]
        registers["sweeps"] += registers["sweeps"] <= _SWEEPS_MASK >> 1
        leaders["first"], leaders["second"] = estimate, 0
    elif estimate > leaders["first"]:
        leaders["first"], leaders["second"] = estimate, leaders["first"]
    else:
        leaders["second"] = max(leaders["second"], estimate)


@compiled
def _count(counts: np.void, reward: int, forget: bool) -> None:
    halvings = int(counts["plays"] > _TALLY_MASK >> 1)
    counts["wins"] = 0 if forget else (counts["wins"] >> halvings) + reward & _TALLY_MASK
    counts["plays"] = 0 if forget else (counts["plays"] >> halvings) + 1


@compiled
def _estimate(counts: np.void) -> int:
    """An arm that has not been played is taken to be perfect."""
    wins, plays = counts["wins"], counts["plays"]
    return CERTAIN if wins >= plays else int(CERTAIN * wins // plays)


@compiled
def _refresh(agent: Agent, arm: int) -> int:
    """An arm pulls by its wins beyond those of a rate midway between the two best."""
    registers, counts = agent.scalars[0], agent.counts[arm]
    pull = 2 * CERTAIN * counts["wins"] - registers["threshold"] * counts["plays"] >> BIAS_SHIFT
    agent.biases[arm] = max(min(pull, _ceiling(registers["sweeps"])), _LOWEST)
    return int(agent.biases[arm])


@compiled
def _ceiling(sweeps: int) -> int:
    """It sinks with the logarithm of time, so that a leader's rivals are tried again."""
    ceiling = _HIGHEST
    while sweeps:
        ceiling, sweeps = ceiling - CEILING_DROP, sweeps >> 1
    return ceiling


@compiled
def _choose(agent: Agent) -> int:
    """The arm with the most bias plus noise, with ties to the lowest."""
    amplitude, choice, most = agent.scalars[0]["noise_amplitude"], 0, _LOWEST - 1
    for first in range(0, len(agent.biases), agent.arms_per_clock):
        draw(agent.entropy)
        for place, bias in enumerate(agent.biases[first : first + agent.arms_per_clock]):
            if bias + amplitude > most:  # few arms can win, so few need their noise unpacked
                word, offset = divmod(place * _NOISE_BITS, _WORD_BITS)
                score = bias + (take(agent.entropy.words[word], offset, _NOISE_BITS) & amplitude)
                if score > most:
                    choice, most = first + place, score
    return choice
