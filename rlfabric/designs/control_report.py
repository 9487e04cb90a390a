"""How well an agent did: its greedy policy's return in real Gymnasium, as it is learnt."""

from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import TypeAdapter

from rlfabric.designs import precision
from rlfabric.designs.design import Curves, Reader, Report
from rlfabric.designs.host import HostLoop
from rlfabric.designs.learning import write_curves
from rlfabric.models.control.config import ClosedLoopConfig
from rlfabric.models.control.transition import OBSERVATION, REWARD
from rlfabric.models.counters import EVENTS
from rlfabric.models.gradient import counter_of
from rlfabric.models.layout import Array
from rlfabric.models.reference import StreamReference
from rlfabric.spec.pool import Policy, Pool
from rlfabric.spec.problem import EVALUATION_EPISODES, EVALUATION_STEPS

if TYPE_CHECKING:
    from rlfabric.designs.control import ControlDesign

_SCORED_POINTS = 32
_CURVE_EPISODES = 10
_STEPS_PER_WEIGHT_READ = 1  # keeps reading the weights from outweighing the training


@dataclass
class Progress:
    """Of one learner: unshaped returns by step."""

    greedy: dict[int, float] = field(default_factory=dict)
    exploring: dict[int, float] = field(default_factory=dict)
    episodes: int = 0
    finished_steps: int = 0  # on chip: those of the episodes that have ended
    solved_after: int | None = None

    def add_episodes(self, steps: int, returns: Array) -> None:
        if len(finished := returns[~np.isnan(returns)]):
            self.exploring[steps] = float(finished.mean())
            self.episodes += len(finished)


@dataclass
class _Lane:
    progress: Progress = field(default_factory=Progress)
    steps: int = 0
    clipped: dict[str, int] = field(default_factory=dict)  # by the host


_HISTORY = TypeAdapter(list[_Lane])  # checkpoints store these names


class ControlReport(Report):
    """With `compare`, the floating-point reference takes the same steps in real Gymnasium."""

    def __init__(self, design: "ControlDesign", *, compare: bool) -> None:
        self._design, config = design, design.config
        self._lanes = [_Lane() for _ in range(config.lanes)]
        self._references: dict[int, tuple[StreamReference, HostLoop, Progress]] = {}
        for lane in range(config.lanes if compare else 0):
            agent, seed = config.of_lane(lane).agent, config.seed + lane
            reference = design.method.reference(agent, seed=seed, steps=config.steps)
            self._references[lane] = reference, design.host_loop(lane), Progress()
        self._pool = None
        if design.task:
            limit = design.spec["env"]["max_steps"] or EVALUATION_STEPS
            self._pool = Pool(design.task, _CURVE_EPISODES, max_steps=limit, seed=[0])
        weights = sum(prod(config.registers[name].shape) for name in config.agent.weights)
        self._spacing = max(config.steps // _SCORED_POINTS, _STEPS_PER_WEIGHT_READ * weights)
        self._weights: dict[int, dict[str, Array]] = {}
        self._tensors: dict[int, precision.Tensors] = {}

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        seen = self._lanes[lane]
        taken, seen.steps = steps - seen.steps, steps
        if not self._pool:
            return
        if outputs is None:
            self._count_on_chip(seen.progress, steps, read)
        else:
            seen.progress.add_episodes(steps, outputs["return"])
            for name in ("observations", "rewards"):
                clipped = int(outputs[f"clipped_{name}"].sum())
                seen.clipped[name] = seen.clipped.get(name, 0) + clipped
        due = steps - max(seen.progress.greedy, default=0) >= self._spacing
        if due:
            self._check(lane, seen.progress, self._design.greedy_on_scaled(read))
        if self._references:
            reference, loop, progress = self._references[lane]
            progress.add_episodes(steps, loop.run(reference.exchange, taken)["return"])
            if due:
                self._check(lane, progress, reference.greedy)

    def _count_on_chip(self, progress: Progress, steps: int, read: Reader) -> None:
        """Every step earns the same, but for the one that resets each episode."""
        assert isinstance(self._design.config, ClosedLoopConfig)
        episodes = (int(read("episodes")) - progress.episodes) & EVENTS.highest
        if episodes:
            finished = steps - int(read("ages").sum())
            length = (finished - progress.finished_steps) / episodes - 1
            progress.exploring[steps] = self._design.config.environment.step_reward * length
            progress.episodes, progress.finished_steps = progress.episodes + episodes, finished

    def _play(self, lane: int, policy: Policy, episodes: int) -> float:
        assert self._pool
        shaping = self._design.shaping
        self._pool.restart([self._design.config.seed + lane, episodes])
        return float(self._pool.play(lambda raw: policy(shaping.observation(raw)), episodes).mean())

    def _solves(self, mean_return: float) -> bool:
        return bool(mean_return >= self._design.spec["env"].get("solved_at", np.inf))

    def _check(self, lane: int, progress: Progress, policy: Policy) -> None:
        steps = self._lanes[lane].steps
        progress.greedy[steps] = self._play(lane, policy, _CURVE_EPISODES)
        promising = progress.solved_after is None and self._solves(progress.greedy[steps])
        if promising and self._solves(self._play(lane, policy, EVALUATION_EPISODES)):
            progress.solved_after = steps

    def _score(self, lane: int, progress: Progress, policy: Policy) -> dict[str, Any]:
        steps = self._lanes[lane].steps
        progress.greedy[steps] = mean_return = self._play(lane, policy, EVALUATION_EPISODES)
        solved_after = (progress.solved_after or steps) if self._solves(mean_return) else None
        return {"mean_return": mean_return, "steps_to_solve": solved_after}

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        design, seen = self._design, self._lanes[lane]
        reference, loop, progress = self._references.get(lane, (None, None, None))
        result: dict[str, Any] = {}
        if design.bundled:
            seen.clipped["observations"] = int(read(counter_of("observations")))
        if self._pool:
            scores = self._score(lane, seen.progress, self._design.greedy_on_scaled(read))
            result = {"episodes": seen.progress.episodes, **scores}
        if reference and progress:
            result["reference"] = self._score(lane, progress, reference.greedy)
        inputs = {"observations": OBSERVATION, "rewards": REWARD}
        ranges = list(loop.ranges) if loop else [None, None]
        self._tensors[lane] = {
            name: precision.tensor_row(form, seen.clipped.get(name), extent)
            for (name, form), extent in zip(inputs.items(), ranges, strict=True)
        } | precision.tensor_rows(design.config.agent, read, reference)
        self._weights[lane] = precision.learnt_weights(design.config.agent, read)
        return result | precision.precision_results(lane, self._tensors[lane])

    def curves(self, lane: int) -> Curves:
        progress = self._lanes[lane].progress
        curves = {"greedy_return": progress.greedy, "exploring_return": progress.exploring}
        if self._references:
            floating = self._references[lane][2]
            curves["reference_greedy_return"] = floating.greedy
            curves["reference_exploring_return"] = floating.exploring
        return curves if self._pool else {}

    def history(self) -> Any:
        return _HISTORY.dump_python(self._lanes, mode="json")

    def restore(self, history: Any) -> None:
        self._lanes = _HISTORY.validate_python(history)

    def save(self, folder: Path) -> dict[str, Path]:
        design = self._design
        files = precision.save(
            folder, self._tensors, self._weights, design.algorithm, design.scaling
        )
        return (self._save_curves(folder) if self._pool else {}) | files

    def _save_curves(self, folder: Path) -> dict[str, Path]:
        from rlfabric.designs import plots

        lanes = [self.curves(lane) for lane in range(len(self._lanes))]
        title = self._design.title
        solved_at = self._design.spec["env"].get("solved_at")
        return {
            "curve_plot": plots.return_curve(
                folder / "curve.png", title, self._design.config, lanes, solved_at
            ),
            "curve": write_curves(folder / "curve.csv", lanes),
        }
