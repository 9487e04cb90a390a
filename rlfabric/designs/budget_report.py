"""How a constrained learner did: what it earned and spent, beside the linear program's optimum."""

from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from rlfabric.designs.design import CurvesReport, Reader
from rlfabric.designs.learning import write_curves
from rlfabric.ground.files import write_csv
from rlfabric.ground.progress import notify
from rlfabric.models.budget import Accountant, Worth
from rlfabric.models.layout import Array
from rlfabric.models.tabular.config import ClosedLoopConfig
from rlfabric.models.tabular.constrained import PRICE_FRACTION, UNDISCOUNTED, ConstrainedConfig
from rlfabric.spec.problem import Problem

_CURVES = "multiplier", "greedy_value", "greedy_cost"
_TOLERATED_EXCESS = 0.05


class BudgetReport(CurvesReport):
    def __init__(self, config: ClosedLoopConfig, problem: Problem, title: str) -> None:
        assert problem.signals
        self._config, self._problem, self._title = config, problem, title
        self._accountant = cache(partial(Accountant, problem.signals))
        super().__init__(config.lanes, *_CURVES)
        self._results: list[dict[str, Any]] = []

    def _learner(self, lane: int) -> ConstrainedConfig:
        return cast(ConstrainedConfig, self._config.of_lane(lane).learner)

    def _greedy(self, lane: int, read: Reader) -> Array:
        price = read("multiplier") >> self._learner(lane).guard_bits
        return np.asarray(((read("q") << PRICE_FRACTION) - price * read("q_cost")).argmax(axis=1))

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        learner = self._learner(lane)
        worth = self._accountant(learner.gamma).of_actions(self._greedy(lane, read))
        price = float(learner.multiplier.decode(read("multiplier")))
        for name, value in zip(_CURVES, (price, *worth), strict=True):
            self._curves[lane][name][steps] = value

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        """The mixture takes each action as often as the learner did, or else the greedy one."""
        learner, visits, greedy = self._learner(lane), read("visits"), self._greedy(lane, read)
        accountant, episodes = self._accountant(learner.gamma), int(read("visited_episodes"))
        counts = np.where(
            visits.any(axis=1, keepdims=True), visits, np.eye(learner.actions)[greedy]
        )
        chances = counts / counts.sum(axis=1, keepdims=True)
        optimum, mixture = accountant.optimum(learner.budget), accountant.of_policy(chances)
        behaviour = accountant.of_occupancy(visits / UNDISCOUNTED / episodes) if episodes else None
        _warn(learner.budget, accountant.least_cost, optimum, mixture)
        worths = {
            "mixture": mixture,
            "behaviour": behaviour,
            "greedy": accountant.of_actions(greedy),
            "optimum": optimum,
            "unconstrained": accountant.unconstrained,
        }
        result = {
            "episodes": int(read("episodes")),
            "saturations": int(read("saturations")),
            "policy": chances.tolist(),
            "q": learner.value.decode(read("q")).tolist(),
            "gap": _gap(optimum, mixture),
            "budget": learner.budget,
            "feasible": optimum is not None,
            "least_cost": accountant.least_cost,
            "multiplier": float(learner.multiplier.decode(read("multiplier"))),
            **{name: worth and worth._asdict() for name, worth in worths.items()},
        }
        self._results.append(result)
        return result

    def save(self, folder: Path) -> dict[str, Path]:
        from rlfabric.designs.trade_plots import budget_plot

        problem, accountant = self._problem, self._accountant(self._learner(0).gamma)
        rows = [
            (state, action, chance)
            for state, chances in zip(problem.state_names, self._results[0]["policy"], strict=True)
            for action, chance in zip(problem.action_names, chances, strict=True)
            if chance
        ]
        drawn = self._title, accountant, self._results, self._curves[0]
        return {
            "budget_plot": budget_plot(folder / "budget.png", *drawn),
            "curve": write_curves(folder / "curve.csv", self._curves),
            "policy": write_csv(folder / "policy.csv", ("state", "action", "probability"), rows),
        }


def _gap(optimum: Worth | None, mixture: Worth) -> float | None:
    """It is below 0 for a mixture that gains by passing the budget."""
    if optimum is None or not optimum.value:
        return None
    return (optimum.value - mixture.value) / abs(optimum.value)


def _warn(budget: float, least_cost: float, optimum: Worth | None, mixture: Worth) -> None:
    if optimum is None:
        notify(f"The budget of {budget:g} is infeasible: no policy costs under {least_cost:.4g}")
    elif mixture.cost > budget + _TOLERATED_EXCESS * abs(budget):
        notify(
            f"The policy costs {mixture.cost:.4g}, past the budget of {budget:g}; lower "
            "agent.epsilon, since exploring has its cost, or train for more steps"
        )
