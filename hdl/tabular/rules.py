"""Update rules as datapath stages. The learner does the pipelining and forwarding around them."""

from typing import Protocol

from amaranth import Module, Value

from rlfabric.hdl.pipeline import Pipeline


class RuleStage(Protocol):
    """Says what the next state is worth, `latency` cycles after the action is chosen.

    `pipe` holds "row" (that state's Q values, an array), "best" (their maximum), "chosen" (the
    action) and "epsilon". The stage must call `pipe.advance` for `latency` cycles in all.
    """

    latency: int

    def bootstrap(self, m: Module, pipe: Pipeline) -> Value: ...


class BestValue:
    """Q-learning."""

    latency = 0

    def bootstrap(self, m: Module, pipe: Pipeline) -> Value:
        return pipe["best"]


class ChosenValue:
    """SARSA."""

    latency = 0

    def bootstrap(self, m: Module, pipe: Pipeline) -> Value:
        return pipe["row"][pipe["chosen"]]
