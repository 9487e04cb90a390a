"""The returns of fixed policies in a game."""

from collections.abc import Callable

import numpy as np

from rlfabric.models.jit import compiled_with_arrays
from rlfabric.models.layout import Array
from rlfabric.models.team.game import Game


def mean_returns(game: Game, policies: Array, *, episodes: int, max_steps: int, seed: int) -> Array:
    """Each agent's, undiscounted. `policies` has an action for each agent and observation."""
    shape, rng = (len(game.state), len(game.payoffs)), np.random.default_rng(seed)
    ranges = np.array(game.draws, np.int64)
    events = _count_events(*game.rules, ranges, shape, policies, episodes, max_steps, rng)
    return np.asarray(events @ game.payoffs / episodes)


@compiled_with_arrays
def _count_events(
    start: Callable[[Array, Array], None],
    move: Callable[[Array, Array, Array], tuple[int, bool]],
    observe: Callable[[Array, int], int],
    ranges: Array,
    sizes: tuple[int, int],
    policies: Array,
    episodes: int,
    max_steps: int,
    rng: np.random.Generator,
) -> Array:
    state, events = np.zeros(sizes[0], np.int64), np.zeros(sizes[1], np.int64)
    actions, draws = np.zeros(len(policies), np.int64), np.zeros_like(ranges)
    for _ in range(episodes):
        for step in range(1 + max_steps):
            for index in range(len(draws)):
                draws[index] = rng.random() * ranges[index]
            if not step:
                start(state, draws)
                continue
            for agent in range(len(actions)):
                actions[agent] = policies[agent, observe(state, agent)]
            event, ended = move(state, actions, draws)
            events[event] += 1
            if ended:
                break
    return events
