"""The base class of a design's datapath. `Lane` adds run control, streams and host access."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.core.pins import pin_ports
from rlfabric.hdl.host.csr import request_layout
from rlfabric.hdl.lib.layout import flow
from rlfabric.hdl.lib.storage import HOST_READ_LATENCY, Stored
from rlfabric.models.core.config import Config, Probe

_BACKGROUND_PORTS = {"paused": In(1), "waits": Out(1), "updating": Out(1)}


def probe_ports(probes: Mapping[str, Probe]) -> wiring.Signature:
    return wiring.Signature({name: Out(flow(probe.layout)) for name, probe in probes.items()})


class Paced(NamedTuple):
    """What holds while no step waits for an update.

    Attributes:
        longest_wait: The most clock cycles from one step to the next.
        least_period: None waits if the inputs are at least this many clock cycles apart.
        learn_every: Nor at any pace, if only one rollout in so many is learnt from.
    """

    longest_wait: int
    least_period: int
    learn_every: int


class Background(NamedTuple):
    """The timing of a kernel whose updates go on beside its steps.

    Attributes:
        prompt: Its fields that the host can reach during an update. Any other waits for its end.
        pause, longest_wait: As in `Kernel`.
        paced: None if an update may stop the steps at any pace.
    """

    prompt: tuple[str, ...]
    pause: int
    longest_wait: int
    paced: Paced | None


class Kernel(wiring.Component):
    """The datapath of one lane, or of all lanes if they are in lockstep.

    It never stalls: the lane begins a step only when that step can finish.

    Args:
        config: The design's config.
        stored: The blocks that hold `config.fields()`, except those behind its own `CsrDecoder`s.
        latency: Clock cycles from the start of a step until all of its effects are stored.
        interval: The fewest clock cycles from one step to the next.
        pause: That, and all that the update phases of a period add. It is 0 if there are none.
        longest_wait: The most clock cycles from one step to the next, if there are update phases.
        longest_step: The most clock cycles of a step, if its data decide. Otherwise 0.
        backlog: How many such steps may have begun and not ended.
        action_latency: Clock cycles from a step to its `result`, if that answers an input.
        read_latency: The most clock cycles that any stored block takes to answer the host.
        round_trip: The clock cycles that the way to its own decoders and back adds to a read.
        background: Its timing, if it updates beside its steps.

    Ports:
        step (in): Begins a step. The payload is `config.input`, if there is one.
        result (out): One `config.output` for each step, in order, if there is one.
        probes (out): One record of each of `config.probes` for each step. Synthesis removes them.
        blocked (out): No step may begin, during an update phase or until its entropy is healthy.
        warm_up (in): A step is wanted while it is blocked, so it may work to unblock itself.
        working (out): It is at work between steps, so the host must wait.
        waits, updating (out): With a `background`: no step may begin, and an update goes on.
        paused (in): With a `background`: the host wants no step, and no environment is awaited.
        request (in), r_bit (out): The host's access to its own `CsrDecoder`s.
        pins_i, pins_o: The `pin_ports`, if it has any.

    Attributes:
        lane_probes: The `probes` of each of its lanes.
    """

    def __init__(
        self,
        config: Config,
        *,
        stored: Sequence[Stored],
        latency: int,
        interval: int = 1,
        pause: int = 0,
        longest_wait: int = 0,
        longest_step: int = 0,
        backlog: int = 1,
        action_latency: int | None = None,
        read_latency: int = HOST_READ_LATENCY,
        round_trip: int = 0,
        background: Background | None = None,
    ) -> None:
        if config.has_streams:
            # So that a lane which the host has drained takes its next input at once.
            latency = max(latency, interval)
        self.read_latency, self.round_trip = read_latency, round_trip
        self.action_latency, self.pause, self.longest_wait = action_latency, pause, longest_wait
        self.longest_step, self.backlog, self.background = longest_step, backlog, background
        self.stored, self.latency, self.interval = stored, latency, interval
        super().__init__(
            {
                "step": In(flow(config.input or {})),
                "blocked": Out(1),
                "warm_up": In(1),
                "working": Out(1),
                "request": In(request_layout(config.registers)),
                "r_bit": Out(1),
                "result": Out(flow(config.output or {})),
                "probes": Out(probe_ports(config.probes)),
                **pin_ports(config.pins),
                **(_BACKGROUND_PORTS if background else {}),
            }
        )
        self.lane_probes = [self.probes]
