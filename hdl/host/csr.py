"""The CSR decoder, which connects the host's requests to the blocks that hold the fields."""

from collections.abc import Iterable, Iterator

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.lib.pipeline import delayed
from rlfabric.hdl.lib.storage import Stored, host_port
from rlfabric.models.core.registers import Field, RegisterMap, Role

_GROUP_INDEX_BITS = 3


def request_layout(registers: RegisterMap) -> data.StructLayout:
    """The layout of one cycle of a host access. It may be delayed by any number of cycles."""
    return data.StructLayout(
        {
            "lane": registers.lane_bits,
            "named": len(registers.fields),  # one bit for each field
            "engaged": 1,
            "writing": 1,
            "commit": 1,  # a table takes `write_data`
            "due": 1,  # the bit at `index` is read, or shifted in
            "index": range(registers.data_bits),
            "entry": registers.entry_bits,
            "write_data": registers.data_bits,
        }
    )


def is_shifted(field: Field) -> bool:
    return field.shifted or (not field.shape and field.role not in (Role.STATUS, Role.STREAM))


class CsrDecoder(wiring.Component):
    """A decoder that drives the `host_port` of each of some fields, and reads them bit by bit.

    Args:
        registers: The register map.
        names: The fields that it serves.
        lane: If given, it serves only that lane's addresses and the shared fields. Every copy of a
            shared field is written, and that of lane 0 is read.

    Ports:
        request (in): From the `HostPort`.
        r_bit (out): The bit that was requested `LATENCY` cycles ago.
        fields: A `host_port` for each field, by name.
    """

    LATENCY = 2

    def __init__(
        self, registers: RegisterMap, names: Iterable[str], *, lane: int | None = None
    ) -> None:
        self._registers, self._names, self._lane = registers, list(names), lane
        ports = {name: Out(host_port(registers[name])) for name in self._names}
        super().__init__(
            {
                "request": In(request_layout(registers)),
                "r_bit": Out(1),
                "fields": Out(wiring.Signature(ports)),
            }
        )

    def attach(self, m: Module, blocks: Iterable[Stored]) -> None:
        for block in blocks:
            wiring.connect(m, getattr(self.fields, block.field.name), block.host)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        request = self.request
        bits: list[Value] = []
        here = Const(1) if self._lane is None else delayed(m, request.lane == self._lane)
        for name in self._names:
            field, port = self._registers[name], getattr(self.fields, name)
            number, ours = list(self._registers.fields).index(name), 1 if field.shared else here
            strobes = {"selected": request.engaged, "write": request.commit}
            if is_shifted(field):
                # A register is read by rotating it. A command must not be, and reads as zero.
                strobes["shift"] = request.due & (
                    request.writing | (field.role is not Role.COMMAND)
                )
                rotated = Mux(request.writing, request.write_data[0], port.read_data[0])
                m.d.comb += port.shift_in.eq(rotated)
            for strobe, wanted in strobes.items():
                m.d.sync += getattr(port, strobe).eq(Mux(wanted & ours, request.named[number], 0))
            m.d.comb += [port.entry.eq(request.entry), port.write_data.eq(request.write_data)]
            if not (field.shared and self._lane):
                bits += self._read(m, field, port)
        m.d.comb += self.r_bit.eq(delayed(m, Cat(bits).any()))
        return m

    def _read(self, m: Module, field: Field, port: wiring.PureInterface) -> Iterator[Value]:
        """Yield bits whose OR is the field's bit that was requested a cycle ago."""
        if is_shifted(field):
            yield port.shift & port.read_data[0]
            return
        index, size = self.request.index, 1 << _GROUP_INDEX_BITS
        within, group = index[:_GROUP_INDEX_BITS], index[_GROUP_INDEX_BITS:]
        group = group[: ((len(port.read_data) - 1) // size).bit_length()]
        for number, first in enumerate(range(0, len(port.read_data), size)):
            part, bit = port.read_data[first : first + size], Signal(reset_less=True)
            due = port.selected & self.request.due & (group == number)
            m.d.sync += bit.eq(due & part.bit_select(within[: (len(part) - 1).bit_length()], 1))
            yield bit
