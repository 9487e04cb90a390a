"""How well a population's learners learn, beside ordinary lanes with the same defaults."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import rlfabric
from benchmarks.page import markdown, publish
from benchmarks.problems import environments
from rlfabric.models.envs.mdp.planning import planner_of
from rlfabric.reports.verdict import SOLVED_GAP

POPULATION, SEEDS = 8, 16
LAKE, LAKE_SEEDS, LAKE_STEPS = "FrozenLake8x8-v1", 101, 1 << 22
HEADER = "Problem", "Seeds", "Within 1 %", "Lanes'", "Median gap", "Lanes'", "p"


def gaps(spec: dict[str, Any], seeds: int, population: int) -> np.ndarray:
    hardware = {"lanes": -(-seeds // population), "population": population}
    design = rlfabric.load(spec | {"hardware": hardware})
    driver, mdp = rlfabric.Driver(design, "model"), design.problem.mdp
    driver.run(design.config.steps)
    planner = planner_of(mdp, design.gamma(0))
    return np.array([planner.gap(mdp.greedy(q)) for q in driver.read_all("q")[:seeds]])


def row(name: str, spec: dict[str, Any], seeds: int = SEEDS) -> list[str]:
    """p is the chance of gaps so much larger than the lanes' if the two learnt equally well."""
    both = [gaps(spec, seeds, population).round(6) for population in (POPULATION, 1)]
    print(name, flush=True)
    return [
        name,
        str(seeds),
        *(str((each <= SOLVED_GAP).sum()) for each in both),
        *(f"{np.median(each):.2%}" for each in both),
        f"{stats.mannwhitneyu(*both, alternative='greater').pvalue:.2f}",
    ]


def main() -> None:
    os.environ["RLFABRIC_QUIET"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        envs = environments(Path(folder))
        short = {"env": envs.pop(LAKE), "train": {"steps": LAKE_STEPS}}
        table = [
            row(f"{LAKE}, 2^22 steps", short, LAKE_SEEDS),
            row("The same with SARSA", short | {"agent": {"algorithm": "sarsa"}}, LAKE_SEEDS),
            *(row(title, {"env": env}) for title, env in envs.items()),
        ]
    publish("populations", markdown(HEADER, table))


if __name__ == "__main__":
    main()
