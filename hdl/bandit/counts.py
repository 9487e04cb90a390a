"""Each arm's wins and plays: one arm is counted and another is read in every step."""

from amaranth import Cat, Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.layout import flow, shape_of
from rlfabric.hdl.pipeline import Pipeline, delayed
from rlfabric.hdl.primitives import ForwardingRam
from rlfabric.hdl.storage import host_port
from rlfabric.models.bandit.config import COUNTS, TALLY, AgentConfig
from rlfabric.models.layout import width_of
from rlfabric.models.registers import Field


class Counts(wiring.Component):
    """Two copies of one table, since a RAM has one read port.

    Ports:
        feedback, forget: The arm to count, or to clear.
        scan: The arm to read, a cycle after `feedback`.
        learnt, scanned: The two arms' counts with this feedback and no later one, `LATENCY`
            cycles after `feedback`.
    """

    LATENCY = ForwardingRam.LATENCY + 1

    def __init__(self, config: AgentConfig, field: Field) -> None:
        self.field = field
        super().__init__(
            {
                "host": In(host_port(field)),
                "feedback": In(flow(config.feedback)),
                "forget": In(1),
                "scan": In(config.arm.width),
                "learnt": Out(shape_of(COUNTS)),
                "scanned": Out(shape_of(COUNTS)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, given = self.host, self.feedback.payload
        m.submodules.for_learning, m.submodules.for_scanning = learning, scanning = [
            ForwardingRam(width=width_of(COUNTS), depth=self.field.depth, lookahead=2)
            for _ in range(2)
        ]
        pipe = Pipeline(m, self.feedback.valid & given.learn)
        pipe["arm"], pipe["reward"], pipe["forget"] = given.arm, given.reward, self.forget
        m.d.comb += [
            learning.read_address.eq(given.arm),
            scanning.read_address.eq(Mux(host.selected, host.entry, self.scan)),
            self.scanned.eq(scanning.read_data),
            host.read_data.eq(scanning.read_data),
        ]

        # The host's writes join a cycle early, to stay out of the loop through the adders.
        pipe.advance(ForwardingRam.LATENCY - 1)
        pipe["valid"] |= host.write
        pipe["arm"] = Mux(host.write, host.entry, pipe["arm"])
        pipe["replace"] = host.write | pipe["forget"]
        pipe["replacement"] = Mux(host.write, host.write_data, 0)

        pipe.advance()
        old = shape_of(COUNTS)(learning.read_data)
        wins, plays = (Mux(old.plays[-1], tally >> 1, tally) for tally in (old.wins, old.plays))
        counted = Cat((wins + pipe["reward"])[: TALLY.width], (plays + 1)[: TALLY.width])
        new = Mux(pipe["replace"], pipe["replacement"], counted)
        for ram in (learning, scanning):
            m.d.comb += [
                ram.write.eq(pipe["valid"]),
                ram.write_address.eq(pipe["arm"]),
                ram.write_data.eq(new),
            ]
        m.d.comb += self.learnt.eq(delayed(m, new))
        return m
