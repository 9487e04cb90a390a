"""The tile-coded actor-critic as a method for continuous observations."""

from functools import partial

from rlfabric.designs.control import Method
from rlfabric.designs.design import Reader
from rlfabric.hdl.tiles.agent import TileAgent
from rlfabric.models.tiles.agent import greedy_actions, tile_agent
from rlfabric.models.tiles.config import TileConfig
from rlfabric.models.tiles.reference import TileReference
from rlfabric.spec.pool import Policy
from rlfabric.spec.tiles import TileSpec, tile_config, tile_defaults


def _greedy(config: TileConfig, read: Reader) -> Policy:
    return partial(greedy_actions, config, read("actor"))


TILES = Method(
    name="tile-actor-critic",
    schema=TileSpec,
    defaults=tile_defaults,
    configure=tile_config,
    model=tile_agent,
    gateware=TileAgent,
    greedy=_greedy,
    reference=TileReference,
)
