"""The kernels that feed an agent from an on-chip environment, or from a stream."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring

from rlfabric.hdl.agents.interface import Agent
from rlfabric.hdl.agents.update_phase import HANDOVER, UpdatePhase
from rlfabric.hdl.core.kernel import Kernel
from rlfabric.hdl.envs.interface import Environment
from rlfabric.hdl.lib.arithmetic import saturate
from rlfabric.hdl.lib.policy import or_all
from rlfabric.hdl.lib.storage import Register, Stored
from rlfabric.hdl.lib.timeline import Timeline
from rlfabric.hdl.loops.reward_stage import Rewarder
from rlfabric.models.core.time_step import OBSERVATION
from rlfabric.models.lib.preferences import WEIGHT_BITS
from rlfabric.models.loops.box_stream import BoxStreamConfig
from rlfabric.models.loops.config import ClosedLoopConfig, LoopConfig

SLACK = 0.01  # of a learner's time, that an environment may add if it then shares more


class _AgentKernel(Kernel):
    """The base of kernels with one agent, which gets each time step `lead` cycles into a step."""

    def __init__(
        self,
        config: LoopConfig,
        agent: Agent,
        *,
        lead: int = 0,
        interval: int = 1,
        stored: Sequence[Stored] = (),
    ) -> None:
        self._agent, self._lead, self._update_phase = agent, lead, None
        latency, interval = lead + agent.latency, max(agent.interval, interval)
        pause = longest = 0
        if agent.envs:
            self._update_phase, extra = UpdatePhase(agent.envs), lead + HANDOVER
            rounds = config.stepping.period // agent.envs
            pause = int(rounds * (agent.round_cycles + extra - interval)) + interval
            longest = agent.longest_round + extra
        if background := agent.background(lead, interval):
            pause, longest = background.pause, background.longest_wait
        super().__init__(
            config,
            stored=[
                *agent.stored,
                *stored,
                *([self._update_phase.counter] if self._update_phase else ()),
            ],
            latency=latency,
            interval=interval,
            pause=pause,
            longest_wait=longest,
            action_latency=lead + agent.action_latency if config.input else None,
            read_latency=agent.read_latency,
            background=background,
        )

    def add_agent(self, m: Module, step: Value | None = None) -> None:
        """`step` comes `lead` cycles before each time step. By default it is the kernel's own."""
        step = self.step.valid if step is None else step
        m.submodules.agent = agent = self._agent
        wiring.connect(m, agent.probes, wiring.flipped(self.probes))
        if agent.entropy:
            agent.entropy.attach(m, self)
        if self.background:
            m.d.comb += [agent.admitted.eq(step), agent.paused.eq(self.paused)]
            m.d.comb += [self.waits.eq(agent.waits), self.updating.eq(agent.updating)]
        if update_phase := self._update_phase:
            m.submodules.update_phase = update_phase
            time = Timeline(m, step, spacing=self.interval)
            m.d.comb += [
                update_phase.step.eq(step),
                agent.step_index.eq(time.held(update_phase.step_index, 0, self._lead)),
                update_phase.done.eq(agent.round_done),
                self.working.eq(update_phase.pausing),
            ]
            with m.If(update_phase.pausing):
                m.d.comb += self.blocked.eq(1)


def pace_of(agent: Agent, interleave: int) -> int:
    """The clock cycles that an environment's step may take, and hardly slow its agent down."""
    between_rounds = agent.round_cycles / agent.envs if agent.envs else 0
    return max(agent.interval, agent.action_latency // interleave, int(between_rounds * SLACK))


class ClosedLoopKernel(_AgentKernel):
    """A `Kernel` in which an agent acts in an on-chip environment.

    The interval is the longest of the agent's, the environment's, and their round trip divided by
    the number of interleaved environments.

    Args:
        config: The design's config.
        agent, environment: Their gateware.
    """

    def __init__(self, config: ClosedLoopConfig, agent: Agent, environment: Environment) -> None:
        self._environment, turn = environment, environment.latency + agent.action_latency + 1
        interval = max(environment.interval, -(-turn // config.environment.interleave))
        lead, stored = environment.latency, environment.stored
        super().__init__(config, agent, lead=lead, interval=interval, stored=stored)
        self.read_latency = max(self.read_latency, environment.read_latency)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.environment = environment = self._environment
        self.add_agent(m)
        _join(m, self.step.valid, self._agent, environment)
        return m


class WaitingLoopKernel(_AgentKernel):
    """A closed loop that is `blocked` from each step until its action, however long that takes.

    Args:
        config: The design's config.
        agent, environment: Their gateware. The environment has a `longest_step`.
    """

    def __init__(self, config: ClosedLoopConfig, agent: Agent, environment: Environment) -> None:
        self._environment = environment
        super().__init__(config, agent, stored=environment.stored)
        self.read_latency = max(self.read_latency, environment.read_latency)
        self.longest_step = environment.longest_step + agent.action_latency
        self.interval = max(self.interval, 2)  # `blocked` follows a step by a cycle

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.environment = environment = self._environment
        self.add_agent(m, environment.transitions.valid)
        _join(m, self.step.valid, self._agent, environment)
        waiting = Signal()
        m.d.sync += waiting.eq(self.step.valid | (waiting & ~self._agent.actions.valid))
        with m.If(waiting):
            m.d.comb += [self.blocked.eq(1), self.working.eq(1)]
        return m


def _join(m: Module, step: Value, agent: Agent, environment: Environment) -> None:
    m.d.comb += environment.step.eq(step)
    wiring.connect(m, environment.transitions, agent.transitions)
    wiring.connect(m, agent.actions, environment.actions)
    if "replaces" in agent.signature.members:
        m.d.comb += environment.replaces.eq(agent.replaces)


class BoxStreamKernel(_AgentKernel):
    """A `Kernel` that converts each input to a Box time step for its agent.

    That takes no time, unless it computes the reward.

    Args:
        config: The design's config.
        agent: The agent's gateware.
    """

    def __init__(self, config: BoxStreamConfig, agent: Agent) -> None:
        self._config = config
        self._weights = {name: Register(field) for name, field in config.weights.items()}
        stored: list[Stored] = [*self._weights.values()]
        self._rewarder, lead, interval = None, 0, 1
        if stage := config.reward_stage:
            pace = {"interval": agent.interval, "action_latency": agent.action_latency}
            self._rewarder = rewarder = Rewarder(stage, **pace)
            lead, interval, stored = rewarder.latency, rewarder.interval, stored + rewarder.stored
        super().__init__(config, agent, lead=lead, interval=interval, stored=stored)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self.add_agent(m)
        self._feed(m)
        self._answer(m)
        return m

    def _answer(self, m: Module) -> None:
        actuators, actions = self._config.interface.actuators, self._agent.actions
        if not actuators:
            wiring.connect(m, actions, wiring.flipped(self.result))
            return
        m.d.comb += self.result.valid.eq(actions.valid)
        for index, actuator in enumerate(actuators):
            top = actions.payload[f"action{index}"][actuator.dropped_bits :]
            m.d.comb += self.result.payload[actuator.member].eq(Cat(top[:-1], ~top[-1]))

    def _feed(self, m: Module) -> None:
        config, agent, transitions = self._config, self._config.agent, self._agent.transitions
        if config.input == agent.transition and not agent.masked:
            wiring.connect(m, wiring.flipped(self.step), transitions)
            return
        inputs = self._rewarder.attach(m, self) if self._rewarder else self.step
        given, transition = inputs.payload, transitions.payload
        common = (name for name in agent.transition if name in config.completed)
        m.d.comb += transitions.valid.eq(inputs.valid)
        m.d.comb += [transition[name].eq(given[name]) for name in common]
        for name, weight in self._weights.items():
            m.submodules[weight.field.name] = weight
            m.d.comb += transition[name].eq(weight.value[WEIGHT_BITS - OBSERVATION.fraction :])
        for index, zoom in enumerate(config.zooms):
            code = given[zoom.channel.member]
            centred = Cat(code[:-1], ~code[-1]).as_signed()
            exact = (centred - zoom.centre if zoom.centre else centred).shift_left(zoom.left_shift)
            observation = saturate(exact, OBSERVATION.width)[0] if zoom.shift else exact
            m.d.comb += transition[f"observation{index}"].eq(observation)
        if agent.overridden and config.interface.actuators:
            for index, actuator in enumerate(config.interface.actuators):
                code, dropped = given[actuator.member], actuator.dropped_bits
                middle = Cat(Const(1 << dropped >> 1, dropped), code[:-1], ~code[-1])
                m.d.comb += transition[f"applied{index}"].eq(middle)
        elif agent.overridden and agent.continuous:
            for index, name in enumerate(agent.output):
                m.d.comb += transition[f"applied{index}"].eq(given[name])
        elif agent.overridden:
            m.d.comb += transition.applied.eq(given.action)
            m.d.comb += transition.learn.eq(given.learn & (given.action < agent.actions))
        if agent.masked:
            m.d.comb += transition.allowed.eq(or_all(given.allowed))
