"""From the `env` of any tabular learner's spec to a lane's config."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from rlfabric.designs.design import check_tables
from rlfabric.designs.plant import Source
from rlfabric.ground.errors import InputError
from rlfabric.hdl.tabular.custom import CustomEnvironment
from rlfabric.models.fixed import Fixed
from rlfabric.models.mdp import check_size
from rlfabric.models.tabular import defaults
from rlfabric.models.tabular.config import AGE, ClosedLoopConfig, EnvironmentConfig
from rlfabric.models.tabular.custom import CustomConfig
from rlfabric.models.tabular.defaults import Rewards
from rlfabric.models.tabular.seam import LearnerConfig
from rlfabric.models.tabular.stream import StreamConfig
from rlfabric.spec import formats
from rlfabric.spec.document import Document
from rlfabric.spec.gradient import filled_in
from rlfabric.spec.own_code import read_code
from rlfabric.spec.own_environment import OwnEnvironment, read_environment
from rlfabric.spec.plant import Plant
from rlfabric.spec.problem import Problem
from rlfabric.spec.schema import with_defaults
from rlfabric.spec.table import read_table
from rlfabric.spec.tabular import External, TabularSpec


@dataclass(frozen=True, kw_only=True)
class Setting:
    """All that a spec says but for its learner's own keys. The environment is on chip or not."""

    spec: TabularSpec
    document: Document
    states: int
    actions: int
    rewards: Rewards
    value: Fixed
    problem: Problem | None = None
    environment: EnvironmentConfig | None = None
    own: OwnEnvironment | None = None
    plant: Plant | None = None
    source: Source = field(default_factory=Source)

    @property
    def visits(self) -> float:
        """That an average state gets in the run."""
        return self.spec.train.steps / self.states

    def learner_keywords(self) -> dict[str, Any]:
        """For any `LearnerConfig`."""
        hardware = self.spec.hardware
        # Each environment then sees its own last update, and with one there is nothing to wait for.
        turns = self.environment.interleave if self.environment else 1
        usual_lag = turns if turns > 1 else 0
        return {
            "states": self.states,
            "actions": self.actions,
            "value": self.value,
            "gamma": self.spec.agent.gamma,
            "rounding": hardware.rounding,
            "lag": usual_lag if hardware.lag is None else hardware.lag,
            "masked": bool(self.plant and self.plant.masked),
        }

    def initial_value(self, key: str) -> float:
        return formats.initial_value(key, self.spec, self.document, self.rewards, self.value)

    def design_keywords(
        self,
        name: str | None,
        learner: LearnerConfig,
        *,
        agent: dict[str, Any],
        hardware: dict[str, Any],
    ) -> dict[str, Any]:
        """For any `TabularDesign`. `agent` and `hardware` have the learner's derived keys."""
        config, filled = self._config(learner), filled_in(self.spec, self.document)
        check_tables(config.fields(), config.lanes, self.document.source)
        filled["agent"] |= agent
        filled["hardware"] |= {
            "value_bits": self.value.width,
            "fraction_bits": self.value.fraction,
            **hardware,
            "lag": learner.lag,
            **({"interleave": self.environment.interleave} if self.environment else {}),
        }
        custom = self.own and partial(CustomEnvironment, stage=self.own.stage)
        return {
            "name": name or (self.problem or self.source).name,
            "spec": filled,
            "config": config,
            "problem": self.problem,
            "plant": self.plant,
            "source": self.source,
            "code": self.own.code.files if self.own else self.source.code,
            **({"environment_gateware": custom} if custom else {}),
        }

    def _config(self, learner: LearnerConfig) -> ClosedLoopConfig | StreamConfig:
        run = {
            "learner": learner,
            "lanes": self.spec.hardware.lanes,
            **self.spec.train.model_dump(),
        }
        if self.environment:
            return ClosedLoopConfig(environment=self.environment, **run)
        assert self.plant
        return StreamConfig(
            reward_range=self.plant.reward_range,
            interface=self.plant.interface,
            interleave=self.spec.hardware.interleave or 1,
            **run,
        )


def read_setting(spec: TabularSpec, document: Document, *, interleave: int) -> Setting:
    """`interleave` is the default, which should fill the learner's pipeline."""
    if spec.env.external:
        return _stream(spec, spec.env.external, document)
    return _closed_loop(spec, document, interleave)


def _problem(spec: TabularSpec, document: Document) -> Problem:
    env = spec.env
    if env.table:
        where = document.where("env", "start")
        return read_table(document.path("env", "table"), start=env.start, where_start=where)

    from rlfabric.spec.gymnasium import read_gymnasium

    assert env.gymnasium
    return read_gymnasium(env.gymnasium, env.options, where=document.where("env", "gymnasium"))


def _own(spec: TabularSpec, document: Document) -> OwnEnvironment:
    own = document.once(
        "env", lambda: read_environment(read_code(document, "env", "custom"), spec.env.options)
    )
    if own.keywords["pins"] and spec.hardware.lanes > 1:
        where = document.where("hardware", "lanes")
        raise InputError(f"{where}: {own.code.name} asks for pins, which one lane alone can have")
    return own


def _closed_loop(spec: TabularSpec, document: Document, interleave: int) -> Setting:
    own = _own(spec, document) if spec.env.custom else None
    problem = own.problem if own else document.once("env", lambda: _problem(spec, document))
    mdp = problem.mdp
    rewards = own.rewards if own else Rewards(mdp.outcomes["reward"], mdp.outcomes["terminated"])
    # What is on the pins is one plant, and not several that take turns.
    interleave = spec.hardware.interleave or (1 if own and own.keywords["pins"] else interleave)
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
    return Setting(
        spec=spec,
        document=document,
        states=mdp.states,
        actions=mdp.actions,
        rewards=rewards,
        value=value,
        problem=problem,
        own=own,
        environment=(partial(CustomConfig, **own.keywords) if own else EnvironmentConfig)(
            mdp=mdp,
            value=value,
            interleave=interleave,
            max_steps=restart if time_limit is None else time_limit,
            time_limit=time_limit or None,
        ),
    )


def _stream(spec: TabularSpec, external: External, document: Document) -> Setting:
    interface = external.interface
    states = external.states or interface.states
    check_size(document.where("env", "external"), states=states, actions=external.actions)
    if spec.hardware.interleave and not (interface.channels or external.simulator):
        raise InputError(
            f"{document.where('hardware', 'interleave')}: is only for an environment on chip, "
            "channels or a simulator; set hardware.lag instead"
        )
    low, high = external.reward_range
    # Either end may be given at every step, or once at the end of an episode.
    rewards = Rewards(np.array([low, high] * 2), np.array([False, False, True, True]))
    where = document.where("env", "external", "reward_range")
    value = formats.value_format(spec, document, rewards, distance=0, locate_reward=lambda _: where)
    plant = Plant(
        names=tuple(channel.name for channel in interface.channels) or ("state",),
        actions=external.actions,
        reward_range=external.reward_range,
        states=external.states,
        interface=interface,
        masked=bool(external.masks),
    )
    source = Source.read(spec.env, plant, document)
    return Setting(
        spec=with_defaults(spec, source.defaults),
        document=document,
        plant=plant,
        source=source,
        states=states,
        actions=external.actions,
        rewards=rewards,
        value=value,
    )
