"""The host's 32-bit bus, and its translation into accesses to whole entries."""

from collections.abc import Callable

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.lib.fabric import has_plain_luts
from rlfabric.hdl.lib.pipeline import delayed
from rlfabric.hdl.lib.states import OneHotFsm
from rlfabric.models.core.layout import WORD_BITS
from rlfabric.models.core.registers import Field, RegisterMap


def word_bus(address_bits: int) -> wiring.Signature:
    """The signature of the host's 32-bit bus, from the master's side.

    Hold `request` and the other outputs until `done`, which is high for one cycle, with
    `read_data`. Addresses count words. Every access completes, whatever its address.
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
    """The signature of the bus that reads or writes one whole entry of a lane's field.

    `start` is high for one cycle, and the other outputs are steady from before it until after
    `done`. The lane raises `shift` once for each bit of the entry's words, lowest first, with
    `read_bit`. In a write to a register, each `shift` moves `write_data` down a bit. An idle lane's
    answers are zero, so that those of all lanes can be ORed.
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
    """A bridge from the word bus to the entry bus.

    It gathers words into entries, splits entries into words, and fills tables. An access outside
    the register map reads zero and writes nothing.

    Args:
        registers: The register map.

    Ports:
        words: The `word_bus` from the host.
        entries: The `entry_bus` to the lanes.
        lane (out): The lane that `entries` addresses.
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
        parts = {"offset": registers.offset_bits, "field": registers.field_bits, "fill": 1}
        layout = data.StructLayout(parts | {"lane": registers.lane_bits})
        self._address, self._write = Signal(layout, reset_less=True), Signal(reset_less=True)
        self._entry = Signal(registers.offset_bits, reset_less=True)
        self._word = Signal(range(registers.data_bits // WORD_BITS), reset_less=True)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        registers, words, entries = self._registers, self.words, self.entries
        address, write, entry, word = self._address, self._write, self._entry, self._word
        states = OneHotFsm(
            m, "wait", "decode", "split", "check", "dispatch", "start", "access", "sweep", "answer"
        )

        # Each `delayed` takes a state: "decode", "split" and "check" wait for these.
        stride_bits = self._look_up(m, platform, lambda field: field.stride_bits)
        last_word = self._look_up(m, platform, lambda field: field.words - 1)
        last_entry = self._look_up(m, platform, lambda field: field.depth - 1)
        known = self._look_up(m, platform, lambda field: 1) & delayed(
            m, address.lane < registers.lanes
        )
        has_word, has_entry = (
            delayed(m, known & (word <= last_word)),
            delayed(m, entry <= last_entry),
        )
        whole = delayed(m, word == Mux(write, last_word, 0))
        mapped = delayed(m, has_word & has_entry)
        sweeping = delayed(m, write & address.fill & delayed(m, entry != last_entry))

        buffer = self._buffer(m, load=states.among("check") & write, last_word=last_word)
        m.d.sync += entries.start.eq(states.among("start"))
        m.d.comb += [
            self.lane.eq(address.lane),
            entries.write.eq(write),
            entries.field.eq(address.field),
            entries.entry.eq(entry),
            entries.write_data.eq(buffer),
            words.done.eq(states.among("answer")),
            words.read_data.eq(Mux(mapped, buffer.word_select(word, WORD_BITS), 0)),
        ]

        with states.at("wait"):
            m.d.sync += [address.eq(words.address), write.eq(words.write)]
            with m.If(words.request):
                states.go("decode")

        with states.at("decode"):
            states.go("split")

        with states.at("sweep"):
            m.d.sync += entry.eq(entry + 1)
            states.go("start")

        with states.at("split"):
            m.d.sync += [word.eq(0), entry.eq(address.offset)]
            for bits in sorted({field.stride_bits for field in registers.fields.values()} - {0}):
                with m.If(stride_bits == bits):
                    m.d.sync += [word.eq(address.offset[:bits]), entry.eq(address.offset[bits:])]
            states.go("check")

        with states.at("check"):
            states.go("dispatch")

        with states.at("dispatch"):
            states.branch(has_word & has_entry & whole, "start", "answer")

        with states.at("start"):
            states.go("access")

        with states.at("access"), m.If(entries.done):
            states.branch(sweeping, "sweep", "answer")

        with states.at("answer"):
            states.go("wait")
        return m

    def _look_up(self, m: Module, platform: object, fact: Callable[[Field], int]) -> Signal:
        """Return `fact` of the field that was addressed a cycle ago, or zero if there is none."""
        facts = [fact(field) for field in self._registers.fields.values()]
        values = range(max(facts) + 1)
        # In an export, a truth table's equal bits would look like a loop to Verilator's lint.
        if platform is None or has_plain_luts(platform):
            table = Signal(values)
            with m.Switch(self._address.field):
                for number, value in enumerate(facts):
                    with m.Case(number):
                        m.d.comb += table.eq(value)
        else:
            # A truth table for each bit. A switch's zeros become a reset, behind four LUTs.
            table, field = Signal(values), self._address.field
            for bit, wire in enumerate(table):
                column = sum((value >> bit & 1) << number for number, value in enumerate(facts))
                m.d.comb += wire.eq(Const(column, 1 << len(field)).bit_select(field, 1))
        return delayed(m, table)

    def _buffer(self, m: Module, *, load: Value, last_word: Value) -> Value:
        """Hold an entry's words. The addressed one takes the host's data a cycle after `load`."""
        entries, count = self.entries, self._registers.data_bits // WORD_BITS
        parts = [Signal(WORD_BITS, name=f"part{n}", reset_less=True) for n in range(count)]
        entering = entries.read_bit
        if any(field.shifted for field in self._registers.fields.values()):
            # A fill shifts the same entry out again and again.
            entering = Mux(self._write, parts[0][0], entering)
        for number, part in enumerate(parts):
            loading, top = delayed(m, load & (self._word == number)), entering
            if number + 1 < count:
                top = Mux(last_word == number, top, parts[number + 1][0])
            with m.If(loading | entries.shift):
                m.d.sync += part.eq(Mux(loading, self.words.write_data, Cat(part[1:], top)))
        return Cat(parts)
