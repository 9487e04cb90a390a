"""The Q table: exact updates and whole-row reads, each at one a clock cycle.

Writes are forwarded in logic, so nothing depends on what a RAM returns during a write. An update's
read misses the two updates just ahead of it, so its error is corrected by their changes. That
leaves one addition and one shift in the critical loop. Where that loop has its register depends on
the logic cells, and changes nothing at the table's ports.
"""

from collections.abc import Iterator
from math import prod

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.agents.tabular.change import Change, change_halves
from rlfabric.hdl.lib.fabric import equal, has_plain_luts, kept
from rlfabric.hdl.lib.layout import shape_of
from rlfabric.hdl.lib.pipeline import Pipeline, delayed
from rlfabric.hdl.lib.primitives import Ram
from rlfabric.hdl.lib.storage import host_port
from rlfabric.models.agents.tabular.schedule import ALPHA_BITS
from rlfabric.models.core.layout import FLAG, Bits, index_bits
from rlfabric.models.core.registers import Field


class ValueTable(wiring.Component):
    """Values by state and action. A field of values by state alone has one action.

    Args:
        field: The table that it holds.
        alpha_bits: The width of `shift`.

    Ports:
        host: The field's `host_port`.
        update: With `learn` high, Q[state, action] += (target - Q + noise) >> shift.
        shift, noise: Follow their `update` by `RATE_DELAY` cycles. `noise` is below 2**shift.
        value: The entry's new value, `UPDATE_LATENCY` cycles after its update.
        read, state, row: `row` follows a `read` by `read_latency` cycles. It includes each update
            that began at least `UPDATE_LATENCY` cycles before, and no later one.

    Attributes:
        interval: The least cycles between steps that each update the table and then read it.
    """

    UPDATE_LATENCY = Ram.LATENCY + 4
    RATE_DELAY = Ram.LATENCY

    read_latency: int
    interval: int

    def __init__(self, field: Field, alpha_bits: int) -> None:
        assert isinstance(field.layout, Bits)
        self.field, self._width = field, field.layout.width
        self._states, self._actions = field.shape[0], prod(field.shape[1:])
        self._action_bits = (self._actions - 1).bit_length()
        longest_shift = Bits(alpha_bits).highest
        self._error_bits = max(self._width, longest_shift) + 2
        entry = {"state": index_bits(self._states), "action": index_bits(self._actions)}
        value = shape_of(field.layout)
        super().__init__(
            {
                "host": In(host_port(field)),
                "update": In(shape_of({**entry, "target": field.layout, "learn": FLAG})),
                "shift": In(alpha_bits),
                "noise": In(longest_shift),
                "value": Out(value),
                "read": In(1),
                "state": In(range(self._states)),
                "row": Out(data.ArrayLayout(value, self._actions)),
            }
        )

    @property
    def _entry(self) -> Value:
        return Cat(self.update.action[: self._action_bits], self.update.state)


class QTable(ValueTable):
    """A `ValueTable` that takes an update and a row read in every clock cycle.

    Each update moves an entry from its latest value, however many others are in flight. The table
    is held twice, since a RAM has one read port: as entries for updates, and in banks for row
    reads.

    Args:
        field: The table that it holds.
        alpha_bits: The width of `shift`.
        two_reads: Adds `other_state` and `other_row`, a second row port with banks of its own.
    """

    READ_LATENCY = read_latency = Ram.LATENCY + 1
    interval = 1

    def __init__(
        self, field: Field, alpha_bits: int = ALPHA_BITS, *, two_reads: bool = False
    ) -> None:
        super().__init__(field, alpha_bits)
        self._reads = [(self.state, self.row)]
        if two_reads:
            self.other_state, self.other_row = Signal.like(self.state), Signal.like(self.row)
            self._reads.append((self.other_state, self.other_row))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.entries = entries = Ram(
            width=self._width, depth=self.field.depth, prefer_block=True
        )
        update = self._add_then_shift if has_plain_luts(platform) else self._shift_then_add
        write, entry, value = update(m, entries)
        m.d.comb += self.host.read_data.eq(entries.read_data)
        m.d.comb += self.value.eq(delayed(m, value))
        action, actions = entry[: self._action_bits], range(self._actions)
        written = Signal(self._actions)
        m.d.sync += written.eq(Cat(write & (action == each) for each in actions))
        written_state = delayed(m, entry[self._action_bits :])
        for state, row in self._reads:
            m.d.comb += row.eq(Cat(self._banks(m, state, written, written_state)))
        return m

    def _banks(
        self, m: Module, state: Value, written: Value, written_state: Value
    ) -> Iterator[Value]:
        """Yield a row's values. Two of them share a RAM, since that fills a block's widest word."""
        width, newest = self._width, delayed(m, self.value, Ram.LATENCY)
        clash = delayed(m, equal(m, state, written_state))
        for first in range(0, self._actions, 2):
            writes = written[first : first + 2]
            bank = Ram(width=width, depth=self._states, parts=len(writes), prefer_block=True)
            m.submodules += bank
            m.d.comb += [
                bank.write.eq(writes),
                bank.write_address.eq(written_state),
                bank.write_data.eq(self.value),
                bank.read_address.eq(state),
            ]
            for part, write in enumerate(writes):
                forward = delayed(m, clash & delayed(m, write))
                value = Mux(forward, newest, bank.read_data.word_select(part, width).as_signed())
                yield delayed(m, value)

    def _read_entry(self, m: Module, entries: Ram, *, missed: int) -> Pipeline:
        """Begin an update's pipeline, and compare its entry with those of the `missed` ahead."""
        host, pipe = self.host, Pipeline(m, self.update.learn)
        pipe["entry"] = Mux(host.selected, host.entry, self._entry)[: len(entries.read_address)]
        pipe["target"] = self.update.target
        m.d.comb += entries.read_address.eq(pipe["entry"])

        pipe.advance(self.RATE_DELAY - 1)
        for distance in range(1, missed + 1):
            pipe[f"follows{distance}"] = follows(m, pipe, distance)
        pipe.advance()
        return pipe

    def _shift_then_add(self, m: Module, entries: Ram) -> tuple[Value, Value, Value]:
        """Build the updates, and return whether one lands in the next cycle, its entry and value.

        An update takes the new values of all that it missed but the nearest two. Waiting for those
        would put a subtraction, a shift and an addition in one cycle, so the error is corrected by
        their changes instead. The error is held inverted, since ~(dithered - old) = ~dithered + old
        spares each subtraction its inverters.

        The loop's register holds the error, so every sum with a change goes straight to a register.
        """
        host, change = self.host, Signal(signed(self._width + 1))
        last, second, third = self.value, *(delayed(m, self.value, age) for age in (1, 2))
        pipe = self._read_entry(m, entries, missed=6)
        nearer = kept(m, Mux(pipe["follows4"], last, second))
        older = kept(m, Mux(pipe["follows6"], third, entries.read_data.as_signed()))
        pipe["old"] = Mux(kept(m, pipe["follows4"] | pipe["follows5"]), nearer, older)
        # What the host writes is an update that goes all the way.
        pipe["dithered"] = Mux(host.selected, host.write_data, pipe["target"] + self.noise)
        pipe["shift"] = Mux(host.selected, 0, self.shift)
        # This way round, `last` gets one of the adder's quick inputs, and `old` a slow one.
        pipe["is_latest"] = ~pipe["follows3"]

        pipe.advance()
        error = kept(m, ~pipe["dithered"] + Mux(pipe["is_latest"], pipe["old"], last))
        pipe["error"] = error + Mux(pipe["follows2"], change, 0)

        pipe.advance()
        error = pipe["error"] + Mux(pipe["follows1"], change, 0)
        pipe["error"] = error[: self._error_bits].as_signed()
        pipe["old"] = Mux(pipe["follows2"], last, Mux(pipe["follows3"], second, pipe["old"]))
        pipe["leads"] = ~pipe["follows1"]

        pipe.advance()
        assert pipe.stage + 1 == self.UPDATE_LATENCY
        # With two selects this fills a LUT, so the adder takes in the change and not this.
        old = kept(m, Mux(pipe["follows1"], last, 0) | Mux(pipe["leads"], pipe["old"], 0))
        short, long = change_halves(m, pipe["error"], pipe.at(pipe.stage - 1, "shift"))
        write = pipe["valid"] | host.write
        m.d.comb += [
            change.eq(short | long),
            entries.write.eq(delayed(m, write)),
            entries.write_address.eq(pipe.at(self.UPDATE_LATENCY, "entry")),
            entries.write_data.eq(last),
        ]
        # With an OR here too, the three adders would share it, in a LUT of its own.
        return write, pipe["entry"], (old + (short ^ long))[: self._width]

    def _add_then_shift(self, m: Module, entries: Ram) -> tuple[Value, Value, Value]:
        """Do as `_shift_then_add`, for cells with no logic before their adders.

        The loop's register holds the change, so each new value is passed on a cycle sooner.
        """
        host, value = self.host, Signal(signed(self._width))
        m.submodules.change = loop = Change(
            error_bits=self._error_bits, change_bits=self._width + 1, shift_bits=len(self.shift)
        )
        pipe = self._read_entry(m, entries, missed=5)
        nearer = kept(m, Mux(pipe["follows3"], value, self.value))
        older = kept(
            m, Mux(pipe["follows5"], delayed(m, self.value), entries.read_data.as_signed())
        )
        pipe["old"] = Mux(kept(m, pipe["follows3"] | pipe["follows4"]), nearer, older)
        pipe["dithered"], pipe["shift"] = pipe["target"] + self.noise, self.shift

        pipe.advance()
        old = pipe["old"]
        error = kept(m, ~pipe["dithered"] + old)
        m.d.comb += [
            loop.error.eq(error + Mux(pipe["follows2"], loop.change, 0)),
            loop.shift.eq(pipe["shift"]),
            loop.follows.eq(pipe["follows1"]),
            loop.clear.eq(host.selected),
        ]
        # What the host writes takes the place of the old value, and gets no change.
        pipe["old"] = Mux(pipe["follows2"], value, Mux(host.selected, host.write_data, old))

        pipe.advance()
        pipe["old"] = Mux(pipe["follows1"], value, pipe["old"][: self._width])

        pipe.advance()
        assert pipe.stage + 1 == self.UPDATE_LATENCY
        m.d.comb += [
            value.eq(pipe["old"] + loop.change),
            entries.write.eq(pipe["valid"] | host.write),
            entries.write_address.eq(pipe["entry"]),
            entries.write_data.eq(value),
        ]
        return entries.write, entries.write_address, entries.write_data


def follows(m: Module, pipe: Pipeline, distance: int) -> Value:
    """Whether this stage's update has the same entry as the one `distance` stages ahead."""
    ahead = pipe.stage + distance
    return Mux(pipe.at(ahead, "valid"), equal(m, pipe["entry"], pipe.at(ahead, "entry")), 0)
