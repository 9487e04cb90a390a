"""Learning within a budget, against the linear program and a case that is worked by hand."""

import csv
from pathlib import Path

import numpy as np
import pytest

import rlfabric
from rlfabric import InputError
from rlfabric.cli import summaries
from tests.problems import HEADER

pytestmark = pytest.mark.xdist_group("constrained")


def train(spec, folder, settings=None):
    return rlfabric.train(spec, backend="model", settings=settings, out=folder)


def gamble(folder, budget, scale=1, cost=4):
    """A bold move earns 3 and costs 4, and a safe one earns 1 and costs 1."""
    rows = f"s,safe,end,1,{scale},yes,1", f"s,bold,end,1,{3 * scale},yes,{cost}"
    (folder / "gamble.csv").write_text("\n".join([f"{HEADER},Cost", *rows]))
    return {
        "env": {"table": str(folder / "gamble.csv")},
        "agent": {"budget": budget},
        "train": {"steps": 1 << 20},
    }


def test_the_mixture_keeps_the_budget_on_the_hazard_grid(tmp_path):
    result = train("hazard-grid", tmp_path, {"hardware.lanes": 2})
    assert result["optimum"] == pytest.approx({"value": 0.8133, "cost": 1.5}, abs=1e-4)
    assert result["unconstrained"]["cost"] > 2 * 1.5
    for lane in result["lanes"]:
        for name in ("behaviour", "mixture"):
            assert lane[name]["cost"] == pytest.approx(1.5, rel=0.05)
            assert lane[name]["value"] == pytest.approx(0.8133, rel=0.02)
    assert Path(result["files"]["budget_plot"]).stat().st_size > 10_000


@pytest.mark.parametrize("scale", [1e-3, 1e4])
def test_the_policy_and_its_price_are_those_worked_by_hand(tmp_path, scale):
    result = train(gamble(tmp_path, 2, scale), tmp_path)
    assert result["optimum"]["value"] == pytest.approx(5 / 3 * scale)
    assert result["multiplier"] == pytest.approx(2 / 3 * scale, rel=0.1)
    with Path(result["files"]["policy"]).open() as file:
        chances = {
            r["action"]: float(r["probability"]) for r in csv.DictReader(file) if r["state"] == "s"
        }
    assert chances == pytest.approx({"safe": 2 / 3, "bold": 1 / 3}, abs=0.01)


def test_a_loose_budget_has_no_price_and_an_infeasible_one_is_reported(tmp_path):
    study = {"study.agent.budget": [0.5, 1e9], "agent.multiplier_rate": 2**-10}
    result = train(gamble(tmp_path, 1), tmp_path, study)
    tight, loose = result["lanes"]
    assert (tight["feasible"], tight["optimum"], tight["least_cost"]) == (False, None, 1)
    assert "budget of 0.5 is INFEASIBLE: the least cost is 1" in summaries.train(result)
    assert np.argmax(tight["policy"][0]) == 0
    assert (loose["feasible"], loose["multiplier"], loose["greedy"]["value"]) == (True, 0, 3)


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("machine-repair", {"agent.budget": 1, "agent.algorithm": None}, "has no `cost` column"),
        ("FrozenLake-v1", {"agent.budget": 1}, "needs an env.table with a `cost` column"),
        ("hazard-grid", {"agent.budget": None}, "agent.budget: is missing"),
        ("hazard-grid", {"agent.multiplier_rate": 2**-60}, "choose from"),
        ("hazard-grid", {"hardware.fraction_bits": 35}, "31 is the limit"),
    ],
)
def test_bad_specs(name, keys, message):
    with pytest.raises(InputError, match=message):
        rlfabric.load(name, settings=keys)


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        ("", "line 3: the cost is empty"),
        (1e-9, "rounds to zero"),
        (1e200, "line 3: the cost is 1e"),
    ],
)
def test_bad_costs(tmp_path, cost, message):
    with pytest.raises(InputError, match=message):
        rlfabric.load(gamble(tmp_path, 1, cost=cost))
