"""A user's own PettingZoo environment."""

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from pettingzoo import ParallelEnv


class Signals(ParallelEnv):
    """Each agent is paid for naming its own signal. The scout leaves after two steps of four."""

    def __init__(self, pay=1.0, box=False, stray=0, crash=False):
        self.possible_agents = ["scout", "guard"]
        self.pay, self.box, self.stray, self.crash = pay, box, stray, crash

    def observation_space(self, agent):
        if self.box:
            return Box(0, 1)
        return Discrete(2, start=5) if agent == "scout" else MultiDiscrete([3, 2])

    def action_space(self, agent):
        return Discrete(2, start=5) if agent == "scout" else Discrete(3)

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        self.agents, self.time = list(self.possible_agents), 0
        return self._observe(), {}

    def step(self, actions):
        assert not self.crash, "the lights went out"
        assert all(self.action_space(a).contains(actions[a]) for a in actions)
        assert list(actions) == self.agents
        self.time += 1
        rewards = {a: self.pay * (actions[a] == np.ravel(self.seen[a])[0]) for a in actions}
        terminated = {a: a == "scout" and self.time == 2 for a in actions}
        truncated, seen = dict.fromkeys(actions, self.time == 4), self._observe()
        self.agents = [a for a in actions if not (terminated[a] or truncated[a])]
        return seen, rewards, terminated, truncated, {}

    def _observe(self):
        seen = {"scout": 5 + self.stray + self.rng.integers(2), "guard": self.rng.integers([3, 2])}
        self.seen = {agent: seen[agent] for agent in self.agents}
        return self.seen


parallel_env = Signals


def zoo(name=f"{__file__}:Signals", **env):
    return {"env": {"pettingzoo": name, **env}, "agent": {"gamma": 0.5}, "train": {"steps": 6000}}
