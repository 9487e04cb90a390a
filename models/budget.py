"""Exact figures of an MDP with a cost, in floating point. All are discounted, from its start."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.sparse import linalg

from rlfabric.models.layout import Array
from rlfabric.models.planning import Planner
from rlfabric.models.tabular.signals import Signals

_SLACK = 1e-9


class Worth(NamedTuple):
    value: float
    cost: float


class Accountant:
    """An occupancy is the discounted visits of an episode to each state and action."""

    def __init__(self, signals: Signals, gamma: float) -> None:
        self._signals, self._gamma, mdp = signals, gamma, signals.indexed
        self._start, outcomes, pairs = mdp.start, mdp.outcomes, mdp.states * mdp.actions
        expected = outcomes["probability"] * signals.values[signals.indices].T
        self._gains = np.array([np.bincount(mdp.pairs, each, pairs) for each in expected])
        onward = gamma * outcomes["probability"] * ~outcomes["terminated"]
        shape, each = (mdp.states, pairs), np.arange(pairs)
        self._inflow = sparse.csr_array((onward, (outcomes["next_state"], mdp.pairs)), shape)
        self._outflow = sparse.csr_array((np.ones(pairs), (each // mdp.actions, each)), shape)

    def of_occupancy(self, occupancy: Array) -> Worth:
        return Worth(*(self._gains @ occupancy.ravel()).tolist())

    def of_policy(self, chances: Array) -> Worth:
        """`chances` are by state and action."""
        spread = self._outflow.multiply(chances.ravel()).T
        system = sparse.eye_array(len(chances)) - self._inflow @ spread
        return self.of_occupancy(
            spread @ np.atleast_1d(linalg.spsolve(system.tocsc(), self._start))
        )

    def of_actions(self, policy: Array) -> Worth:
        return self.of_policy(np.eye(self._signals.indexed.actions)[policy])

    @cached_property
    def unconstrained(self) -> Worth:
        return self.of_actions(Planner(self._signals.alone(0), self._gamma).optimal_policy)

    @cached_property
    def least_cost(self) -> float:
        planner = Planner(self._signals.weighted([0, -1]), self._gamma)
        return 0.0 - float(self._start @ planner.optimal_values)

    def optimum(self, budget: float) -> Worth | None:
        """By a linear program over occupancies. None if no policy keeps the budget."""
        units = np.abs(self._gains).max(axis=1, keepdims=True).clip(np.finfo(float).tiny)
        (rewards, costs), unit = self._gains / units, units[1, 0]
        if budget < self.least_cost - _SLACK * unit:
            return None
        limit, flow = max(budget, self.least_cost) / unit + _SLACK, self._outflow - self._inflow
        solved = optimize.linprog(-rewards, [costs], [limit], flow, self._start)
        return self.of_occupancy(solved.x) if solved.success else None
