"""A schedule of rates that runs on chip."""

from collections.abc import Mapping

from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.kernel import Stored
from rlfabric.hdl.layout import shape_of
from rlfabric.hdl.storage import Register, Table
from rlfabric.models.registers import Field
from rlfabric.models.schedule import PHASE_LENGTH, PHASES


class Schedule(wiring.Component):
    """`step` moves the schedule on, and that step's `rates` follow `LATENCY` cycles later."""

    LATENCY = Table.LATENCY

    def __init__(self, fields: Mapping[str, Field]) -> None:
        self._table = Table(fields["schedule"])
        self._progress = Register(fields["progress"])
        self._increment = Register(fields["progress_step"])
        self.stored: list[Stored] = [self._table, self._progress, self._increment]
        super().__init__({"step": In(1), "rates": Out(shape_of(fields["schedule"].layout))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for block in self.stored:
            m.submodules[block.field.name] = block
        progress = self._progress.value
        finished, phase = progress[-1], progress[PHASE_LENGTH.bit_length() - 1 : -1]
        m.d.comb += [
            *self._progress.add(self._increment.value, when=self.step & ~finished),
            self._table.entry.eq(Mux(finished, PHASES - 1, phase)),
            self.rates.eq(self._table.data),
        ]
        return m
