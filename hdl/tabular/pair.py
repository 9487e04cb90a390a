"""One or two closed-loop lanes, which share the MDP's tables through the two ports of each RAM."""

from collections.abc import Sequence

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.kernel import Stored
from rlfabric.hdl.layout import shape_of
from rlfabric.hdl.pins import pass_pins, pin_ports
from rlfabric.hdl.tabular.environment import Environment, EnvironmentGateware
from rlfabric.hdl.tabular.mdp import MdpTables
from rlfabric.hdl.tabular.seam import LearnerGateware, cue_layout
from rlfabric.hdl.taps import Taps, request_layout
from rlfabric.models.tabular.config import ClosedLoopConfig


def orders_layout(config: ClosedLoopConfig) -> data.StructLayout:
    """All that a pair is told in a cycle."""
    return data.StructLayout(
        {
            "step": 1,
            "turn": range(config.environment.interleave),
            "cue": shape_of(cue_layout(config.learner)),
            "request": request_layout(config.registers),
        }
    )


class Pair(wiring.Component):
    """`answer` is that of its `Taps`. `lanes` are its lanes' numbers.

    The learners are told all `delay` cycles late, if their environments take that much longer.
    """

    def __init__(
        self,
        config: ClosedLoopConfig,
        gateware: LearnerGateware,
        make_environment: EnvironmentGateware,
        lanes: Sequence[int],
        *,
        physical: bool,
    ) -> None:
        self._config, self._lanes, environment = config, lanes, config.environment
        self._tables = MdpTables(environment, lanes=len(lanes), physical=physical)
        self.learners = [gateware(config.learner, lead=Environment.LATENCY) for _ in lanes]
        self._environments = [
            make_environment(
                environment, config.learner.transition, action_latency=each.action_latency
            )
            for each in self.learners
        ]
        self.delay = self._environments[0].delay
        ports = {"orders": In(orders_layout(config)), "answer": Out(1)}
        super().__init__(ports | pin_ports(config.pins))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.mdp = tables = self._tables
        orders, late, answers = self.orders, self.orders, []
        for _ in range(self.delay):
            earlier, late = late, Signal.like(late)
            m.d.sync += [late.step.eq(earlier.step), late.cue.eq(earlier.cue)]
        pass_pins(m, self._environments[0], self)
        for side, (learner, env) in enumerate(zip(self.learners, self._environments, strict=True)):
            m.submodules[f"learner{side}"], m.submodules[f"environment{side}"] = learner, env
            m.d.comb += [
                env.step.eq(orders.step),
                env.turn.eq(orders.turn),
                learner.step.eq(late.step),
                learner.cue.eq(late.cue),
                learner.acting_state.eq(env.acting_state),
            ]
            wiring.connect(m, env.tables, tables.lanes[side])
            wiring.connect(m, env.transitions, learner.transitions)
            wiring.connect(m, learner.actions, env.actions)

            blocks: list[Stored] = [*learner.stored, *env.stored, *(() if side else tables.stored)]
            lane = self._lanes[side] if self._config.shared else None
            taps = Taps(self._config.registers, (block.field.name for block in blocks), lane=lane)
            m.submodules[f"taps{side}"] = taps
            taps.attach(m, blocks)
            m.d.comb += taps.request.eq(orders.request)
            answers.append(taps.answer)
        m.d.comb += self.answer.eq(Cat(answers).any())
        return m
