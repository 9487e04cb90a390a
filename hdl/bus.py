"""The host's 32-bit bus, and its translation into accesses to whole entries."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.models.layout import WORD_BITS
from rlfabric.models.registers import RegisterMap


def word_bus(address_bits: int) -> wiring.Signature:
    """Hold `request` and the rest until `done`, which is high for a cycle, with `read_data`.

    Addresses count words. Every access completes, whatever its address.
    """
    return wiring.Signature(
        {
            "request": Out(1),
            "write": Out(1),
            "address": Out(address_bits),
            "write_data": Out(WORD_BITS),
            "done": In(1),
            "read_data": In(WORD_BITS),
        }
    )


def entry_bus(registers: RegisterMap) -> wiring.Signature:
    """`start` is high for a cycle, and the rest is steady from before it until after `done`.

    The lane raises `shift` once for each bit of the entry's words, lowest first, with `read_bit`.
    In a write to a register, each `shift` moves `write_data` down a bit. An idle lane's answers
    are zero, so that those of all lanes can be ORed.
    """
    return wiring.Signature(
        {
            "start": Out(1),
            "write": Out(1),
            "field": Out(registers.field_bits),
            "entry": Out(registers.entry_bits),
            "write_data": Out(registers.data_bits),
            "done": In(1),
            "shift": In(1),
            "read_bit": In(1),
        }
    )


class BusAdapter(wiring.Component):
    """Gathers words into entries, splits entries into words, and sweeps tables.

    An access outside the map reads zero and writes nothing. `lane` goes with `entries`.
    """

    def __init__(self, registers: RegisterMap) -> None:
        self._registers = registers
        super().__init__(
            {
                "words": In(word_bus(registers.address_bits)),
                "entries": Out(entry_bus(registers)),
                "lane": Out(registers.lane_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        registers, words, entries = self._registers, self.words, self.entries
        parts = {"offset": registers.offset_bits, "field": registers.field_bits, "fill": 1}
        address = Signal(data.StructLayout(parts | {"lane": registers.lane_bits}))
        buffer = entries.write_data
        word = Signal(range(registers.data_bits // WORD_BITS))
        last_word, last_entry = Signal.like(word), Signal.like(entries.entry)
        entry = Signal(registers.offset_bits)
        mapped, whole, sweeping = Signal(), Signal(), Signal()
        m.d.comb += [
            self.lane.eq(address.lane),
            entries.field.eq(address.field),
            entries.entry.eq(entry),
            words.read_data.eq(Mux(mapped, buffer.word_select(word, WORD_BITS), 0)),
        ]
        m.d.sync += [
            entries.start.eq(0),
            words.done.eq(0),
            whole.eq(word == Mux(entries.write, last_word, 0)),
            sweeping.eq(entries.write & address.fill & (entry != last_entry)),
        ]

        with m.FSM():
            with m.State("wait"):
                m.d.sync += [address.eq(words.address), entries.write.eq(words.write)]
                with m.If(words.request & ~words.done):
                    m.next = "decode"

            with m.State("decode"):
                m.d.sync += mapped.eq(0)
                with m.Switch(address.field):
                    for number, field in enumerate(registers.fields.values()):
                        with m.Case(number):
                            m.d.sync += [
                                mapped.eq(address.lane < registers.lanes),
                                word.eq(address.offset[: field.stride_bits]),
                                entry.eq(address.offset[field.stride_bits :]),
                                last_word.eq(field.words - 1),
                                last_entry.eq(field.depth - 1),
                            ]
                m.next = "check"

            with m.State("check"):
                m.d.sync += mapped.eq(mapped & (entry <= last_entry) & (word <= last_word))
                m.next = "dispatch"

            with m.State("dispatch"):
                with m.If(entries.write):
                    m.d.sync += buffer.word_select(word, WORD_BITS).eq(words.write_data)
                with m.If(mapped & whole):
                    m.next = "start"
                with m.Else():
                    m.next = "answer"

            with m.State("start"):
                m.d.sync += entries.start.eq(1)
                m.next = "access"

            with m.State("access"):
                with m.If(entries.shift):
                    m.d.sync += buffer.eq(buffer[1:])
                    for number in range(len(buffer) // WORD_BITS):
                        with m.If(last_word == number):
                            m.d.sync += buffer[WORD_BITS * (number + 1) - 1].eq(entries.read_bit)
                with m.If(entries.done):
                    m.next = "sweep"

            with m.State("sweep"):
                with m.If(sweeping):
                    m.d.sync += entry.eq(entry + 1)
                    m.next = "start"
                with m.Else():
                    m.next = "answer"

            with m.State("answer"):
                m.d.sync += words.done.eq(1)
                m.next = "wait"
        return m
