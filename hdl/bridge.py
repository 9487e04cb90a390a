"""The word bus over a stream of bytes, in the serial protocol of docs/registers.md."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.bus import word_bus
from rlfabric.hdl.frames import Checksum, Deframer, Framer
from rlfabric.hdl.pipeline import delayed
from rlfabric.hdl.primitives import Ram
from rlfabric.models.frames import MAX_FRAME_BYTES, NUMBER_BITS, Control
from rlfabric.models.layout import WORD_BITS


class Bridge(wiring.Component):
    """Stores a request, acts on it only if its checksum is right, and keeps the reply.

    A request with the last one's number gets the kept reply, so a retry has no second effect.
    Bytes must come at least 12 cycles apart.

    Ports:
        received, sent: The line's bytes.
        idle: It is listening, and has nothing more to do or to hand to the line.
    """

    def __init__(self, *, address_bits: int, virtual: bool = False) -> None:
        self._virtual = virtual
        received, sent = stream.Signature(8, always_ready=True), stream.Signature(8)
        ports = {"received": In(received), "sent": Out(sent), "idle": Out(1)}
        super().__init__({**ports, "bus": Out(word_bus(address_bits))})
        self._ram = Ram(width=8, depth=2 * MAX_FRAME_BYTES)  # the request, and then the reply
        self._deframer, self._framer, self._checksum = Deframer(), Framer(), Checksum()
        self._cursor = Signal(range(MAX_FRAME_BYTES + 1))  # the top bit says that it ran out
        self._steady = Signal(Ram.LATENCY)  # fills with ones while the cursor stands still
        self._reply_length = Signal(range(MAX_FRAME_BYTES))
        self._words_left, self._byte_index = Signal(7), Signal(2)
        self._step, self._rewind, self._append = Signal(), Signal(), Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = self._ram
        m.submodules.deframer = self._deframer
        m.submodules.framer = self._framer
        m.submodules.checksum = self._checksum
        wiring.connect(m, wiring.flipped(self.received), self._deframer.i)
        wiring.connect(m, self._framer.o, wiring.flipped(self.sent))

        all_sent = delayed(m, self._cursor[:-1] == self._reply_length)
        with m.FSM() as fsm:
            self._listen(m)
            self._act(m)
            self._reply(m, all_sent)
        self._fsm = fsm

        cursor, length = self._cursor, self._reply_length
        moves = self._step | self._rewind
        m.d.sync += self._steady.eq(Mux(moves, 0, Cat(1, self._steady)))
        with m.If(moves):
            m.d.sync += cursor.eq(Mux(self._rewind, 0, cursor + 1))
        with m.If(self._append):
            m.d.sync += length.eq(length + 1)
        listening = fsm.ongoing("listen")
        m.d.comb += [
            ram.read_address.eq(Cat(cursor[:-1], fsm.ongoing("body"))),
            ram.write.eq(self._append | (listening & self._step)),
            ram.write_address.eq(Mux(listening, cursor[:-1], Cat(length, 1))),
            self._deframer.deaf.eq(fsm.ongoing("end")),
            self._framer.busy.eq(fsm.ongoing("access")),
            self.bus.request.eq(fsm.ongoing("access")),
            self.idle.eq(listening),
        ]
        return m

    @property
    def _fetched(self) -> Value:
        """The RAM shows the byte at the cursor."""
        return self._steady[-1]

    def _listen(self, m: Module) -> None:
        data, checksum, full = self._deframer.o, self._checksum, self._cursor[-1]
        with m.State("clear"):
            m.d.comb += [self._rewind.eq(1), checksum.clear.eq(1)]
            m.next = "listen"

        with m.State("listen"):
            m.d.comb += [
                self._ram.write_data.eq(data.payload),
                self._step.eq(data.valid & ~full),
                checksum.i.payload.eq(data.payload),
                checksum.i.valid.eq(data.valid),
            ]
            with m.If(self._deframer.end):
                m.next = "judge"

        with m.State("judge"):
            m.d.comb += self._rewind.eq(1)
            with m.If(checksum.sound & ~full):
                m.next = "number"
            with m.Else():
                m.next = "refuse"

        with m.State("refuse"), m.If(self._send(m, Control.REFUSED, control=True)):
            m.next = "clear"

    def _act(self, m: Module) -> None:
        bus, byte, word = self.bus, self._ram.read_data, self.bus.write_data
        number = Signal(NUMBER_BITS)
        begun = Signal()
        left, index = self._words_left, self._byte_index

        def shift() -> Value:
            """Move `word` down a byte, and say whether it is the last."""
            m.d.sync += [word.eq(Cat(word[8:], byte)), index.eq(index + 1)]
            return index.all()

        with m.State("number"), m.If(self._fetched):
            with m.If(begun & (byte[:NUMBER_BITS] == number)):
                m.next = "reply"
            with m.Else():
                m.d.sync += [number.eq(byte), self._reply_length.eq(0)]
                m.next = "heading"

        with m.State("heading"):
            heading = Cat(number, ~begun, self._virtual)
            m.d.comb += [self._ram.write_data.eq(heading), self._append.eq(1), self._step.eq(1)]
            m.d.sync += begun.eq(1)
            m.next = "burst"

        with m.State("burst"), m.If(self._fetched):
            m.d.sync += Cat(left, bus.write).eq(byte)
            with m.If(self._cursor[-1] | (byte[: len(left)] == 0)):
                m.next = "reply"
            with m.Else():
                m.d.comb += self._step.eq(1)
                m.next = "address"

        with m.State("address"), m.If(self._fetched):
            m.d.comb += self._step.eq(~self._cursor[-1])
            with m.If(shift()):
                m.next = "aim"

        with m.State("aim"):
            m.d.sync += bus.address.eq(word)
            m.next = "word"

        with m.State("word"):
            with m.If(left == 0):
                m.next = "burst"
            with m.Elif(bus.write):
                m.next = "load"
            with m.Else():
                m.next = "access"

        with m.State("load"), m.If(self._fetched):
            m.d.comb += self._step.eq(~self._cursor[-1])
            with m.If(shift()):
                m.next = "access"

        with m.State("access"), m.If(bus.done):
            m.d.sync += [bus.address.eq(bus.address + 1), left.eq(left - 1)]
            m.d.sync += word.eq(bus.read_data)
            with m.If(bus.write):
                m.next = "word"
            with m.Else():
                m.next = "store"

        with m.State("store"):
            m.d.comb += [self._ram.write_data.eq(word[:8]), self._append.eq(1)]
            with m.If(shift()):
                m.next = "word"

    def _reply(self, m: Module, all_sent: Value) -> None:
        checksum, byte, index = self._checksum, self._ram.read_data, self._byte_index
        with m.State("reply"):
            m.d.comb += [self._rewind.eq(1), checksum.clear.eq(1)]
            m.next = "body"

        with m.State("body"), m.If(self._fetched & checksum.i.ready):
            with m.If(all_sent):
                m.next = "checksum"
            with m.Else(), m.If(self._send(m, byte)):
                m.d.comb += [self._step.eq(1), checksum.i.payload.eq(byte), checksum.i.valid.eq(1)]

        with m.State("checksum"), m.If(self._send(m, checksum.value.word_select(index, 8))):
            m.d.sync += index.eq(index + 1)
            with m.If(index == WORD_BITS // 8 - 1):
                m.next = "end"

        with m.State("end"), m.If(self._send(m, Control.END, control=True)):
            m.next = "clear"

    def _send(self, m: Module, byte: Value | int, *, control: bool = False) -> Value:
        """Offer `byte`, and say whether it is taken."""
        framer = self._framer
        m.d.comb += [framer.i.payload.eq(byte), framer.i.valid.eq(1), framer.control.eq(control)]
        return framer.i.ready
