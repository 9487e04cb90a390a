"""Update rules. A rule says what the next state is worth; all else is shared.

Each takes the next state's row of Q values, the action chosen there, and the exploration rate in
units of 2**-16. Its twin in `hdl/tabular/rules.py` is one stage of the datapath.
"""

from collections.abc import Callable
from dataclasses import dataclass

from rlfabric.models.jit import argmax, compiled
from rlfabric.models.layout import Array

Bootstrap = Callable[[Array, int, int], int]


@dataclass(frozen=True)
class Rule:
    name: str
    bootstrap: Bootstrap
    on_policy: bool  # it learns the exploring policy, so exploration must fade by default


@compiled
def best_value(row: Array, chosen: int, epsilon: int) -> int:
    return int(row[argmax(row)])


@compiled
def chosen_value(row: Array, chosen: int, epsilon: int) -> int:
    return int(row[chosen])


Q_LEARNING = Rule("q-learning", best_value, on_policy=False)
SARSA = Rule("sarsa", chosen_value, on_policy=True)
