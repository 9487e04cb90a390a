"""Learners with one Q table as designs: from a spec, with its defaults, to a config."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from rlfabric.designs.design import Design, Reader
from rlfabric.designs.readout import Learnt, Readout
from rlfabric.designs.tabular import TabularDesign
from rlfabric.designs.tabular_setting import Setting, read_setting
from rlfabric.ground.errors import InputError
from rlfabric.ground.progress import notify
from rlfabric.hdl.tabular.learner import QLearner
from rlfabric.hdl.tabular.rules import RuleStage
from rlfabric.models.fixed import Fixed
from rlfabric.models.generator import WORD
from rlfabric.models.layout import Array
from rlfabric.models.model import Lanes
from rlfabric.models.switches import SWITCHES
from rlfabric.models.tabular import defaults
from rlfabric.models.tabular.learner import bind
from rlfabric.models.tabular.merge import MergedLanes
from rlfabric.models.tabular.q_config import QConfig
from rlfabric.models.tabular.rules import Rule
from rlfabric.models.tabular.schedule import Schedule
from rlfabric.spec import formats
from rlfabric.spec.document import Document
from rlfabric.spec.lattice import entropy_lattice
from rlfabric.spec.own_code import read_code
from rlfabric.spec.own_rule import read_rule
from rlfabric.spec.schema import validate
from rlfabric.spec.tabular import QSpec

_SINGLE_PORT = "single-port"


class QReadout(Readout):
    def __init__(self, value: Fixed) -> None:
        self._value = value

    def preferences(self, read: Reader) -> Array:
        return read("q")

    def finish(self, lane: int, read: Reader) -> tuple[Learnt, dict[str, Any]]:
        q, saturations = self._value.decode(read("q")), int(read("saturations"))
        if saturations:
            notify(f"Lane {lane} clipped {saturations:,} targets to fit the number format")
        learnt = Learnt(values=q.max(axis=1), preferences=q, preference_name="Learnt value")
        return learnt, {"saturations": saturations, "q": q.tolist()}


class QDesign(TabularDesign):
    def readout(self) -> Readout:
        return QReadout(self.value_format)

    @property
    def learnt_fields(self) -> Sequence[str]:
        return ("q",)

    def models(self) -> Lanes:
        lanes = super().models()
        return MergedLanes(lanes.models) if self.config.swept else lanes

    def fallbacks(self) -> Iterable[dict[str, Any]]:
        return [] if self.config.swept else [{"hardware.memory": _SINGLE_PORT}]

    def one_lane(self) -> Design:
        """It has nothing to merge with."""
        learner = replace(cast(QConfig, self.config.learner), merge_every=None)
        return replace(self, config=replace(self.config, lanes=1, learner=learner, variants=()))


def _check_merging(spec: QSpec, document: Document) -> None:
    hardware = spec.hardware
    for clashes, why in (
        (spec.env.external, "is only for an environment on chip, not env.external; remove it"),
        (hardware.lanes == 1, "needs at least 2 lanes; set hardware.lanes, or remove it"),
        (hardware.entropy, "does not go with a lattice in hardware.entropy; remove one of them"),
        (
            hardware.memory == _SINGLE_PORT,
            "does not go with single-port memory; remove one of them",
        ),
    ):
        if hardware.merge_every and clashes:
            raise InputError(f"{document.where('hardware', 'merge_every')}: {why}")


def read_tabular(rule: Rule, stage: RuleStage, name: str | None, document: Document) -> Design:
    spec, setting = _read(document)
    if spec.agent.options:
        raise InputError(f"{document.where('agent', 'options')}: are only for a rule of your own")
    return _design(rule, stage, name, spec, setting)


def read_own_rule(name: str | None, document: Document) -> Design:
    code, (spec, setting) = read_code(document, "agent", "algorithm"), _read(document)
    options = spec.agent.options or {}
    rule, stage = read_rule(code, options, actions=setting.actions, value=setting.value.bits)
    design = _design(rule, stage, name, spec, setting)
    return replace(design, code=(*design.code, *code.files))


def _read(document: Document) -> tuple[QSpec, Setting]:
    spec = validate(QSpec, document)
    _check_merging(spec, document)
    return spec, read_setting(spec, document, interleave=defaults.INTERLEAVE)


def _switches(spec: QSpec, setting: Setting) -> dict[str, bool] | None:
    """They cost a little, so a learner that meets no real plant has them only if it asks."""
    given = {each.name: getattr(spec.agent, each.name) for each in SWITCHES}
    in_the_world = not setting.environment or setting.environment.pins
    if not in_the_world and set(given.values()) == {None}:
        return None
    return {name: value is not False for name, value in given.items()}


def _design(
    rule: Rule, stage: RuleStage, name: str | None, spec: QSpec, setting: Setting
) -> Design:
    agent, document = spec.agent, setting.document
    initial_q, usual = defaults.start(
        visits=setting.spec.train.steps / (setting.states * setting.actions),
        gamma=agent.gamma,
        on_policy=rule.on_policy,
        merged=bool(spec.hardware.merge_every),
        highest=setting.initial_value("initial_q"),
    )
    learner = QConfig(
        **setting.learner_keywords(),
        rule=rule,
        switches=_switches(spec, setting),
        single_port=spec.hardware.memory == _SINGLE_PORT,
        merge_every=spec.hardware.merge_every,
        initial_q=initial_q if agent.initial_q is None else agent.initial_q,
        gamma_bits=formats.gamma_bits(spec, document),
        lattice=entropy_lattice(spec.hardware.entropy, document, width=WORD.width),
        schedule=Schedule(agent.alpha or usual.alphas, agent.epsilon or usual.epsilons),
    )
    derived = {
        "alpha": list(learner.schedule.alphas),
        "epsilon": list(learner.schedule.epsilons),
        "initial_q": learner.initial_q,
    }
    return QDesign(
        **setting.design_keywords(
            name, learner, agent=derived, hardware={"gamma_bits": learner.gamma_bits}
        ),
        algorithm=rule.name,
        learner_model=bind,
        learner_gateware=partial(QLearner, rule=stage),
    )
