"""The config of an advantage actor-critic."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rlfabric.models.config import Probe
from rlfabric.models.control.actor import ActorAlone
from rlfabric.models.control.config import AgentConfig
from rlfabric.models.control.transition import REWARD, observation_layout
from rlfabric.models.fixed import Fixed
from rlfabric.models.layout import FLAG, Array, Record, index_bits
from rlfabric.models.neural.config import FASTEST_SHIFT, Formats, NetworkConfig
from rlfabric.models.registers import Field
from rlfabric.models.softmax import SoftmaxConfig


@dataclass(frozen=True, kw_only=True, eq=False)
class A2cConfig(AgentConfig):
    """While one rollout of `n_steps` turns is gathered, the last is learnt from, end first.

    `parallelism` is the units of each network, with two multipliers each. It shapes no result.
    """

    FASTEST_RATE = 2.0**-FASTEST_SHIFT

    hidden: tuple[int, ...]
    n_steps: int
    formats: Formats
    lag: int
    parallelism: int

    def _network(self, name: str, outputs: int) -> NetworkConfig:
        sizes = self.observations, *self.hidden, outputs
        return NetworkConfig(name=name, sizes=sizes, formats=self.formats, lag=self.lag)

    @cached_property
    def actor(self) -> NetworkConfig:
        return self._network("actor", self.actions)

    @cached_property
    def critic(self) -> NetworkConfig:
        return self._network("critic", 1)

    @cached_property
    def softmax(self) -> SoftmaxConfig:
        return SoftmaxConfig(self.actions, self.formats.value, self.masked)

    @property
    def weights(self) -> dict[str, Fixed]:
        learnt = *self.actor.learnt, *self.critic.learnt
        return {field.name: self.formats.weight for field in learnt}

    @property
    def tensors(self) -> dict[str, Fixed]:
        return self.actor.tensors | self.critic.tensors | {"returns": self.formats.value}

    @property
    def advantage(self) -> Fixed:
        return self.formats.error

    @property
    def multiplications(self) -> float:
        """The critic's pass on the newest observation is needed only at a rollout's end."""
        actor, critic = self.actor, self.critic
        valuing = (1 + 1 / self.n_steps) * critic.forward_multiplications
        backward = actor.backward_multiplications + critic.backward_multiplications
        return 2 * actor.forward_multiplications + valuing + backward + 2 * self.actions + 1

    @property
    def multipliers(self) -> int:
        return 4 * min(self.parallelism, max(self.hidden))

    @property
    def sample(self) -> Record:
        return {**self.transition, **self.answer}

    @property
    def place(self) -> Record:
        return {"turn": index_bits(self.interleave), "time": index_bits(self.n_steps), "half": FLAG}

    @property
    def successor(self) -> Record:
        """The transition after a sample, with what its observation is worth."""
        worth = self.formats.value.bits
        applied = {"applied": self.action} if self.overridden else {}
        return {"reward": REWARD.bits, "terminated": FLAG, "learn": FLAG, **applied, "worth": worth}

    @property
    def errors(self) -> Record:
        """At the networks' outputs, with the learning rates in them."""
        names = *(f"actor_error{action}" for action in range(self.actions)), "critic_error"
        return dict.fromkeys(names, self.formats.error.bits)

    @property
    def gradient(self) -> Record:
        return {**observation_layout(self.observations), **self.errors}

    @property
    def probes(self) -> dict[str, Probe]:
        value = self.formats.value.bits
        return {
            "transition": Probe(self.transition),
            "logits": Probe({f"logit{action}": value for action in range(self.actions)}),
            "choice": Probe(self.answer),
            "target": Probe({"value": value, "target": value}),
            "errors": Probe(self.errors),
        }

    def datapath_structure(self) -> dict[str, Any]:
        fraction = self.formats.value.fraction
        return {"design": "a2c", "fraction_bits": fraction, "parallelism": self.parallelism}

    def datapath_fields(self) -> list[Field]:
        rollouts, turns = (2, self.n_steps, self.interleave), (self.interleave,)
        waiting = Field("pending", self.gradient, "Gradients that wait, oldest first", (self.lag,))
        return [
            *self.actor.learnt,
            *self.critic.learnt,
            Field("rollouts", self.sample, "Samples by half, time and environment", rollouts),
            Field("place", self.place, "Where in `rollouts` the next sample goes"),
            Field("successors", self.successor, "Of each next sample to learn from", turns),
            *([waiting] if self.lag else []),
            *self.actor.pending,
            *self.critic.pending,
        ]

    def fresh_weights(self, seed: int) -> Mapping[str, Array]:
        rng = np.random.default_rng([seed, 0])
        return self.actor.fresh_weights(rng) | self.critic.fresh_weights(rng)


class NetworkActorConfig(ActorAlone, A2cConfig):
    @cached_property
    def actor(self) -> NetworkConfig:
        return replace(self._network("actor", self.actions), lag=0)

    @property
    def multiplications(self) -> float:
        return self.actor.forward_multiplications

    @property
    def multipliers(self) -> int:
        return super().multipliers // 2
