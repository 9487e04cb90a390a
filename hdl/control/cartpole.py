"""CartPole's equations of motion, on one multiplier."""

from amaranth import Cat, Const, Module, Signal, Value, signed

from rlfabric.hdl.arithmetic import saturate
from rlfabric.hdl.control.curve import look_up
from rlfabric.hdl.control.episodes import Episodes
from rlfabric.hdl.control.serial import in_turn
from rlfabric.hdl.pipeline import Pipeline
from rlfabric.hdl.primitives import multiplied
from rlfabric.hdl.timeline import Timeline
from rlfabric.models.control.cartpole import (
    ANGLE_LIMIT,
    ANGLE_TAU,
    CART_PUSH,
    CART_SWING,
    POLE_PUSH,
    POLE_SWING,
    POSITION_LIMIT,
    POSITION_TAU,
    PRODUCT_SHIFT,
)
from rlfabric.models.control.episodes import STATE_BITS

_POSITION, _VELOCITY, _ANGLE, _SPIN = range(4)  # the cycle in which each comes


class CartPole(Episodes):
    """Each variable in turn gains a product, and velocity and spin also gain a push."""

    MOVE_LATENCY = 8

    def move(
        self, m: Module, timeline: Timeline, variable: Value, action: Value
    ) -> tuple[Value, Value]:
        angle, action = timeline.held(variable, _ANGLE), timeline.held(action, 0)
        cart_push, pole_push = (look_up(m, c, angle, action) for c in (CART_PUSH, POLE_PUSH))
        cart_swing, pole_swing = (look_up(m, c, angle) for c in (CART_SWING, POLE_SWING))
        pipe = Pipeline(m, Const(1))
        pipe["old"] = variable

        # The multiplier squares the spin as it comes, just ahead of the four other products.
        pipe.advance(_SPIN + 1)
        a, b = (Signal(signed(STATE_BITS), reset_less=True) for _ in range(2))
        product = multiplied(m, a, b)
        squared = product.shift_right(PRODUCT_SHIFT)
        rate = pipe.at(pipe.stage - 1, "old")  # of a position or an angle, it is the next variable
        lefts = variable, rate, squared, rate, timeline.held(squared, _SPIN + 2)
        rights = variable, POSITION_TAU, cart_swing, ANGLE_TAU, pole_swing
        m.d.sync += [a.eq(in_turn(timeline, _SPIN, lefts)), b.eq(in_turn(timeline, _SPIN, rights))]
        pipe["push"] = in_turn(timeline, pipe.stage, [0, cart_push, 0, pole_push])

        pipe.advance()
        pipe["pushed"] = pipe["old"] + pipe["push"]

        pipe.advance()
        halves = Cat(1, pipe["pushed"]).as_signed() + product.shift_right(PRODUCT_SHIFT - 1)
        pipe["sum"] = halves.shift_right(1)[: STATE_BITS + 1].as_signed()

        pipe.advance()
        pipe["new"], _ = saturate(pipe["sum"], STATE_BITS)

        pipe.advance()
        assert pipe.stage == self.MOVE_LATENCY
        new = pipe["new"]
        off_track = timeline.held(_beyond(new, POSITION_LIMIT), pipe.stage + _POSITION)
        fallen = timeline.held(_beyond(new, ANGLE_LIMIT), pipe.stage + _ANGLE)
        return new, off_track | fallen


def _beyond(value: Value, limit: int) -> Value:
    return (value > limit) | (value < -limit)
