"""The golden model of an advantage actor-critic: one transition in, one action out, one update."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rlfabric.models.a2c.config import A2cConfig
from rlfabric.models.actor_critic import GAMMA_BITS
from rlfabric.models.arithmetic import rounded, saturate
from rlfabric.models.control.actor import Columns, mask_of
from rlfabric.models.control.kernels import Stepper
from rlfabric.models.control.transition import (
    FIRST_OBSERVATION,
    LEARN,
    OBSERVATION,
    REWARD,
    REWARD_COLUMN,
    TERMINATED,
)
from rlfabric.models.counters import count_fault
from rlfabric.models.entropy.source import Entropy, draw, warm_up
from rlfabric.models.jit import compiled, optional, part, set_optional
from rlfabric.models.layout import Array, as_rows, dtype_of
from rlfabric.models.masks import best_allowed
from rlfabric.models.model import Model, Trace
from rlfabric.models.neural.config import ERRORS
from rlfabric.models.neural.network import (
    Network,
    backward,
    clipped,
    forward,
    recall,
    swap,
    take_inputs,
    update,
)
from rlfabric.models.schedule import next_phase
from rlfabric.models.softmax import ONE, PROBABILITY_BITS, Softmax, sample, softmax

_OBSERVATION_FRACTION, _REWARD_FRACTION = OBSERVATION.fraction, REWARD.fraction


class Agent(NamedTuple):
    """Samples and gradients are rows: a sample ends with its action, a gradient with its errors."""

    columns: Columns
    actor: Network
    critic: Network
    softmax: Softmax
    entropy: Entropy
    error_fraction: int
    scalars: Array
    schedule: Array
    rollouts: Array
    successors: Array
    gradient: Array
    pending: Array
    shown_logits: Array
    shown_targets: Array
    shown_errors: Array


def bind(config: A2cConfig, model: Model, trace: Trace) -> Stepper:
    pending = model.state.get("pending", np.zeros(0, dtype_of(config.gradient)))
    agent = Agent(
        columns=Columns.of(config),
        actor=Network.of(config.actor, model),
        critic=Network.of(config.critic, model),
        softmax=Softmax.of(config.softmax),
        entropy=Entropy.of(config.entropy, model),
        error_fraction=config.formats.error.fraction,
        scalars=model.scalars,
        schedule=model.state["schedule"],
        rollouts=as_rows(model.state["rollouts"]),
        successors=model.state["successors"],
        gradient=np.zeros(len(config.gradient), np.int64),
        pending=as_rows(pending),
        shown_logits=as_rows(trace["logits"]),
        shown_targets=trace["target"],
        shown_errors=as_rows(trace["errors"]),
    )
    warm_up(agent.entropy)
    waiting = (pending, *agent.actor.pending, *agent.critic.pending) if config.lag else ()
    return Stepper(learn, agent, [agent.successors, *waiting])


class Greedy(NamedTuple):
    columns: Columns
    actor: Network


def greedy_actor(config: A2cConfig, read: Callable[[str], Array]) -> Stepper:
    """Answers as the design does when it does not explore."""
    return Stepper(_act_greedily, Greedy(Columns.of(config), Network.read(config.actor, read)), [])


@compiled
def _act_greedily(greedy: Greedy, step: int, transition: Array) -> int:
    forward(greedy.actor, transition[FIRST_OBSERVATION:], _OBSERVATION_FRACTION)
    return best_allowed(greedy.actor.values[-1], mask_of(greedy.columns, transition))


@compiled
def learn(agent: Agent, step: int, transition: Array) -> int:
    """Act on `transition` and store it. Then learn from a sample of the rollout before."""
    place, (_, length, turns, _) = agent.scalars[0]["place"], agent.rollouts.shape
    half, time, turn = place["half"], place["time"], place["turn"]
    new, old = agent.rollouts[half, time, turn], agent.rollouts[1 - half, length - 1 - time, turn]
    place["turn"] = (turn + 1) % turns
    if place["turn"] == 0:
        place["time"] = (time + 1) % length
        place["half"] = half ^ (place["time"] == 0)

    _copy(transition, new)
    new[-1] = _act(agent, step, new)
    successor = agent.successors[step % turns]
    forward(agent.critic, new[FIRST_OBSERVATION:], _OBSERVATION_FRACTION)
    if time == 0:
        _follow(agent, successor, new, agent.critic.values[-1][0])

    taken = optional(successor, "applied", old[-1])
    _find_gradient(agent, old, taken, _advantage(agent, step, old, successor))
    if len(agent.shown_errors):
        _copy(agent.gradient[len(agent.actor.values[0]) :], agent.shown_errors[step])
    if len(agent.pending):
        swap(agent.gradient, agent.pending[step % len(agent.pending)])
        recall(agent.actor, step)
        recall(agent.critic, step)
    _apply(agent.actor, agent.gradient, len(agent.actor.values[0]))
    _apply(agent.critic, agent.gradient, len(agent.gradient) - 1)
    return int(new[-1])


@part
def _act(agent: Agent, step: int, new: Array) -> int:
    forward(agent.actor, new[FIRST_OBSERVATION:], _OBSERVATION_FRACTION)
    if len(agent.shown_logits):
        _copy(agent.actor.values[-1], agent.shown_logits[step])
    greedy = softmax(agent.softmax, agent.actor.values[-1], mask_of(agent.columns, new))
    draw(agent.entropy)
    drawn = sample(agent.softmax, greedy, int(np.int64(agent.entropy.words[0])))
    return drawn if agent.scalars[0]["exploring"] else greedy


@part
def _advantage(agent: Agent, step: int, old: Array, successor: np.void) -> int:
    """The sample's return less its value. The sample then becomes the successor."""
    registers, critic = agent.scalars[0], agent.critic
    forward(critic, old[FIRST_OBSERVATION:], _OBSERVATION_FRACTION)
    value = critic.values[-1][0]

    total = successor["reward"] << GAMMA_BITS + critic.fraction - _REWARD_FRACTION
    if not successor["terminated"]:
        total += registers["gamma"] * successor["worth"]
    # With no successor to learn from, as where an episode was cut off, the value is all there is.
    exact = rounded(total, GAMMA_BITS) if successor["learn"] else value
    target = saturate(exact, critic.bits)
    saturated = target != exact
    registers["returns_saturations"] = count_fault(registers["returns_saturations"], saturated)

    _follow(agent, successor, old, target)
    if len(agent.shown_targets):
        agent.shown_targets[step]["value"], agent.shown_targets[step]["target"] = value, target
    return int(target - value) if registers["learning"] else 0


@part
def _follow(agent: Agent, successor: np.void, transition: Array, worth: int) -> None:
    successor["reward"], successor["worth"] = transition[REWARD_COLUMN], worth
    successor["terminated"], successor["learn"] = transition[TERMINATED], transition[LEARN]
    set_optional(successor, "applied", transition[agent.columns.applied])


@part
def _find_gradient(agent: Agent, old: Array, taken: int, advantage: int) -> None:
    """The critic's error is the advantage A, and logit a's is A * ([a was taken] - p(a))."""
    registers, observation = agent.scalars[0], old[FIRST_OBSERVATION:][: len(agent.actor.values[0])]
    rates = agent.schedule[next_phase(registers)]
    error = clipped(agent.critic, ERRORS, advantage << agent.error_fraction - agent.critic.fraction)
    _copy(observation, agent.gradient)
    agent.gradient[-1] = rounded(error, rates["critic_shift"])

    forward(agent.actor, observation, _OBSERVATION_FRACTION)
    softmax(agent.softmax, agent.actor.values[-1], mask_of(agent.columns, old))
    limited = min(max(error, -registers["advantage_limit"]), registers["advantage_limit"])
    for action, probability in enumerate(agent.softmax.probabilities):
        product = limited * (ONE * (action == taken) - probability)
        dropped_bits = PROBABILITY_BITS + rates["actor_shift"]
        agent.gradient[len(observation) + action] = rounded(product, dropped_bits)


@part
def _apply(network: Network, gradient: Array, first_error: int) -> None:
    take_inputs(network, gradient, _OBSERVATION_FRACTION)
    _copy(gradient[first_error:][: len(network.errors[-1])], network.errors[-1])
    backward(network)
    update(network)


@part
def _copy(source: Array, target: Array) -> None:
    for index in range(len(source)):
        target[index] = source[index]
