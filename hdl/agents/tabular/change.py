"""The one loop in a Q table's update that cannot be pipelined: an addition and a shift."""

from collections.abc import Iterator

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.lib.fabric import kept
from rlfabric.hdl.lib.pipeline import delayed


class Change(wiring.Component):
    """Computes alpha times the TD error, corrected by the change just before it, in plain LUTs.

    Args:
        error_bits, change_bits, shift_bits: The widths of those ports.

    Ports:
        error, shift (in): The inverted TD error, and alpha as a right shift.
        follows (in): The change of the cycle before is first added to the error.
        clear (in): Makes the next change zero.
        change (out): ~(`error` >> `shift`), two cycles later.
    """

    def __init__(self, *, error_bits: int, change_bits: int, shift_bits: int) -> None:
        given = {"error": In(signed(error_bits)), "shift": In(shift_bits)}
        flags = {"follows": In(1), "clear": In(1)}
        super().__init__({**given, **flags, "change": Out(signed(change_bits))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        error, last = delayed(m, self.error), Signal.like(self.change, reset_less=True)
        ahead = Signal.like(last, reset_less=True)
        corrected = (error + ahead)[: len(error)].as_signed()
        change = ~_shifted_by_taps(m, corrected, self.shift)
        m.d.sync += ahead.eq(Mux(self.follows, change, 0))
        m.d.sync += last.eq(Mux(self.clear, 0, change))
        m.d.comb += self.change.eq(last)
        return m


def change_halves(m: Module, error: Value, early_shift: Value) -> Iterator[Value]:
    """Yield ~(`error` >> shift) in the same cycle, for the short shifts and for the long ones.

    Each takes one wide LUT, and is zero unless the shift is its own. An adder's own LUT can then
    join the two, so only one wire lies between the shift and a sum.
    """
    *fine, coarse, _ = delayed(m, early_shift)
    stride = 1 << len(fine)
    for long in (0, 1):
        start, meant = error.shift_right(2 * stride * long), early_shift[-1] == long
        first = Mux(delayed(m, meant), ~Mux(coarse, start.shift_right(stride), start), 0)
        # Each copy of the sign has a flag of its own, since wide LUTs cannot share a part.
        reached = (meant & (early_shift[: len(fine)] > past) for past in range(stride - 1))
        signs = [delayed(m, flag) & ~error[-1] for flag in reached]
        shifted = shifted_by_bits(m, kept(m, Cat(first[:-1], signs)), Cat(fine))
        yield kept(m, Cat(shifted[: len(first) - 1], first[-1])).as_signed()


def shifted_by_bits(m: Module, value: Value, shift: Value) -> Value:
    """A barrel shifter, whose stages stay apart so that each two become one wide LUT."""
    for bit in reversed(range(len(shift))):
        value = Mux(shift[bit], value.shift_right(1 << bit), value)
        value = kept(m, value) if bit else value
    return value


def _shifted_by_taps(m: Module, value: Value, early_shift: Value) -> Value:
    """A one-hot shifter, in which the late, high bits of a sum pass only two LUTs."""
    shifts, top = range(1 << len(early_shift)), len(value) - 1
    taps = delayed(m, Cat(early_shift == shift for shift in shifts))
    past = delayed(m, Cat(early_shift >= shift for shift in shifts))

    bits = []
    for bit in range(top + 1):
        terms = [value[top] & past[top - bit]] if top - bit in shifts else []
        terms += [value[bit + shift] & taps[shift] for shift in shifts[: top - bit][::-1]]
        pairs = [kept(m, Cat(terms[first : first + 2]).any()) for first in range(0, len(terms), 2)]
        if len(pairs) > 7:
            pairs[2:] = kept(m, Cat(pairs[2:4]).any()), kept(m, Cat(pairs[4:]).any())
        elif len(pairs) > 4:
            pairs[3:] = [kept(m, Cat(pairs[3:]).any())]
        bits.append(Cat(pairs).any())
    return Cat(bits).as_signed()
