"""The Q learners of a population, which take turns in one pipeline.

A learner's turn comes only once its last update has landed, and its table is its own. So there is
nothing to forward between learners, and no second copy of a table: a step reads the row of s', and
keeps Q[s', a'] to be the old value of the learner's next update.

    read Q[s'] -> argmax -> a' ----> keep Q[s', a'], or the new Q[s, a] if that is the same entry
                     +----> gamma * V -> TD error -> alpha -> write Q[s, a]

A turn with no step only looks up the old value. That restores it after the host has been there,
and is also how the host reads an entry.
"""

from collections.abc import Mapping, Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import memory

from rlfabric.hdl.agents.tabular.target import dropped_mask, masked_noise, rounding_noise
from rlfabric.hdl.lib import policy
from rlfabric.hdl.lib.arithmetic import saturate
from rlfabric.hdl.lib.fabric import equal, exceeds, kept
from rlfabric.hdl.lib.pipeline import Pipeline, adder_tree, adder_tree_latency, delayed
from rlfabric.hdl.lib.primitives import Ram, partial_products, product_tiles
from rlfabric.hdl.lib.shifted_table import ShiftedTable
from rlfabric.hdl.lib.storage import HostAccess, Register, Stored
from rlfabric.models.agents.tabular.q_config import LONG_UPDATE_DRAW, UPDATE_DRAW, QConfig
from rlfabric.models.agents.tabular.target import TARGET_DRAW_BITS
from rlfabric.models.core.layout import Bits
from rlfabric.models.core.registers import Field
from rlfabric.models.lib.schedule import PHASES

_RADIX_BITS = 2  # of the action, that one stage selects by


class Learners:
    """The stages of a population's pipeline that choose actions and update the tables.

    Args:
        config: A learner's config.
        fields: The population's fields, by name.
        size: The number of learners.
        lead: The stage of "next_state".
        draw_latency: The cycles that the environment needs from `drawing` to `choosing`.

    Attributes:
        drawing: The stage whose registers hold the step's random bits and rates.
        choosing: The stage of "next_action".
        writing: The stage of "value", which is written to the table.
        interval: The least clock cycles from one of a learner's turns to its next.
    """

    def __init__(
        self, config: QConfig, fields: Mapping[str, Field], size: int, lead: int, draw_latency: int
    ) -> None:
        self._config, self._size, actions = config, size, config.actions
        self._q, self._gamma = HostAccess(fields["q"]), Register(fields["gamma"])
        self._schedule = ShiftedTable(fields["schedule"], PHASES, constant=True)
        self._clipped = (
            ShiftedTable(fields["saturations"], size) if "saturations" in fields else None
        )
        self.stored: list[Stored] = [self._q, self._gamma, self._schedule]
        self.stored += [self._clipped] if self._clipped else []

        # The random action is in a register by the time of the row, and SARSA's a stage sooner.
        early, self._masking = int(config.rule.on_policy), lead + Ram.LATENCY
        to_draw = policy.scaled_latency(actions) + 1 if actions.bit_count() > 1 else 0
        drawn = self._masking + policy.any_allowed_latency(actions) if config.masked else to_draw
        self._reading = max(lead, drawn + 1 + early - Ram.LATENCY)
        self._row = self._reading + Ram.LATENCY
        self.choosing = self._row + max(policy.argmax_latency(actions), 1)
        latest = self._row - max(to_draw, early) - early
        if config.masked:
            latest = self._masking + policy.draw_delay(actions)
        self.drawing = min(latest, self._row - 2 * early, self.choosing - max(draw_latency, 2))
        tiles = product_tiles(config.value.width, len(self._gamma.value))
        self._product = self.choosing + 1 + adder_tree_latency(tiles)
        self._error = self._product + bool(self._clipped)
        self.writing = self._error + 2
        self.interval = max(self.choosing + 1, self.writing + 1 - self._reading)

    def learn(self, m: Module, pipe: Pipeline, phase: Value) -> None:
        """Add the stages. `phase` is that of the step in the stage before `drawing`."""
        config = self._config
        m.d.comb += [self._schedule.r_addr.eq(phase), self._schedule.w_addr.eq(phase)]
        pipe.define("shift", self._schedule.r_data.alpha_shift, after=self.drawing - 1)
        epsilon, draw = delayed(m, self._schedule.r_data.epsilon), pipe.at(self.drawing, "explore")
        explores = (
            exceeds(epsilon[:-1], draw[-config.epsilon_bits :])
            | epsilon[-1]
            | ~pipe.at(self.drawing, "valid")
        )
        pipe.define("explores", explores, after=self.drawing)
        self._draw_action(m, pipe)

        value = Signal(signed(self._config.value.width))
        pipe.define("value", value, after=self.writing)
        bootstrap = self._choose(m, pipe, self._table(m, pipe, value))
        old = self._keep(m, pipe, value)
        error = delayed(m, self._td_error(m, pipe, bootstrap))
        m.d.comb += value.eq(old + self._times_alpha(m, pipe, error))

    def _action(self, pipe: Pipeline, stage: int) -> Value:
        return pipe.at(stage, "entry")[: (self._config.actions - 1).bit_length()]

    def _draw_action(self, m: Module, pipe: Pipeline) -> None:
        """Define "drawn": a random action, or with no step, the one whose value is wanted."""
        actions = self._config.actions
        if self._config.masked:
            draw = pipe.at(self._masking + policy.draw_delay(actions), "action")
            drawn = policy.any_allowed(m, pipe.at(self._masking, "allowed"), draw)
            stage = self._masking + policy.any_allowed_latency(actions)
        else:
            first = self.drawing - (actions.bit_count() == 1)
            drawn = policy.scaled(m, pipe.at(first, "action"), actions)
            stage = first + policy.scaled_latency(actions)
        drawn = Mux(pipe.at(stage, "valid"), drawn, self._action(pipe, stage))
        pipe.define("drawn", drawn, after=stage)

    def _table(self, m: Module, pipe: Pipeline, value: Value) -> list[Value]:
        """Add the tables, and return the next state's row. Two values fill a RAM's widest word."""
        config, last, row = self._config, self.writing, list[Value]()
        action, turn = self._action(pipe, last - 1), pipe.at(last, "turn")
        writes = pipe.at(last - 1, "learn") | self._q.host.shift
        for first in range(0, config.actions, 2):
            actions = range(config.actions)[first : first + 2]
            m.submodules[f"bank{first // 2}"] = bank = Ram(
                width=len(value),
                depth=config.states << len(turn),
                parts=len(actions),
                prefer_block=True,
            )
            read = (pipe.at(self._reading, name) for name in ("turn", "next_state"))
            m.d.comb += [
                bank.read_address.eq(Cat(read)),
                bank.write.eq(delayed(m, Cat(writes & (action == each) for each in actions))),
                bank.write_address.eq(Cat(turn, pipe.at(last, "entry")[len(action) :])),
                bank.write_data.eq(value),
            ]
            row += [bank.read_data.word_select(n - first, len(value)).as_signed() for n in actions]
        return row

    def _choose(self, m: Module, pipe: Pipeline, row: Sequence[Value]) -> Value:
        """Define "next_action" and its value "chosen", and return the value to bootstrap from."""
        config, stage = self._config, self._row
        padding = self.choosing - stage - policy.argmax_latency(config.actions)
        if config.rule.on_policy:
            # An exploring step allows only the drawn action, so the best is the chosen one.
            allowed = pipe.at(stage - 1, "allowed") if config.masked else Const(-1, len(row))
            drawn = Cat(pipe.at(stage - 1, "drawn") == action for action in range(len(row)))
            among = delayed(m, Mux(pipe.at(stage - 1, "explores"), drawn, allowed.as_unsigned()))
        else:
            among = pipe.at(stage, "allowed") if config.masked else None
        best, action = (delayed(m, each, padding) for each in policy.argmax(m, row, among))
        chosen = best
        if not config.rule.on_policy:
            explores, drawn = pipe.at(self.choosing, "explores"), pipe.at(self.choosing, "drawn")
            chosen = Mux(explores, self._drawn_value(m, pipe, row), best)
            action = Mux(explores, drawn, action)
        pipe.define("next_action", action, after=self.choosing)
        pipe.define("chosen", chosen, after=self.choosing)
        return best

    def _drawn_value(self, m: Module, pipe: Pipeline, values: Sequence[Value]) -> Value:
        stage, size = self._row, 1 << _RADIX_BITS
        while len(values) > 1:
            digit = pipe.at(stage, "drawn")[(stage - self._row) * _RADIX_BITS :][:_RADIX_BITS]
            groups = (values[first : first + size] for first in range(0, len(values), size))
            values, stage = [delayed(m, _select(each, digit)) for each in groups], stage + 1
        return delayed(m, values[0], self.choosing - stage)

    def _keep(self, m: Module, pipe: Pipeline, value: Value) -> Value:
        """Define "old", and keep the next. Returns its last register, which the host can shift."""
        last, host = self.writing, self._q.host
        m.submodules.old = olds = memory.Memory(shape=value.shape(), depth=self._size, init=[])
        read, write = olds.read_port(domain="comb"), olds.write_port()
        stage = self.choosing + 1
        action = pipe.at(stage, "next_action")[: len(self._action(pipe, stage))]
        entry = pipe.at(stage, "entry")
        same = equal(m, Cat(action, pipe.at(stage, "next_state")), entry)
        pipe.define("same", same & pipe.at(stage, "learn"), after=stage)
        m.d.comb += [
            write.en.eq(pipe.at(last, "looks")),
            write.addr.eq(pipe.at(last, "turn")),
            write.data.eq(Mux(pipe.at(last, "same"), value, pipe.at(last, "chosen"))),
            read.addr.eq(pipe.at(self._error - 2, "turn")),
        ]
        pipe.define("old", read.data, after=self._error - 2)
        old = Signal(len(value), reset_less=True)
        m.d.sync += old.eq(Mux(host.shift, Cat(old[1:], host.shift_in), pipe.at(last - 1, "old")))
        m.d.comb += host.read_data.eq(old)
        return old

    def _td_error(self, m: Module, pipe: Pipeline, bootstrap: Value) -> Value:
        """Return the TD error plus its rounding noise.

        All but the discounted value is summed before that comes. Where no reward is added to it,
        no target can overflow, and one adder then makes the error.
        """
        config, stage = self._config, self._error
        rest = delayed(m, self._noise(m, pipe, stage - 1) - pipe.at(stage - 1, "old"))
        width = max(config.value.width, Bits(config.alpha_bits).highest) + 2
        fraction = min(config.gamma_bits, TARGET_DRAW_BITS)
        product = adder_tree(m, partial_products(m, bootstrap, self._gamma.value))
        product = product.shift_right(config.gamma_bits - fraction)
        pipe.define("dither", pipe.at(self.drawing, "explore")[:fraction], after=self.drawing)
        dither, reward, terminated = (
            pipe.at(self._product, name) for name in ("dither", "reward", "terminated")
        )

        def rounded(value: Value, addend: Value) -> Value:
            noise = rounding_noise(config.rounding, dither, Const(fraction))
            return (value + Cat(noise, addend).as_signed()).shift_right(fraction)

        if not self._clipped:
            target = Mux(terminated, reward.shift_left(fraction), product)
            return rounded(target, rest)[:width].as_signed()
        target = rounded(Mux(terminated, 0, product), reward)[: len(reward) + 2].as_signed()
        target, clipped = saturate(delayed(m, target), len(reward))
        flag, turn = self._clipped, pipe.at(stage + 1, "turn")
        m.d.sync += flag.w_en.eq(clipped & pipe.at(stage, "learn"))
        m.d.comb += [flag.r_addr.eq(turn), flag.w_addr.eq(turn), flag.w_data.eq(1)]
        return (target + rest)[:width].as_signed()

    def _noise(self, m: Module, pipe: Pipeline, stage: int) -> Value:
        """Return what rounds the update, in `stage`. An adder's LUTs can apply its mask."""
        config, bits = self._config, pipe.at(stage, "noise")[: UPDATE_DRAW[1]]
        if Bits(config.alpha_bits).highest > len(bits):
            bits = Cat(bits, pipe.at(stage, "action")[: LONG_UPDATE_DRAW[1]])
        dropped = delayed(m, dropped_mask(pipe.at(stage - 1, "shift"), len(bits)))
        return masked_noise(config.rounding, bits, dropped)

    def _times_alpha(self, m: Module, pipe: Pipeline, error: Value) -> Value:
        """Return the entry's change, a cycle later. The last adder's LUTs can shift by one."""
        stage, width = self.writing - 1, self._config.value.width
        shift = pipe.at(stage, "shift")
        error = Mux(shift[4], error.shift_right(16), error) if len(shift) > 4 else error
        fours = _shifted_by_fours(m, error, shift[2:4])
        twos = Mux(shift[1], fours.shift_right(2), fours)[: width + 1]
        twos = delayed(m, Mux(pipe.at(stage, "learn"), twos, 0))
        return Mux(pipe.at(stage + 1, "shift")[0], twos[1:], twos[:-1])


def _shifted_by_fours(m: Module, value: Value, count: Value) -> Value:
    """Shift right by 4 * `count`, in two LUTs a bit. For a high count, the first passes it on."""
    (low, high), top, bits = count, len(value) - 1, []
    for bit in range(top):
        a, b, c, d = (value[min(bit + shift, top)] for shift in range(0, 16, 4))
        if bit + 4 >= top:
            bits.append(Mux(count.any(), b, a))
        else:
            first = kept(m, Mux(high, low, Mux(low, b, a)))
            bits.append(Mux(high, Mux(first, d, c), first))
    return Cat(kept(m, Cat(bits)), value[top]).as_signed()


def _select(values: Sequence[Value], index: Value) -> Value:
    """`values[index]`, as a tree of multiplexers."""
    for bit in index:
        pairs = [values[first : first + 2] for first in range(0, len(values), 2)]
        values = [Mux(bit, pair[-1], pair[0]) for pair in pairs]
    return values[0]
