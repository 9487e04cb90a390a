"""The datapath of a whole lane: an agent fed by an environment on chip, or by a stream."""

from collections.abc import Sequence

from amaranth import Cat, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.actor_critic import Controls
from rlfabric.hdl.entropy.source import Entropy
from rlfabric.hdl.kernel import Kernel, Stored, probe_ports
from rlfabric.hdl.layout import flow
from rlfabric.hdl.policy import or_all
from rlfabric.hdl.storage import HOST_READ_LATENCY
from rlfabric.models.control.config import AgentConfig, ClosedLoopConfig
from rlfabric.models.control.stream import StreamConfig
from rlfabric.models.control.transition import SPAN_BITS


class Agent(wiring.Component):
    """Answers each of `transitions` on `actions`. A payload lasts only while valid.

    Attributes:
        action_latency: Clock cycles from a transition to its action.
        latency, interval, stored, read_latency: As in `Kernel`, counted from the transition.
    """

    action_latency: int
    latency: int
    interval: int
    stored: Sequence[Stored]
    entropy: Entropy | None = None
    read_latency = HOST_READ_LATENCY

    def __init__(self, config: AgentConfig) -> None:
        super().__init__(
            {
                "transitions": In(flow(config.transition)),
                "actions": Out(flow(config.answer)),
                "probes": Out(probe_ports(config.probes)),
            }
        )

    def add_shared_parts(self, m: Module) -> None:
        """The probes "transition" and "choice"."""
        for port, probe in (
            (self.transitions, self.probes.transition),
            (self.actions, self.probes.choice),
        ):
            m.d.comb += [probe.valid.eq(port.valid), probe.payload.eq(Value.cast(port.payload))]


class LearningAgent(Agent):
    def __init__(self, config: AgentConfig) -> None:
        self.controls = Controls(config)
        self.entropy = self.controls.entropy
        super().__init__(config)

    def add_shared_parts(self, m: Module) -> None:
        self.controls.add_to(m)
        super().add_shared_parts(m)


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
        if agent.entropy:
            agent.entropy.attach(m, self)
        wiring.connect(m, agent.probes, wiring.flipped(self.probes))
        return m


class StreamKernel(Kernel):
    def __init__(self, config: StreamConfig, agent: Agent) -> None:
        self._config, self._agent = config, agent
        super().__init__(
            config,
            stored=agent.stored,
            latency=agent.latency,
            interval=agent.interval,
            answer_latency=agent.action_latency,
            read_latency=agent.read_latency,
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.agent = agent = self._agent
        self._feed(m)
        wiring.connect(m, agent.actions, wiring.flipped(self.result))
        if agent.entropy:
            agent.entropy.attach(m, self)
        wiring.connect(m, agent.probes, wiring.flipped(self.probes))
        return m

    def _feed(self, m: Module) -> None:
        config, agent, transitions = self._config, self._config.agent, self._agent.transitions
        if config.input == agent.transition and not agent.masked:
            wiring.connect(m, wiring.flipped(self.step), transitions)
            return
        given, transition = self.step.payload, transitions.payload
        common = (name for name in agent.transition if name in config.input)
        m.d.comb += transitions.valid.eq(self.step.valid)
        m.d.comb += [transition[name].eq(given[name]) for name in common]
        for index, channel in enumerate(config.interface.channels):
            code = given[channel.member]
            observation = Cat(code[:-1], ~code[-1]).as_signed().shift_left(SPAN_BITS - len(code))
            m.d.comb += transition[f"observation{index}"].eq(observation)
        if agent.overridden:
            m.d.comb += transition.applied.eq(given.action)
            m.d.comb += transition.learn.eq(given.learn & (given.action < agent.actions))
        if agent.masked:
            m.d.comb += transition.allowed.eq(or_all(given.allowed))
