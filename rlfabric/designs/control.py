"""Agents for continuous observations as designs: from a spec, with its defaults, to a config."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from rlfabric.designs.bundled import BUNDLED, Bundled
from rlfabric.designs.design import Design, Exchange, Host, Reader, Report, check_tables
from rlfabric.designs.host import HostLoop
from rlfabric.designs.plant import PlantDesign, Source
from rlfabric.ground.errors import InputError
from rlfabric.hdl.control.kernels import Agent, ClosedLoopKernel, StreamKernel
from rlfabric.hdl.kernel import Kernel
from rlfabric.models.control.actor import ActorAlone
from rlfabric.models.control.config import (
    AgentConfig,
    ClosedLoopConfig,
    ControlConfig,
    EnvironmentConfig,
)
from rlfabric.models.control.kernels import (
    AgentModel,
    ClosedLoopModel,
    Stepper,
    StreamModel,
    answers,
)
from rlfabric.models.control.stream import StreamConfig
from rlfabric.models.control.transition import (
    OBSERVATION,
    REWARD,
    SPAN,
    Shaping,
    encode,
    observation_layout,
)
from rlfabric.models.layout import Array, record
from rlfabric.models.model import Model
from rlfabric.models.reference import StreamReference
from rlfabric.spec import shaping as shapings
from rlfabric.spec.control import MAX_EPISODE_STEPS, SCALING_KEYS, ControlEnv, ControlSpec
from rlfabric.spec.document import Document
from rlfabric.spec.gradient import completed, filled_in
from rlfabric.spec.plant import Plant
from rlfabric.spec.pool import Policy
from rlfabric.spec.problem import EVALUATION_STEPS
from rlfabric.spec.schema import validate, with_defaults
from rlfabric.spec.task import Task, read_task
from rlfabric.spec.weights import Scaling


@dataclass(frozen=True, kw_only=True)
class Method:
    """An algorithm for continuous observations. Each part takes its own kind of config."""

    name: str
    family: str  # in the survey
    schema: type[ControlSpec]
    # Spec sections, from the bundled task's name or None, and the number of observations.
    defaults: Callable[[str | None, int], Mapping[str, Mapping[str, Any]]]
    # From the spec, its document, and the keywords of an `AgentConfig`.
    configure: Callable[[Any, Document, dict[str, Any]], AgentConfig]
    model: AgentModel
    gateware: Callable[[Any], Agent]
    greedy: Callable[[Any, Reader], Stepper]  # answers as the design does when it does not explore
    actor_config: type[ActorAlone]
    actor_gateware: Callable[[Any], Agent]
    reference: Callable[..., StreamReference]  # from the config, `seed` and `steps`


@dataclass(frozen=True, kw_only=True, eq=False)
class ControlDesign(PlantDesign):
    config: ControlConfig
    method: Method
    shaping: Shaping
    task: Task | None
    bundled: Bundled | None  # if the environment is on chip

    def classes(self) -> dict[str, str]:
        problem = {"problem": self.task.name} if self.task else {}
        return super().classes() | {"family": self.method.family, **problem}

    def model(self, lane: int) -> Model:
        if self.bundled and isinstance(self.config, ClosedLoopConfig):
            return ClosedLoopModel(self.config, lane, self.method.model, self.bundled.model)
        assert isinstance(self.config, StreamConfig)
        return StreamModel(self.config, lane, self.method.model)

    def kernel(self, *, physical: bool) -> Kernel:
        config, agent = self.config, self.method.gateware(self.config.agent)
        if self.bundled and isinstance(config, ClosedLoopConfig):
            environment = self.bundled.gateware(config.environment, config.agent)
            return ClosedLoopKernel(config, agent, environment)
        assert isinstance(config, StreamConfig)
        return StreamKernel(config, agent)

    def host(self, lane: int) -> Host | None:
        if self.bundled or not self.task:
            return super().host(lane)
        loop = self.host_loop(lane)

        def run(exchange: Exchange, steps: int) -> Array:
            return loop.run(lambda rows: np.asarray(exchange(encode(rows)))["action"], steps)

        return run

    def host_loop(self, lane: int) -> HostLoop:
        assert self.task
        return HostLoop(
            self.task,
            self.shaping,
            interleave=self.config.agent.interleave,
            max_steps=self.spec["env"]["max_steps"],
            seed=self.config.seed + lane,
        )

    def report(self) -> Report:
        from rlfabric.designs.control_report import ControlReport

        return self.scored_in_simulator(ControlReport(self, compare=False))

    def compared_report(self) -> Report:
        from rlfabric.designs.control_report import ControlReport

        if not self.task:
            raise InputError("the reference needs an environment to learn; set env.gymnasium")
        if isinstance(self.config.agent, ActorAlone):
            raise InputError("the reference learns, and this design does not; drop --reference")
        return ControlReport(self, compare=True)

    def room_for(self, designs: Sequence[Self], document: Document) -> dict[str, Any]:
        """The shaping for the longest horizon keeps every lane's returns in range."""
        longest = max(designs, key=lambda design: design.config.agent.gamma).shaping
        if all(design.shaping == longest for design in designs):
            return {}
        return {f"env.{key}": value for key, value in _as_keys(longest).items()}

    @property
    def scaling(self) -> Scaling:
        return _scaling(self.shaping)

    @property
    def turns(self) -> int:
        return self.config.agent.interleave

    @property
    def learnt_fields(self) -> Sequence[str]:
        return list(self.config.agent.weights)

    def without_learning(self) -> Design:
        config, method = self.config, self.method
        actor = method.actor_config.of(config.agent)
        learnt = tuple({name: each[name] for name in actor.weights} for each in config.learnt)
        acting = replace(
            method,
            model=lambda agent, model, trace: method.greedy(agent, model.state.__getitem__),
            gateware=method.actor_gateware,
        )
        return replace(self, config=replace(config, agent=actor, learnt=learnt), method=acting)

    def inputs(self, steps: Array) -> Array:
        assert self.plant
        seen = steps["observation"]
        columns = {name: steps[name] for name in steps.dtype.names or ()} | self.plant.codes(seen)
        rewards = self.shaping.reward(steps["reward"], steps["terminated"])
        scaled = 0 * seen if self.plant.interface.channels else self.shaping.observation(seen)
        for what, values, form, key in (
            ("an observation", scaled, OBSERVATION, "observation_scale"),
            ("a reward", rewards, REWARD, "reward_scale"),
        ):
            if not (np.abs(values) <= -form.lowest).all():
                raise InputError(
                    f"{what} is NaN, or out of range once scaled ({form}); lower env.{key}"
                )
        columns |= self._observations(scaled) | {"reward": REWARD.encode(rewards)}
        layout = self.config.input or self.config.agent.transition
        return record(layout, **{name: columns[name] for name in layout})

    def greedy(self, read: Reader) -> Callable[[Array], Array]:
        config = self.config
        assert isinstance(config, StreamConfig)
        actor = self.method.greedy(config.agent, read)
        return lambda inputs: answers(actor, config.transitions(inputs))

    def greedy_on_scaled(self, read: Reader) -> Policy:
        actor, layout = self.method.greedy(self.config.agent, read), self.config.agent.transition
        return lambda scaled: answers(actor, record(layout, **self._observations(scaled)))

    def _observations(self, scaled: Array) -> dict[str, Array]:
        names = observation_layout(self.config.agent.observations)
        return dict(zip(names, OBSERVATION.encode(scaled).T, strict=True))


def read_control(method: Method, name: str | None, document: Document) -> Design:
    spec = validate(method.schema, document)
    env, task, known = spec.env, None, None
    if env.gymnasium:
        task = read_task(env.gymnasium, env.options, where=document.where("env", "gymnasium"))
        known = BUNDLED.get(task.entry_point or "")
    plant = _plant(env, task)
    observations, source = len(plant.names), Source.read(env, plant, document)
    spec = with_defaults(spec, method.defaults(known.name if known else None, observations))
    spec = with_defaults(spec, source.defaults)
    if plant.interface.channels:
        spec = with_defaults(spec, {"hardware": {"interleave": 1}})
    if task:
        spec = with_defaults(spec, {"env": _task_defaults(task, known, spec, document)})
    shaping = _shaping(spec, task, known, observations, document)
    stated = _as_keys(shaping) | dict.fromkeys(SCALING_KEYS if plant.interface.channels else ())
    spec = spec.model_copy(update={"env": spec.env.model_copy(update=stated)})

    keywords = spec.agent.shared() | {
        "observations": observations,
        "actions": plant.actions,
        "interleave": spec.hardware.interleave,
        "masked": plant.masked,
        "overridden": plant.overridden,
    }
    agent = method.configure(spec, document, keywords)
    run = {"lanes": spec.hardware.lanes, **spec.train.model_dump()}
    check_tables(agent.fields(), spec.hardware.lanes, document.source)
    agent = completed(agent, spec.agent, spec.hardware, document, _scaling(shaping))
    bundled = known if spec.env.on_chip else None
    config: ControlConfig = StreamConfig(agent=agent, interface=plant.interface, **run)
    if bundled:
        environment = _environment(bundled, spec, shaping, document)
        config = ClosedLoopConfig(agent=agent, environment=environment, **run)
    return ControlDesign(
        name=name or (task or source).name,
        algorithm=method.name,
        spec=filled_in(spec, document),
        config=config,
        method=method,
        shaping=shaping,
        task=task,
        bundled=bundled,
        plant=plant,
        source=source,
        code=source.code,
    )


def _plant(env: ControlEnv, task: Task | None) -> Plant:
    """Its rewards are checked once they are shaped."""
    if task:
        names = tuple(observation_layout(len(task.low)))
        return Plant(names=names, actions=task.actions, overridden=False)
    assert env.external
    interface = env.external.interface
    channels = tuple(channel.name for channel in interface.channels)
    return Plant(
        names=channels or tuple(observation_layout(env.external.observations or 0)),
        actions=env.external.actions,
        interface=interface,
        masked=bool(env.external.masks),
        overridden=env.external.overridden,
    )


def _task_defaults(
    task: Task, known: Bundled | None, spec: ControlSpec, document: Document
) -> dict[str, Any]:
    if spec.env.on_chip and not known:
        names = " and ".join(each.name for each in BUNDLED.values())
        raise InputError(
            f"{document.where('env', 'on_chip')}: only {names} have gateware, and only with no "
            "options; remove the key to run the environment on the host"
        )
    if spec.env.max_steps is None and (task.time_limit or 0) > MAX_EPISODE_STEPS:
        raise InputError(
            f"{task.where}: a time limit of {task.time_limit:,} steps is past the limit of "
            f"{MAX_EPISODE_STEPS:,}; set env.max_steps"
        )
    return {
        "on_chip": bool(known),
        "max_steps": task.time_limit or EVALUATION_STEPS,
        "solved_at": task.threshold,
    }


def _shaping(
    spec: ControlSpec,
    task: Task | None,
    known: Bundled | None,
    observations: int,
    document: Document,
) -> Shaping:
    env, defaults = spec.env, known.shaping if known else shapings.NEUTRAL
    if task and not known and any(getattr(env, key) is None for key in shapings.KEYS):
        defaults = shapings.derived_shaping(task, env, spec.agent.gamma, env.max_steps or 0)
    if env.external and (channels := env.external.interface.channels):
        defaults = {
            **defaults,
            "observation_offset": [(each.low + each.high) / 2 for each in channels],
            "observation_scale": [2 * SPAN / (each.high - each.low) for each in channels],
        }
    return shapings.read_shaping(env, defaults, observations, document)


def _environment(
    bundled: Bundled, spec: ControlSpec, shaping: Shaping, document: Document
) -> EnvironmentConfig:
    try:
        return bundled.configure(
            interleave=spec.hardware.interleave, max_steps=spec.env.max_steps, shaping=shaping
        )
    except ValueError as error:
        raise InputError(
            f"{document.where('env')}: {error}; change it, or set env.on_chip to false"
        ) from None


def _as_keys(shaping: Shaping) -> dict[str, Any]:
    return {key: np.asarray(value).tolist() for key, value in asdict(shaping).items()}


def _scaling(shaping: Shaping) -> Scaling:
    return {key: getattr(shaping, key) for key in SCALING_KEYS}
