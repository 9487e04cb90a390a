"""The top of a bitstream: a `System` with its PLL, reset and pins."""

from amaranth import ClockDomain, Elaboratable, Module, Signal
from amaranth.build import Platform
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from rlfabric.boards.catalogue import Board
from rlfabric.boards.pll import Pll
from rlfabric.hdl.core import Core
from rlfabric.hdl.system import System
from rlfabric.hdl.uart import rate_of

BAUD = 1_000_000
NAME = "top"
_WAKE_US = 20  # iCE40 block RAM reads as zero for a few microseconds after configuration


class Top(Elaboratable):
    def __init__(self, core: Core, pll: Pll) -> None:
        self._system = System(core)
        self._pll = pll

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        m.submodules.system = system = self._system
        uart = platform.request("uart", 0, dir="-")
        m.submodules.rx = rx = io.Buffer("i", uart.rx)
        m.submodules.tx = tx = io.Buffer("o", uart.tx)
        m.submodules.led = led = io.Buffer("o", platform.request("led", 0, dir="-"))
        m.d.comb += [system.rx.eq(rx.i), tx.o.eq(system.tx), led.o.eq(system.led)]

        m.d.comb += system.rate.eq(rate_of(BAUD, self._pll.mhz * 1e6))

        m.domains.sync = sync = ClockDomain()
        m.domains.wake = wake = ClockDomain(reset_less=True, local=True)
        locked, steady = Signal(), Signal()
        oscillator = platform.request(platform.default_clk, dir="-").io
        m.submodules.pll = self._pll.instance(oscillator, sync.clk, locked)
        m.submodules.lock = FFSynchronizer(locked, steady, o_domain="wake")
        timer, reset = Signal(round(_WAKE_US * self._pll.mhz).bit_length() + 1), Signal(init=1)
        m.d.wake += reset.eq(~timer[-1])
        with m.If(~steady):
            m.d.wake += timer.eq(0)
        with m.Elif(~timer[-1]):
            m.d.wake += timer.eq(timer + 1)
        m.d.comb += [wake.clk.eq(sync.clk), sync.rst.eq(reset)]
        return m


def sources(core: Core, board: Board, pll: Pll) -> dict[str, str]:
    """The design as RTLIL and its pin constraints, by file name."""
    platform = board.platform()
    platform.lut = board.family.lut
    files = platform.prepare(Top(core, pll), NAME, emit_src=False).files
    return {name: files[name] for name in (f"{NAME}.il", f"{NAME}.{board.family.constraints}")}
