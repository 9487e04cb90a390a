"""Value iteration as a design."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from math import ceil, log2
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter

from rlfabric.designs.design import Curves, Design, Reader, Report, check_tables
from rlfabric.designs.learning import SOLVED_GAP, write_curves, write_policy
from rlfabric.designs.readout import Learnt
from rlfabric.designs.tabular_setting import read_problem
from rlfabric.ground.errors import InputError
from rlfabric.ground.progress import notify
from rlfabric.hdl.value_iteration import PlannerKernel
from rlfabric.models.config import MAX_STEPS
from rlfabric.models.fixed import Fixed
from rlfabric.models.layout import Array
from rlfabric.models.planning import Planner
from rlfabric.models.tabular.defaults import Rewards
from rlfabric.models.value_iteration import MAX_VALUE_BITS, SETTLING, PlannerConfig, PlannerModel
from rlfabric.spec import formats
from rlfabric.spec.document import Document
from rlfabric.spec.gradient import filled_in
from rlfabric.spec.problem import EVALUATION_STEPS, Problem
from rlfabric.spec.schema import validate, with_defaults
from rlfabric.spec.variations import PlannerSpec

_USUAL_BITS = 31  # the most that two hard multipliers take
_NOISE_BITS = 8  # that the default tolerance leaves uncertain
_ROUNDING = 4  # more units than a sweep's rounding adds to the residual
_HISTORY = TypeAdapter(list[Curves])


@dataclass(frozen=True, kw_only=True, eq=False)
class PlannerDesign(Design):
    config: PlannerConfig
    problem: Problem

    def classes(self) -> dict[str, str]:
        mdp = self.problem.mdp
        return super().classes() | {
            "family": "model-based",
            "problem": f"{mdp.states} states x {mdp.actions} actions",
            "number_format": f"{self.value_format.width} bit fixed",
        }

    @property
    def value_format(self) -> Fixed:
        return self.config.value

    def model(self, lane: int) -> PlannerModel:
        return PlannerModel(self.config, lane)

    def kernel(self, *, physical: bool) -> PlannerKernel:
        return PlannerKernel(self.config)

    def report(self) -> Report:
        return PlanReport(self)

    def room_for(self, designs: Sequence[Self], document: Document) -> dict[str, Any]:
        configs = [design.config for design in designs]
        steps = max(config.steps for config in configs)
        return formats.room_for(configs, document) | {"train.steps": steps}


class PlanReport(Report):
    def __init__(self, design: PlannerDesign) -> None:
        self._design, lanes = design, range(design.config.lanes)
        self._planner = cache(partial(Planner, design.problem.mdp))
        self._curves: list[Curves] = [{"residual": {}} for _ in lanes]
        self._converged = [False for _ in lanes]
        self._plans: list[Learnt] = []

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        self._converged[lane] = bool(read("converged"))
        residual = self._design.value_format.decode(read("residual"))
        self._curves[lane]["residual"][steps] = float(residual)

    @property
    def is_over(self) -> bool:
        return all(self._converged)

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        config, problem = self._design.config.of_lane(lane), self._design.problem
        plan, sweeps = read("plan")[: problem.mdp.states], int(read("sweeps"))
        policy, values = plan["action"], config.value.decode(plan["value"])
        marked = np.eye(problem.mdp.actions)[policy]
        self._plans.append(Learnt(values=values, preferences=marked, preference_name="Planned"))
        gap, converged = self._planner(config.gamma).gap(policy), bool(read("converged"))
        if not converged:
            notify(f"Lane {lane} has not converged; raise train.steps or agent.tolerance")
        solved = converged and gap is not None and gap <= SOLVED_GAP
        limit = self._design.spec["env"].get("max_steps", problem.max_steps) or EVALUATION_STEPS
        return {
            "saturations": int(read("saturations")),
            "policy": policy.tolist(),
            "values": values.tolist(),
            "gap": gap,
            "mean_return": float(problem.play(policy, limit, config.seed + lane).mean()),
            "steps_to_solve": sweeps * config.sweep_steps if solved else None,
            "converged": converged,
            "sweeps": sweeps,
            "residual": float(config.value.decode(read("residual"))),
        }

    def history(self) -> Any:
        return _HISTORY.dump_python(self._curves, mode="json")

    def restore(self, history: Any) -> None:
        self._curves = _HISTORY.validate_python(history)

    def save(self, folder: Path) -> dict[str, Path]:
        files = write_policy(folder, self._design.title, self._design.problem, self._plans[0])
        return files | {"curve": write_curves(folder / "curve.csv", self._curves)}


def read_planner(name: str | None, document: Document) -> Design:
    spec = validate(PlannerSpec, document)
    if not (spec.env.table or spec.env.gymnasium):
        raise InputError(f"{document.where('env')}: planning needs `table` or `gymnasium`")
    problem = read_problem(spec.env, document)
    mdp, gamma = problem.mdp, spec.agent.gamma
    value = formats.value_format(
        spec,
        document,
        Rewards(mdp.outcomes["reward"], mdp.outcomes["terminated"]),
        distance=mdp.steps_to_reward(),
        locate_reward=problem.locate_reward,
        widen=lambda bits: min(max(bits + _NOISE_BITS, _USUAL_BITS), MAX_VALUE_BITS),
    )
    # By then, the first values have faded to less than the rounding.
    sweeps = 2 + ceil(value.width / -log2(max(gamma, 0.5)))
    room = _room(spec, problem, document)
    gamma_bits = formats.gamma_bits(gamma, spec.hardware.gamma_bits, document)
    derived: dict[str, dict[str, Any]] = {
        "agent": {"tolerance": _ROUNDING * value.resolution / (1 - gamma)},
        "hardware": {
            "value_bits": value.width,
            "fraction_bits": value.fraction,
            "gamma_bits": gamma_bits,
            **room,
        },
        "train": {"steps": min(sweeps * (len(mdp.outcomes) + SETTLING), MAX_STEPS)},
    }
    spec = with_defaults(spec, derived)
    config = PlannerConfig(
        mdp=mdp,
        value=value,
        gamma_bits=gamma_bits,
        lanes=spec.hardware.lanes,
        **spec.agent.model_dump(exclude={"algorithm"}),
        **spec.train.model_dump(),
        **dict[str, Any](room),
    )
    check_tables(config.fields(), config.lanes, document.source)
    return PlannerDesign(
        name=name or problem.name,
        algorithm=spec.agent.algorithm,
        spec=filled_in(spec, document),
        config=config,
        problem=problem,
    )


def _room(spec: PlannerSpec, problem: Problem, document: Document) -> dict[str, int]:
    mdp, room = problem.mdp, {}
    sizes = {"states": mdp.states, "actions": mdp.actions, "outcomes": len(mdp.outcomes)}
    for key, size in sizes.items():
        needed = max(1 << (size - 1).bit_length(), 2)
        room[key] = getattr(spec.hardware, key) or needed
        if room[key] < needed:
            raise InputError(
                f"{document.where('hardware', key)}: {room[key]:,} is too few for the "
                f"{size:,} {key} of {problem.name}; use {needed:,} or more"
            )
    return room
