"""Episode statistics, counted as transitions pass."""

from collections.abc import Mapping

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from rlfabric.hdl.layout import flow
from rlfabric.hdl.storage import Register
from rlfabric.models.registers import Field
from rlfabric.models.tabular.seam import LearnerConfig


class Statistics(wiring.Component):
    """Counts the `transitions` that are learnt from.

    If `fields` has "saturations", that counts each cycle in which `saturated` is up.
    """

    def __init__(self, config: LearnerConfig, fields: Mapping[str, Field]) -> None:
        names = "episodes", "reward_sum", "saturations"
        self.stored = [Register(fields[name]) for name in names if name in fields]
        super().__init__({"transitions": In(flow(config.transition)), "saturated": In(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for block in self.stored:
            m.submodules[block.field.name] = block
        episodes, reward_sum, *saturations = self.stored
        seen = self.transitions.payload
        learnt = self.transitions.valid & seen.learn
        m.d.comb += [
            *episodes.count(learnt & (seen.terminated | seen.truncated)),
            *reward_sum.add(seen.reward, when=learnt),
        ]
        for counter in saturations:
            m.d.comb += counter.count_faults(self.saturated)
        return m
