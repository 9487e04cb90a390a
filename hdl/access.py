"""The host's way into one lane's fields."""

from functools import reduce
from operator import or_

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.bus import entry_bus
from rlfabric.hdl.pipeline import Cooldown, delayed
from rlfabric.hdl.storage import HOST_READ_LATENCY, host_port
from rlfabric.models.registers import RegisterMap

_FIELDS_PER_GATE = 8


class Access(wiring.Component):
    """Serves one entry at a time. Unless it only reads a register, it first drains the lane.

    So the host may touch anything at any time: a pause changes no result.

    Ports:
        bus: From the `BusAdapter`.
        fields: The host port of each field, by name.
        hold: Asks that no step begins.
        idle: No step is in the pipeline, and none can begin while `hold` stays high.
    """

    def __init__(self, registers: RegisterMap) -> None:
        self._registers = registers
        ports = {name: Out(host_port(field)) for name, field in registers.fields.items()}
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
        bus, fields = self.bus, list(self._registers.fields.values())
        m.submodules.settling = settling = Cooldown(cycles=HOST_READ_LATENCY + 2)
        selecting, writing, disturbs = Signal(), Signal(), Signal()
        m.d.sync += bus.done.eq(0)
        with m.Switch(bus.field):
            with m.Case(*(number for number, field in enumerate(fields) if field.is_live)):
                m.d.sync += disturbs.eq(bus.write)
            with m.Default():
                m.d.sync += disturbs.eq(1)

        with m.FSM():
            with m.State("wait"):
                m.d.sync += self.hold.eq(bus.start & disturbs)
                with m.If(bus.start):
                    m.next = "drain"
            with m.State("drain"):
                m.d.comb += settling.start.eq(1)
                with m.If(self.idle | ~self.hold):
                    m.next = "select"
            with m.State("select"):
                m.d.comb += selecting.eq(1)
                with m.If(settling.over):
                    m.d.comb += writing.eq(bus.write)
                    m.next = "finish"
            with m.State("finish"):
                m.d.comb += selecting.eq(1)
                m.d.sync += bus.done.eq(1)
                m.next = "wait"

        answers = []
        for number, field in enumerate(fields):
            port = getattr(self.fields, field.name)
            m.d.comb += [port.entry.eq(bus.entry), port.write_data.eq(bus.write_data)]
            m.d.sync += [
                port.selected.eq(selecting & (bus.field == number)),
                port.write.eq(writing & port.selected),
            ]
            answers.append(Mux(port.selected, port.read_data, 0))
        groups = [
            delayed(m, reduce(or_, answers[first : first + _FIELDS_PER_GATE]))
            for first in range(0, len(answers), _FIELDS_PER_GATE)
        ]
        m.d.sync += bus.read_data.eq(reduce(or_, groups))
        return m
