"""The datapath of a whole lane: an agent fed by an environment on chip, or by a stream."""

from collections.abc import Sequence

from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.actor_critic import Controls
from rlfabric.hdl.kernel import Kernel, Stored, probe_ports
from rlfabric.hdl.layout import flow
from rlfabric.hdl.storage import HOST_READ_LATENCY
from rlfabric.models.control.config import AgentConfig, ClosedLoopConfig, StreamConfig


class Agent(wiring.Component):
    """Answers each of `transitions` on `actions`, and learns. A payload lasts only while valid.

    Attributes:
        action_latency: Clock cycles from a transition to its action.
        latency, interval, stored, read_latency: As in `Kernel`, counted from the transition.
    """

    action_latency: int
    latency: int
    interval: int
    stored: Sequence[Stored]
    read_latency = HOST_READ_LATENCY

    def __init__(self, config: AgentConfig) -> None:
        self.controls = Controls(config)
        super().__init__(
            {
                "transitions": In(flow(config.transition)),
                "actions": Out(flow(config.answer)),
                "probes": Out(probe_ports(config.probes)),
            }
        )

    def add_shared_parts(self, m: Module) -> None:
        """The controls, and the probes "transition" and "choice"."""
        self.controls.add_to(m)
        for port, probe in (
            (self.transitions, self.probes.transition),
            (self.actions, self.probes.choice),
        ):
            m.d.comb += [probe.valid.eq(port.valid), probe.payload.eq(Value.cast(port.payload))]


class Environment(wiring.Component):
    """`step` gives the next environment its turn, and its transition follows `latency` cycles on.

    Each transition must be answered on `actions`, in order, before that environment's next turn.
    All of a step's effects are stored by then. Steps are at least `interval` cycles apart.
    """

    latency: int
    interval: int
    stored: Sequence[Stored]

    def __init__(self, agent: AgentConfig) -> None:
        super().__init__(
            {
                "step": In(1),
                "transitions": Out(flow(agent.transition)),
                "actions": In(flow(agent.answer)),
            }
        )


class ClosedLoopKernel(Kernel):
    def __init__(self, config: ClosedLoopConfig, agent: Agent, environment: Environment) -> None:
        self._agent, self._environment = agent, environment
        turn = environment.latency + agent.action_latency + 1
        super().__init__(
            config,
            stored=[*agent.stored, *environment.stored],
            latency=environment.latency + agent.latency,
            interval=max(agent.interval, environment.interval, -(-turn // config.agent.interleave)),
            read_latency=agent.read_latency,
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.environment = environment = self._environment
        m.submodules.agent = agent = self._agent
        m.d.comb += environment.step.eq(self.step.valid)
        wiring.connect(m, environment.transitions, agent.transitions)
        wiring.connect(m, agent.actions, environment.actions)
        agent.controls.entropy.attach(m, self)
        wiring.connect(m, agent.probes, wiring.flipped(self.probes))
        return m


class StreamKernel(Kernel):
    def __init__(self, config: StreamConfig, agent: Agent) -> None:
        self._agent = agent
        super().__init__(
            config,
            stored=agent.stored,
            latency=agent.latency,
            interval=agent.interval,
            read_latency=agent.read_latency,
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.agent = agent = self._agent
        wiring.connect(m, wiring.flipped(self.step), agent.transitions)
        wiring.connect(m, agent.actions, wiring.flipped(self.result))
        agent.controls.entropy.attach(m, self)
        wiring.connect(m, agent.probes, wiring.flipped(self.probes))
        return m
