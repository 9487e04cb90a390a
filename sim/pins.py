"""A bitstream's logic compiled by Verilator, and reached through its UART pins alone."""

import ctypes
import weakref
from dataclasses import replace
from pathlib import Path

from amaranth import Cat, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.core.core import Core
from rlfabric.hdl.core.system import System
from rlfabric.hdl.core.verilog import to_verilog
from rlfabric.hdl.host.uart import FASTEST_RATE, TICKS_PER_BIT
from rlfabric.sim import compiled
from rlfabric.sim.clock import compile_with_clock
from rlfabric.sim.compiler import harness_of

RECIPE = replace(compiled.RECIPE, purpose="a virtual board", harness=harness_of("pins.cpp"))
_BITS_PER_READ = 100
_SILENT_BITS = 8000  # longer than any request


class _Top(wiring.Component):
    """A `System` at its fastest baud rate. `active` is high as a step begins or the bus is used."""

    def __init__(self, core: Core) -> None:
        self._core = core
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "active": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, core = Module(), self._core
        m.submodules.system = system = System(core, virtual=True)
        m.d.comb += [
            system.rate.eq(FASTEST_RATE),
            system.rx.eq(self.rx),
            self.tx.eq(system.tx),
            self.active.eq(Cat(core.bus.request, *(lane.stepped for lane in core.lanes)).any()),
        ]
        return m


def compile_system(core: Core) -> Path:
    return compile_with_clock(to_verilog(_Top(core)), RECIPE)


class SimulatedPins:
    """The serial line to a simulated design with the ports of `_Top`, just after reset."""

    name = "the simulated board"

    def __init__(self, library: Path, cycles_per_bit: float = TICKS_PER_BIT) -> None:
        self._library = calls = ctypes.CDLL(str(library))
        handle, count, text = ctypes.c_void_p, ctypes.c_uint64, ctypes.c_char_p
        calls.pins_open.argtypes, calls.pins_open.restype = [ctypes.c_double], handle
        calls.pins_close.argtypes = [handle]
        calls.pins_write.argtypes = [handle, text, count]
        calls.pins_run.argtypes, calls.pins_run.restype = [handle, count, text], count
        calls.pins_quiet.argtypes, calls.pins_quiet.restype = [handle], count
        self._cycles_per_bit, self._handle = cycles_per_bit, calls.pins_open(cycles_per_bit)
        weakref.finalize(self, calls.pins_close, self._handle)

    @property
    def quiet_cycles(self) -> int:
        """The number of cycles for which the line has been silent and the design not `active`."""
        return int(self._library.pins_quiet(self._handle))

    def write(self, data: bytes) -> None:
        """Queue bytes, which are sent as the clock runs."""
        self._library.pins_write(self._handle, data, len(data))

    def run(self, cycles: int) -> bytes:
        """Run the clock, and return the bytes that the design sends meanwhile."""
        received = ctypes.create_string_buffer(cycles)
        count = self._library.pins_run(self._handle, cycles, received)
        return ctypes.string_at(received, count)

    def read(self) -> bytes:
        cycles = round(_BITS_PER_READ * self._cycles_per_bit)
        for _ in range(_SILENT_BITS // _BITS_PER_READ):
            if received := self.run(cycles):
                return received
        return b""

    def close(self) -> None:
        """Do nothing, since no port is open."""
