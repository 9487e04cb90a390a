"""The count of steps that a lane may still take."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.storage import host_port, increment
from rlfabric.models.layout import width_of
from rlfabric.models.registers import Field

_FAST_BITS = 3


class Budget(wiring.Component):
    """`left` falls in the cycle after the last step that the host's count allows is spent.

    The count is held inverted and counts up. Only its low bits follow `spend` at once: the long
    carry chain of the rest has several steps in which to catch up.
    """

    def __init__(self, field: Field) -> None:
        self._width = width_of(field.layout)
        super().__init__({"host": In(host_port(field)), "spend": In(1), "left": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        low, high = (
            Signal(width, init=(1 << width) - 1) for width in (_FAST_BITS, self._width - _FAST_BITS)
        )
        spent, carry, high_done = self.spend & self.left, Signal(), Signal(init=1)
        m.d.sync += [carry.eq(spent & low.all()), high_done.eq(high.all())]
        with m.If(self.host.shift):
            m.d.sync += Cat(low, high).eq(Cat(low[1:], high, ~self.host.shift_in))
        with m.Else():
            m.d.sync += low.eq(low + spent)
            m.d.sync += high.eq(high + increment(carry, self.host.shift, len(high)))
        m.d.sync += self.left.eq(~(high_done & low[1:].all() & (low[0] | self.spend)))
        return m
