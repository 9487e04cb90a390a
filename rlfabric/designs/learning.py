"""How well a tabular learner did: its curve, its policy, and that policy's exact worth."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rlfabric.designs.design import Reader, Report
from rlfabric.ground.files import write_csv
from rlfabric.ground.progress import notify
from rlfabric.models.layout import Array
from rlfabric.models.planning import Planner
from rlfabric.models.tabular.config import EVENTS, ClosedLoopConfig, TabularConfig
from rlfabric.spec.problem import EVALUATION_STEPS, Problem

_GAP_POINTS = 64
_STEPS_PER_ENTRY_READ = 20  # keeps reading the table from outweighing the training


@dataclass
class _Totals:
    steps: int = 0
    episodes: int = 0
    reward_sum: int = 0


class LearningReport(Report):
    def __init__(self, title: str, config: TabularConfig, problem: Problem | None) -> None:
        self._title, self._config, self._problem = title, config, problem
        self._planner = Planner(problem.mdp, config.learner.gamma) if problem else None
        lanes = range(config.lanes)
        self._totals = [_Totals() for _ in lanes]
        self._episodes, self._unclaimed = [0 for _ in lanes], [0.0 for _ in lanes]
        self._returns: list[dict[int, float]] = [{} for _ in lanes]
        self._gaps: list[dict[int, float | None]] = [{} for _ in lanes]
        self._q: dict[int, Array] = {}

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        learner, before = self._config.learner, self._totals[lane]
        now = self._totals[lane] = _Totals(steps, int(read("episodes")), int(read("reward_sum")))
        episodes = (now.episodes - before.episodes) & EVENTS.highest
        half = -learner.reward_sum.lowest
        reward = (now.reward_sum - before.reward_sum + half) % (2 * half) - half
        self._episodes[lane] += episodes
        self._unclaimed[lane] += reward * learner.value.resolution
        if episodes:
            self._returns[lane][steps] = self._unclaimed[lane] / episodes
            self._unclaimed[lane] = 0.0

        entries = learner.states * learner.actions
        spacing = max(self._config.steps // _GAP_POINTS, _STEPS_PER_ENTRY_READ * entries)
        if self._planner and steps - max(self._gaps[lane], default=0) >= spacing:
            self._gaps[lane][steps] = self._planner.gap(read("q").argmax(axis=1))

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        q = self._q[lane] = self._config.learner.value.decode(read("q"))
        policy, saturations = q.argmax(axis=1), int(read("saturations"))
        if saturations:
            notify(f"Lane {lane} clipped {saturations:,} targets to fit the number format")
        gap = mean_return = None
        if self._problem and self._planner and isinstance(self._config, ClosedLoopConfig):
            gap = self._gaps[lane][self._totals[lane].steps] = self._planner.gap(policy)
            limit = self._config.environment.time_limit or EVALUATION_STEPS
            mean_return = float(
                np.mean(self._problem.play(policy, limit, self._config.seed + lane))
            )
        return {
            "episodes": self._episodes[lane],
            "saturations": saturations,
            "gap": gap,
            "mean_return": mean_return,
            "policy": policy.tolist(),
            "q": q.tolist(),
        }

    def save(self, folder: Path) -> dict[str, Path]:
        if not self._problem:
            return {}

        from rlfabric.designs import plots

        curve = [
            (lane, steps, returns.get(steps), gaps.get(steps))
            for lane, (returns, gaps) in enumerate(zip(self._returns, self._gaps, strict=True))
            for steps in sorted(returns | gaps)
        ]
        q, problem = self._q[0], self._problem
        policy = [
            (state, problem.action_names[row.argmax()], row.max())
            for state, row in zip(problem.state_names, q, strict=True)
        ]
        return {
            "curve_plot": plots.learning_curve(
                folder / "curve.png", self._title, self._returns, self._gaps
            ),
            "policy_plot": plots.policy(folder / "policy.png", self._title, problem, q),
            "curve": write_csv(folder / "curve.csv", ("lane", "steps", "return", "gap"), curve),
            "policy": write_csv(folder / "policy.csv", ("state", "action", "value"), policy),
        }
