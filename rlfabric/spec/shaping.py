"""Observation scaling and reward shaping: as a spec gives them, or derived from random play."""

from collections.abc import Mapping
from math import ceil, log2
from typing import Any

import numpy as np

from rlfabric.ground.errors import InputError
from rlfabric.models.control.transition import (
    FIRST_OBSERVATION,
    LEARN,
    REWARD,
    REWARD_COLUMN,
    TERMINATED,
    Shaping,
)
from rlfabric.models.layout import Array
from rlfabric.spec.control import ControlEnv
from rlfabric.spec.document import Document
from rlfabric.spec.pool import Pool
from rlfabric.spec.task import Task

KEYS = tuple(Shaping.__dataclass_fields__)
NEUTRAL: dict[str, Any] = dict.fromkeys(KEYS, 0.0) | {"observation_scale": 1.0, "reward_scale": 1.0}
_SAMPLED_STEPS = 4000
_USUAL_SHARE = 0.95
# Once scaled, on either side. The format ends at 8, and a policy may go further than random play.
_WIDEST_BOX, _WIDEST_SEEN = 7.5, 2


def read_shaping(
    env: ControlEnv, defaults: Mapping[str, Any], observations: int, document: Document
) -> Shaping:
    values = {**defaults, **env.model_dump(include=set(KEYS), exclude_none=True)}
    for key in ("observation_offset", "observation_scale"):
        if (size := np.size(values[key])) not in (1, observations):
            raise InputError(
                f"{document.where('env', key)}: has {size} values, and there are {observations} "
                "observations; give one for each, or one for all"
            )
        values[key] = tuple(np.broadcast_to(values[key], observations).astype(float).tolist())
    for key in ("reward_offset", "terminal_reward"):
        if not REWARD.lowest <= values[key] <= REWARD.highest:
            raise InputError(
                f"{document.where('env', key)}: {values[key]:g} is outside the format of rewards "
                f"({REWARD}); lower it, or env.reward_scale"
            )
    return Shaping(**values)


def derived_shaping(task: Task, env: ControlEnv, gamma: float, max_steps: int) -> dict[str, Any]:
    """Most of what random play meets comes to span ±1, as do returns. No seed changes it."""
    pool, rng = Pool(task, 1, max_steps=max_steps, seed=[0]), np.random.default_rng(0)
    actions = rng.integers(task.actions, size=(_SAMPLED_STEPS, 1))
    rows = np.concatenate([pool.step([0], action) for action in actions])
    seen = rows[:, FIRST_OBSERVATION:]
    bounded = np.isfinite(task.low) & np.isfinite(task.high)
    low = np.where(bounded, task.low, seen.min(axis=0))
    high = np.where(bounded, task.high, seen.max(axis=0))
    middle = (low + high) / 2
    usual = np.quantile(np.abs(seen - middle), _USUAL_SHARE, axis=0)
    reach = np.maximum(usual, (high - middle) / np.where(bounded, _WIDEST_BOX, _WIDEST_SEEN))
    return {
        "observation_offset": middle,
        "observation_scale": 1 / np.where(reach > 0, reach, 1),
        **_reward_shaping(rows[rows[:, LEARN] > 0], gamma, env.reward_scale),
    }


def _reward_shaping(rows: Array, gamma: float, scale: float | None) -> dict[str, float]:
    """A steady positive reward becomes a penalty for terminating, of the same worth.

    That changes no policy's rank, and it makes a critic that starts at zero an optimist.
    """
    rewards, ongoing = rows[:, REWARD_COLUMN], rows[rows[:, TERMINATED] == 0, REWARD_COLUMN]
    steady = float(ongoing.mean()) / (1 - gamma) if len(ongoing) else 0.0
    size = max(abs(steady), float(np.abs(rewards).max()))
    if scale is None:
        scale = 2.0 ** -ceil(log2(size)) if size else 1.0
    forgone = min(steady * scale, REWARD.highest) if steady * scale > 0 else 0.0
    return {
        "reward_scale": scale,
        "reward_offset": 0.0 - forgone * (1 - gamma),
        "terminal_reward": 0.0 - forgone * gamma,
    }
