"""The planner against the floating-point optimum."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rlfabric
from benchmarks.problems import GYMNASIUM, random_rows
from rlfabric import Driver, InputError
from rlfabric.models.planning import Planner
from tests.problems import load_table

pytestmark = pytest.mark.xdist_group("planner")
PLANNING = {"agent.algorithm": "value-iteration"}


def planned(design, driver):
    while not driver.read("converged"):
        assert driver.read("steps") < design.config.steps
        driver.run(design.config.steps // 50 + 1)
    return driver.read("plan")[: design.problem.mdp.states]


def check_optimal(design, driver=None):
    plan = planned(design, driver or Driver(design, "model"))
    gamma, exact = design.config.gamma, Planner(design.problem.mdp, design.config.gamma)
    assert exact.gap(plan["action"]) <= 0.001
    held = Planner(design.problem.mdp, round(gamma * 2**15) / 2**15).optimal_values
    slack = 2 * design.config.tolerance / (1 - gamma) + 1e-4 * np.abs(held).max()
    assert design.value_format.decode(plan["value"]) == pytest.approx(held, abs=slack)


@pytest.mark.parametrize("env", GYMNASIUM.values(), ids=GYMNASIUM)
def test_gymnasiums_problems(env):
    check_optimal(rlfabric.load({"env": env}, settings=PLANNING))


@settings(max_examples=25)
@given(
    shape=st.tuples(st.integers(4, 20), st.integers(1, 5), st.integers(1, 4)),
    gamma=st.sampled_from([0, 0.5, 0.9, 0.99]),
    scale=st.sampled_from([1e-6, 1, 1e6]),
    ending=st.sampled_from([0, 0.2]),
    seed=st.integers(0, 99),
)
def test_random_problems(tmp_path_factory, shape, gamma, scale, ending, seed):
    rows = random_rows(*shape, reward=lambda rng, _: scale * rng.normal(), ending=ending, seed=seed)
    check_optimal(load_table(tmp_path_factory.mktemp("mdp"), rows, **PLANNING, agent__gamma=gamma))


@pytest.mark.parametrize(
    "backend", ["model", pytest.param("verilator", marks=[pytest.mark.slow, pytest.mark.verilator])]
)
def test_the_same_gateware_replans_for_another_model(backend):
    first = rlfabric.load("frozen-lake-planning")
    room = {"hardware": {key: first.spec["hardware"][key] for key in ("states", "outcomes")}}
    second = rlfabric.load("FrozenLake-v1", settings=PLANNING | room)
    check_optimal(first, driver := Driver(first, backend))
    driver.reset(second)
    check_optimal(second, driver)


def test_it_goes_on_from_its_values_after_a_change():
    design = rlfabric.load("frozen-lake-planning")
    before = planned(design, driver := Driver(design, "model"))
    sweeps, outcomes = driver.read("sweeps"), driver.read("outcomes")
    outcomes["reward"] -= outcomes["reward"] // 1000
    for name, value in {"outcomes": outcomes, "place": 0, "converged": 0}.items():
        driver.write(name, value)
    assert planned(design, driver)["value"][0] / before["value"][0] == pytest.approx(
        0.999, abs=1e-4
    )
    assert driver.read("sweeps") - sweeps < 0.6 * sweeps


def test_it_stops_at_its_tolerance_and_so_does_train(tmp_path):
    loose, tight = (
        rlfabric.train("frozen-lake-planning", backend="model", settings=keys, out=tmp_path)
        for keys in ({"agent.tolerance": 0.01}, {})
    )
    assert 0.009 < loose["residual"] <= 0.01
    assert loose["sweeps"] < tight["sweeps"] / 5
    assert tight["steps_to_solve"] <= tight["steps"] < 1.2 * tight["steps_to_solve"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"hardware.outcomes": 64}, "64 is too few for the 674 outcomes.*use 1,024"),
        ({"env": {"game": "coin-game"}}, "planning needs `table` or `gymnasium`"),
        ({"agent.epsilon": 0.1}, "unknown key"),
    ],
)
def test_bad_specs(keys, message):
    with pytest.raises(InputError, match=message):
        rlfabric.load("frozen-lake-planning", settings=keys)
