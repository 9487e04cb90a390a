"""How well a tabular learner did: its curve, its policy, and that policy's exact worth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from rlfabric.designs.design import Reader, Report
from rlfabric.ground.files import write_csv
from rlfabric.ground.progress import notify
from rlfabric.models.counters import EVENTS
from rlfabric.models.layout import Array
from rlfabric.models.planning import Planner
from rlfabric.models.tabular.config import ClosedLoopConfig, TabularConfig
from rlfabric.spec.problem import EVALUATION_STEPS, Problem

_SCORED_POINTS = 64
_STEPS_PER_ENTRY_READ = 20  # keeps reading the table from outweighing the training
_CURVES = "gap", "greedy_return", "exploring_return"


def write_curves(path: Path, lanes: Sequence[Mapping[str, Mapping[int, float]]]) -> Path:
    """Each lane has the same curves, by name, and each curve has values by step."""
    points = [
        (lane, steps, *(curve.get(steps) for curve in each.values()))
        for lane, each in enumerate(lanes)
        for steps in sorted({steps for curve in each.values() for steps in curve})
    ]
    return write_csv(path, ("lane", "steps", *lanes[0]), points)


@dataclass
class _Lane:
    episodes: int = 0
    reward_sum: int = 0  # as last read
    unclaimed: float = 0  # reward since an episode last ended
    curves: dict[str, dict[int, float]] = field(default_factory=lambda: {n: {} for n in _CURVES})


class LearningReport(Report):
    """For a learner whose environment is unknown, so that its policy cannot be scored."""

    def __init__(self, config: TabularConfig) -> None:
        self._config = config
        self._lanes = [_Lane() for _ in range(config.lanes)]

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        learner, seen = self._config.learner, self._lanes[lane]
        reward_sum, half = int(read("reward_sum")), -learner.reward_sum.lowest
        reward = (reward_sum - seen.reward_sum + half) % (2 * half) - half
        episodes = (int(read("episodes")) - seen.episodes) & EVENTS.highest
        seen.reward_sum = reward_sum
        seen.episodes += episodes
        seen.unclaimed += reward * learner.value.resolution
        if episodes:
            seen.curves["exploring_return"][steps] = seen.unclaimed / episodes
            seen.unclaimed = 0

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        q, saturations = self._config.learner.value.decode(read("q")), int(read("saturations"))
        if saturations:
            notify(f"Lane {lane} clipped {saturations:,} targets to fit the number format")
        return {
            "episodes": self._lanes[lane].episodes,
            "saturations": saturations,
            "policy": q.argmax(axis=1).tolist(),
            "q": q.tolist(),
        }


class ScoredReport(LearningReport):
    """Also scores the greedy policy against the problem, as it is learnt and at the end."""

    def __init__(self, config: ClosedLoopConfig, problem: Problem, title: str) -> None:
        super().__init__(config)
        self._problem, self._title = problem, title
        self._planner = Planner(problem.mdp, config.learner.gamma)
        self._time_limit = config.environment.time_limit or EVALUATION_STEPS
        entries = config.learner.states * config.learner.actions
        self._spacing = max(config.steps // _SCORED_POINTS, _STEPS_PER_ENTRY_READ * entries)
        self._worth = lru_cache(_SCORED_POINTS)(self._exact_worth)
        self._first_q: Array = np.zeros(0)

    def _exact_worth(self, actions: tuple[int, ...]) -> tuple[float | None, float]:
        policy = np.array(actions)
        return self._planner.gap(policy), self._planner.expected_return(policy, self._time_limit)

    def _score(self, lane: int, steps: int, policy: list[int]) -> float | None:
        curves = self._lanes[lane].curves
        gap, curves["greedy_return"][steps] = self._worth(tuple(policy))
        if gap is not None:
            curves["gap"][steps] = gap
        return gap

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        super().observe(lane, steps, read, outputs)
        if steps - max(self._lanes[lane].curves["greedy_return"], default=0) >= self._spacing:
            self._score(lane, steps, read("q").argmax(axis=1).tolist())

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        result = super().finish(lane, read)
        if lane == 0:
            self._first_q = np.array(result["q"])
        policy, seed = result["policy"], self._config.seed + lane
        returns = self._problem.play(np.array(policy), self._time_limit, seed)
        gap = self._score(lane, int(read("steps")), policy)
        return result | {"gap": gap, "mean_return": float(returns.mean())}

    def save(self, folder: Path) -> dict[str, Path]:
        from rlfabric.designs import plots

        problem, q, curves = self._problem, self._first_q, [lane.curves for lane in self._lanes]
        policy = [
            (state, problem.action_names[row.argmax()], row.max())
            for state, row in zip(problem.state_names, q, strict=True)
        ]
        return {
            "curve_plot": plots.learning_curve(folder / "curve.png", self._title, curves),
            "policy_plot": plots.policy(folder / "policy.png", self._title, problem, q),
            "curve": write_curves(folder / "curve.csv", curves),
            "policy": write_csv(folder / "policy.csv", ("state", "action", "value"), policy),
        }
