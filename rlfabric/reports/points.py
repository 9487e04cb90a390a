"""How many points a learning curve has. It follows from the config, so all back ends agree."""

from rlfabric.models.core.config import Config

_MOST, _FEWEST = 64, 4
_POPULATION_READS = 2048


def curve_points(config: Config) -> int:
    """Each point reads and scores every table, so a large population gets fewer."""
    if config.population == 1:
        return _MOST
    return min(max(_POPULATION_READS // config.lanes, _FEWEST), _MOST)
