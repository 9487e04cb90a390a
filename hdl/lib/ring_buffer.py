"""Ring buffers with an external pointer, which lanes in lockstep can share."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.lib.fabric import has_plain_luts
from rlfabric.hdl.lib.layout import shape_of
from rlfabric.hdl.lib.pipeline import delayed
from rlfabric.hdl.lib.primitives import Ram
from rlfabric.hdl.lib.storage import host_port
from rlfabric.models.core.layout import width_of
from rlfabric.models.core.registers import Field

_SHALLOW = 32  # so few slots would leave a block RAM nearly empty


class Pointer(wiring.Component):
    """The pointer of one or more `RingBuffer`s.

    Args:
        depth: The number of slots.

    Ports:
        step (in): Advances the pointer. `slot` in the same cycle is this step's.
        selected, entry (in): The host asks for the entry that is `entry` steps ahead.
        slot (out): The address. From `HOST_LATENCY` cycles after `selected`, it is the host's.
    """

    HOST_LATENCY = 2

    def __init__(self, depth: int) -> None:
        self._depth, address = depth, range(depth)
        super().__init__(
            {"step": In(1), "slot": Out(address), "selected": In(1), "entry": In(address)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        depth, head = self._depth, Signal.like(self.slot)
        following = Mux(self.step, Mux(head == depth - 1, 0, head + 1), head)
        ahead = delayed(m, head + self.entry)
        address = delayed(m, Mux(ahead >= depth, ahead - depth, ahead)[: len(head)])
        m.d.sync += [head.eq(following), self.slot.eq(Mux(self.selected, address, following))]
        return m


class RingBuffer(wiring.Component):
    """The RAM of a ring buffer, which a `Pointer` addresses. A shallow one is LUT RAM, if any.

    Args:
        field: The table that it holds.

    Ports:
        host: The field's `host_port`. It reaches the entry at `slot`.
        slot (in), r_data (out): The data follows the address by `LATENCY` cycles.
        w_en, w_addr, w_data (in): The write port.
    """

    LATENCY = Ram.LATENCY

    def __init__(self, field: Field) -> None:
        self.field = field
        address, shape = range(field.depth), shape_of(field.layout)
        taking = {"slot": In(address), "r_data": Out(shape)}
        putting = {"w_en": In(1), "w_addr": In(address), "w_data": In(shape)}
        super().__init__({"host": In(host_port(field)), **taking, **putting})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, field = self.host, self.field
        in_block = has_plain_luts(platform) or field.depth > _SHALLOW
        m.submodules.ram = ram = Ram(
            width=width_of(field.layout), depth=field.depth, prefer_block=in_block
        )
        m.d.comb += [
            ram.read_address.eq(self.slot),
            ram.write.eq(host.write | self.w_en),
            ram.write_address.eq(Mux(host.selected, self.slot, self.w_addr)),
            ram.write_data.eq(Mux(host.selected, host.write_data, self.w_data)),
            self.r_data.eq(ram.read_data),
            host.read_data.eq(ram.read_data),
        ]
        return m
