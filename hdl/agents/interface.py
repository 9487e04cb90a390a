"""The gateware interface of every agent: time steps in, actions out."""

from collections.abc import Sequence
from fractions import Fraction

from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.core.kernel import Background, probe_ports
from rlfabric.hdl.entropy.source import Entropy
from rlfabric.hdl.lib.layout import flow
from rlfabric.hdl.lib.storage import HOST_READ_LATENCY, Stored
from rlfabric.models.agents.interface import AgentConfig


class Agent(wiring.Component):
    """Gives one action for each time step, and never stalls. A payload lasts only while valid.

    Args:
        config: The agent's config.
        envs: The steps of a round, if it works between rounds.
        ports: More ports, which only its own kind of loop drives.

    Ports:
        transitions: The time steps, laid out as `config.transition`.
        actions: One `config.output` for each, in order.
        probes: One record of each of `config.probes` for each step.
        step_index: With a time step, if the agent works between rounds: the environment's number.
        round_done: That work is over. No time step comes between a round's last and this.
        admitted, paused, waits, updating: With a `background`: a step begins, and as in `Kernel`.

    Attributes:
        action_latency: Clock cycles from a step to its action.
        entropy: Its source of random bits, which can block the lane.
        round_cycles, longest_round: Clock cycles from a round's last step until the cycle before
            `round_done`, on average and at most.
        latency, interval, stored, read_latency: As in `Kernel`.
    """

    action_latency: int
    latency: int
    interval: int
    stored: Sequence[Stored]
    entropy: Entropy | None = None
    read_latency = HOST_READ_LATENCY
    round_cycles: Fraction
    longest_round: int

    def __init__(self, config: AgentConfig, *, envs: int = 0, **ports: wiring.Member) -> None:
        self.envs = envs
        if envs:
            ports |= {"step_index": In(range(envs)), "round_done": Out(1)}
        streams = {"transitions": In(flow(config.transition)), "actions": Out(flow(config.output))}
        super().__init__({**streams, "probes": Out(probe_ports(config.probes)), **ports})

    def background(self, lead: int, interval: int) -> Background | None:
        """Its timing if it learns while it acts, where a time step comes `lead` into a step."""
        return None

    def add_shared_parts(self, m: Module) -> None:
        """Drive the probes "transition" and "choice", where it has them."""
        for port, name in ((self.transitions, "transition"), (self.actions, "choice")):
            if probe := getattr(self.probes, name, None):
                m.d.comb += [probe.valid.eq(port.valid), probe.payload.eq(Value.cast(port.payload))]
