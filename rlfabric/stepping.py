"""Taking a run's steps in intervals, with whatever feeds the design's streams."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil

import numpy as np

from rlfabric.design import Design
from rlfabric.driver import Driver
from rlfabric.envs.host_loop import Host
from rlfabric.models.core.config import Config
from rlfabric.models.core.layout import Array
from rlfabric.reports.points import curve_points

# Pausing costs a drain of the pipeline, and statistics must be read before they wrap.
_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 4096, 1 << 20


def interval_of(config: Config) -> int:
    """The steps between two looks at the lanes."""
    points = curve_points(config)
    if config.population == 1:
        return min(max(config.steps // points, _SHORTEST_INTERVAL), _LONGEST_INTERVAL)
    # Rounding up leaves no sliver at the end, which would cost one more read of every table.
    intervals = points * ceil(config.steps / points / _LONGEST_INTERVAL)
    return max(ceil(config.steps / intervals), _SHORTEST_INTERVAL)


def advance(
    driver: Driver,
    config: Config,
    steps: int,
    interval: int | None = None,
    *,
    hosts: Sequence[Host] = (),
    start: int = 0,
) -> Iterator[tuple[int, list[Array | None]]]:
    """Go from `start` to `steps`. Yields the steps so far and each lane's new outputs."""
    interval = interval or interval_of(config)
    rngs = [np.random.default_rng(config.seed + lane) for lane in range(config.lanes)]
    for begin in range(0, steps, interval):
        part = range(max(start - begin, 0), min(interval, steps - begin))
        inputs: Sequence[Array | int] = [len(part)] * config.lanes
        if config.input and not hosts:
            # Whole intervals are drawn, so that where a run stops does not change its inputs.
            inputs = [config.stimulus(interval, rng)[part.start : part.stop] for rng in rngs]
        if not part:
            continue
        outputs: list[Array | None] = [None] * config.lanes
        if hosts:
            outputs = [
                host(partial(driver.exchange, lane=lane), len(part))
                for lane, host in enumerate(hosts)
            ]
        elif config.has_streams:
            outputs = [driver.exchange(each, lane) for lane, each in enumerate(inputs)]
        else:
            driver.run(len(part))
        yield begin + part.stop, outputs


def hosts_of(design: Design) -> list[Host]:
    return [host for lane in range(design.config.lanes) if (host := design.host(lane))]


def run_unobserved(design: Design, backend: str, steps: int) -> Driver:
    """A driver that has taken the same steps as `train` would."""
    driver = Driver(design, backend)
    for _ in advance(driver, design.config, steps, hosts=hosts_of(design)):
        pass
    return driver
