"""`rlfabric train`."""

import json
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from rlfabric.commands.arguments import Folder, Result, Settings, count, design_of
from rlfabric.designs.design import Design, Host
from rlfabric.driver import Driver
from rlfabric.ground.files import output_folder, write_atomically
from rlfabric.ground.progress import notify, task
from rlfabric.models.config import Config
from rlfabric.models.layout import Array
from rlfabric.spec.locate import Spec

_INTERVALS = 64
# Pausing costs a drain of the pipeline, and statistics must be read before they wrap.
_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 4096, 1 << 20
_ALWAYS_REPORTED = (
    "saturations",
    "mean_return",
    "gap",
    "steps_to_solve",
    "policy",
    "q",
    "values",
    "tensors",
    "reference",
)


def train(
    spec: Spec | Design,
    *,
    backend: str = "verilator",
    steps: int | str | None = None,
    seed: int | str | None = None,
    stop_at: int | str | None = None,
    reference: bool = False,
    weights: str | Path | None = None,
    inference: bool = False,
    settings: Settings = None,
    out: Folder = "build",
) -> Result:
    """Train, score and plot. `steps` sets the schedules' horizon, and `stop_at` stops within it.

    An actor-critic can start from saved `weights`, keep them as they are for `inference`, and
    have its floating-point `reference` run beside it.
    """
    folder, changes = output_folder(out), dict(settings or {})
    if weights is not None:
        changes["agent.weights"] = Path(os.path.expanduser(weights)).absolute()  # noqa: PTH111
    if inference:
        changes |= {"agent.learning": False, "agent.exploring": False}
    design = design_of(spec, changes, steps=steps, seed=seed)
    config = design.config
    last = config.steps if stop_at is None else count("--stop-at", stop_at, limit=config.steps)
    report, hosts = design.compared_report() if reference else design.report(), _hosts(design)
    driver = Driver(design, backend)
    if config.input and not hosts:
        notify("The environment is external, so seeded random inputs stand in for it")

    with task(f"Training on {backend}", last) as show:
        for done, outputs in advance(driver, config, last, hosts=hosts):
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
    driver: Driver,
    config: Config,
    steps: int,
    interval: int | None = None,
    *,
    hosts: Sequence[Host] = (),
) -> Iterator[tuple[int, list[Array | None]]]:
    """Take `steps` steps in intervals. Yields the steps so far and each lane's new outputs."""
    usual = min(max(config.steps // _INTERVALS, _SHORTEST_INTERVAL), _LONGEST_INTERVAL)
    interval = interval or usual
    rngs = [np.random.default_rng(config.seed + lane) for lane in range(config.lanes)]
    for done in range(0, steps, interval):
        length = min(interval, steps - done)
        outputs: list[Array | None] = [None] * config.lanes
        if hosts:
            outputs = [
                host(partial(driver.exchange, lane=lane), length) for lane, host in enumerate(hosts)
            ]
        elif config.has_streams:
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
    for _ in advance(driver, design.config, steps, hosts=_hosts(design)):
        pass
    return driver


def _hosts(design: Design) -> list[Host]:
    return [host for lane in range(design.config.lanes) if (host := design.host(lane))]
