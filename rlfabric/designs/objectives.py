"""Multi-objective Q-learning as a design: rounds of preferences that trace a Pareto front."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from rlfabric.designs.design import Design, Reader, Report
from rlfabric.designs.q_learning import (
    QDesign,
    config_keywords,
    design_keywords,
    read_variation,
    usual_start,
)
from rlfabric.ground.errors import InputError
from rlfabric.ground.files import write_csv
from rlfabric.ground.progress import notify
from rlfabric.hdl.tabular.objectives import ObjectivesLearner
from rlfabric.models.layout import Array
from rlfabric.models.pareto import corner_weights, hypervolume, undominated
from rlfabric.models.planning import Planner
from rlfabric.models.tabular import defaults
from rlfabric.models.tabular.objectives import (
    MAX_OBJECTIVES,
    WEIGHT_BITS,
    ObjectivesConfig,
    Preference,
    bind,
    preference_of,
)
from rlfabric.spec.document import Document
from rlfabric.spec.schema import MAX_LANES
from rlfabric.spec.variations import ObjectivesSpec

_FINER_BITS = 6  # at a corner, the policies that a weighted sum must tell apart are nearly tied
_MARGIN = 0.1  # of the front's extent, from its worst corner to the default reference point


class ObjectivesDesign(QDesign):
    @property
    def learner(self) -> ObjectivesConfig:
        return cast(ObjectivesConfig, self.config.learner)

    @property
    def learnt_fields(self) -> Sequence[str]:
        return [*super().learnt_fields, *(field.name for field in self.learner.weights)]

    def report(self) -> Report:
        return FrontReport(self)

    def room_for(self, designs: Sequence[Self], document: Document) -> dict[str, Any]:
        raise InputError(
            f"{document.where('study')}: the lanes of {self.algorithm} differ in their "
            "preferences, and so take no study; list those in agent.preferences"
        )

    def preferring(self, preferences: Sequence[Preference]) -> Design:
        learner = replace(self.learner, preferences=preferences)
        return replace(self, config=replace(self.config, learner=learner, learnt=()))


@dataclass(frozen=True)
class _Found:
    preference: Preference
    values: list[float]
    policy: list[int]

    def as_json(self) -> dict[str, Any]:
        weights = [each / 2**WEIGHT_BITS for each in self.preference]
        return {"preference": weights, "values": self.values, "policy": self.policy}


class FrontReport(Report):
    """Each lane's greedy policy is scored exactly, on every objective."""

    def __init__(self, design: ObjectivesDesign) -> None:
        self._design, self._signals = design, design.learner.signals
        self._planner = cache(lambda n: Planner(self._signals.alone(n), design.learner.gamma))
        self._found: list[_Found] = []
        self._rounds = 1

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        """Only the end of a round matters."""

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        learner, start, policy = (
            self._design.learner,
            self._signals.indexed.start,
            read("q").argmax(axis=1),
        )
        preference = tuple(int(read(field.name)) for field in learner.weights)
        values = [float(start @ self._planner(n).evaluate(policy)) for n in range(len(preference))]
        self._found.append(found := _Found(preference, values, policy.tolist()))
        weights = found.as_json()["preference"]
        return {
            "episodes": int(read("episodes")),
            "saturations": int(read("saturations")),
            "gap": Planner(self._signals.weighted(weights), learner.gamma).gap(policy),
            "preference": weights,
            "objective_values": values,
            "policy": found.policy,
        }

    @property
    def _front(self) -> list[_Found]:
        kept = undominated(np.array([each.values for each in self._found]))
        return sorted((self._found[number] for number in kept), key=lambda each: each.values)

    @property
    def _vectors(self) -> Array:
        return np.array([each.values for each in self._front])

    def _untried(self) -> list[Preference]:
        wanted = self._design.spec["agent"].get("preferences") or corner_weights(self._vectors)
        tried = {each.preference for each in self._found}
        return [each for each in dict.fromkeys(map(preference_of, wanted)) if each not in tried]

    def next_round(self) -> Design | None:
        if not (untried := self._untried()):
            return None
        if self._rounds == self._design.spec["agent"]["rounds"]:
            notify(f"{len(untried)} preferences are left untried; raise agent.rounds or the lanes")
            return None
        self._rounds += 1
        return self._design.preferring(untried)

    def _reference(self) -> Array:
        if given := self._design.spec["agent"].get("reference_point"):
            return np.array(given)
        extent = np.ptp(self._vectors, axis=0)
        return np.asarray(self._vectors.min(axis=0) - _MARGIN * np.where(extent, extent, 1))

    def summary(self) -> dict[str, Any]:
        return {
            "objectives": list(self._signals.names),
            "front": [each.as_json() for each in self._front],
            "hypervolume": hypervolume(self._vectors, self._reference()),
            "reference_point": self._reference().tolist(),
            "rounds": self._rounds,
        }

    def save(self, folder: Path) -> dict[str, Path]:
        from rlfabric.designs.trade_plots import front_plot

        problem = self._design.problem
        assert problem
        names, front = self._signals.names, [each.as_json() for each in self._front]
        points = [(n, *each["values"], *each["preference"]) for n, each in enumerate(front)]
        header = "point", *names, *(f"weight_{name}" for name in names)
        actions = [
            (point, state, problem.action_names[action])
            for point, each in enumerate(front)
            for state, action in zip(problem.state_names, each["policy"], strict=True)
        ]
        drawn = self._design.title, names, self._vectors, self._reference()
        return {
            "front_plot": front_plot(folder / "front.png", *drawn),
            "front": write_csv(folder / "front.csv", header, points),
            "policy": write_csv(folder / "policy.csv", ("point", "state", "action"), actions),
        }


def read_objectives(name: str | None, document: Document) -> Design:
    spec, setting = read_variation(
        ObjectivesSpec,
        document,
        wanted="rewards",
        widen=lambda bits: min(bits + _FINER_BITS, defaults.MAX_VALUE_BITS),
    )
    signals = setting.problem and setting.problem.signals
    if not signals or len(signals.names) > MAX_OBJECTIVES:
        raise InputError(
            f"{document.where('env', 'table')}: must have from 2 to {MAX_OBJECTIVES} reward "
            "columns; name them like `reward_speed` and `reward_comfort`"
        )
    size, agent = len(signals.names), spec.agent
    lists = {"preferences": agent.preferences or [], "reference_point": [agent.reference_point]}
    for key in (key for key, rows in lists.items() if any(r and len(r) != size for r in rows)):
        where = document.where("agent", key)
        raise InputError(f"{where}: must have a number for each of {', '.join(signals.names)}")
    learner = ObjectivesConfig(
        **config_keywords(spec, setting, usual_start(spec, setting)),
        signals=signals,
        preferences=[*map(preference_of, agent.preferences or _first_weights(size))],
    )
    keywords = design_keywords(name, setting, learner)
    return ObjectivesDesign(**keywords, learner_model=bind, learner_gateware=ObjectivesLearner)


def _first_weights(size: int) -> Array:
    """Each objective alone, and then the same random weights in every run."""
    return np.vstack([np.eye(size), np.random.default_rng(0).dirichlet(np.ones(size), MAX_LANES)])
