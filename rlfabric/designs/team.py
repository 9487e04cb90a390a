"""A team as a design: any tabular learner, once for each agent of an arena."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter

from rlfabric.designs.design import Curves, Design, Exchange, Host, Reader, Report, check_tables
from rlfabric.designs.learning import write_curves
from rlfabric.designs.tabular import TabularDesign
from rlfabric.ground.files import write_csv
from rlfabric.hdl.team.kernels import TeamKernel
from rlfabric.models.fixed import Fixed
from rlfabric.models.layout import Array, as_rows
from rlfabric.models.tabular.stream import StreamConfig
from rlfabric.models.team import scoring
from rlfabric.models.team.config import GameTeamConfig, HostedTeamConfig, TeamConfig, own
from rlfabric.models.team.kernels import GameTeamModel, TeamModel
from rlfabric.spec import pettingzoo
from rlfabric.spec.arena import Arena
from rlfabric.spec.document import Document
from rlfabric.spec.problem import EVALUATION_EPISODES, EVALUATION_STEPS

_SCORED_POINTS = 32
_GAME_EPISODES = 1 << 16  # they cost little, and one is a poor guide
_CURVE_SHARE = 10  # a point on the curve takes that much fewer
_HISTORY = TypeAdapter(list[Curves])


@dataclass(frozen=True, kw_only=True, eq=False)
class TeamDesign(Design):
    config: TeamConfig
    member: TabularDesign
    arena: Arena

    def classes(self) -> dict[str, str]:
        classes = self.member.classes()
        problem = f"{self.config.agents} agents, {classes['problem']}"
        return classes | {"family": "multi-agent", "problem": problem}

    @property
    def value_format(self) -> Fixed:
        return self.member.value_format

    def model(self, lane: int) -> TeamModel:
        kind = GameTeamModel if self.arena.game else TeamModel
        return kind(self.config, lane, self.member.learner_model)

    def kernel(self, *, physical: bool) -> TeamKernel:
        return TeamKernel(self.config, self.member.learner_gateware)

    def report(self) -> Report:
        return TeamReport(self)

    def host(self, lane: int) -> Host | None:
        return _ZooHost(self, self.arena.zoo, lane) if self.arena.zoo else None

    @property
    def learnt_fields(self) -> Sequence[str]:
        return list(self.config.each(dict.fromkeys([*self.member.learnt_fields, "progress"])))

    def room_for(self, designs: Sequence[Self], document: Document) -> dict[str, Any]:
        return self.member.room_for([design.member for design in designs], document)


def teamed(member: Design, document: Document) -> Design:
    """The team that a design is to be one of, or else the design itself."""
    if not isinstance(member, TabularDesign) or not (arena := member.arena):
        return member
    assert isinstance(member.config, StreamConfig)
    keys: dict[str, Any] = {
        **{key: getattr(member.config, key) for key in ("lanes", "seed", "steps")},
        "member": member.config,
        "agents": len(arena.agent_names),
    }
    config: TeamConfig = HostedTeamConfig(**keys)
    if arena.game:
        turns = member.spec["hardware"]["interleave"]
        config = GameTeamConfig(
            **keys, game=arena.game, interleave=turns, max_steps=arena.max_steps
        )
    check_tables(config.fields(), config.lanes * config.agents, document.source)
    return TeamDesign(
        name=member.name,
        algorithm=member.algorithm,
        spec=member.spec,
        config=config,
        code=(*member.code, *(arena.zoo.files if arena.zoo else ())),
        member=member,
        arena=arena,
    )


class _ZooHost:
    def __init__(self, design: TeamDesign, zoo: pettingzoo.Zoo, lane: int) -> None:
        assert isinstance(design.config, HostedTeamConfig)
        self._config, self._value, self._turn = design.config, design.value_format, 0
        turns = design.spec["hardware"]["interleave"]
        seeds = np.random.SeedSequence([design.config.seed + lane, 0]).generate_state(turns)
        self._copies = [pettingzoo.Copy(zoo, seed, zoo.max_steps) for seed in seeds.tolist()]
        self._actions = np.zeros((turns, design.config.agents), int)

    def __call__(self, exchange: Exchange, steps: int) -> Array:
        left = steps
        while left:
            turns = range(self._turn, min(len(self._copies), self._turn + left))
            taken = np.array([self._copies[n].take(self._actions[n].tolist()) for n in turns])
            taken["reward"] = self._value.encode(taken["reward"])
            self._actions[turns] = as_rows(np.asarray(exchange(self._config.joined(list(taken.T)))))
            self._turn, left = turns.stop % len(self._copies), left - len(turns)
        return np.zeros(steps)  # the report plays episodes of its own


class TeamReport(Report):
    """A team's return is the mean of its agents', when all of them act greedily."""

    def __init__(self, design: TeamDesign) -> None:
        self._design, self._readout, config = design, design.member.readout(), design.config
        self._curves: list[Curves] = [{"greedy_return": {}} for _ in range(config.lanes)]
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

    def history(self) -> Any:
        return _HISTORY.dump_python(self._curves, mode="json")

    def restore(self, history: Any) -> None:
        self._curves = _HISTORY.validate_python(history)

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
