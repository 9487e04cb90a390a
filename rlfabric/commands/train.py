"""`rlfabric train`."""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np

from rlfabric.commands.arguments import Folder, Result, Settings, count, design_of
from rlfabric.designs.design import Design
from rlfabric.driver import Driver
from rlfabric.ground.files import output_folder, write_atomically
from rlfabric.ground.progress import notify, task
from rlfabric.models.config import Config
from rlfabric.models.layout import Array
from rlfabric.spec.locate import Spec

_INTERVALS = 64
# Pausing costs a drain of the pipeline, and statistics must be read before they wrap.
_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 4096, 1 << 20
_ALWAYS_REPORTED = "saturations", "mean_return", "gap", "policy", "q"


def train(
    spec: Spec | Design,
    *,
    backend: str = "verilator",
    steps: int | str | None = None,
    seed: int | str | None = None,
    stop_at: int | str | None = None,
    settings: Settings = None,
    out: Folder = "build",
) -> Result:
    """Train, score and plot. `steps` sets the schedules' horizon, and `stop_at` stops within it."""
    folder = output_folder(out)
    design = design_of(spec, settings, steps=steps, seed=seed)
    config = design.config
    last = config.steps if stop_at is None else count("--stop-at", stop_at, limit=config.steps)
    driver, report = Driver(design, backend), design.report()
    if config.input:
        notify("The environment is external, so seeded random inputs stand in for it")

    with task(f"Training on {backend}", last) as show:
        for done, outputs in advance(driver, config, last):
            for lane, output in enumerate(outputs):
                report.observe(lane, done, partial(driver.read, lane=lane), output)
            show(done)

    lanes = [
        {
            "seed": config.seed + lane,
            "steps": int(driver.read("steps", lane)),
            "cycles": driver.cycles(lane),
            "state_sha256": driver.state_sha256(lane),
            **dict.fromkeys(_ALWAYS_REPORTED),
            **report.finish(lane, partial(driver.read, lane=lane)),
        }
        for lane in range(config.lanes)
    ]
    folder /= design.folder_name
    files = report.save(folder) | {"results": folder / "train.json"}
    result = {
        "design_id": design.design_id,
        "backend": backend,
        "lattice_stand_in": design.simulated_entropy,
        **lanes[0],
        "lanes": lanes,
        "files": {name: str(path) for name, path in files.items()},
    }
    write_atomically(files["results"], json.dumps(result))
    return result


def advance(
    driver: Driver, config: Config, steps: int, interval: int | None = None
) -> Iterator[tuple[int, list[Array | None]]]:
    """Take `steps` steps in intervals. Yields the steps so far and each lane's new outputs."""
    usual = min(max(config.steps // _INTERVALS, _SHORTEST_INTERVAL), _LONGEST_INTERVAL)
    interval = interval or usual
    rngs = [np.random.default_rng(config.seed + lane) for lane in range(config.lanes)]
    for done in range(0, steps, interval):
        length = min(interval, steps - done)
        outputs: list[Array | None] = [None] * config.lanes
        if config.has_streams:
            for lane, rng in enumerate(rngs):
                # A whole interval is drawn, so that stopping early does not change the inputs.
                inputs = config.stimulus(interval, rng)[:length] if config.input else length
                outputs[lane] = driver.exchange(inputs, lane)
        else:
            driver.run(length)
        yield done + length, outputs


def run_unobserved(design: Design, backend: str, steps: int) -> Driver:
    """A driver that has taken the same steps as `train` would."""
    driver = Driver(design, backend)
    for _ in advance(driver, design.config, steps):
        pass
    return driver
