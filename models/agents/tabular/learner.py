"""The golden model of a Q learner: one transition in, one action out.

Q-learning follows Watkins and Dayan (1992), "Q-learning", and SARSA follows Rummery and Niranjan
(1994), "On-line Q-learning using connectionist systems":

    a' = epsilon_greedy(Q(s', .))
    td_target = r + gamma * V(s'), or r alone if the episode terminated
    Q(s, a) += alpha * (td_target - Q(s, a))

V(s') is max Q(s', .) for Q-learning, and Q(s', a') for SARSA. Unlike in the papers, alpha is a
power of two, and an update waits `lag` steps before it is applied, as it does in the pipeline.

A variation gives its own `Decide`, and perhaps `Apply`, and builds them from the parts here.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rlfabric.models.agents.tabular.interface import acting_mask
from rlfabric.models.agents.tabular.q_config import (
    ACTION_DRAW,
    EXPLORE_DRAW,
    LONG_UPDATE_DRAW,
    TARGET_DRAW,
    UPDATE_DRAW,
    QConfig,
)
from rlfabric.models.agents.tabular.rules import Bootstrap, Outlook
from rlfabric.models.agents.tabular.statistics import count_transition
from rlfabric.models.agents.tabular.target import Arithmetic, shifted, target_of
from rlfabric.models.core.counters import count_fault
from rlfabric.models.core.jit import compiled, optional, slot
from rlfabric.models.core.layout import Array, dtype_of
from rlfabric.models.core.model import Model, Stepper, Trace
from rlfabric.models.entropy.generator import take
from rlfabric.models.entropy.source import Entropy, draw, warm_up
from rlfabric.models.lib.arithmetic import saturate
from rlfabric.models.lib.masks import ALL, any_allowed, best_allowed
from rlfabric.models.lib.schedule import next_phase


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
    updates: Array
    targets: Array
    variation: Any  # the state that a variation adds


class StepContext(NamedTuple):
    """A step's index and random word, with the schedule's rates. Alpha is 2**-`shift`."""

    step: int
    word: np.uint64
    phase: int
    shift: int
    epsilon: int


class Choice(NamedTuple):
    """The actions that the epsilon-greedy policy finds in one step."""

    greedy: int
    chosen: int  # in the next state, which SARSA bootstraps from
    action: int  # that is taken, which differs only after a truncation


# Takes a transition and fills in an update. Returns the action, and the TD target before clipping.
Decide = Callable[[QLearner, StepContext, np.void, np.void], tuple[int, int]]
Apply = Callable[[QLearner, StepContext, np.void], int]  # takes an update, and gives the new value


def bind(config: QConfig, model: Model, trace: Trace) -> Stepper:
    """Bind Q-learning, SARSA or a user's rule to a lane's state."""
    return bind_variation(config, model, trace, decide_by(config.rule.bootstrap))


def bind_variation(
    config: QConfig,
    model: Model,
    trace: Trace,
    decide: Decide,
    apply: Apply | None = None,
    *,
    variation: Any = 0,
    queues: tuple[Array, ...] = (),
) -> Stepper:
    """Bind a Q learner with its own way of making and applying updates.

    Args:
        config, model, trace: As for any `AgentModel`.
        decide: Chooses the action, and makes the step's update.
        apply: Applies an update. By default it moves `q`.
        variation: More state, which those two find in `QLearner.variation`.
        queues: Arrays of that state which are indexed by step, and so rotate after each run.
    """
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
        updates=trace["update"],
        targets=trace["target"]["target"],
        variation=variation,
    )
    learn = _learn_by(decide, apply or update_q)
    warm_up(learner.entropy)
    return Stepper(learn, learner, [learner.pending, *queues])


@cache
def decide_by(bootstrap: Bootstrap) -> Decide:
    @compiled
    def decide(
        learner: QLearner, ctx: StepContext, transition: np.void, update: np.void
    ) -> tuple[int, int]:
        """Choose a', and make the update towards r + gamma * V(s'). The rule gives V."""
        row, allowed = learner.q[transition["next_state"]], optional(transition, "allowed", ALL)
        choice = epsilon_greedy(learner, ctx, transition, row)
        next_value = bootstrap(
            Outlook(row, row[choice.greedy], choice.chosen, ctx.epsilon, allowed)
        )
        next_value = saturate(next_value, learner.arithmetic.value_bits)
        target = make_update(learner, ctx, transition, transition["reward"], next_value, update)
        return choice.action, target

    return decide


@cache
def _learn_by(decide: Decide, apply: Apply) -> Callable[[QLearner, int, np.void], int]:
    """Compile one step, which applies the oldest waiting update before it reads the table."""

    @compiled
    def learn(learner: QLearner, step: int, transition: np.void) -> int:
        registers, ctx = learner.scalars[0], _begin_step(learner, step)
        update = learner.pending[slot(step, learner.pending)]
        if learner.lag and update["learn"]:
            _record_probe(learner, step, update, apply(learner, ctx, update))
        action, target = decide(learner, ctx, transition, update)
        if not learner.lag and update["learn"]:
            _record_probe(learner, step, update, apply(learner, ctx, update))

        clipped = saturate(target, learner.arithmetic.value_bits)
        if transition["learn"]:
            count_transition(registers, transition, learner.sum_bits)
        if update["learn"]:
            registers["saturations"] = count_fault(registers["saturations"], clipped != target)
        if len(learner.targets):
            learner.targets[step] = clipped
        return action

    return learn


@compiled
def _begin_step(learner: QLearner, step: int) -> StepContext:
    """Draw the step's random word, and look up its alpha and epsilon."""
    registers = learner.scalars[0]
    draw(learner.entropy)
    phase = next_phase(registers)
    rates = learner.schedule[phase]
    epsilon = rates["epsilon"] if optional(registers, "exploring", 1) else 0
    return StepContext(step, learner.entropy.words[0], phase, rates["alpha_shift"], epsilon)


@compiled
def epsilon_greedy(
    learner: QLearner, ctx: StepContext, transition: np.void, preferences: Array
) -> Choice:
    """Choose among the allowed actions, given the next state's `preferences`."""
    allowed = optional(transition, "allowed", ALL)
    greedy = best_allowed(preferences, allowed)
    actions, noise = len(preferences), take(ctx.word, *ACTION_DRAW)
    explores = take(ctx.word, *EXPLORE_DRAW) < ctx.epsilon
    chosen = any_allowed(actions, allowed, noise, ACTION_DRAW[1]) if explores else greedy
    # The one row that a step may read went to the target, so the next episode opens at random.
    # With a mask of its own it must, even when not exploring: the greedy action may be forbidden.
    truncated = transition["truncated"] and not transition["terminated"]
    has_own_mask = optional(transition, "acting_allowed", ALL) != ALL
    if truncated and (has_own_mask or optional(learner.scalars[0], "exploring", 1)):
        opening = any_allowed(actions, acting_mask(transition), noise, ACTION_DRAW[1])
        return Choice(greedy, chosen, opening)
    return Choice(greedy, chosen, chosen)


@compiled
def td_target(
    learner: QLearner, ctx: StepContext, sample: np.void, reward: int, next_value: int
) -> int:
    """Return r + gamma * `next_value`, rounded but not yet clipped."""
    gamma, noise = learner.scalars[0]["gamma"], take(ctx.word, *TARGET_DRAW)
    return target_of(learner.arithmetic, reward, sample["terminated"], gamma, next_value, noise)


@compiled
def make_update(
    learner: QLearner,
    ctx: StepContext,
    sample: np.void,
    reward: int,
    next_value: int,
    update: np.void,
) -> int:
    """Fill in the update for `sample`, and return its target before clipping."""
    target = td_target(learner, ctx, sample, reward, next_value)
    update["state"], update["action"] = sample["state"], sample["action"]
    update["target"] = saturate(target, learner.arithmetic.value_bits)
    update["learn"] = sample["learn"] & optional(learner.scalars[0], "learning", 1)
    return target


@compiled
def td_update(
    learner: QLearner, ctx: StepContext, table: Array, update: np.void, target: int
) -> int:
    """Add alpha times the TD error to an entry, and return it. It never passes the target."""
    entry = update["state"], update["action"]
    noise = take(ctx.word, *UPDATE_DRAW) | take(ctx.word, *LONG_UPDATE_DRAW) << UPDATE_DRAW[1]
    table[entry] += shifted(learner.arithmetic, target - table[entry], ctx.shift, noise)
    return int(table[entry])


@compiled
def update_q(learner: QLearner, ctx: StepContext, update: np.void) -> int:
    """Apply an update to `q`, and mark the entry for the next merge of the lanes."""
    if len(learner.updated):
        learner.updated[update["state"], update["action"]] = 1
    return td_update(learner, ctx, learner.q, update, update["target"])


@compiled
def _record_probe(learner: QLearner, step: int, update: np.void, value: int) -> None:
    if len(learner.updates):
        probe = learner.updates[step]
        probe["state"], probe["action"], probe["value"] = update["state"], update["action"], value
