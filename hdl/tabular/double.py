"""Double Q-learning."""

from collections.abc import Sequence

from amaranth import Module, Mux, Value
from amaranth.lib import data

from rlfabric.hdl import policy
from rlfabric.hdl.layout import changed
from rlfabric.hdl.pipeline import Pipeline
from rlfabric.hdl.tabular.learner import QLearner
from rlfabric.models.tabular.double import DoubleConfig


class DoubleLearner(QLearner):
    def __init__(self, config: DoubleConfig, *, lead: int) -> None:
        super().__init__(config, lead=lead, ranking=1)

    def _rank(self, m: Module, pipe: Pipeline) -> Sequence[Value]:
        (first, second), actions = (
            (table.row for table in self._tables),
            range(self._config.actions),
        )
        pipe["own"] = first.shape()(Mux(pipe["coin"], second, first))
        pipe["judge"] = first.shape()(Mux(pipe["coin"], first, second))
        for action in actions:
            pipe[f"sum{action}"] = first[action] + second[action]

        pipe.advance()
        _, favoured = self._argmax(m, pipe, list(pipe["own"]))
        pipe.define("favoured", favoured, after=policy.argmax_latency(len(actions)))
        return [pipe[f"sum{action}"] for action in actions]

    def _aim(self, m: Module, pipe: Pipeline) -> data.View:
        pipe["best"] = pipe["judge"][pipe["favoured"]]
        return changed(m, super()._aim(m, pipe), other=pipe["coin"])

    def _moves(self, update: data.View) -> list[tuple[Value, Value | int]]:
        return [(update.target, ~update.other), (update.target, update.other)]
