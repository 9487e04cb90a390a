"""Exact values of an MDP in floating point, which learning is scored against.

The optimum is found by policy iteration, as in section 4.3 of Sutton and Barto (2018),
"Reinforcement Learning: An Introduction". A policy is an action for each state, or a probability
for each state and action.
"""

from functools import cached_property, lru_cache
from itertools import count

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rlfabric.models.core.jit import compiled
from rlfabric.models.core.layout import Array
from rlfabric.models.envs.mdp.chains import discounted_sums
from rlfabric.models.envs.mdp.mdp import Mdp

_ENDED = 1e-11  # a share of episodes that adds nothing to a return
_NO_SHARE = 1e-30
_ROUNDING = 1e-13  # of a value, beside the rewards that add up to it
_CLEAR = 1000  # a divisor must be so many times its noise
_UNDERFLOW = 1e-290
_BANDED_WORK = 2e8
_UNSWEPT_STATES = 20_000  # until so many have been evaluated, a sweep is not worth compiling
_SWEEPS_PER_ROUND = 8
# A gamma of 1 is solved as this much less, so that a policy which never ends has values too. That
# moves an episode's return by its length times as much, and makes the sooner of equal ways better.
LEAK = 1e-10
ENDLESS = 1e6  # steps. At a gamma of 1, an episode that is expected to last longer never ends


class Planner:
    """Solves an MDP exactly. Its values have no time limit, like those that a learner estimates.

    Args:
        mdp: The MDP.
        gamma: The discount. At 1 the optimal values must be finite: see `episodic`.
    """

    def __init__(self, mdp: Mdp, gamma: float) -> None:
        self.mdp, self.gamma = mdp, gamma
        outcomes, pairs = mdp.outcomes, mdp.states * mdp.actions
        weights = outcomes["probability"] * ~outcomes["terminated"]
        self._transitions = sparse.csr_array(
            (weights, (mdp.pairs, outcomes["next_state"])), shape=(pairs, mdp.states)
        )
        self._transitions.eliminate_zeros()
        self._discounted = (gamma if gamma < 1 else 1 - LEAK) * self._transitions
        self._reward, self._magnitude = (
            mdp.sum_by_pair(outcomes["probability"] * rewards).ravel()
            for rewards in (outcomes["reward"], np.abs(outcomes["reward"]))
        )
        self._allowed_reward = np.where(mdp.allowed.ravel(), self._reward, -np.inf)

    @cached_property
    def _ordering(self) -> Array:
        """Each state's position in an order that keeps the transition matrix banded."""
        return np.argsort(csgraph.reverse_cuthill_mckee(self.mdp.moves))

    @cached_property
    def _banded(self) -> bool:
        sources, targets = self._ordering[np.array(self.mdp.moves.nonzero())]
        band = float(np.abs(sources - targets).max(initial=0))
        return self.mdp.states * band**2 <= _BANDED_WORK

    def _policy_matrix(self, policy: Array) -> sparse.csr_array:
        """Return each state's probability of each state-action pair."""
        states, actions = self.mdp.states, self.mdp.actions
        if policy.ndim == 1:
            probs, pairs = np.ones(states), np.arange(states) * actions + policy
        else:
            probs, pairs = policy.ravel(), np.arange(states * actions)
        return sparse.csr_array((probs, (pairs // actions, pairs)), (states, states * actions))

    def sums(self, policy: Array, *rewards: Array) -> Array:
        """Evaluate a policy for each of `rewards`, which are by pair. Returns a row for each."""
        policy_matrix = self._policy_matrix(policy)
        by_state = policy_matrix @ np.column_stack(rewards)
        return discounted_sums(policy_matrix @ self._discounted, by_state, banded=self._banded).T

    @property
    def random_policy(self) -> Array:
        return np.asarray(self.mdp.allowed / self.mdp.allowed.sum(axis=1, keepdims=True))

    def action_values(self, values: Array) -> Array:
        """One backup of `values`, by state and action. A forbidden pair has -inf."""
        return np.reshape(self._allowed_reward + self._discounted @ values, (self.mdp.states, -1))

    def evaluate(self, policy: Array) -> Array:
        """Return each state's value under a policy."""
        return np.asarray(self.sums(policy, self._reward)[0])

    def magnitudes(self, policy: Array) -> Array:
        """Each state's value if every reward were made positive."""
        return np.asarray(self.sums(policy, self._magnitude)[0])

    def lengths(self, policy: Array) -> Array:
        """From each state, the discounted steps for which a policy has rewards to come."""
        earning = self.magnitudes(policy) > 0
        return np.asarray(self.sums(policy, np.repeat(earning * 1.0, self.mdp.actions))[0])

    def is_endless(self, policy: Array) -> bool:
        """Whether a policy has no value at the start, since undiscounted rewards never stop."""
        return self.gamma == 1 and bool(self.mdp.start @ self.lengths(policy) > ENDLESS)

    def occupancy(self, policy: Array) -> Array:
        """Return each state's expected discounted visits in an episode."""
        backward = (self._policy_matrix(policy) @ self._discounted).T.tocsr()
        return discounted_sums(backward, self.mdp.start[:, None], banded=self._banded)[:, 0]

    def expected_return(self, policy: Array, max_steps: int) -> float:
        """The undiscounted return of an episode that is cut off at `max_steps`."""
        policy_matrix = self._policy_matrix(policy)
        moves, reward = policy_matrix @ self._transitions, policy_matrix @ self._reward
        shares, states = np.zeros((2, len(reward))), np.zeros((2, len(reward)), np.int64)
        shares[0], states[0] = self.mdp.start, np.arange(len(reward))
        return _propagate(
            moves.indptr, moves.indices, moves.data, reward, shares, states, max_steps
        )

    def random_return(self, max_steps: int) -> float:
        return self.expected_return(self.random_policy, max_steps)

    @cached_property
    def _optimum(self) -> tuple[Array, Array]:
        """The optimal values by policy iteration, and the `magnitudes` of the optimal policy."""
        values = self.evaluate(self.random_policy)
        for rounds in count(1):
            ahead = self._swept(values) if rounds * len(values) > _UNSWEPT_STATES else values
            policy = self.action_values(ahead).argmax(axis=1)
            improved, sizes = self.sums(policy, self._reward, self._magnitude)
            settled = (improved - values <= _ROUNDING * sizes + _UNDERFLOW).all()
            values = np.maximum(improved, values)
            if settled:
                break
        return values, sizes

    def _swept(self, values: Array) -> Array:
        moves, swept = self._discounted, values.copy()
        outward = np.lexsort((self._ordering, self.mdp.distances))
        order = np.tile(np.append(outward[::-1], outward), _SWEEPS_PER_ROUND // 2)
        _sweep(moves.indptr, moves.indices, moves.data, self._allowed_reward, order, swept)
        return swept

    @property
    def optimal_values(self) -> Array:
        return self._optimum[0]

    @property
    def optimal_policy(self) -> Array:
        return np.asarray(self.action_values(self.optimal_values).argmax(axis=1))

    @cached_property
    def optimal_lengths(self) -> Array:
        return self.lengths(self.optimal_policy)

    @cached_property
    def optimal_visits(self) -> Array:
        return np.asarray(np.maximum(self.occupancy(self.optimal_policy), 0))

    @property
    def depth(self) -> int:
        """How far from the start the optimal policy goes, but for rare or faded trips."""
        visited = np.isfinite(self.mdp.distances)
        distances, visits = self.mdp.distances[visited], self.optimal_visits[visited]
        return int(np.quantile(distances, 0.99, weights=visits, method="inverted_cdf"))

    @cached_property
    def best(self) -> float:
        """The optimal value at the start distribution."""
        return float(self.mdp.start @ self.optimal_values)

    @cached_property
    def _noise(self) -> float:
        """A difference from `best` that rounding alone could make."""
        if self.gamma < 1:
            share = _ROUNDING / (1 - self.gamma)
        else:
            share = (_ROUNDING + LEAK) * self.optimal_lengths.max(initial=1)
        return float(share * (self.mdp.start @ self._optimum[1])) + _UNDERFLOW

    def regret(self, policy: Array) -> float:
        """Return V* - V_policy at the start distribution. It is infinite for an endless policy."""
        if self.is_endless(policy):
            return np.inf
        regret = self.best - float(self.mdp.start @ self.evaluate(policy))
        return regret if regret > self._noise else 0.0

    def gap(self, policy: Array) -> float | None:
        """Return the `regret` over |V*|. It is None if infinite, or if V* is too near zero."""
        if abs(self.best) > _CLEAR * self._noise:
            gap = self.regret(policy) / abs(self.best)
            return gap if gap < np.inf else None
        return 0.0 if self._is_optimal_at_zero(policy) else None

    @cached_property
    def gap_scale(self) -> float | None:
        """What a `regret` is measured by: |V*|, or failing that the random policy's regret."""
        if abs(self.best) > _CLEAR * self._noise:
            return abs(self.best)
        regret = self.regret(self.random_policy)
        return regret if _CLEAR * self._noise < regret < np.inf else None

    def solves(self, policy: Array, tolerance: float) -> bool | None:
        """Whether the `regret` is within `tolerance` of `gap_scale`. None if that is unknown."""
        if self.gap_scale:
            return self.regret(policy) <= tolerance * self.gap_scale
        return self._is_optimal_at_zero(policy) or None

    def _is_optimal_at_zero(self, policy: Array) -> bool:
        """Whether no step can gain and the policy never loses, with no sum that could underflow."""
        reachable = np.repeat(np.isfinite(self.mdp.distances), self.mdp.actions)
        policy_matrix, starts = self._policy_matrix(policy), np.flatnonzero(self.mdp.start)
        steps = csgraph.dijkstra(policy_matrix @ self._transitions, indices=starts, min_only=True)
        earned = (policy_matrix @ self._reward)[np.isfinite(steps)]
        return bool(self._reward[reachable].max() <= 0 and not earned.any())


# A design's defaults and its report share one, and with it the optimal values.
planner_of = lru_cache(maxsize=32)(Planner)


@compiled
def _propagate(
    firsts: Array,
    targets: Array,
    probs: Array,
    reward: Array,
    shares: Array,
    states: Array,
    steps: int,
) -> float:
    """Carry the `shares` of episodes in each state through `steps`, and add up what they earn.

    `states` lists those that have a share, which on a long way are few. Both have a row for this
    step and one for the next.
    """
    total, listed = 0.0, len(reward)
    for step in range(steps):
        now, later, found, left = step % 2, 1 - step % 2, 0, 0.0
        for place in range(listed):
            state = states[now, place]
            share, shares[now, state] = shares[now, state], 0
            total += share * reward[state]
            for move in range(firsts[state], firsts[state + 1]):
                target, moved = targets[move], share * probs[move]
                if moved > _NO_SHARE:
                    if not shares[later, target]:
                        states[later, found] = target
                        found += 1
                    shares[later, target] += moved
                    left += moved
        if left < _ENDED:
            break
        listed = found
    return total


@compiled
def _sweep(
    firsts: Array, targets: Array, discounted: Array, reward: Array, order: Array, values: Array
) -> None:
    """Gauss-Seidel value iteration, which carries news down a whole corridor in one pass."""
    actions = len(reward) // len(values)
    for state in order:
        for pair in range(state * actions, (state + 1) * actions):
            value = reward[pair]
            for move in range(firsts[pair], firsts[pair + 1]):
                value += discounted[move] * values[targets[move]]
            values[state] = max(values[state], value)


def episode_returns(mdp: Mdp, policy: Array, max_steps: int, seed: int, episodes: int) -> Array:
    """The undiscounted returns of sampled episodes."""
    rng, outcomes = np.random.default_rng(seed), mdp.outcomes
    # Each pair's probabilities sum to 1, so the allowed pair p owns the stretch from p to p + 1.
    edges, numbers = np.cumsum(outcomes["probability"])[:-1], np.cumsum(mdp.allowed) - 1
    rewards, next_states = outcomes["reward"], outcomes["next_state"]
    goes_on = ~outcomes["terminated"]
    states = rng.choice(mdp.states, episodes, p=mdp.start)
    returns, running = np.zeros(episodes), np.arange(episodes)
    for _ in range(max_steps):
        pairs = numbers[states * mdp.actions + actions_of(policy, states, rng)]
        drawn = edges.searchsorted(pairs + rng.uniform(1e-9, 1 - 1e-9, len(pairs)))
        returns[running] += rewards[drawn]
        going = goes_on[drawn]
        running, states = running[going], next_states[drawn[going]]
        if not len(running):
            break
    return returns


def exploring(policy: Array, mdp: Mdp, epsilon: float) -> Array:
    """The probabilities of a deterministic policy that acts epsilon-greedily."""
    at_random = mdp.allowed * (epsilon / mdp.allowed.sum(axis=1, keepdims=True))
    return np.asarray(at_random + (1 - epsilon) * np.eye(mdp.actions)[policy])


def actions_of(policy: Array, states: Array, rng: np.random.Generator) -> Array:
    """What a policy does in `states`. A stochastic one draws its actions."""
    if policy.ndim == 1:
        return np.asarray(policy[states])
    edges = np.cumsum(policy[states], axis=-1)[..., :-1]
    return np.asarray((rng.random(np.shape(states))[..., None] >= edges).sum(axis=-1))
