"""Advantage actor-critic as a method for continuous observations."""

from typing import Any

from rlfabric.designs.control import Method
from rlfabric.ground.errors import InputError
from rlfabric.hdl.a2c.actor import NetworkActor
from rlfabric.hdl.a2c.agent import A2c
from rlfabric.models.a2c.agent import bind, greedy_actor
from rlfabric.models.a2c.config import A2cConfig, NetworkActorConfig
from rlfabric.models.a2c.reference import A2cReference
from rlfabric.spec.a2c import A2cSpec, read_formats
from rlfabric.spec.document import Document

MAX_ROWS = 1 << 13  # of weights in one network, which its units go through one at a time

_AGENT = {"gamma": 1 - 2**-6, "actor_rate": 2**-5, "critic_rate": 2**-6, "advantage_limit": 0.5}
_BY_TASK = {
    "CartPole": {
        "agent": _AGENT | {"hidden": [16], "n_steps": 8, "actor_rate": 2**-6, "critic_rate": 2**-7},
        "train": {"steps": 1 << 18},
    },
}


def _defaults(task: str | None, observations: int) -> dict[str, Any]:
    return _BY_TASK.get(task or "", {"agent": _AGENT, "train": {"steps": 1 << 19}})


def _configure(spec: A2cSpec, document: Document, keywords: dict[str, Any]) -> A2cConfig:
    hidden, hardware = tuple(spec.agent.hidden), spec.hardware
    config = A2cConfig(
        hidden=hidden,
        n_steps=spec.agent.n_steps,
        formats=read_formats(hardware, document),
        lag=hardware.lag,
        # More units than the widest layer has neurons would stand idle.
        parallelism=min(hardware.parallelism, 1 << (max(hidden) - 1).bit_length()),
        **keywords,
    )
    if (weights := config.actor.forward_multiplications) > MAX_ROWS * config.parallelism:
        raise InputError(
            f"{document.where('agent', 'hidden')}: the actor has {weights:,} weights, past the "
            f"limit of {MAX_ROWS:,} for each unit of its array; use smaller layers, or raise "
            "hardware.parallelism"
        )
    return config


A2C = Method(
    name="a2c",
    schema=A2cSpec,
    defaults=_defaults,
    configure=_configure,
    model=bind,
    gateware=A2c,
    greedy=greedy_actor,
    actor_config=NetworkActorConfig,
    actor_gateware=NetworkActor,
    reference=A2cReference,
)
