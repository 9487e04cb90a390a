"""The top of a bitstream: a `System` with its PLL, reset and pins.

Only the PLL's parameters and the rate LUTs depend on the clock and the baud rate, so that
`retune` can change both in a design that is already routed.
"""

from contextlib import suppress
from typing import Any

from amaranth import ClockDomain, Const, Elaboratable, Module, Signal
from amaranth.build import Platform, ResourceError
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from rlfabric.boards import twins
from rlfabric.boards.board import Board
from rlfabric.boards.pll import Pll
from rlfabric.boards.ulx3s import ESP32_GPIO0, is_ulx3s
from rlfabric.boards.user_pins import request_pull_up, request_user_pins
from rlfabric.hdl.core.core import Core
from rlfabric.hdl.core.system import System
from rlfabric.hdl.host.uart import RATE_BITS, rate_of
from rlfabric.hdl.lib.contents import contents_by_word
from rlfabric.models.core.pins import NO_PINS, Pins

NAME = "top"
RATE_LUT = "baud_rate_bit"
# iCE40 block RAM reads as zero for a few microseconds after configuration. This is 15 us at the
# fastest clock of its PLL.
WAKE_CYCLES = 4096


def rate_tables(baud: int, pll: Pll) -> list[int]:
    """The truth tables of the constant LUTs that drive `System.rate`, from bit 0."""
    rate = rate_of(baud, pll.mhz * 1e6)
    return [0xFFFF * (rate >> bit & 1) for bit in range(RATE_BITS)]


class Top(Elaboratable):
    def __init__(self, core: Core, board: Board, pll: Pll, pins: Pins) -> None:
        self._system, self._board, self._pll, self._pins = System(core), board, pll, pins

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        m.submodules.system = system = self._system
        oscillator, uart, led_pin, (inputs, outputs) = request_pins(platform, self._pins)
        for number, port in enumerate(inputs):
            m.submodules[f"input{number}"] = buffer = io.Buffer("i", port)
            m.d.comb += system.pins_i[number].eq(buffer.i)
        for number, port in enumerate(outputs):
            m.submodules[f"output{number}"] = buffer = io.Buffer("o", port)
            m.d.comb += buffer.o.eq(system.pins_o[number])
        m.submodules.rx = rx = io.Buffer("i", uart.rx)
        m.submodules.tx = tx = io.Buffer("o", uart.tx)
        m.d.comb += [system.rx.eq(rx.i), tx.o.eq(system.tx)]
        if led_pin is not None:
            m.submodules.led = led = io.Buffer("o", led_pin)
            m.d.comb += led.o.eq(system.led)
        for pin in ESP32_GPIO0 if is_ulx3s(self._board) else ():
            with suppress(ResourceError):  # the user has taken the pin
                m.submodules[f"pull_up_{pin}"] = io.Buffer("i", request_pull_up(platform, pin))

        lut = self._board.family.lut
        for bit, table in enumerate(rate_tables(self._board.baud(self._pll.mhz), self._pll)):
            m.submodules[f"{RATE_LUT}{bit}"] = lut(table, [Const(0)] * 4, system.rate[bit])

        m.domains.sync = sync = ClockDomain()
        m.domains.wake = wake = ClockDomain(reset_less=True, local=True)
        locked, steady = Signal(), Signal()
        pad = _pin_name(oscillator) in self._board.chip.pll_pads
        m.submodules.pll = self._pll.connect(oscillator, sync.clk, locked, pad=pad)
        m.submodules.lock = FFSynchronizer(locked, steady, o_domain="wake")
        timer, reset = Signal(range(WAKE_CYCLES + 1)), Signal(init=1)
        m.d.wake += reset.eq(~timer[-1])
        with m.If(~steady):
            m.d.wake += timer.eq(0)
        with m.Elif(~timer[-1]):
            m.d.wake += timer.eq(timer + 1)
        m.d.comb += [wake.clk.eq(sync.clk), sync.rst.eq(reset)]
        return m


def request_pins(
    platform: Platform, pins: Pins = NO_PINS
) -> tuple[io.PortLike, Any, io.PortLike | None, list[list[io.PortLike]]]:
    """The oscillator, the UART, any LED that is free, and the environment's `pins`.

    The host uses no flow control, so nor does the top.
    """
    oscillator = platform.request(platform.default_clk, dir="-")
    uart, own = platform.request("uart", 0, dir="-"), request_user_pins(platform, pins)
    try:
        return oscillator, uart, _led(platform), own
    except ResourceError:
        if not pins:
            raise
        return oscillator, uart, None, own


def _led(platform: Platform) -> io.PortLike | None:
    if ("led", 0) in platform.resources:
        return platform.request("led", 0, dir="-")
    if ("rgb_led", 0) in platform.resources:
        return platform.request("rgb_led", 0, dir="-").g
    return None


def _pin_name(port: io.PortLike) -> str | None:
    return str(port.io.metadata[0].name) if isinstance(port, io.SingleEndedPort) else None


def sources(
    core: Core, board: Board, pll: Pll | None = None, *, stand_in: bool = False
) -> dict[str, str]:
    """The design as RTLIL and its pin constraints, by file name.

    With `stand_in`, a lattice is replaced by its stand-in, and an environment's pins are left off.
    """
    pins = NO_PINS if stand_in else core.config.pins
    return sources_of(Top(core, board, pll or board.pll(), pins), board, stand_in=stand_in)


def platform_of(board: Board, *, stand_in: bool = False) -> Platform:
    """With what the gateware asks a platform about its cells."""
    platform = board.platform()
    platform.plain_luts = board.family.plain_luts
    if not stand_in:
        platform.lut = board.family.lut
    return platform


def sources_of(top: Elaboratable, board: Board, *, stand_in: bool = False) -> dict[str, str]:
    with contents_by_word():
        files = platform_of(board, stand_in=stand_in).prepare(top, NAME, emit_src=False).files
    design, pins = f"{NAME}.il", f"{NAME}.{board.family.constraints}"
    return {design: twins.shared(files[design]), pins: files[pins]}
