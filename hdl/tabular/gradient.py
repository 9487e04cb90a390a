"""The policy gradient of one transition, as a change to each logit of its state."""

from amaranth import Const, Module, Mux
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from rlfabric.hdl.layout import shape_of
from rlfabric.hdl.pipeline import Pipeline, delayed
from rlfabric.hdl.primitives import multiplied
from rlfabric.hdl.tabular.target import rounding_noise
from rlfabric.models.actor_critic import RATES
from rlfabric.models.softmax import ONE, PROBABILITY
from rlfabric.models.tabular.actor_critic_config import (
    DECAY_SHIFT,
    GUARD_BITS,
    TabularActorCriticConfig,
)


class Gradient(wiring.Component):
    """`changes` is rate * (`advantage` * (taken - probability) - decay * logit), rounded.

    It follows the inputs by `LATENCY` cycles. The rate is 2**-`shift`, `draw` is random, and
    `decay_shift` is steady.
    """

    LATENCY = 5

    def __init__(self, config: TabularActorCriticConfig) -> None:
        self._config = config
        super().__init__(
            {
                "action": In(config.action.width),
                "advantage": In(shape_of(config.advantage.bits)),
                "probabilities": In(data.ArrayLayout(PROBABILITY.width, config.actions)),
                "logits": In(data.ArrayLayout(shape_of(config.logit.bits), config.actions)),
                "shift": In(RATES["actor_shift"].width),
                "decay_shift": In(DECAY_SHIFT.width),
                "draw": In(GUARD_BITS),
                "changes": Out(data.ArrayLayout(shape_of(config.change), config.actions)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, actions, pipe = self._config, range(self._config.actions), Pipeline(m, Const(1))
        pipe["advantage"], pipe["logits"], pipe["shift"] = self.advantage, self.logits, self.shift
        pipe["noise"] = rounding_noise(config.rounding, self.draw, Const(GUARD_BITS))
        for n in actions:
            score = Mux(self.action == n, ONE, 0) - self.probabilities[n]
            pipe[f"score{n}"] = score[: PROBABILITY.width + 1].as_signed()

        pipe.advance()
        products = [multiplied(m, pipe["advantage"], pipe[f"score{n}"]) for n in actions]
        for n, logit in enumerate(pipe["logits"]):
            decay = logit.shift_left(GUARD_BITS) >> self.decay_shift
            pipe[f"decay{n}"] = Mux(self.decay_shift.any(), decay, 0)

        pipe.advance()
        for n, product in enumerate(products):
            gradient = product.shift_right(config.product_shift) - pipe[f"decay{n}"]
            pipe[f"gradient{n}"] = gradient[: config.change.width + GUARD_BITS].as_signed()

        pipe.advance()
        for n in actions:
            pipe[f"scaled{n}"] = pipe[f"gradient{n}"] >> pipe["shift"]

        pipe.advance()
        for n in actions:
            change = (pipe[f"scaled{n}"] + pipe["noise"]).shift_right(GUARD_BITS)
            m.d.comb += self.changes[n].eq(delayed(m, change))
        assert pipe.stage + 1 == self.LATENCY
        return m
