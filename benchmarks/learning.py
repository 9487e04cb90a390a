"""The gap of the default settings over several seeds."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import rlfabric
from benchmarks.page import markdown, publish
from benchmarks.problems import environments

SEEDS = 5


def row(name: str, env: dict[str, Any], folder: Path) -> list[str]:
    """Lane k has seed 1 + k, so one run of five lanes is five seeds."""
    spec = {"env": env, "hardware": {"lanes": SEEDS}}
    lanes, sarsa = (
        rlfabric.train(spec | {"agent": {"algorithm": algorithm}}, backend="model", out=folder)[
            "lanes"
        ]
        for algorithm in ("q-learning", "sarsa")
    )
    gaps = [lane["gap"] for lane in lanes]
    return [
        name,
        str(rlfabric.load(spec).value_format.width),
        f"{np.median(gaps):.2%}",
        f"{max(gaps):.2%}",
        f"{np.median([lane['mean_return'] for lane in lanes]):.4g}",
        f"{np.median([lane['gap'] for lane in sarsa]):.2%}",
    ]


def main() -> None:
    os.environ["RLFABRIC_QUIET"] = "1"
    with tempfile.TemporaryDirectory() as name:
        envs = environments(folder := Path(name))
        table = [row(title, env, folder) for title, env in envs.items()]
    header = "Problem", "Value bits", "Median gap", "Worst gap", "Return", "SARSA, median gap"
    publish("learning", markdown(header, table))


if __name__ == "__main__":
    main()
