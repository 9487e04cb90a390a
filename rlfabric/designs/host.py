"""Training with the environments on the host and the learner behind a stream."""

from collections.abc import Callable

import numpy as np

from rlfabric.ground.errors import InputError
from rlfabric.ground.progress import notify
from rlfabric.models.control.transition import (
    FIRST_OBSERVATION,
    LEARN,
    OBSERVATION,
    REWARD,
    REWARD_COLUMN,
    TERMINATED,
    Shaping,
)
from rlfabric.models.layout import Array
from rlfabric.spec.pool import Pool, ended
from rlfabric.spec.task import Task

# What a report is told of each step. The return is NaN unless the step ends an episode.
STEP = np.dtype([("return", float), ("clipped_observations", int), ("clipped_rewards", int)])
_SLACK = 1e-3  # of a Box's width, for an environment that rounds its way past a bound


class HostLoop:
    """`interleave` copies of a task take turns, so that a learner answers many at a time.

    Attributes:
        ranges: The lowest and highest scaled observation so far, and then those of the rewards.
    """

    def __init__(
        self, task: Task, shaping: Shaping, *, interleave: int, max_steps: int, seed: int
    ) -> None:
        self._task, self._shaping = task, shaping
        self._pool = Pool(task, interleave, max_steps=max_steps, seed=[seed, 0])
        self._actions, self._turn = np.zeros(interleave, int), 0
        self._told: set[str] = set()
        self.ranges = np.zeros((2, 2))

    def run(self, answer: Callable[[Array], Array], steps: int) -> Array:
        """`answer` gives an action for each row of shaped numbers. Returns a `STEP` for each."""
        shown, done = np.zeros(steps, STEP), 0
        while done < steps:
            turns = range(self._turn, min(len(self._actions), self._turn + steps - done))
            raw, part = self._pool.step(turns, self._actions[turns]), shown[done:][: len(turns)]
            part["return"] = np.where(ended(raw), self._pool.returns[turns], np.nan)
            self._actions[turns] = answer(self._shaped(raw, part))
            self._turn, done = turns.stop % len(self._actions), done + len(turns)
        return shown

    def _shaped(self, raw: Array, shown: Array) -> Array:
        rows, seen = raw.copy(), raw[:, FIRST_OBSERVATION:]
        observations = rows[:, FIRST_OBSERVATION:] = self._shaping.observation(seen)
        shaped = self._shaping.reward(raw[:, REWARD_COLUMN], raw[:, TERMINATED])
        rewards = rows[:, REWARD_COLUMN] = shaped * raw[:, LEARN]
        for extent, values in zip(self.ranges, (observations, rewards), strict=True):
            extent[:] = min(extent[0], values.min()), max(extent[1], values.max())

        clipped = np.abs(observations) > -OBSERVATION.lowest
        self._check_observations(seen, clipped)
        shown["clipped_observations"] = clipped.sum(axis=1)
        shown["clipped_rewards"] = large = np.abs(rewards) > -REWARD.lowest
        if large.any():
            self._tell_once(
                "reward",
                f"the reward {raw[large, REWARD_COLUMN][0]:g} is out of range once shaped, so it "
                f"is clipped to ±{-REWARD.lowest:g}; lower env.reward_scale",
            )
        return rows

    def _check_observations(self, seen: Array, clipped: Array) -> None:
        """A value that breaks both its Box and the format is a fault. One of them is a notice."""
        task = self._task
        slack = _SLACK * np.nan_to_num(task.high - task.low, posinf=1)
        stray = (seen < task.low - slack) | (seen > task.high + slack)
        for row, index in np.argwhere(stray | clipped).tolist():
            what = f"observation {index} is {seen[row, index]:g}, out of range"
            box = f"{what} of its Box, {task.low[index]:g} to {task.high[index]:g}"
            if stray[row, index] and clipped[row, index]:
                raise InputError(
                    f"{task.where}: {box}; correct the Box, or lower env.observation_scale"
                )
            scaled = f"{what} once scaled, so it is clipped; lower env.observation_scale"
            self._tell_once(
                str(index), f"{box}; it is used as it is" if stray[row, index] else scaled
            )

    def _tell_once(self, subject: str, message: str) -> None:
        if subject not in self._told:
            self._told.add(subject)
            notify(f"{self._task.where}: {message}")
