"""A table of a few entries in LUT RAM, which the host reaches a bit at a time."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.lib.layout import shape_of
from rlfabric.hdl.lib.storage import host_port
from rlfabric.models.core.layout import width_of
from rlfabric.models.core.registers import Field


class ShiftedTable(wiring.Component):
    """A table whose addressed entry the host shifts, as it does a register.

    That needs no bus for data and no multiplexer for reading. While the host shifts, both
    addresses must be those of its entry.

    Args:
        field: A table that is `shifted`, or a register of which several lanes each have one.
        depth: The number of entries.
        constant: Whether only the host writes it.

    Ports:
        host: The field's `host_port`.
        r_addr (in), r_data (out): The data follows the address in the same cycle.
        w_en, w_addr, w_data (in): The write port.
        written (out): What a write would store. Taking it in place of `w_data` shares its LUTs.
    """

    def __init__(self, field: Field, depth: int, *, constant: bool = False) -> None:
        self.field, self._depth, self._constant = field, depth, constant
        address, shape = range(depth), shape_of(field.layout)
        reading = {"r_addr": In(address), "r_data": Out(shape)}
        writing = {"w_en": In(1), "w_addr": In(address), "w_data": In(shape), "written": Out(shape)}
        super().__init__({"host": In(host_port(field)), **reading, **writing})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, width = self.host, width_of(self.field.layout)
        m.submodules.memory = entries = memory.Memory(shape=width, depth=self._depth, init=[])
        read, write, given = entries.read_port(domain="comb"), entries.write_port(), Signal(width)
        shifted = Cat(read.data[1:], host.shift_in)
        m.d.comb += [
            read.addr.eq(self.r_addr),
            self.r_data.eq(read.data),
            host.read_data.eq(read.data),
            given.eq(self.w_data),
            write.en.eq(self.w_en | host.shift),
            write.addr.eq(self.w_addr),
            write.data.eq(shifted if self._constant else Mux(host.shift, shifted, given)),
            self.written.eq(write.data),
        ]
        return m
