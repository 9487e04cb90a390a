"""The Q table: exact updates and whole-row reads, each at one a clock cycle."""

from itertools import product
from math import prod

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.layout import shape_of
from rlfabric.hdl.pipeline import Pipeline, delayed
from rlfabric.hdl.primitives import ForwardingRam
from rlfabric.hdl.storage import host_port
from rlfabric.models.layout import FLAG, Bits, index_bits
from rlfabric.models.registers import Field
from rlfabric.models.schedule import MAX_SHIFT


class QTable(wiring.Component):
    """Each update moves an entry from its latest value, however many others are in flight.

    The table is held twice, since a RAM has one read port: as entries for updates, and as one
    bank for each action for row reads. A field of values by state alone has one action.

    Ports:
        update: With `learn` high, Q[state, action] += (target - Q + noise) >> shift.
        shift, noise: Follow their `update` by `RATE_DELAY` cycles. `noise` is below 2**shift.
        value: The entry's new value, `UPDATE_LATENCY` cycles after its update.
        state, row: `row` follows `state` by `READ_LATENCY` cycles. It includes each update that
            began at least `UPDATE_LATENCY` cycles before `state`, and no later one.
        other_state, other_row: With `two_reads`, the same again from banks of their own.
    """

    UPDATE_LATENCY = ForwardingRam.LATENCY + 3
    RATE_DELAY = ForwardingRam.LATENCY - 1
    READ_LATENCY = ForwardingRam.LATENCY

    def __init__(self, field: Field, *, two_reads: bool = False) -> None:
        assert isinstance(field.layout, Bits)
        self.field, self._two_reads, self._width = field, two_reads, field.layout.width
        self._states, self._actions = field.shape[0], prod(field.shape[1:])
        self._action_bits = (self._actions - 1).bit_length()
        entry = {"state": index_bits(self._states), "action": index_bits(self._actions)}
        value = shape_of(field.layout)
        super().__init__(
            {
                "host": In(host_port(field)),
                "update": In(shape_of({**entry, "target": field.layout, "learn": FLAG})),
                "shift": In(range(MAX_SHIFT + 1)),
                "noise": In(MAX_SHIFT),
                "value": Out(value),
                "state": In(range(self._states)),
                "row": Out(data.ArrayLayout(value, self._actions)),
                "other_state": In(range(self._states)),
                "other_row": Out(data.ArrayLayout(value, self._actions)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, width = self.host, self._width
        m.submodules.entries = entries = ForwardingRam(
            width=width, depth=self.field.depth, lookahead=ForwardingRam.LATENCY - 1
        )
        write, entry, value = self._update(m, entries)
        m.d.comb += [
            entries.write.eq(write | host.write),
            entries.write_address.eq(Mux(host.selected, host.entry, entry)),
            entries.write_data.eq(Mux(host.selected, host.write_data, value)),
            host.read_data.eq(entries.read_data),
        ]

        m.d.comb += self.value.eq(delayed(m, entries.write_data))
        written_action = entries.write_address[: self._action_bits]
        written_state = delayed(m, entries.write_address[self._action_bits :])
        reads = [(self.state, self.row), (self.other_state, self.other_row)][: 1 + self._two_reads]
        for number, ((state, row), action) in enumerate(product(reads, range(self._actions))):
            m.submodules[f"bank{number}"] = bank = ForwardingRam(width=width, depth=self._states)
            m.d.sync += bank.write.eq(entries.write & (written_action == action))
            m.d.comb += [
                bank.write_address.eq(written_state),
                bank.write_data.eq(self.value),
                bank.read_address.eq(state),
                row[action].eq(bank.read_data),
            ]
        return m

    def _update(self, m: Module, entries: ForwardingRam) -> tuple[Value, Value, Value]:
        """Whether to write, where and what.

        The read misses the two updates just ahead. Waiting for their new values would put a
        subtraction, a shift and an addition in one cycle. So the error is corrected by their
        changes instead, which leaves only an addition and a shift in the loop. The error is held
        inverted, since ~(aim - old) = ~aim + old spares each subtraction its inverters.
        """
        width, update = self._width, self.update
        error_bits = max(width, MAX_SHIFT) + 2
        # The last stage's result, and its change if the update one or two behind has that entry.
        value = Signal(signed(width))
        change_for = {behind: Signal(signed(width + 1), reset_less=True) for behind in (1, 2)}

        pipe = Pipeline(m, update.learn)
        pipe["entry"] = Cat(update.action[: self._action_bits], update.state)
        pipe["target"] = update.target
        m.d.comb += entries.read_address.eq(Mux(self.host.selected, self.host.entry, pipe["entry"]))

        def follows(stage: int, distance: int) -> Value:
            """The update in `stage` has the same entry as the one `distance` stages ahead."""
            ahead = stage - 1 + distance
            same = pipe.at(stage - 1, "entry") == pipe.at(ahead, "entry")
            return delayed(m, same & pipe.at(ahead, "valid"))

        pipe.advance(self.RATE_DELAY)
        pipe["aim"], pipe["shift"] = ~(pipe["target"] + self.noise), self.shift

        pipe.advance()
        old = entries.read_data.as_signed()
        pipe["error"] = _resized(pipe["aim"] + old + change_for[2], error_bits)
        pipe["taps"] = Cat(pipe["shift"] == shift for shift in range(MAX_SHIFT + 1))
        pipe["old"] = Mux(follows(pipe.stage, 2), value, old)

        pipe.advance()
        change = ~_shifted(_resized(pipe["error"] + change_for[1], error_bits), pipe["taps"])
        pipe["change"] = _resized(change, width + 1)
        pipe["old"] = Mux(follows(pipe.stage, 1), value, pipe["old"])
        for behind, forwarded in change_for.items():
            m.d.sync += forwarded.eq(Mux(follows(pipe.stage - behind, behind), change, 0))

        pipe.advance()
        m.d.comb += value.eq(pipe["old"] + pipe["change"])
        assert pipe.stage + 1 == self.UPDATE_LATENCY
        return pipe["valid"], pipe["entry"], value


def _shifted(value: Value, taps: Value) -> Value:
    """`value` shifted down by a one-hot amount: a level of logic less than a barrel shifter."""
    sign = value[-1]
    bits = [*value, *[sign] * len(taps)]
    return Cat((Cat(bits[bit:][: len(taps)]) & taps).any() for bit in range(len(value))).as_signed()


def _resized(value: Value, width: int) -> Value:
    """A signed value that is known to fit in `width` bits."""
    return value[:width].as_signed()
