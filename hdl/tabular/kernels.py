"""The datapath of a whole lane: a learner fed by an on-chip MDP, or by a stream."""

from amaranth import Module
from amaranth.lib import wiring

from rlfabric.hdl.kernel import Kernel
from rlfabric.hdl.pipeline import Pipeline
from rlfabric.hdl.storage import Register
from rlfabric.hdl.tabular.environment import Environment
from rlfabric.hdl.tabular.seam import LearnerGateware
from rlfabric.models.tabular.config import ClosedLoopConfig, StreamConfig


class ClosedLoopKernel(Kernel):
    """One update a clock cycle, given enough environments and lag to fill the two loops."""

    def __init__(
        self, config: ClosedLoopConfig, gateware: LearnerGateware, *, physical: bool
    ) -> None:
        self._learner = learner = gateware(config.learner, lead=Environment.LATENCY)
        self._env = Environment(
            config.environment,
            config.learner.transition,
            shows_acting_state=learner.NEEDS_ACTING_STATE,
            physical=physical,
        )
        turn = learner.action_latency + 1
        super().__init__(
            config,
            stored=[*learner.stored, *self._env.stored],
            latency=learner.latency,
            interval=max(learner.interval, -(-turn // config.environment.interleave)),
            read_latency=learner.read_latency,
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.environment = env = self._env
        m.submodules.learner = learner = self._learner
        m.d.comb += [env.step.eq(self.step.valid), learner.step.eq(self.step.valid)]
        wiring.connect(m, env.transitions, learner.transitions)
        wiring.connect(m, learner.actions, env.actions)
        if learner.NEEDS_ACTING_STATE:
            m.d.comb += learner.acting_state.eq(env.acting_state)
        learner.entropy.attach(m, self)
        wiring.connect(m, learner.probes, wiring.flipped(self.probes))
        return m


class StreamKernel(Kernel):
    """Checks each transition's range before the learner sees it."""

    def __init__(self, config: StreamConfig, gateware: LearnerGateware) -> None:
        self._config = config.learner
        self._learner = learner = gateware(config.learner, lead=1)
        self._rejected = Register(config.registers["rejected"])
        super().__init__(
            config,
            stored=[*learner.stored, self._rejected],
            latency=learner.latency,
            interval=learner.interval,
            read_latency=learner.read_latency,
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.learner = learner = self._learner
        m.submodules.rejected = self._rejected
        states, actions, given = self._config.states, self._config.actions, self.step.payload
        pipe = Pipeline(m, self.step.valid)
        pipe["transition"] = given
        pipe["lost"] = given.next_state >= states
        pipe["foreign"] = given.learn & ((given.state >= states) | (given.action >= actions))

        pipe.advance()
        rejected, checked = pipe["lost"] | pipe["foreign"], learner.transitions.payload
        m.d.comb += [
            learner.step.eq(self.step.valid),
            learner.transitions.valid.eq(pipe["valid"]),
            checked.eq(pipe["transition"]),
            *self._rejected.count_faults(pipe["valid"] & rejected),
        ]
        with m.If(rejected):
            m.d.comb += checked.learn.eq(0)
        with m.If(pipe["lost"]):
            m.d.comb += checked.next_state.eq(0)
        if learner.NEEDS_ACTING_STATE:
            m.d.comb += learner.acting_state.eq(checked.next_state)
        wiring.connect(m, learner.actions, wiring.flipped(self.result))
        learner.entropy.attach(m, self)
        wiring.connect(m, learner.probes, wiring.flipped(self.probes))
        return m
