"""A tabular policy that only acts."""

from amaranth import Module

from rlfabric.hdl import policy
from rlfabric.hdl.pipeline import Pipeline
from rlfabric.hdl.storage import Table
from rlfabric.hdl.tabular.seam import Learner
from rlfabric.hdl.tabular.statistics import Statistics
from rlfabric.models.tabular.policy import PolicyConfig


class Policy(Learner):
    entropy = None
    interval = 1

    def __init__(self, config: PolicyConfig, *, lead: int) -> None:
        self._config, fields = config, {field.name: field for field in config.fields()}
        self._table, self._statistics = Table(fields["policy"]), Statistics(config, fields)
        self.stored = [self._table, *self._statistics.stored]
        self._choosing = 1 + policy.argmax_latency(config.actions) if config.masked else 0
        self.action_latency = lead + Table.LATENCY + self._choosing
        self.latency = self.action_latency + 1
        super().__init__(config)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.table = table = self._table
        m.submodules.statistics = self._statistics
        given = self.transitions
        for sink in (self._statistics.transitions, self.probes.transition):
            m.d.comb += [sink.valid.eq(given.valid), sink.payload.eq(given.payload)]
        m.d.comb += table.entry.eq(self.acting_state)
        pipe = Pipeline(m, given.valid)
        pipe["transition"] = given.payload

        pipe.advance(Table.LATENCY)
        action = pipe["entry"] = table.data
        if self._config.masked:
            pipe.advance()
            ranks = [pipe["entry"][name] for name, _ in table.data.shape()]
            _, action = policy.argmax(m, ranks, pipe["transition"].allowed)
            pipe.advance(self._choosing - 1)
        for sink in (self.actions, self.probes.choice):
            m.d.comb += [sink.valid.eq(pipe["valid"]), sink.payload.eq(action)]
        return m
