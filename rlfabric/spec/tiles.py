"""The keys of a tile-coded actor-critic, their defaults, and the way from them to its config."""

from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from rlfabric.models.fixed import Fixed
from rlfabric.models.tiles.config import TileConfig
from rlfabric.models.tiles.tilings import Tilings
from rlfabric.spec.actor_critic import AgentKeys
from rlfabric.spec.control import ControlHardware, ControlSpec
from rlfabric.spec.document import Document
from rlfabric.spec.schema import Integer, listed

Bins = Annotated[Integer, Field(ge=2, le=256)]


class TileAgentKeys(AgentKeys):
    tilings: Annotated[Integer, Field(ge=1, le=256)] = 8
    bins: Annotated[list[Bins], BeforeValidator(listed)] = [4]
    tile_dimensions: Annotated[Integer, Field(ge=1, le=16)] = 4


class TileHardware(ControlHardware):
    weight_bits: Annotated[Integer, Field(ge=8, le=24)] = 16
    actor_fraction_bits: Annotated[Integer, Field(ge=0, le=28)] = 12
    critic_fraction_bits: Annotated[Integer, Field(ge=0, le=28)] = 14


class TileSpec(ControlSpec):
    agent: TileAgentKeys
    hardware: TileHardware = TileHardware()


def tile_defaults(task: str | None, observations: int) -> dict[str, dict[str, Any]]:
    return {"agent": {"tile_dimensions": min(observations, 4)}, "train": {"steps": 1 << 18}}


def tile_config(spec: TileSpec, document: Document, keywords: dict[str, Any]) -> TileConfig:
    agent, hardware = spec.agent, spec.hardware
    bins = tuple(np.broadcast_to(agent.bins, keywords["observations"]).tolist())
    return TileConfig(
        **keywords,
        tilings=Tilings(count=agent.tilings, bins=bins, dimensions=agent.tile_dimensions),
        actor=Fixed(hardware.weight_bits, hardware.actor_fraction_bits),
        critic=Fixed(hardware.weight_bits, hardware.critic_fraction_bits),
    )
