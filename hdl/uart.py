"""A UART with 8 data bits, no parity and one stop bit, of `divisor` clock cycles a bit."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.pipeline import Cooldown

MIN_DIVISOR = 8


def _checked(divisor: int) -> int:
    if divisor < MIN_DIVISOR:
        raise ValueError(f"divisor must be at least {MIN_DIVISOR} cycles a bit, not {divisor}")
    return divisor


class Receiver(wiring.Component):
    """Samples each bit in its middle. A byte with no stop bit is dropped."""

    def __init__(self, *, divisor: int) -> None:
        self._divisor = _checked(divisor)
        super().__init__(
            {"line": In(1, init=1), "bytes": Out(stream.Signature(8, always_ready=True))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line, bits, byte = Signal(init=1), Signal(range(8)), self.bytes.payload
        m.submodules.synchroniser = FFSynchronizer(self.line, line, init=1)
        m.submodules.half = half = Cooldown(cycles=self._divisor // 2)
        m.submodules.whole = whole = Cooldown(cycles=self._divisor)
        m.d.comb += whole.start.eq(whole.over)
        m.d.sync += self.bytes.valid.eq(0)
        with m.FSM():
            with m.State("idle"):
                m.d.comb += half.start.eq(1)
                with m.If(~line):
                    m.next = "start"
            with m.State("start"):
                m.d.comb += whole.start.eq(1)
                with m.If(line):
                    m.next = "idle"
                with m.Elif(half.over):
                    m.next = "data"
            with m.State("data"), m.If(whole.over):
                m.d.sync += [byte.eq(Cat(byte[1:], line)), bits.eq(bits + 1)]
                with m.If(bits == 7):
                    m.next = "stop"
            with m.State("stop"), m.If(whole.over):
                m.d.sync += self.bytes.valid.eq(line)
                m.next = "rest"
            with m.State("rest"), m.If(line):
                m.next = "idle"
        return m


class Transmitter(wiring.Component):
    def __init__(self, *, divisor: int) -> None:
        self._divisor = _checked(divisor)
        super().__init__({"bytes": In(stream.Signature(8)), "line": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.bit = bit = Cooldown(cycles=self._divisor)
        # The bits still to send. The stop bit is the last 1, so zero means that none are left.
        frame = Signal(9)
        m.d.comb += self.bytes.ready.eq(bit.over & (frame == 0))
        with m.If(self.bytes.ready & self.bytes.valid):
            m.d.comb += bit.start.eq(1)
            m.d.sync += Cat(self.line, frame).eq(Cat(0, self.bytes.payload, 1))
        with m.Elif(bit.over & ~self.bytes.ready):
            m.d.comb += bit.start.eq(1)
            m.d.sync += Cat(self.line, frame).eq(frame)
        return m
