"""A UART with 8 data bits, no parity and one stop bit."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

MIN_DIVISOR = 8


def _check(divisor: int) -> int:
    if divisor < MIN_DIVISOR:
        raise ValueError(f"divisor must be at least {MIN_DIVISOR} cycles a bit, not {divisor}")
    return divisor


class Receiver(wiring.Component):
    """Samples each bit in its middle. A byte with no stop bit is dropped."""

    line: In(1, init=1)
    bytes: Out(stream.Signature(8, always_ready=True))

    def __init__(self, *, divisor: int) -> None:
        self._divisor = _check(divisor)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line, timer, bits = Signal(init=1), Signal(range(-1, self._divisor)), Signal(range(8))
        m.submodules.synchroniser = FFSynchronizer(self.line, line, init=1)
        due = timer[-1]
        m.d.sync += [timer.eq(timer - 1), self.bytes.valid.eq(0)]
        with m.If(due):
            m.d.sync += timer.eq(self._divisor - 2)
        with m.FSM():
            with m.State("idle"):
                m.d.sync += [timer.eq(self._divisor // 2 - 2), bits.eq(0)]
                with m.If(~line):
                    m.next = "start"
            with m.State("start"), m.If(due):
                with m.If(line):
                    m.next = "idle"
                with m.Else():
                    m.next = "data"
            with m.State("data"), m.If(due):
                m.d.sync += [self.bytes.payload.eq(Cat(self.bytes.payload[1:], line))]
                m.d.sync += bits.eq(bits + 1)
                with m.If(bits == 7):
                    m.next = "stop"
            with m.State("stop"), m.If(due):
                m.d.sync += self.bytes.valid.eq(line)
                m.next = "rest"
            with m.State("rest"), m.If(line):
                m.next = "idle"
        return m


class Transmitter(wiring.Component):
    bytes: In(stream.Signature(8))
    line: Out(1, init=1)

    def __init__(self, *, divisor: int) -> None:
        self._divisor = _check(divisor)
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timer, frame, left = Signal(range(-1, self._divisor)), Signal(8), Signal(range(-1, 10), init=-1)
        m.d.comb += self.bytes.ready.eq(left[-1])
        m.d.sync += timer.eq(timer - 1)
        with m.If(self.bytes.ready):
            with m.If(self.bytes.valid):
                m.d.sync += [frame.eq(self.bytes.payload), self.line.eq(0), left.eq(9)]
            m.d.sync += timer.eq(self._divisor - 2)
        with m.Elif(timer[-1]):
            m.d.sync += [Cat(self.line, frame).eq(Cat(frame, 1)), left.eq(left - 1)]
            m.d.sync += timer.eq(self._divisor - 2)
        return m
