"""How well the variations on the tabular datapath learn. Arguments choose the tables."""

import os
import sys
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import rlfabric
from benchmarks.page import markdown, publish
from benchmarks.problems import environments

SEEDS = 10
BEST_MEMORYLESS = 115 / 729
CASINO_WORTH, CASINO_RUNS, CASINO_STEPS = 0.99 * -0.1, 100, (1_000, 10_000, 100_000)


def train(spec: Any, folder: str, **settings: Any) -> dict[str, Any]:
    """Each keyword is a spec key, with `__` for its dot."""
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    return rlfabric.train(spec, backend="model", settings=settings, out=folder)


def planning(folder: str) -> str:
    rows = []
    for name, env in environments(Path(folder)).items():
        design = rlfabric.load({"env": env, "agent": {"algorithm": "value-iteration"}})
        result, outcomes = train(design, folder), len(design.problem.mdp.outcomes)
        counts = outcomes, result["sweeps"], result["steps_to_solve"]
        rows.append([name, *(f"{each:,}" for each in counts), f"{result['gap']:.4%}"])
    return markdown(("Problem", "Outcomes", "Sweeps", "Clock cycles", "Gap"), rows)


def overestimates(algorithm: str, runs: int, steps: tuple[int, ...]) -> np.ndarray:
    """Of going to the casino, by run and after each number of steps."""
    agent = {"algorithm": algorithm, "alpha": 1 / 16, "epsilon": 1, "initial_q": 0}
    design = rlfabric.load("casino", settings={"agent": agent, "hardware.lanes": runs})
    driver, estimates = rlfabric.Driver(design, "model"), []
    for more in np.diff(steps, prepend=0).tolist():
        driver.run(more)
        tables = [
            [driver.read(name, n)[0, 0] for name in design.learnt_fields] for n in range(runs)
        ]
        estimates.append(design.value_format.decode(np.mean(tables, axis=1)))
    return np.transpose(estimates) - CASINO_WORTH


def bias(folder: str) -> str:
    rows = []
    for algorithm in ("q-learning", "double-q-learning"):
        errors = overestimates(algorithm, CASINO_RUNS, CASINO_STEPS)
        figures = zip(errors.mean(axis=0), errors.std(axis=0) / CASINO_RUNS**0.5, strict=True)
        rows.append([f"`{algorithm}`", *("{:+.3f} ± {:.3f}".format(*each) for each in figures)])
    return markdown(("Overestimate", *(f"{steps:,} steps" for steps in CASINO_STEPS)), rows)


def riddle_return(policies: list[list[int]]) -> float:
    """Exactly, over every order of visits, with none of the game's own code."""
    agents, returns = len(policies), []
    for visits in product(range(agents), repeat=4 * agents - 6):
        bulb, result = 0, 0
        for day, visitor in enumerate(visits):
            action = policies[visitor][1 + bulb]
            bulb ^= action == 1
            if action == 2:
                result = 1 if len(set(visits[: day + 1])) == agents else -1
                break
        returns.append(result)
    return float(np.mean(returns))


def riddle_shares(folder: str, algorithm: str, seeds: int, **settings: Any) -> np.ndarray:
    """Each seed's return, as a share of the best with no memory."""
    lanes = train(
        "switch-riddle", folder, agent__algorithm=algorithm, hardware__lanes=seeds, **settings
    )["lanes"]
    returns = [riddle_return([agent["policy"] for agent in lane["agents"]]) for lane in lanes]
    return np.array(returns) / BEST_MEMORYLESS


def teams(folder: str) -> str:
    rows = []
    for algorithm in ("hysteretic-q-learning", "q-learning"):
        shares = riddle_shares(folder, algorithm, SEEDS)
        found = f"{(shares >= 0.9).sum()} of {SEEDS} reach 90 % of the best"
        found += f", median {np.median(shares):.0%}"
        rows.append(["`switch-riddle`", f"`{algorithm}`", found])
    lanes = train("prisoners-dilemma", folder, hardware__lanes=SEEDS)["lanes"]
    both = sum(all(agent["policy"] == [1] for agent in lane["agents"]) for lane in lanes)
    rows.append(["`prisoners-dilemma`", "`q-learning`", f"In {both} of {SEEDS} both defect"])
    returns = [
        lane["mean_return"] for lane in train("coin-game", folder, hardware__lanes=SEEDS)["lanes"]
    ]
    rows.append(
        ["`coin-game`", "`q-learning`", f"Returns from {min(returns):.2f} to {max(returns):.2f}"]
    )
    return markdown(("Example", "Algorithm", "Seeds"), rows)


def budget(folder: str) -> str:
    lanes, rows = train("hazard-grid", folder, hardware__lanes=SEEDS)["lanes"], []
    optimum = lanes[0]["optimum"]
    for name in ("behaviour", "mixture", "greedy", "unconstrained"):
        shares = ([lane[name][key] / optimum[key] for lane in lanes] for key in ("cost", "value"))
        rows.append([f"`{name}`", *(f"{min(each):.1%} to {max(each):.1%}" for each in shares)])
    return markdown(("Policy", "Cost, of the budget", "Return, of the optimum"), rows)


def front(folder: str) -> str:
    rows = []
    for lanes in (1, 4):
        seeds = range(1, SEEDS * lanes + 1, lanes)
        runs = [
            train("deep-sea-treasure", folder, hardware__lanes=lanes, train__seed=n) for n in seeds
        ]
        whole = sum(len(run["front"]) == 10 for run in runs)
        medians = (np.median([run[key] for run in runs]) for key in ("rounds", "hypervolume"))
        rows.append([str(lanes), f"{whole} of {SEEDS}", *(f"{each:.4g}" for each in medians)])
    return markdown(
        ("Lanes", "Runs with all ten points", "Median rounds", "Median hypervolume"), rows
    )


def main() -> None:
    os.environ["RLFABRIC_QUIET"] = "1"
    tables = {table.__name__: table for table in (planning, bias, teams, budget, front)}
    for name in sys.argv[1:] or tables:
        with tempfile.TemporaryDirectory() as folder:
            publish(name, tables[name](folder))


if __name__ == "__main__":
    main()
