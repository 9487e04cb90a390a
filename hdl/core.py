"""A whole design: its lanes behind one bus."""

from collections.abc import Callable
from functools import reduce
from operator import or_

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.bus import BusAdapter, word_bus
from rlfabric.hdl.kernel import Kernel
from rlfabric.hdl.lane import Lane, lane_ports
from rlfabric.models.config import Config
from rlfabric.models.entropy.config import TILE_START_CYCLES


class Core(wiring.Component):
    """`config.lanes` independent kernels. After a reset it is idle until the host sets it up.

    Ports:
        bus: Reaches `config.registers`.
        lanes: Each lane's `lane_ports`.
    """

    def __init__(self, config: Config, make_kernel: Callable[[], Kernel]) -> None:
        self.config = config
        kernels = [make_kernel() for _ in range(config.lanes)]
        self.latency, self.interval = kernels[0].latency, kernels[0].interval
        self.read_latency = kernels[0].read_latency
        self._lanes = [Lane(config, kernel) for kernel in kernels]
        super().__init__(
            {
                "bus": In(word_bus(config.registers.address_bits)),
                "lanes": Out(wiring.Signature(lane_ports(config))).array(config.lanes),
            }
        )

    @property
    def warm_up(self) -> int:
        """More clock cycles than a lattice's start-up can keep the first step waiting."""
        lattice = self.config.lattice
        if not lattice:
            return 0
        return (lattice.tiles + 3) * TILE_START_CYCLES + lattice.samples_per_pass

    @property
    def patience(self) -> int:
        """More clock cycles than any bus access takes. The longest is a sweep."""
        deepest = max(field.depth for field in self.config.registers.fields.values())
        return (deepest + 8) * (self.latency + 32)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.adapter = adapter = BusAdapter(self.config.registers)
        wiring.connect(m, wiring.flipped(self.bus), adapter.words)
        entries = adapter.entries
        for number, (lane, ports) in enumerate(zip(self._lanes, self.lanes, strict=True)):
            m.submodules[f"lane{number}"] = lane
            m.d.sync += lane.bus.start.eq(entries.start & (adapter.lane == number))
            for name in ("write", "field", "entry", "write_data"):
                m.d.comb += getattr(lane.bus, name).eq(getattr(entries, name))
            m.d.comb += [ports.busy.eq(lane.busy), ports.stepped.eq(lane.stepped)]
            for name in sorted(ports.signature.members.keys() - {"busy", "stepped"}):
                wiring.connect(m, getattr(lane, name), wiring.flipped(getattr(ports, name)))
        for name in ("done", "shift", "read_bit"):
            answer = reduce(or_, (getattr(lane.bus, name) for lane in self._lanes))
            m.d.comb += getattr(entries, name).eq(answer)
        return m
