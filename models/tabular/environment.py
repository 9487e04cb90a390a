"""The golden model of an on-chip MDP: interleaved environments that take turns."""

from typing import NamedTuple

import numpy as np

from rlfabric.models.alias import DRAW_BITS, as_integers, sample
from rlfabric.models.generator import advance, take
from rlfabric.models.jit import compiled
from rlfabric.models.layout import Array
from rlfabric.models.model import Model
from rlfabric.models.tabular.config import AGE, EnvironmentConfig

_AGE_MASK = AGE.highest


class Environment(NamedTuple):
    """An environment's constants and state, in the form that compiled code takes."""

    state_bits: int
    outcome_threshold_bits: int
    start_threshold_bits: int
    scalars: Array
    outcomes: Array
    starts: Array
    rewards: Array
    episodes: Array
    next_actions: Array

    @classmethod
    def of(cls, config: EnvironmentConfig, model: Model) -> "Environment":
        return cls(
            state_bits=config.state.width,
            outcome_threshold_bits=config.outcome_format.threshold_bits,
            start_threshold_bits=config.start_format.threshold_bits,
            scalars=model.scalars,
            outcomes=as_integers(model.state["outcomes"]),
            starts=as_integers(model.state["starts"]),
            rewards=model.state["rewards"],
            episodes=model.state["environments"],
            next_actions=model.state["next_actions"],
        )


@compiled
def act(env: Environment, turn: int, transition: np.void) -> int:
    """Step one environment, describe that in `transition`, and return where it acts next."""
    registers, episode = env.scalars[0], env.episodes[turn]
    word = registers["environment_generator"]
    registers["environment_generator"] = advance(word)

    state, action = episode["state"], env.next_actions[turn]
    draw = take(word, 0, DRAW_BITS)
    outcome = sample(env.outcomes[state, action], env.outcome_threshold_bits, draw)
    next_state = outcome & (1 << env.state_bits) - 1
    terminated = outcome >> env.state_bits & 1
    age = episode["age"] + 1 & _AGE_MASK
    truncated = not terminated and 0 < registers["max_steps"] <= age

    if terminated or truncated:
        first = sample(env.starts, env.start_threshold_bits, take(word, DRAW_BITS, DRAW_BITS))
        episode["state"], episode["age"] = first, 0
    else:
        episode["state"], episode["age"] = next_state, age

    transition["state"], transition["action"], transition["learn"] = state, action, 1
    transition["reward"] = env.rewards[outcome >> env.state_bits + 1]
    transition["next_state"] = episode["state"] if terminated else next_state
    transition["terminated"], transition["truncated"] = terminated, truncated
    return int(episode["state"])
