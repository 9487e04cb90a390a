"""What a design's gateware provides. `Lane` adds the control, streams and host access."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.layout import flow
from rlfabric.hdl.storage import HOST_READ_LATENCY
from rlfabric.models.config import Config, Probe
from rlfabric.models.registers import Field


class Stored(Protocol):
    """A block that holds one field. `host` is its `storage.host_port`."""

    field: Field
    host: wiring.PureInterface


def probe_ports(probes: Mapping[str, Probe]) -> wiring.Signature:
    return wiring.Signature({name: Out(flow(probe.layout)) for name, probe in probes.items()})


class Kernel(wiring.Component):
    """The datapath of one lane. It never stalls: the lane begins a step only when it can finish.

    Ports:
        step: Begins a step. The payload is `config.input`, if there is one.
        result: One `config.output` for each step, in order, if there is one.
        probes: One record of each of `config.probes` for each step. Synthesis removes them.
        blocked: No step may begin. It is for a source of entropy that is not yet healthy.
        warm_up: In place of `step`, while blocked: the kernel may work to unblock itself.

    Attributes:
        stored: The block that holds each of `config.fields()`.
        latency: Clock cycles from the beginning of a step until all of its effects are stored.
        interval: The least number of clock cycles from one step to the next.
        read_latency: The most clock cycles that any stored block takes to answer the host.
    """

    def __init__(
        self,
        config: Config,
        *,
        stored: Sequence[Stored],
        latency: int,
        interval: int = 1,
        read_latency: int = HOST_READ_LATENCY,
    ) -> None:
        if config.has_streams:
            # So that a lane which the host has drained takes its next input at once.
            latency = max(latency, interval)
        self.read_latency = read_latency
        self.stored, self.latency, self.interval = stored, latency, interval
        super().__init__(
            {
                "step": In(flow(config.input or {})),
                "blocked": Out(1),
                "warm_up": In(1),
                "result": Out(flow(config.output or {})),
                "probes": Out(probe_ports(config.probes)),
            }
        )
