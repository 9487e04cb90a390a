"""The host's way into one lane's fields."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.bus import entry_bus
from rlfabric.hdl.pipeline import Cooldown
from rlfabric.hdl.storage import host_port
from rlfabric.models.layout import WORD_BITS, width_of
from rlfabric.models.registers import Field, RegisterMap, Role

_WORD_INDEX_BITS = (WORD_BITS - 1).bit_length()


class Access(wiring.Component):
    """Serves one entry at a time. Except to read a status, it first drains the lane.

    So the host may touch anything at any time: a pause changes no result.

    Ports:
        bus: From the `BusAdapter`.
        fields: The host port of each field, by name.
        hold: Asks that no step begins.
        idle: No step is in the pipeline, and none can begin while `hold` stays high.
    """

    def __init__(self, registers: RegisterMap, read_latency: int) -> None:
        self._read_latency = read_latency
        self._fields = list(registers.fields.values())
        self._index = Signal(range(registers.data_bits))
        ports = {field.name: Out(host_port(field)) for field in self._fields}
        super().__init__(
            {
                "bus": In(entry_bus(registers)),
                "fields": Out(wiring.Signature(ports)),
                "hold": Out(1),
                "idle": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus, index = self.bus, self._index
        m.submodules.settling = settling = Cooldown(cycles=self._read_latency + 2)
        disturbs, serial, inside = Signal(), Signal(), Signal()
        top_bit, last_word = Signal.like(index), Signal.like(index[_WORD_INDEX_BITS:])
        with m.Switch(bus.field):
            for number, field in enumerate(self._fields):
                with m.Case(number):
                    m.d.sync += [
                        disturbs.eq(field.role is not Role.STATUS),
                        serial.eq(~bus.write | _is_shifted(field)),
                        top_bit.eq(width_of(field.layout) - 1),
                        last_word.eq(field.words - 1),
                    ]

        m.d.sync += bus.done.eq(0)
        with m.FSM() as fsm:
            with m.State("wait"):
                m.d.sync += [self.hold.eq(bus.start & disturbs), index.eq(0), inside.eq(1)]
                with m.If(bus.start):
                    m.next = "drain"
            with m.State("drain"):
                m.d.comb += settling.start.eq(1)
                with m.If(self.idle | ~self.hold):
                    m.next = "settle"
            with m.State("settle"):
                with m.If(settling.over & serial):
                    m.next = "scan"
                with m.Elif(settling.over):
                    m.next = "commit"
            with m.State("scan"):
                m.d.sync += [index.eq(index + 1), inside.eq(inside & (index != top_bit))]
                with m.If(index == Cat(Const(WORD_BITS - 1), last_word)):
                    m.next = "commit"
            with m.State("commit"):
                m.next = "finish"
            with m.State("finish"):
                m.d.sync += bus.done.eq(1)
                m.next = "wait"

        scanning, bits = fsm.ongoing("scan"), []
        for number, field in enumerate(self._fields):
            port = getattr(self.fields, field.name)
            engaged = ~fsm.ongoing("wait") & ~fsm.ongoing("drain")
            m.d.comb += [port.entry.eq(bus.entry), port.write_data.eq(bus.write_data)]
            m.d.sync += [
                port.selected.eq(engaged & (bus.field == number)),
                port.write.eq(port.selected & bus.write & fsm.ongoing("commit")),
            ]
            bits.append(self._read_bit(m, field, port, port.selected & scanning & inside))

        # A bit that is read takes a cycle longer to come than a bit that is written takes to go.
        scanned = Signal()
        m.d.sync += [
            scanned.eq(scanning),
            bus.shift.eq(Mux(bus.write, scanning, scanned)),
            bus.read_bit.eq(Cat(bits).any()),
        ]
        return m

    def _read_bit(self, m: Module, field: Field, port: wiring.PureInterface, due: Value) -> Value:
        """The field's bit at the index, one cycle after it is `due`, and otherwise zero."""
        if not _is_shifted(field):
            bit, index = Signal(), self._index[: (len(port.read_data) - 1).bit_length()]
            m.d.sync += bit.eq(due & port.read_data.bit_select(index, 1))
            return bit
        m.d.sync += port.shift.eq(due & (self.bus.write | (field.role is not Role.COMMAND)))
        m.d.comb += port.shift_in.eq(Mux(self.bus.write, self.bus.write_data[0], port.read_data[0]))
        return port.shift & port.read_data[0]


def _is_shifted(field: Field) -> bool:
    return not field.shape and field.role not in (Role.STATUS, Role.STREAM)
