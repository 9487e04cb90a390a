"""The golden model of one learner of a population, with its MDP.

The rule is that of any Q learner. What differs is where its random bits come from, and the time
limit: the step after it begins a new episode and learns nothing, as a step reads only one row.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np

from rlfabric.models.agents.tabular.learner import QLearner, StepContext, decide_by, update_q
from rlfabric.models.agents.tabular.q_config import (
    ACTION_DRAW,
    EXPLORE_DRAW,
    TARGET_DRAW,
    UPDATE_DRAW,
)
from rlfabric.models.agents.tabular.rules import Bootstrap
from rlfabric.models.agents.tabular.target import Arithmetic
from rlfabric.models.core.jit import compiled, optional, set_optional
from rlfabric.models.core.layout import Array, dtype_of
from rlfabric.models.core.model import Model, Trace
from rlfabric.models.entropy import generator, lut_generator
from rlfabric.models.lib.alias import as_integers, sample
from rlfabric.models.lib.schedule import next_phase
from rlfabric.models.loops.population_config import EPSILON_BITS, Draw, PopulationConfig


class _Bits(NamedTuple):
    """A learner's generators, and how their bits are shared out."""

    tables: Array
    words: Array
    explore: Draw
    action: Draw


class _Table(NamedTuple):
    """An alias table, and the bits that make one of its `draws`."""

    columns: Array
    threshold_bits: int
    draws: int
    bits: Draw


class _Environment(NamedTuple):
    """The MDP's constants and one episode's state, in the form that compiled code takes."""

    outcomes: _Table
    starts: _Table
    rewards: Array
    masks: Array
    state_bits: int
    max_steps: int
    episode: Array
    transition: Array


class PopulationModel(Model):
    """One learner of a population. Its arguments are a `Model`'s."""

    config: PopulationConfig

    def _run(self, steps: int, inputs: Array | None, trace: Trace) -> None:
        config, state, nothing = self.config, self.state, np.zeros((0, 0), np.int64)
        learner = QLearner(
            arithmetic=Arithmetic.of(config.agent),
            sum_bits=0,
            lag=0,
            entropy=cast(Any, None),
            scalars=self.scalars,
            q=state["q"],
            updated=nothing,
            schedule=state["schedule"],
            pending=np.zeros(1, dtype_of(config.agent.update)),
            updates=trace["update"],
            targets=nothing,
            variation=0,
        )
        words = self.consecutive(config.generators[0], len(config.generators))
        draws = config.draws["explore"], config.draws["action"]
        bits = _Bits(lut_generator.byte_tables(), words, *draws)
        shown = trace["transition"], trace["choice"]["next_action"]
        _runner(config.agent.rule.bootstrap)(learner, bits, self._environment(), steps, *shown)

    def _environment(self) -> _Environment:
        config, environment = self.config, self.config.environment
        outcomes, starts = (
            _Table(
                as_integers(environment.tables[name]),
                form.threshold_bits,
                form.draws,
                config.draws.get(draw, Draw(0, 0, 0)),
            )
            for name, form, draw in (
                ("outcomes", environment.outcome_format, "outcome_draw"),
                ("starts", environment.start_format, "start_draw"),
            )
        )
        return _Environment(
            outcomes=outcomes,
            starts=starts,
            rewards=environment.rewards,
            masks=environment.tables.get("masks", np.zeros(0, np.int64)),
            state_bits=environment.state.width,
            max_steps=environment.max_steps,
            episode=self.state["episode"].reshape(1),
            transition=np.zeros(1, dtype_of(config.agent.transition)),
        )


@cache
def _runner(bootstrap: Bootstrap) -> Callable[..., None]:
    decide = decide_by(bootstrap)

    @compiled
    def run(
        learner: QLearner, bits: _Bits, env: _Environment, steps: int, seen: Array, actions: Array
    ) -> None:
        registers, episode = learner.scalars[0], env.episode[0]
        transition, update = env.transition[0], learner.pending[0]
        for step in range(steps):
            _step_environment(env, registers)
            word, phase = _draw(bits, env, registers), next_phase(registers)
            rates = learner.schedule[phase]
            epsilon = rates["epsilon"] << EXPLORE_DRAW[1] - EPSILON_BITS
            ctx = StepContext(step, word, phase, rates["alpha_shift"], epsilon)
            episode["action"], target = decide(learner, ctx, transition, update)
            if update["learn"]:
                value = update_q(learner, ctx, update)
                if target != update["target"]:
                    set_optional(registers, "saturations", 1)
                if len(seen):
                    probe = learner.updates[step]
                    probe["state"], probe["action"] = update["state"], update["action"]
                    probe["value"] = value
            if len(seen):
                _show(seen[step], transition)
                actions[step] = episode["action"]

    return run


@compiled
def _step_environment(env: _Environment, registers: np.void) -> None:
    """Take the episode's action, or begin another episode if its time is up."""
    episode, transition = env.episode[0], env.transition[0]
    columns = env.outcomes.columns[episode["state"], episode["action"]]
    outcome = sample(columns, env.outcomes.threshold_bits, optional(episode, "outcome_draw", 0))
    transition["state"], transition["action"] = episode["state"], episode["action"]
    transition["reward"] = env.rewards[outcome >> env.state_bits + 1]
    transition["terminated"] = outcome >> env.state_bits & 1
    transition["learn"] = registers["steps_left"] > 0
    if transition["terminated"] or not transition["learn"]:
        draw = optional(episode, "start_draw", 0)
        episode["state"] = sample(env.starts.columns, env.starts.threshold_bits, draw)
        registers["steps_left"] = max(env.max_steps, 1)
    else:
        episode["state"] = outcome & (1 << env.state_bits) - 1
        registers["steps_left"] -= env.max_steps > 0
    transition["next_state"] = episode["state"]
    if len(env.masks):
        set_optional(transition, "allowed", env.masks[episode["state"]])


@compiled
def _draw(bits: _Bits, env: _Environment, registers: np.void) -> np.uint64:
    """Make the next step's draws, and return this step's as a Q learner's random word."""
    common, words = registers["common_generator"], bits.words
    registers["common_generator"] = generator.advance(common)
    for n in range(len(words)):
        words[n] = lut_generator.advance(bits.tables, words[n], generator.take(common, 0, 1))
    set_optional(env.episode[0], "outcome_draw", _uniform(words, env.outcomes))
    set_optional(env.episode[0], "start_draw", _uniform(words, env.starts))
    explore = _take(words, bits.explore)
    action = _take(words, bits.action) << ACTION_DRAW[1] - bits.action.width
    return (
        _placed(explore, *EXPLORE_DRAW)
        | _placed(action, *ACTION_DRAW)
        | _placed(explore, *TARGET_DRAW)
        | _placed(words[0], *UPDATE_DRAW)
    )


@compiled
def _take(words: Array, draw: Draw) -> int:
    return int(words[draw.word]) >> draw.offset & (1 << draw.width) - 1


@compiled
def _uniform(words: Array, table: _Table) -> int:
    draw = _take(words, table.bits)
    return draw if table.threshold_bits else draw * table.draws >> table.bits.width


@compiled
def _placed(value: int, offset: int, width: int) -> np.uint64:
    return np.uint64(value & (1 << width) - 1) << np.uint64(offset)


@compiled
def _show(probe: np.void, transition: np.void) -> None:
    probe["state"], probe["action"] = transition["state"], transition["action"]
    probe["reward"], probe["next_state"] = transition["reward"], transition["next_state"]
    probe["terminated"], probe["learn"] = transition["terminated"], transition["learn"]
