"""The golden model of an on-chip MDP: interleaved environments that take turns."""

from typing import NamedTuple

import numpy as np

from rlfabric.models.core.jit import compiled, set_optional, slot
from rlfabric.models.core.layout import Array
from rlfabric.models.core.model import Model, Stepper
from rlfabric.models.entropy.generator import advance, take
from rlfabric.models.envs.interface import AGE
from rlfabric.models.envs.mdp.config import MdpConfig
from rlfabric.models.lib.alias import DRAW_BITS, as_integers, sample

_AGE_MASK = AGE.highest


class Episodes(NamedTuple):
    """The start distribution and each copy's state, which a custom environment has too."""

    start_threshold_bits: int
    scalars: Array
    starts: Array
    states: Array
    next_actions: Array

    @classmethod
    def of(cls, config: MdpConfig, model: Model) -> "Episodes":
        return cls(
            start_threshold_bits=config.start_format.threshold_bits,
            scalars=model.scalars,
            starts=as_integers(model.state["starts"]),
            states=model.state["environments"],
            next_actions=model.state["next_actions"],
        )


class Environment(NamedTuple):
    """An MDP's constants and state, in the form that compiled code takes."""

    episodes: Episodes
    state_bits: int
    threshold_bits: int
    outcomes: Array
    rewards: Array
    masks: Array  # by state


def bind(config: MdpConfig, model: Model) -> Stepper:
    """Bind the MDP to a lane's state."""
    env = Environment(
        episodes=Episodes.of(config, model),
        state_bits=config.state.width,
        threshold_bits=config.outcome_format.threshold_bits,
        outcomes=as_integers(model.state["outcomes"]),
        rewards=model.state["rewards"],
        masks=model.state.get("masks", np.zeros(0, np.int64)),
    )
    return Stepper(_step, env, [env.episodes.states])


@compiled
def _step(env: Environment, step: int, transition: np.void) -> None:
    """Give the next environment its turn, and describe that in `transition`."""
    episodes, registers = env.episodes, env.episodes.scalars[0]
    turn, word = slot(step, episodes.states), registers["environment_generator"]
    registers["environment_generator"] = advance(word)

    row = env.outcomes[episodes.states[turn]["state"], episodes.next_actions[turn]]
    outcome = sample(row, env.threshold_bits, take(word, 0, DRAW_BITS))
    next_state, terminated = outcome & (1 << env.state_bits) - 1, outcome >> env.state_bits & 1
    reward_index = outcome >> env.state_bits + 1
    transition["reward"] = env.rewards[reward_index]
    set_optional(transition, "reward_index", reward_index)
    finish(episodes, turn, transition, next_state, terminated, word)
    if len(env.masks):
        set_optional(transition, "was_allowed", env.masks[transition["state"]])
        set_optional(transition, "allowed", env.masks[transition["next_state"]])
        set_optional(transition, "acting_allowed", env.masks[transition["acting_state"]])


@compiled
def finish(
    episodes: Episodes,
    turn: int,
    transition: np.void,
    next_state: int,
    terminated: int,
    word: np.uint64,
) -> None:
    """Fill in the rest of `transition`, and reset the copy if its episode has ended."""
    episode = episodes.states[turn]
    transition["state"], transition["action"] = episode["state"], episodes.next_actions[turn]
    age = episode["age"] + 1 & _AGE_MASK
    truncated = not terminated and 0 < episodes.scalars[0]["max_steps"] <= age
    if terminated or truncated:
        draw = take(word, DRAW_BITS, DRAW_BITS)
        episode["state"] = sample(episodes.starts, episodes.start_threshold_bits, draw)
        episode["age"] = 0
    else:
        episode["state"], episode["age"] = next_state, age

    transition["next_state"] = episode["state"] if terminated else next_state
    transition["terminated"], transition["truncated"] = terminated, truncated
    transition["learn"], transition["acting_state"] = 1, episode["state"]
