"""Stochastic gradient descent: the learning rate goes into the errors, and each weight steps."""

from amaranth import Cat, Const, Module, Value

from rlfabric.hdl.arithmetic import saturate, times_rate
from rlfabric.hdl.pipeline import delayed
from rlfabric.models.neural.config import Formats

RATE_LATENCY = 2


def with_rate(m: Module, error: Value, dropped_bits: int, shift: Value) -> Value:
    """`error` rounded to `dropped_bits` + `shift` fewer bits, `RATE_LATENCY` cycles later.

    Scaling a few errors at the outputs spares every multiplier a shifter of its own.
    """
    return delayed(m, times_rate(m, error, dropped_bits, shift))


def stepped(m: Module, formats: Formats, weight: Value, product: Value) -> tuple[Value, Value]:
    """The weight after its step, a cycle later, and whether it was clipped."""
    below = formats.step_shift - 1
    # Ties go away from zero, so only a negative product that is exactly a tie rounds down.
    up = product[below] & (~product[-1] | product[:below].any())
    # The bit below the weight carries the rounding in, so that one adder does both.
    step = Cat(up, product[formats.step_shift :]).as_signed()
    total = Cat(Const(1, 1), weight).as_signed() + step
    return saturate(delayed(m, total.shift_right(1)), formats.weight_bits)
