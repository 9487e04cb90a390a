"""How well a team did: its agents' returns when all of them act greedily."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rlfabric.designs.design import Curves, CurvesReport, Reader
from rlfabric.designs.learning import write_curves
from rlfabric.ground.files import write_csv
from rlfabric.models.layout import Array
from rlfabric.models.team import scoring
from rlfabric.models.team.config import own
from rlfabric.spec import pettingzoo
from rlfabric.spec.problem import EVALUATION_EPISODES, EVALUATION_STEPS

if TYPE_CHECKING:
    from rlfabric.designs.team import TeamDesign

_SCORED_POINTS = 32
_GAME_EPISODES = 1 << 16  # they cost little, and one is a poor guide
_CURVE_SHARE = 10  # a point on the curve takes that much fewer


class TeamReport(CurvesReport):
    """A team's return is the mean of its agents'."""

    def __init__(self, design: "TeamDesign") -> None:
        self._design, self._readout, config = design, design.member.readout(), design.config
        super().__init__(config.lanes, "greedy_return")
        self._agents, self._policies = range(config.agents), list[Array]()
        self._solved_at: float | None = design.spec["env"].get("solved_at")

    def _greedy(self, read: Reader) -> Array:
        readers = (partial(_read_own, read, agent) for agent in self._agents)
        return np.array([self._readout.preferences(each).argmax(axis=1) for each in readers])

    def _score(self, lane: int, steps: int, policies: Array, *, share: int = 1) -> Array:
        arena, seed = self._design.arena, self._design.config.seed + lane
        if arena.game:
            limit, episodes = arena.max_steps or EVALUATION_STEPS, _GAME_EPISODES // share
            returns = scoring.mean_returns(
                arena.game, policies, episodes=episodes, max_steps=limit, seed=seed
            )
        else:
            assert arena.zoo
            episodes = EVALUATION_EPISODES // share
            returns = pettingzoo.mean_returns(arena.zoo, policies, episodes=episodes, seed=seed)
        self._curves[lane]["greedy_return"][steps] = float(returns.mean())
        return returns

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        last = max(self._curves[lane]["greedy_return"], default=0)
        if steps - last >= self._design.config.steps // _SCORED_POINTS:
            self._score(lane, steps, self._greedy(read), share=_CURVE_SHARE)

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        self._policies.append(policies := self._greedy(read))
        returns, bar = self._score(lane, int(read("steps")), policies), self._solved_at
        curve, solved_after = self._curves[lane]["greedy_return"], None
        if bar is not None and returns.mean() >= bar:
            solved_after = min(steps for steps, each in curve.items() if each >= bar)
        results = [self._readout.finish(lane, partial(_read_own, read, n))[1] for n in self._agents]
        return {
            "episodes": int(read(own("episodes", 0))),
            "saturations": sum(each["saturations"] for each in results),
            "mean_return": float(returns.mean()),
            "steps_to_solve": solved_after,
            "agents": [
                {"name": name, "mean_return": float(returns[n]), "policy": policies[n].tolist()}
                | {key: results[n].get(key) for key in ("q", "values")}
                for n, name in enumerate(self._design.arena.agent_names)
            ],
        }

    def curves(self, lane: int) -> Curves:
        return self._curves[lane]

    def save(self, folder: Path) -> dict[str, Path]:
        from rlfabric.designs.plots import return_curve

        design, arena = self._design, self._design.arena
        each = zip(arena.agent_names, arena.action_names, self._policies[0], strict=True)
        rows = [
            (agent, observation, names[action % len(names)])
            for agent, names, policy in each
            for observation, action in enumerate(policy)
        ]
        drawn = design.title, design.config, self._curves, self._solved_at
        return {
            "curve_plot": return_curve(folder / "curve.png", *drawn),
            "curve": write_curves(folder / "curve.csv", self._curves),
            "policy": write_csv(folder / "policy.csv", ("agent", "observation", "action"), rows),
        }


def _read_own(read: Reader, agent: int, name: str) -> Array:
    return read(own(name, agent))
