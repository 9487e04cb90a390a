"""Copies of a task that run on the host."""

import weakref
from collections.abc import Callable, Sequence

import numpy as np

from rlfabric.ground.errors import InputError, quote
from rlfabric.models.control.transition import (
    FIRST_OBSERVATION,
    REWARD_COLUMN,
    TERMINATED,
    TRUNCATED,
)
from rlfabric.models.layout import Array
from rlfabric.spec.gymnasium import Env
from rlfabric.spec.task import Task

Policy = Callable[[Array], Array]  # from rows of observations to an action for each


class Pool:
    """Gives transitions as rows of the task's own numbers. A turn after an episode's end resets.

    `max_steps` takes the place of the task's time limit, and 0 is none. `returns` is what each
    copy has earned in its present episode.
    """

    def __init__(self, task: Task, size: int, *, max_steps: int, seed: Sequence[int]) -> None:
        self._task, self._max_steps = task, max_steps
        self._envs = [task.make(max_episode_steps=-1) for _ in range(size)]
        weakref.finalize(self, _close, self._envs)
        self.restart(seed)

    def restart(self, seed: Sequence[int]) -> None:
        size = len(self._envs)
        self._seeds = dict(enumerate(np.random.SeedSequence(seed).generate_state(size).tolist()))
        self._ages: list[int | None] = [None] * size
        self.returns = np.zeros(size)

    def step(self, turns: Sequence[int], actions: Array) -> Array:
        """A row for each of the copies `turns`, which take `actions`."""
        rows = np.zeros((len(turns), FIRST_OBSERVATION + len(self._task.low)))
        for row, turn, action in zip(rows, turns, actions.tolist(), strict=True):
            try:
                self._step(row, turn, action)
            except Exception as error:  # a user's environment may raise anything
                reason = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
                raise InputError(f"{self._task.where} failed in a step with {reason}") from error
        if not np.isfinite(rows).all():
            self._refuse(rows)
        self.returns[turns] += rows[:, REWARD_COLUMN]
        return rows

    def _step(self, row: Array, turn: int, action: int) -> None:
        env, age = self._envs[turn], self._ages[turn]
        if age is None:
            observation = env.reset(seed=self._seeds.pop(turn, None))[0]
            self._ages[turn], self.returns[turn] = 0, 0
        else:
            observation, reward, terminated, cut, _ = env.step(action + self._task.first_action)
            truncated = not terminated and (bool(cut) or age + 1 == self._max_steps)
            row[:FIRST_OBSERVATION] = np.asarray(reward).item(), bool(terminated), truncated, 1
            self._ages[turn] = None if terminated or truncated else age + 1
        if (size := np.size(observation)) != len(self._task.low):
            raise ValueError(f"it gave {size} observations, and its Box has {len(self._task.low)}")
        row[FIRST_OBSERVATION:] = np.ravel(observation)

    def _refuse(self, rows: Array) -> None:
        row, column = np.argwhere(~np.isfinite(rows))[0]
        what = f"observation {column - FIRST_OBSERVATION}" if column else "the reward"
        value = "NaN" if np.isnan(rows[row, column]) else quote(float(rows[row, column]))
        raise InputError(
            f"{self._task.where} gave {value} as {what}; "
            "every observation and reward must be a finite number"
        )

    def play(self, policy: Policy, episodes: int) -> Array:
        """The returns of whole episodes, an equal number in each copy."""
        left = np.full(len(self._envs), episodes // len(self._envs))
        actions, returns = np.zeros(len(left), int), []
        while turns := np.flatnonzero(left).tolist():
            rows = self.step(turns, actions[turns])
            actions[turns] = policy(rows[:, FIRST_OBSERVATION:])
            finished = np.array(turns)[ended(rows)]
            returns += self.returns[finished].tolist()
            left[finished] -= 1
        return np.array(returns)


def ended(rows: Array) -> Array:
    return np.asarray(rows[:, TERMINATED] + rows[:, TRUNCATED] > 0)


def _close(envs: Sequence[Env]) -> None:
    for env in envs:
        env.close()
