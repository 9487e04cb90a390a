"""The word bus over a serial line."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.bus import word_bus
from rlfabric.hdl.pipeline import Cooldown
from rlfabric.hdl.uart import Receiver, Transmitter

READ, WRITE = b"RW"
TIMEOUT_BITS = 20_000


class Bridge(wiring.Component):
    """A request is `READ` or `WRITE`, four bytes of address, and for a write four bytes of data.

    The answer is the four bytes read, or `WRITE` when a write is done. Words go lowest byte first,
    and the host must wait for each answer. A byte that begins no request is ignored, and so is a
    request that stops for `timeout_bits` bit times.
    """

    def __init__(
        self, *, address_bits: int, divisor: int, timeout_bits: int = TIMEOUT_BITS
    ) -> None:
        self._divisor, self._timeout = divisor, timeout_bits * divisor
        super().__init__(
            {"rx": In(1, init=1), "tx": Out(1, init=1), "bus": Out(word_bus(address_bits))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.receiver = receiver = Receiver(divisor=self._divisor)
        m.submodules.transmitter = transmitter = Transmitter(divisor=self._divisor)
        m.submodules.silence = silence = Cooldown(cycles=self._timeout)
        bus, received, sent = self.bus, receiver.bytes, transmitter.bytes
        address, word, count = Signal(32), Signal(32), Signal(2)
        m.d.comb += [
            receiver.line.eq(self.rx),
            self.tx.eq(transmitter.line),
            silence.start.eq(received.valid),
            bus.address.eq(address),
            bus.write_data.eq(word),
            sent.payload.eq(word[:8]),
        ]

        def gather(register: Signal) -> None:
            m.d.sync += [register.eq(Cat(register[8:], received.payload)), count.eq(count + 1)]

        with m.FSM():
            with m.State("command"):
                m.d.sync += [bus.write.eq(received.payload == WRITE), count.eq(0)]
                with m.If(received.valid & received.payload.matches(READ, WRITE)):
                    m.next = "address"

            with m.State("address"):
                with m.If(received.valid):
                    gather(address)
                    with m.If((count == 3) & bus.write):
                        m.next = "data"
                    with m.Elif(count == 3):
                        m.next = "access"
                with m.Elif(silence.over):
                    m.next = "command"

            with m.State("data"):
                with m.If(received.valid):
                    gather(word)
                    with m.If(count == 3):
                        m.next = "access"
                with m.Elif(silence.over):
                    m.next = "command"

            with m.State("access"):
                m.d.comb += bus.request.eq(1)
                with m.If(bus.done):
                    with m.If(bus.write):
                        m.d.sync += [word.eq(WRITE), count.eq(3)]
                    with m.Else():
                        m.d.sync += word.eq(bus.read_data)
                    m.next = "answer"

            with m.State("answer"):
                m.d.comb += sent.valid.eq(1)
                with m.If(sent.ready):
                    m.d.sync += [word.eq(word[8:]), count.eq(count + 1)]
                    with m.If(count == 3):
                        m.next = "command"
        return m
