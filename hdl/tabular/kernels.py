"""The datapath of whole lanes: learners fed by environments on chip."""

from amaranth import Cat, Module, ResetSignal, Signal
from amaranth.lib import wiring

from rlfabric.hdl import relay
from rlfabric.hdl.kernel import Kernel
from rlfabric.hdl.pins import pass_pins
from rlfabric.hdl.tabular.conductor import Conductor
from rlfabric.hdl.tabular.environment import EnvironmentGateware
from rlfabric.hdl.tabular.merger import Merger
from rlfabric.hdl.tabular.pair import Pair, orders_layout
from rlfabric.hdl.tabular.seam import LearnerGateware
from rlfabric.models.tabular.config import ClosedLoopConfig


class ClosedLoopKernel(Kernel):
    """One update a clock cycle in each lane, given enough environments and lag.

    All that the lanes are told, the reset too, reaches them through one tree of registers. So no
    wire grows longer as they multiply. Only a `physical` one keeps the environment's own pace.
    """

    def __init__(
        self,
        config: ClosedLoopConfig,
        gateware: LearnerGateware,
        environment: EnvironmentGateware,
        *,
        physical: bool,
    ) -> None:
        self._config, lanes = config, range(config.lanes if config.shared else 1)
        self._conductor = Conductor(config)
        self._pairs = [
            Pair(config, gateware, environment, lanes[first : first + 2], physical=physical)
            for first in lanes[::2]
        ]
        self._learners = [learner for pair in self._pairs for learner in pair.learners]
        learner, distance = self._learners[0], relay.levels(len(self._pairs))
        delay, self._merger = self._pairs[0].delay, None
        if config.swept:
            self._merger = Merger(
                config.learner,
                config.registers.fields,
                lanes=len(lanes),
                round_trip=distance + delay + learner.sample_latency,
                margin=learner.merge_margin,
            )
        turn = -(-(delay + learner.action_latency + 1) // config.environment.interleave)
        super().__init__(
            config,
            stored=[*self._conductor.stored, *(self._merger.stored if self._merger else ())],
            latency=distance + delay + learner.latency,
            interval=max(learner.interval, turn, config.environment.interval if physical else 1),
            read_latency=max(learner.read_latency, Conductor.HOST_READ_LATENCY + delay),
            round_trip=2 * distance,
        )
        self.lane_probes = [each.probes for each in self._learners]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.conductor = conductor = self._conductor
        orders = Signal(orders_layout(self._config))
        m.d.comb += [
            conductor.step.eq(self.step.valid),
            conductor.request.eq(self.request),
            orders.step.eq(self.step.valid),
            orders.request.eq(self.request),
        ]
        if merger := self._merger:
            m.submodules.merger = merger
            m.d.comb += [
                merger.step.eq(self.step.valid),
                merger.samples.eq(Cat(learner.sample for learner in self._learners)),
                orders.cue.eq(merger.cue),
                self.blocked.eq(merger.blocked),
                self.working.eq(merger.merging),
            ]
        elif len(self._learners) == 1 and (entropy := self._learners[0].entropy):
            entropy.attach(m, self)
        pass_pins(m, self._pairs[0], self)
        m.d.comb += [
            orders.turn.eq(conductor.turn),
            orders.cue.slot.eq(conductor.cue.slot),
            orders.cue.phase.eq(conductor.cue.phase),
            self.answer.eq(relay.gather(m, [pair.answer for pair in self._pairs])),
        ]
        self._relay(m, orders)
        wiring.connect(m, self.lane_probes[0], wiring.flipped(self.probes))
        return m

    def _relay(self, m: Module, orders: Signal) -> None:
        if len(self._pairs) == 1:
            m.submodules.pair0 = self._pairs[0]
            m.d.comb += self._pairs[0].orders.eq(orders)
            return
        copies = relay.spread(m, Cat(orders, ResetSignal()), len(self._pairs))
        for number, (pair, copy) in enumerate(zip(self._pairs, copies, strict=True)):
            relay.add_with_reset(m, f"pair{number}", pair, copy[-1])
            m.d.comb += pair.orders.eq(copy[:-1])
