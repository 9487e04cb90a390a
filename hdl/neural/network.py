"""A multilayer perceptron on an array of multiply-add units, which runs one program a step."""

from collections.abc import Sequence

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.arithmetic import saturate
from rlfabric.hdl.neural import window
from rlfabric.hdl.neural.program import Finish, Program
from rlfabric.hdl.neural.sequencer import Sequencer
from rlfabric.hdl.neural.unit import Unit, control_layout
from rlfabric.hdl.pipeline import Pipeline, adder_tree, adder_tree_latency, delayed
from rlfabric.hdl.primitives import Ram
from rlfabric.models.neural.config import TENSORS

_PICK_LATENCY = 2
_COUNTED_AT_ONCE = 3


class Network(wiring.Component):
    """`start` runs the program, and may come every `program.interval` cycles.

    The operation at time t takes its operand at `start` + `OPERAND_DELAY` + t. If it finishes an
    output, that is there from `start` + `output_delay` + t.

    Ports:
        operands: What the program broadcasts: inputs, and errors at the outputs.
        saturations: For each tensor, how many values have just been clipped.

    Attributes:
        latency: Clock cycles from `start` until all of its effects are stored.
    """

    OPERAND_DELAY = Sequencer.LATENCY + 1
    READ_LATENCY = 2 + Ram.LATENCY + _PICK_LATENCY

    def __init__(self, program: Program) -> None:
        self._program, self._place = program, program.passes.place
        config, units = self._place.config, self._place.units
        self.stored = list(window.windows(self._place))
        self.output_delay = self.output_delay_of(program)
        self.latency = self.output_delay + len(program.operations) + 3
        value = signed(config.formats.value.width)
        super().__init__(
            {
                "start": In(1),
                "operands": In(data.ArrayLayout(value, program.passes.operands)),
                "outputs": Out(data.ArrayLayout(value, config.sizes[-1])),
                "saturations": Out(data.StructLayout(dict.fromkeys(TENSORS, range(units + 2)))),
            }
        )

    @classmethod
    def output_delay_of(cls, program: Program) -> int:
        return cls.OPERAND_DELAY + program.total_latency + 1

    def elaborate(self, platform: object) -> Module:
        m = Module()
        place = self._place
        m.submodules.sequencer = sequencer = Sequencer(self._program)
        # The units' roundings add up in the tree, and the unit of biases takes back all but one.
        half = 1 << place.config.formats.value.fraction - 1
        units = [Unit(place, start=half) for _ in range(place.units)]
        units.append(Unit(place, start=half * (1 - place.units), biases=True))
        control = Signal(control_layout(place))
        for number, unit in enumerate(units):
            m.submodules[f"unit{number}"] = unit
            m.d.comb += unit.control.eq(control)

        host = window.request(m, place, self.stored)
        m.d.comb += sequencer.start.eq(self.start)
        pipe = Pipeline(m, sequencer.valid)
        self._read(m, pipe, sequencer, control, host)
        self._multiply(m, pipe, units, control, host)
        total, total_clipped = self._add_up(m, pipe, units)
        self._write(m, pipe, units, control, host, total)
        self._count(m, pipe, units, total_clipped)
        return m

    def _read(
        self, m: Module, pipe: Pipeline, sequencer: Sequencer, control: data.View, host: data.View
    ) -> None:
        """Address the units' RAMs, for the operation or for the host."""
        operation, bits = sequencer.operation, self._place.slot_bits
        for name, _ in operation.shape():
            pipe[name] = operation[name]
        turn = Signal(bits)
        m.d.sync += turn.eq(turn + (pipe["valid"] & operation.last))

        def turned(address: Value) -> Value:
            return Cat((address[:bits] + turn)[:bits], address[bits:])

        pipe["value_target"] = turned(operation.target)
        pipe["host_target"] = turned(host.address)
        weight = Mux(host.active, host.address, operation.weight)
        value = turned(Mux(host.active, host.address, operation.value))
        m.d.comb += [
            control.weight_address.eq(delayed(m, weight)),
            control.value_address.eq(delayed(m, value)),
        ]
        pipe.advance()

    def _multiply(
        self, m: Module, pipe: Pipeline, units: list[Unit], control: data.View, host: data.View
    ) -> None:
        """Take the operation through the units, until their sums are ready."""
        one = Const(1 << self._place.config.formats.value.fraction, self.operands[0].shape())
        source, count = pipe["broadcast"], len(self.operands)
        broadcast = delayed(m, Array([*self.operands, one])[source[: count.bit_length()]])

        pipe.advance()
        lane = Mux(delayed(m, host.active), delayed(m, host.lane), pipe["lane"])
        value = _picked(m, [unit.value for unit in units[:-1]], delayed(m, lane))
        weight = _picked(m, [unit.weight for unit in units], delayed(m, host.lane))
        for each in self.stored:
            m.d.comb += each.host.read_data.eq(value if each.is_value else weight)
        if self._place.gathered_depth:
            broadcast = Mux(pipe["gathered"], self._gather(m, pipe, value), broadcast)
        for number, unit in enumerate(units):
            live = pipe["bias"] if unit is units[-1] else pipe["units"] > number
            m.d.comb += unit.live.eq(delayed(m, live))

        pipe.advance()
        m.d.comb += [
            control.broadcast.eq(delayed(m, broadcast)),
            control.broadcasts.eq(pipe["broadcasts"]),
            control.steps.eq(_finishing(m, pipe, Finish.STEP)),
        ]
        pipe.advance(2)
        m.d.comb += control.accumulates.eq(
            delayed(m, pipe.at(pipe.stage - 1, "valid") & pipe.at(pipe.stage - 1, "accumulates"))
        )
        pipe.advance()
        m.d.comb += [
            control.activates.eq(_finishing(m, pipe, Finish.ACTIVATE)),
            control.propagates.eq(_finishing(m, pipe, Finish.PROPAGATE)),
            control.writes_weight.eq(_finishing(m, pipe, Finish.STEP)),
        ]

    def _gather(self, m: Module, pipe: Pipeline, value: Value) -> Value:
        """The gathered error for the operation in this stage."""
        m.submodules.gathered = ram = Ram(width=len(value), depth=self._place.gathered_depth)
        picked = pipe.stage + 1 + _PICK_LATENCY
        m.d.comb += [
            ram.read_address.eq(pipe.at(pipe.stage - Ram.LATENCY, "broadcast")),
            ram.write.eq(_finishing(m, pipe, Finish.GATHER, picked)),
            ram.write_address.eq(pipe.at(picked, "target")),
            ram.write_data.eq(value),
        ]
        return ram.read_data.as_signed()

    def _add_up(self, m: Module, pipe: Pipeline, units: list[Unit]) -> tuple[Value, Value]:
        """The total over the units, and whether it was clipped. Both are at `total_latency`."""
        value, summed = self._place.config.formats.value, self._total_stage - 1
        exact = adder_tree(m, [unit.sum for unit in units])
        total, clipped = saturate(exact.shift_right(value.fraction), value.width)
        silent = _finishing(m, pipe, Finish.SCATTER, summed) & (exact < 0)
        total = delayed(m, Mux(silent, 0, total))
        is_output, row = (
            _finishing(m, pipe, Finish.OUTPUT, summed + 1),
            pipe.at(summed + 1, "target"),
        )
        for number, output in enumerate(self.outputs):
            with m.If(is_output & (row == number)):
                m.d.sync += output.eq(total)
        return total, delayed(m, clipped & ~silent)

    @property
    def _total_stage(self) -> int:
        return 1 + self._program.total_latency

    def _write(
        self,
        m: Module,
        pipe: Pipeline,
        units: list[Unit],
        control: data.View,
        host: data.View,
        total: Value,
    ) -> None:
        """The units write their own results, or one loads what the host or the tree gives it."""
        # Every field is offered the same data, and no field is wider than the first.
        stage, written = self._total_stage, self.stored[0].host.write_data
        lane = Mux(host.active, host.lane, pipe.at(stage, "lane"))
        address = Mux(host.active, pipe.at(0, "host_target"), pipe.at(stage, "value_target"))
        for number, unit in enumerate(units):
            m.d.comb += unit.picked.eq(delayed(m, lane == number))
        loads_weight, loads_value = Signal(), Signal()
        m.d.sync += [
            loads_weight.eq(host.writes_weight),
            loads_value.eq(host.writes_value | _finishing(m, pipe, Finish.SCATTER, stage)),
        ]
        weight_target = Mux(loads_weight, delayed(m, host.address), pipe["weight"])
        value_target = Mux(loads_value, delayed(m, address), pipe["value_target"])
        m.d.comb += [
            control.loaded.eq(delayed(m, Mux(host.active, written, total))),
            control.loads_weight.eq(loads_weight),
            control.loads_value.eq(loads_value),
            control.weight_target.eq(delayed(m, weight_target)),
            control.value_target.eq(delayed(m, value_target)),
        ]

    def _count(self, m: Module, pipe: Pipeline, units: list[Unit], total_clipped: Value) -> None:
        """An operation clips values of one tensor only, so one count serves them all."""
        flags = [unit.clipped for unit in units]
        groups = [flags[n : n + _COUNTED_AT_ONCE] for n in range(0, len(flags), _COUNTED_AT_ONCE)]
        number = adder_tree(m, [sum(group[1:], group[0]) for group in groups])
        pipe.advance(1 + adder_tree_latency(len(groups)))

        def in_units(finish: Finish) -> Value:
            return Mux(_finishing(m, pipe, finish), number, 0)

        def in_total(finish: Finish) -> Value:
            return total_clipped & _finishing(m, pipe, finish, self._total_stage)

        m.d.sync += [
            self.saturations.weights.eq(in_units(Finish.STEP)),
            self.saturations.activations.eq(in_units(Finish.ACTIVATE) + in_total(Finish.SCATTER)),
            self.saturations.outputs.eq(in_total(Finish.OUTPUT)),
            self.saturations.errors.eq(in_units(Finish.PROPAGATE)),
        ]


def _finishing(m: Module, pipe: Pipeline, finish: Finish, stage: int | None = None) -> Value:
    """Whether the operation in this stage, or another, finishes so. It comes from a register."""
    before, flag = (pipe.stage if stage is None else stage) - 1, Signal(name=finish.name.lower())
    m.d.sync += flag.eq(pipe.at(before, "valid") & (pipe.at(before, "finish") == finish))
    return flag


def _picked(m: Module, values: Sequence[Value], index: Value) -> Value:
    """`values[index]`, `_PICK_LATENCY` cycles later."""
    bits = (len(values) - 1).bit_length() // 2
    groups = [values[first : first + (1 << bits)] for first in range(0, len(values), 1 << bits)]
    leaders = [delayed(m, _chosen(group, index[:bits])) for group in groups]
    return delayed(m, _chosen(leaders, delayed(m, index[bits:])))


def _chosen(values: Sequence[Value], index: Value) -> Value:
    return Value.cast(Array(values)[index]) if len(values) > 1 else values[0]
