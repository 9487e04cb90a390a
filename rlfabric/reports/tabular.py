"""How well a tabular learner did: its curve, its policy, and that policy's exact worth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from math import inf
from pathlib import Path
from typing import Any, cast

import numpy as np
from pydantic import TypeAdapter

from rlfabric.design import Reader, Report
from rlfabric.envs.problem import Problem
from rlfabric.models.core.counters import EVENTS
from rlfabric.models.core.layout import Array
from rlfabric.models.envs.mdp.planning import Planner, episode_returns, planner_of
from rlfabric.models.loops.lockstep import LockstepConfig, TabularLoopConfig
from rlfabric.reports import tabular_advice
from rlfabric.reports.points import curve_points
from rlfabric.reports.readout import Learnt, Readout
from rlfabric.reports.verdict import SOLVED_GAP, return_scores, solved_from
from rlfabric.utils.files import write_csv

_STEPS_PER_ENTRY_READ = 20  # keeps reading the table from outweighing the training


def write_curves(path: Path, lanes: Sequence[Mapping[str, Mapping[int, float]]]) -> Path:
    """Write each lane's curves, which are by name and then by step, as one CSV file."""
    points = [
        (lane, steps, *(curve.get(steps) for curve in each.values()))
        for lane, each in enumerate(lanes)
        for steps in sorted({steps for curve in each.values() for steps in curve})
    ]
    return write_csv(path, ("lane", "steps", *lanes[0]), points)


def write_policy(folder: Path, title: str, problem: Problem, learnt: Learnt) -> dict[str, Path]:
    from rlfabric.reports.plots import learning as plots

    actions = [problem.action_names[action] for action in learnt.policy]
    values = [None] * len(actions) if learnt.values is None else learnt.values.tolist()
    rows = list(zip(problem.state_names, actions, values, strict=True))
    return {
        "policy_plot": plots.policy(folder / "policy.png", title, problem, learnt),
        "policy": write_csv(folder / "policy.csv", ("state", "action", "value"), rows),
    }


@dataclass
class Curves:
    """One tabular learner's curves, by step."""

    gap: dict[int, float] = field(default_factory=dict)
    greedy_return: dict[int, float] = field(default_factory=dict)
    exploring_return: dict[int, float] = field(default_factory=dict)
    unclaimed: float = 0  # reward since an episode last ended

    def add_episodes(self, steps: int, reward: float, episodes: int) -> None:
        """Add the reward earned and the episodes ended since the last call."""
        self.unclaimed += reward
        if episodes:
            self.exploring_return[steps], self.unclaimed = self.unclaimed / episodes, 0

    def by_name(self) -> dict[str, dict[int, float]]:
        return {name: getattr(self, name) for name in ("gap", "greedy_return", "exploring_return")}


@dataclass
class _Lane:
    episodes: int = 0
    reward_sum: int = 0  # as last read
    curves: Curves = field(default_factory=Curves)


_HISTORY = TypeAdapter(list[_Lane])  # checkpoints store these names


class LearningReport(Report):
    """The report of a learner whose environment is unknown, so its policy cannot be scored."""

    def __init__(self, config: TabularLoopConfig, readout: Readout) -> None:
        self._config, self._readout = config, readout
        self._lanes = [_Lane() for _ in range(config.lanes)]
        self._learnt: dict[int, Learnt] = {}
        self._allowed: Array | bool = True
        self._counts_episodes = "episodes" in config.registers.fields

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        if not self._counts_episodes:
            return
        learner, seen = self._config.agent, self._lanes[lane]
        reward_sum, half = int(read("reward_sum")), -learner.reward_sum.lowest
        reward = (reward_sum - seen.reward_sum + half) % (2 * half) - half
        episodes = (int(read("episodes")) - seen.episodes) & EVENTS.highest
        seen.reward_sum = reward_sum
        seen.episodes += episodes
        seen.curves.add_episodes(steps, reward * learner.value.resolution, episodes)

    def exploring(self, lane: int) -> tuple[int, dict[int, float]]:
        """Return how many episodes have ended, and their mean return by step."""
        return self._lanes[lane].episodes, self._lanes[lane].curves.exploring_return

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        self._learnt[lane], own = self._readout.finish(lane, read, self._allowed)
        policy = self._learnt[lane].policy.tolist()
        episodes = self._lanes[lane].episodes if self._counts_episodes else None
        return {"episodes": episodes, "policy": policy, **own}

    def history(self) -> Any:
        return _HISTORY.dump_python(self._lanes, mode="json")

    def restore(self, history: Any) -> None:
        self._lanes = _HISTORY.validate_python(history)

    def save(self, folder: Path) -> dict[str, Path]:
        return self._readout.save(folder)


class ScoredReport(LearningReport):
    """A report that also scores the greedy policy exactly, as it is learnt and at the end."""

    def __init__(
        self,
        config: LockstepConfig,
        readout: Readout,
        problem: Problem,
        title: str,
        episodes: int,
    ) -> None:
        super().__init__(config, readout)
        self._problem, self._title, self._episodes = problem, title, episodes
        self._allowed = problem.mdp.allowed
        self._planners = cache(partial(planner_of, problem.mdp))
        self._time_limit = config.environment.time_limit or problem.evaluation_steps
        # Gymnasium would take minutes to play the episodes of hundreds of learners.
        self._play = (
            problem.play if config.population == 1 else partial(episode_returns, problem.mdp)
        )
        entries = config.agent.states * config.agent.actions
        self._spacing = max(config.steps // curve_points(config), _STEPS_PER_ENTRY_READ * entries)
        self._worth = lru_cache(curve_points(config) + config.lanes)(self._exact_worth)

    def _planner(self, lane: int) -> Planner:
        return self._planners(self._config.of_lane(lane).agent.gamma)

    def _exact_worth(
        self, planner: Planner, actions: tuple[int, ...]
    ) -> tuple[float | None, float]:
        policy = np.array(actions)
        return planner.gap(policy), planner.expected_return(policy, self._time_limit)

    def _is_due(self, curves: Curves, steps: int) -> bool:
        return steps - max(curves.greedy_return, default=0) >= self._spacing

    def _score(self, lane: int, curves: Curves, steps: int, policy: Array) -> float | None:
        gap, curves.greedy_return[steps] = self._worth(self._planner(lane), tuple(policy.tolist()))
        if gap is not None:
            curves.gap[steps] = gap
        return gap

    def _final_scores(self, lane: int, curves: Curves, steps: int, policy: Array) -> dict[str, Any]:
        planner, gap = self._planner(lane), self._score(lane, curves, steps, policy)
        solved = planner.solves(policy, SOLVED_GAP)
        passed = {at: curves.gap.get(at, inf) <= SOLVED_GAP for at in curves.greedy_return}
        returns = self._play(policy, self._time_limit, *self._episodes_of(lane))
        return {
            "solved": solved,
            "gap": gap,
            "steps_to_solve": solved_from(passed | {steps: bool(solved)}),
            **return_scores(returns, expected=curves.greedy_return[steps]),
        }

    def _episodes_of(self, lane: int) -> tuple[int, int]:
        """Return the seed and the number of the episodes that score a lane."""
        return self._config.seed + lane, self._episodes

    def _advice(self, lane: int, steps: int, result: Mapping[str, Any]) -> list[str]:
        planner, config = self._planner(lane), cast(LockstepConfig, self._config.of_lane(lane))
        if not planner.gap_scale:
            return tabular_advice.unscored(planner)
        if result["solved"]:
            return tabular_advice.short_sighted(
                planner, result["expected_return"], result["random_return"]
            )
        return tabular_advice.unsolved(config, planner, self._learnt[lane], steps)

    @cached_property
    def _random_return(self) -> float:
        return self._planner(0).random_return(self._time_limit)

    def curves(self, lane: int) -> dict[str, dict[int, float]]:
        return self._lanes[lane].curves.by_name()

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        super().observe(lane, steps, read, outputs)
        if self._is_due(curves := self._lanes[lane].curves, steps):
            self._score(
                lane, curves, steps, self._problem.mdp.greedy(self._readout.preferences(read))
            )

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        result, curves = super().finish(lane, read), self._lanes[lane].curves
        steps, learnt = int(read("steps")), self._learnt[lane]
        result |= self._final_scores(lane, curves, steps, learnt.policy)
        result["random_return"] = self._random_return
        if learnt.probabilities is not None:
            play = partial(self._play, learnt.probabilities)
            result["sampled_return"] = float(
                play(self._time_limit, *self._episodes_of(lane)).mean()
            )
        return result | {"advice": self._advice(lane, steps, result)}

    def save(self, folder: Path) -> dict[str, Path]:
        from rlfabric.reports.plots import learning as plots

        curves = [self.curves(lane) for lane in range(self._config.lanes)]
        drawn = plots.learning_curve(folder / "curve.png", self._title, self._config, curves)
        return {
            "curve_plot": drawn,
            "curve": write_curves(folder / "curve.csv", curves),
            **write_policy(folder, self._title, self._problem, self._learnt[0]),
            **super().save(folder),
        }
