"""Tabular learners as designs: from a spec, with its defaults, to a config."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from rlfabric.designs.design import Design, Report, check_tables
from rlfabric.designs.learning import LearningReport, ScoredReport
from rlfabric.ground.errors import InputError
from rlfabric.hdl.kernel import Kernel
from rlfabric.hdl.tabular.kernels import ClosedLoopKernel, StreamKernel
from rlfabric.hdl.tabular.rules import RuleStage
from rlfabric.models.fixed import Fixed
from rlfabric.models.generator import WORD
from rlfabric.models.mdp import check_size
from rlfabric.models.model import Model
from rlfabric.models.tabular import defaults
from rlfabric.models.tabular.config import (
    AGE,
    ClosedLoopConfig,
    EnvironmentConfig,
    LearnerConfig,
    StreamConfig,
)
from rlfabric.models.tabular.defaults import Rewards
from rlfabric.models.tabular.kernels import ClosedLoopModel, StreamModel
from rlfabric.models.tabular.rules import Rule
from rlfabric.models.tabular.schedule import Schedule
from rlfabric.spec import formats
from rlfabric.spec.document import Document
from rlfabric.spec.lattice import entropy_lattice, with_absolute_replay
from rlfabric.spec.problem import Problem
from rlfabric.spec.schema import validate
from rlfabric.spec.table import read_table
from rlfabric.spec.tabular import External, TabularSpec


@dataclass(frozen=True, kw_only=True, eq=False)
class TabularDesign(Design):
    config: ClosedLoopConfig | StreamConfig
    stage: RuleStage
    problem: Problem | None

    @property
    def value_format(self) -> Fixed:
        """Converts rewards and Q values to the gateware's integers, and back."""
        return self.config.learner.value

    def model(self, lane: int) -> Model:
        closed = isinstance(self.config, ClosedLoopConfig)
        return (ClosedLoopModel if closed else StreamModel)(self.config, lane)

    def kernel(self, *, physical: bool) -> Kernel:
        if isinstance(self.config, ClosedLoopConfig):
            return ClosedLoopKernel(self.config, self.stage, physical=physical)
        return StreamKernel(self.config, self.stage, physical=physical)

    def report(self) -> Report:
        if self.problem and isinstance(self.config, ClosedLoopConfig):
            return ScoredReport(self.config, self.problem, f"{self.name}, {self.algorithm}")
        return LearningReport(self.config)


def read_tabular(rule: Rule, stage: RuleStage, name: str | None, document: Document) -> Design:
    spec = validate(TabularSpec, document)
    config: ClosedLoopConfig | StreamConfig
    if spec.env.external:
        problem, config = None, _stream(rule, spec, spec.env.external, document)
    else:
        problem = _problem(spec, document)
        config = _closed_loop(rule, spec, problem, document)
    check_tables(config.fields(), config.lanes, document.source)
    return TabularDesign(
        name=name or (problem.name if problem else "external"),
        algorithm=rule.name,
        spec=_filled_in(spec, config, document),
        config=config,
        stage=stage,
        problem=problem,
    )


def _problem(spec: TabularSpec, document: Document) -> Problem:
    env = spec.env
    if env.table:
        where = document.where("env", "start")
        return read_table(document.path("env", "table"), start=env.start, where_start=where)

    from rlfabric.spec.gymnasium import read_gymnasium

    assert env.gymnasium
    return read_gymnasium(env.gymnasium, env.options, where=document.where("env", "gymnasium"))


def _closed_loop(
    rule: Rule, spec: TabularSpec, problem: Problem, document: Document
) -> ClosedLoopConfig:
    mdp, hardware = problem.mdp, spec.hardware
    rewards = Rewards(mdp.outcomes["reward"], mdp.outcomes["terminated"])
    value = formats.value_format(
        spec, document, rewards, distance=mdp.steps_to_reward(), locate_reward=problem.locate_reward
    )
    time_limit = problem.max_steps if spec.env.max_steps is None else spec.env.max_steps
    if time_limit and time_limit > AGE.highest:
        raise InputError(
            f"{document.where('env')}: a time limit of {time_limit:,} steps is past the limit of "
            f"{AGE.highest:,}; set env.max_steps"
        )
    restart = defaults.restart_steps(states=mdp.states, gamma=spec.agent.gamma, limit=AGE.highest)
    interleave = hardware.interleave or defaults.INTERLEAVE
    # Each environment then sees its own last update, and with one there is nothing to wait for.
    lag = interleave if interleave > 1 else 0
    return ClosedLoopConfig(
        learner=_learner(rule, spec, document, (mdp.states, mdp.actions), rewards, value, lag),
        environment=EnvironmentConfig(
            mdp=mdp,
            value=value,
            interleave=interleave,
            max_steps=restart if time_limit is None else time_limit,
            time_limit=time_limit or None,
        ),
        lanes=hardware.lanes,
        **spec.train.model_dump(),
    )


def _stream(rule: Rule, spec: TabularSpec, external: External, document: Document) -> StreamConfig:
    check_size(document.where("env", "external"), states=external.states, actions=external.actions)
    if spec.hardware.interleave:
        where = document.where("hardware", "interleave")
        raise InputError(f"{where}: is only for an environment on chip; set hardware.lag instead")
    low, high = external.reward_range
    # Either end may be given at every step, or once at the end of an episode.
    rewards = Rewards(np.array([low, high] * 2), np.array([False, False, True, True]))
    where = document.where("env", "external", "reward_range")
    value = formats.value_format(spec, document, rewards, distance=0, locate_reward=lambda _: where)
    shape = external.states, external.actions
    return StreamConfig(
        learner=_learner(rule, spec, document, shape, rewards, value, default_lag=0),
        reward_range=(low, high),
        lanes=spec.hardware.lanes,
        **spec.train.model_dump(),
    )


def _learner(
    rule: Rule,
    spec: TabularSpec,
    document: Document,
    shape: tuple[int, int],
    rewards: Rewards,
    value: Fixed,
    default_lag: int,
) -> LearnerConfig:
    agent, hardware = spec.agent, spec.hardware
    # The environment is unknown outside the chip, and a bound on its values would be far too high.
    optimism = 0.0 if spec.env.external else min(rewards.value_range(agent.gamma)[1], value.highest)
    initial_q = max(optimism, value.lowest) if agent.initial_q is None else agent.initial_q
    if not value.lowest <= initial_q <= value.highest:
        raise InputError(
            f"{document.where('agent', 'initial_q')}: {initial_q:g} is outside the format "
            f"({value}); choose a value within it, or lower hardware.fraction_bits"
        )
    run = {"visits": spec.train.steps / prod(shape), "gamma": agent.gamma}
    return LearnerConfig(
        rule=rule,
        states=shape[0],
        actions=shape[1],
        value=value,
        gamma_bits=formats.gamma_bits(spec, document),
        rounding=hardware.rounding,
        lag=default_lag if hardware.lag is None else hardware.lag,
        lattice=entropy_lattice(hardware.entropy, document, width=WORD.width),
        gamma=agent.gamma,
        initial_q=initial_q,
        schedule=Schedule(
            alphas=agent.alpha or defaults.alphas(**run),
            epsilons=agent.epsilon or defaults.epsilons(**run, on_policy=rule.on_policy),
        ),
    )


def _filled_in(
    spec: TabularSpec, config: ClosedLoopConfig | StreamConfig, document: Document
) -> dict[str, Any]:
    learner, filled = config.learner, spec.model_dump(mode="json", exclude_none=True)
    filled["env"] = {key: value for key, value in filled["env"].items() if value != {}}
    if spec.env.table:
        filled["env"]["table"] = str(document.path("env", "table").absolute())
    filled["agent"] |= {
        "alpha": list(learner.schedule.alphas),
        "epsilon": list(learner.schedule.epsilons),
        "initial_q": learner.initial_q,
    }
    filled["hardware"] |= {
        "value_bits": learner.value.width,
        "fraction_bits": learner.value.fraction,
        "gamma_bits": learner.gamma_bits,
        "lag": learner.lag,
    }
    if isinstance(config, ClosedLoopConfig):
        filled["hardware"]["interleave"] = config.environment.interleave
    with_absolute_replay(filled["hardware"].get("entropy", {}), document, "hardware", "entropy")
    return filled
