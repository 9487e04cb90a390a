"""The target of an update, and the rounding noise that it and the update take."""

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.layout import shape_of
from rlfabric.hdl.pipeline import Pipeline
from rlfabric.hdl.primitives import Multiplier
from rlfabric.models.fixed import Rounding
from rlfabric.models.tabular.config import TARGET_DRAW, LearnerConfig


def rounding_noise(rounding: Rounding, draw: Value, dropped_bits: Value) -> Value:
    """What to add to a value before dropping some of its bits, at most as many as `draw` has."""
    dropped = Cat(dropped_bits > bit for bit in range(len(draw)))
    if rounding is Rounding.STOCHASTIC:
        return draw & dropped
    if rounding is Rounding.NEAREST:
        return dropped & ~dropped.shift_right(1)
    return Const(0, len(draw))


def saturate(value: Value, width: int) -> tuple[Value, Value]:
    """A signed value clipped to `width` bits, and whether that changed it."""
    top = value[width - 1 :]
    overflow = top.any() & ~top.all()
    limit = Cat((~value[-1]).replicate(width - 1), value[-1])
    return Mux(overflow, limit, value[:width]).as_signed(), overflow


class Target(wiring.Component):
    """`target` is `reward` + `gamma` * `bootstrap`, rounded and clipped, `LATENCY` cycles later.

    With `terminated` it is `reward` alone. `draw` is random, and `saturated` goes with `target`.
    """

    LATENCY = Multiplier.LATENCY + 2

    def __init__(self, config: LearnerConfig) -> None:
        self._config = config
        value = shape_of(config.value.bits)
        super().__init__(
            {
                "reward": In(value),
                "terminated": In(1),
                "gamma": In(config.gamma_bits),
                "bootstrap": In(value),
                "draw": In(TARGET_DRAW[1]),
                "target": Out(value),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, width, fraction = self._config, self._config.value.width, self._config.gamma_bits
        m.submodules.multiplier = multiplier = Multiplier(a_width=width, b_width=fraction)
        draw = self.draw.shift_left(fraction - len(self.draw))
        m.d.comb += [
            multiplier.a.eq(self.bootstrap),
            multiplier.b.eq(self.gamma),
            multiplier.addend.eq(rounding_noise(config.rounding, draw, Const(fraction))),
        ]
        pipe = Pipeline(m, Const(1))
        pipe["reward"], pipe["terminated"] = self.reward, self.terminated

        pipe.advance(Multiplier.LATENCY)
        discounted = multiplier.product[fraction:][:width].as_signed()
        pipe["sum"] = pipe["reward"] + Mux(pipe["terminated"], 0, discounted)

        pipe.advance()
        pipe["target"], pipe["saturated"] = saturate(pipe["sum"], width)

        pipe.advance()
        m.d.comb += [self.target.eq(pipe["target"]), self.saturated.eq(pipe["saturated"])]
        return m
