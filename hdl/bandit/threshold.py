"""What the agent learns from its sweeps: the threshold, and the ceiling on a bias."""

from collections.abc import Mapping

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.layout import flow, shape_of
from rlfabric.hdl.pipeline import Pipeline
from rlfabric.hdl.storage import Register
from rlfabric.models.bandit.config import (
    BIAS,
    CEILING_DROP,
    CERTAIN,
    ESTIMATE_BITS,
    SCANNED,
    THRESHOLD,
)
from rlfabric.models.registers import Field

ESTIMATE_LATENCY = ESTIMATE_BITS


def estimate(m: Module, counts: Value) -> Value:
    """Wins over plays, by long division, `ESTIMATE_LATENCY` cycles later."""
    pipe, width = Pipeline(m, Const(1)), len(counts.plays)
    pipe["perfect"] = counts.wins >= counts.plays
    pipe["plays"], pipe["remainder"], pipe["quotient"] = counts.plays, counts.wins, Cat()
    for _ in range(ESTIMATE_BITS):
        doubled = pipe["remainder"].shift_left(1)
        less = doubled - pipe["plays"]
        pipe["remainder"] = Mux(less[-1], doubled, less)[:width]
        pipe["quotient"] = Cat(~less[-1], pipe["quotient"])
        pipe.advance()
    return Mux(pipe["perfect"], CERTAIN, pipe["quotient"])


class Threshold(wiring.Component):
    """Takes a `scanned` estimate, or `forget`s. `threshold` and `ceiling` follow in a cycle."""

    def __init__(self, fields: Mapping[str, Field]) -> None:
        self.stored = [Register(fields[name]) for name in ("threshold", "leaders", "sweeps")]
        super().__init__(
            {
                "scanned": In(flow(SCANNED)),
                "forget": In(1),
                "threshold": Out(shape_of(THRESHOLD)),
                "ceiling": Out(shape_of(BIAS)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for block in self.stored:
            m.submodules[block.field.name] = block
            m.d.comb += [block.next.eq(block.value), block.update.eq(self.scanned.valid)]
        threshold, leaders, sweeps = self.stored
        first, second, scanned = leaders.value.first, leaders.value.second, self.scanned.payload
        with m.If(self.forget):
            m.d.comb += [threshold.next.eq(2 * CERTAIN), sweeps.next.eq(0)]
            m.d.comb += [leaders.next.first.eq(CERTAIN), leaders.next.second.eq(CERTAIN)]
        with m.Elif(scanned.opens_sweep):
            m.d.comb += [
                threshold.next.eq(first + second),
                sweeps.next.eq(sweeps.value + ~sweeps.value[-1]),
                leaders.next.first.eq(scanned.estimate),
                leaders.next.second.eq(0),
            ]
        with m.Elif(scanned.estimate > first):
            m.d.comb += [leaders.next.first.eq(scanned.estimate), leaders.next.second.eq(first)]
        with m.Elif(scanned.estimate > second):
            m.d.comb += leaders.next.second.eq(scanned.estimate)

        m.d.comb += [self.threshold.eq(threshold.value), self.ceiling.eq(BIAS.highest)]
        for doublings, bit in enumerate(sweeps.value, start=1):
            with m.If(bit):
                m.d.comb += self.ceiling.eq(BIAS.highest - CEILING_DROP * doublings)
        return m
