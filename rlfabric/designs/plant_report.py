"""How well a learner did on a simulated plant: its greedy policy's return there, as it learns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from rlfabric.designs.design import Curves, Reader, Report
from rlfabric.designs.learning import write_curves
from rlfabric.designs.plant import PlantDesign
from rlfabric.models.layout import Array
from rlfabric.spec.problem import EVALUATION_EPISODES
from rlfabric.spec.simulator import Copies

_SCORED_POINTS, _CURVE_EPISODES = 16, 10


@dataclass
class _Lane:
    greedy: dict[int, float] = field(default_factory=dict)
    exploring: dict[int, float] = field(default_factory=dict)
    episodes: int = 0
    steps: int = 0


_HISTORY = TypeAdapter(list[_Lane])  # checkpoints store these names


class PlantReport(Report):
    """Adds to the learner's `own` report."""

    def __init__(self, design: PlantDesign, own: Report) -> None:
        assert design.plant and design.source.simulator
        self._design, self._own = design, own
        self._plant, self._simulator = design.plant, design.source.simulator
        self._lanes = [_Lane() for _ in range(design.config.lanes)]

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        assert outputs is not None
        self._own.observe(lane, steps, read, None)
        seen, returns = self._lanes[lane], outputs["return"][~np.isnan(outputs["return"])]
        seen.steps, seen.episodes = steps, seen.episodes + len(returns)
        if len(returns):
            seen.exploring[steps] = float(returns.mean())
        if steps - max(seen.greedy, default=0) >= self._design.config.steps // _SCORED_POINTS:
            seen.greedy[steps] = self._play(lane, read, _CURVE_EPISODES)

    def _play(self, lane: int, read: Reader, episodes: int) -> float:
        design, simulator = self._design, self._simulator
        seed, policy = [design.config.seed + lane, episodes], design.greedy(read)
        copies = Copies(self._plant, simulator, episodes, max_steps=simulator.horizon, seed=seed)
        turns, actions, earned = np.arange(episodes), np.zeros(episodes, int), 0.0
        while len(turns):
            steps = copies.take(turns.tolist(), actions)
            going = ~(steps["terminated"] | steps["truncated"])
            turns, actions = turns[going], policy(design.inputs(steps))[going]
            earned += steps["reward"].sum()
        return float(earned / episodes)

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        seen, bar = self._lanes[lane], self._simulator.solved_at
        seen.greedy[seen.steps] = mean_return = self._play(lane, read, EVALUATION_EPISODES)
        solved_after = None
        if bar is not None and mean_return >= bar:
            solved_after = min(steps for steps, each in seen.greedy.items() if each >= bar)
        episodes = seen.episodes if self._plant.interface.episodic else 0
        scores = {"episodes": episodes, "mean_return": mean_return, "steps_to_solve": solved_after}
        return self._own.finish(lane, read) | scores

    def curves(self, lane: int) -> Curves:
        seen = self._lanes[lane]
        return {"greedy_return": seen.greedy, "exploring_return": seen.exploring}

    def history(self) -> Any:
        return {"own": self._own.history(), "lanes": _HISTORY.dump_python(self._lanes, mode="json")}

    def restore(self, history: Any) -> None:
        self._own.restore(history["own"])
        self._lanes = _HISTORY.validate_python(history["lanes"])

    def save(self, folder: Path) -> dict[str, Path]:
        from rlfabric.designs import plots

        design, bar = self._design, self._simulator.solved_at
        curves = [self.curves(lane) for lane in range(design.config.lanes)]
        plot = plots.return_curve(folder / "curve.png", design.title, design.config, curves, bar)
        files = {"curve_plot": plot, "curve": write_curves(folder / "curve.csv", curves)}
        return files | self._own.save(folder)
