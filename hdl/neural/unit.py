"""One multiplier of the array, with the weights and values that it works on."""

from amaranth import Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.arithmetic import saturate
from rlfabric.hdl.neural.optimiser import stepped
from rlfabric.hdl.neural.placement import Placement
from rlfabric.hdl.pipeline import delayed
from rlfabric.hdl.primitives import Ram, multiplied


def control_layout(place: Placement) -> data.StructLayout:
    """What all units are told. A number in a comment is how long after the addresses it comes."""
    formats, weight, value = place.config.formats, place.weight_depth, place.value_depth
    return data.StructLayout(
        {
            "weight_address": range(weight),
            "value_address": range(value),
            "broadcast": signed(formats.value.width),  # 2
            "broadcasts": 1,  # 2: the broadcast is a factor, and not the value
            "steps": 1,  # 2: the value is a factor, and not the weight
            "accumulates": 1,  # 4: more terms follow
            "activates": 1,  # 5
            "propagates": 1,  # 5
            "writes_weight": 1,  # 5
            "loaded": formats.weight_bits,  # with a unit's `load_weight` or `load_value`
            "loads_weight": 1,
            "loads_value": 1,
            "weight_target": range(weight),  # 6, or 1 after a load
            "value_target": range(value),
        }
    )


class Unit(wiring.Component):
    """Every sum begins at `start`, which is how it comes to be rounded.

    The unit of `biases` has no multiplier, since its value is always 1.

    Ports:
        live: Two cycles after the addresses. While it is low, the product is zero.
        picked: The control's load is for this unit.
        weight, value: As read, two cycles after the addresses.
        sum: `SUM_LATENCY` cycles after the addresses of its last term.
        clipped: What is being written did not fit.
    """

    SUM_LATENCY = Ram.LATENCY + 3
    LOAD_LATENCY = 2  # until a read sees it
    WRITE_LATENCY = SUM_LATENCY + LOAD_LATENCY

    def __init__(self, place: Placement, *, start: int, biases: bool = False) -> None:
        self._place, self._start, self._biases = place, start, biases
        config = place.config
        width, folds = config.formats.value.width, 1 << max(map(place.fold_bits, config.layers))
        terms = max(config.sizes[0] + 1, folds, *config.sizes[2:])
        # One more bit than the products need leaves room for `start`.
        sum_bits = 2 * width + (terms - 1).bit_length() + 1
        super().__init__(
            {
                "control": In(control_layout(place)),
                "live": In(1),
                "picked": In(1),
                "weight": Out(signed(config.formats.weight_bits)),
                "value": Out(signed(width)),
                "sum": Out(signed(sum_bits)),
                "clipped": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        product = self._multiply(m)
        partial = Signal.like(self.sum, reset_less=True)
        total = (partial + product)[: len(partial)].as_signed()
        m.d.sync += partial.eq(Mux(self.control.accumulates, total, self._start))
        m.d.comb += self.sum.eq(delayed(m, total))
        clipped = self._keep_weights(m, product)
        m.d.sync += self.clipped.eq(clipped if self._biases else clipped | self._keep_values(m))
        return m

    def _multiply(self, m: Module) -> Value:
        control, formats = self.control, self._place.config.formats
        weight = self.weight[formats.guard_bits :].as_signed()
        if self._biases:
            term = Mux(self.live, Mux(control.steps, control.broadcast, weight), 0)
            return delayed(m, term, 2).shift_left(formats.value.fraction)
        first = Mux(self.live, Mux(control.steps, self.value, weight), Const(0, weight.shape()))
        second = Mux(control.broadcasts, control.broadcast, self.value)
        return multiplied(m, delayed(m, first), delayed(m, second))

    def _keep_weights(self, m: Module, product: Value) -> Value:
        control, place = self.control, self._place
        m.submodules.weights = ram = Ram(width=len(self.weight), depth=place.weight_depth)
        weight, clipped = stepped(m, place.config.formats, delayed(m, self.weight, 2), product)
        m.d.sync += ram.write.eq(control.writes_weight | (control.loads_weight & self.picked))
        m.d.comb += [
            ram.read_address.eq(control.weight_address),
            ram.write_address.eq(control.weight_target),
            ram.write_data.eq(delayed(m, Mux(control.loads_weight, control.loaded, weight))),
            self.weight.eq(ram.read_data),
        ]
        return control.writes_weight & clipped

    def _keep_values(self, m: Module) -> Value:
        """ReLU, and its derivative, which passes an error only where the activation is positive."""
        control, place, width = self.control, self._place, len(self.value)
        m.submodules.values = ram = Ram(width=width, depth=place.value_depth)
        value, clipped = saturate(self.sum.shift_right(place.config.formats.value.fraction), width)
        was_active = delayed(m, self.value > 0, 3)
        passes = (control.activates & (self.sum >= 0)) | (control.propagates & was_active)
        result = Mux(control.loads_value, control.loaded, Mux(passes, value, 0))[:width]
        computed = control.activates | control.propagates
        m.d.sync += ram.write.eq(computed | (control.loads_value & self.picked))
        m.d.comb += [
            ram.read_address.eq(control.value_address),
            ram.write_address.eq(control.value_target),
            ram.write_data.eq(delayed(m, result)),
            self.value.eq(ram.read_data),
        ]
        return passes & clipped
