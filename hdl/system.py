"""All that a bitstream holds but its clock and pins."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.boot import Boot
from rlfabric.hdl.bridge import Bridge
from rlfabric.hdl.core import Core
from rlfabric.hdl.uart import RATE_BITS, Uart

BLINK_BITS = 22


class System(wiring.Component):
    """A core that starts by itself, behind a serial bridge, which says if it is `virtual`.

    Ports:
        rate, rx, tx: Those of the `Uart`.
        led: Changes every 2**`blink_bits` steps while lane 0 is busy, and stays lit when it is not.
    """

    def __init__(self, core: Core, *, virtual: bool = False, blink_bits: int = BLINK_BITS) -> None:
        self._core, self._virtual, self._blink_bits = core, virtual, blink_bits
        super().__init__(
            {"rate": In(RATE_BITS), "rx": In(1, init=1), "tx": Out(1, init=1), "led": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.submodules.boot = boot = Boot(core.config)
        m.submodules.bridge = bridge = Bridge(
            address_bits=len(core.bus.address), virtual=self._virtual
        )
        m.submodules.uart = uart = Uart()
        wiring.connect(m, uart.received, bridge.received)
        wiring.connect(m, bridge.sent, uart.sent)
        wiring.connect(m, bridge.bus, boot.host)
        wiring.connect(m, boot.bus, core.bus)
        m.d.comb += [uart.rate.eq(self.rate), uart.rx.eq(self.rx), self.tx.eq(uart.tx)]

        lane, steps = core.lanes[0], Signal(self._blink_bits + 1)
        m.d.sync += [steps.eq(steps + lane.stepped), self.led.eq(steps[-1] | ~lane.busy)]
        return m
