"""Plays a network's program from a ROM."""

from collections.abc import Iterator

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.neural.program import Finish, Program
from rlfabric.hdl.pipeline import Pipeline
from rlfabric.hdl.primitives import ROM_LATENCY, rom


class Sequencer(wiring.Component):
    """`LATENCY` cycles after `start`, the operations follow one a cycle, with `valid` high."""

    LATENCY = 1 + ROM_LATENCY

    def __init__(self, program: Program) -> None:
        self._words, place = list(_words(program)), program.passes.place
        widths = {
            name: max(1, max(word[name] for word in self._words).bit_length())
            for name in self._words[0]
        }
        # Addresses are whole, since the ring's turn is added to them.
        for name in ("value", "target"):
            widths[name] = max(widths[name], (place.value_depth - 1).bit_length())
        self._layout = data.StructLayout(widths)
        super().__init__({"start": In(1), "valid": Out(1), "operation": Out(self._layout)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        counter, running = Signal(range(len(self._words)), reset_less=True), Signal()
        m.d.sync += [
            counter.eq(Mux(self.start | ~running, 0, counter + 1)),
            running.eq(self.start | (running & (counter != len(self._words) - 1))),
        ]
        contents = [self._layout.const(word).as_bits() for word in self._words]
        m.d.comb += [
            self.operation.eq(rom(m, contents, counter)),
            self.valid.eq(Pipeline(m, running).at(ROM_LATENCY, "valid")),
        ]
        return m


def _words(program: Program) -> Iterator[dict[str, int]]:
    accumulates, first_gathered = False, program.passes.operands + 1
    for time, operation in enumerate(program.operations):
        # A wait in the middle of a sum leaves it open.
        accumulates = operation.finish is Finish.NOT_YET and (accumulates or operation.units > 0)
        source = operation.broadcast or 0
        yield {
            "finish": operation.finish,
            "accumulates": accumulates,
            "units": operation.units,
            "bias": operation.bias,
            "weight": operation.weight or 0,
            "value": operation.value or 0,
            "broadcasts": operation.broadcast is not None,
            "gathered": source >= first_gathered,
            "broadcast": source - first_gathered if source >= first_gathered else source,
            "target": operation.target,
            "lane": operation.lane,
            "last": time == len(program.operations) - 1,
        }
