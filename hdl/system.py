"""All that a bitstream holds but its clock and pins."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.boot import Boot
from rlfabric.hdl.bridge import Bridge
from rlfabric.hdl.core import Core

BLINK_BITS = 22


class System(wiring.Component):
    """A core that starts by itself, behind a serial bridge of `divisor` clock cycles a bit.

    Ports:
        rx, tx: The serial line.
        led: Changes every 2**`blink_bits` steps while lane 0 is busy, and stays lit when it is not.
    """

    def __init__(self, core: Core, *, divisor: int, blink_bits: int = BLINK_BITS) -> None:
        self._core, self._divisor, self._blink_bits = core, divisor, blink_bits
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "led": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.submodules.boot = boot = Boot(core.config)
        m.submodules.bridge = bridge = Bridge(
            address_bits=len(core.bus.address), divisor=self._divisor
        )
        wiring.connect(m, bridge.bus, boot.host)
        wiring.connect(m, boot.bus, core.bus)
        m.d.comb += [bridge.rx.eq(self.rx), self.tx.eq(bridge.tx)]

        lane, steps = core.lanes[0], Signal(self._blink_bits + 1)
        m.d.sync += [steps.eq(steps + lane.stepped), self.led.eq(steps[-1] | ~lane.busy)]
        return m
