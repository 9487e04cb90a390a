"""A population's gateware against its model, for each shape that its pipeline takes."""

import numpy as np
import pytest

import rlfabric
from benchmarks.problems import random_rows
from rlfabric import Driver
from rlfabric.boards.catalogue import BOARDS
from rlfabric.estimates.activity import activity_of
from rlfabric.models.loops.population import PopulationModel
from tests.problems import corridor, load_table
from tests.textbook import four_by_three, gambler

pytestmark = pytest.mark.verilator
slow, thorough = pytest.mark.slow, pytest.mark.thorough


def noisy(states, actions):
    return random_rows(states, actions, 3, reward=lambda rng, _: rng.normal(), ending=0.2)


GAMBLING = {"env.missing_actions": "forbidden", "env.start": [1, 4, 7], "env.max_steps": 2}
CASES = {
    "lanes that differ": (corridor(3), {"hardware.lanes": 3, "study.agent.gamma": [0.5, 0.9]}),
    "forbidden actions": (gambler(8), GAMBLING | {"agent.gamma": 1, "agent.algorithm": "sarsa"}),
    "unequal odds": (noisy(5, 3), {"env.start": {0: 0.123, 2: 0.877}, "hardware.population": 11}),
    "masks off policy": (gambler(8), GAMBLING | {"hardware.population": 16}),
    "sarsa": (corridor(3), {"agent.algorithm": "sarsa", "hardware.population": 8}),
    "many actions": (noisy(3, 31), {"agent.algorithm": "sarsa", "env.max_steps": 0}),
    "eight actions": (noisy(3, 8), {"hardware.rounding": "nearest", "hardware.value_bits": 40}),
    "one action": (noisy(3, 1), {"hardware.rounding": "floor", "hardware.gamma_bits": 20}),
    "one state": ([(0, 0, 0, 1, 1, False), (0, 1, 0, 1, 2, True)], {"env.max_steps": 1}),
    "tiny alphas": (four_by_three(), {"hardware.alpha_bits": 5, "hardware.population": 17}),
    "narrow values": (
        corridor(3),
        {"hardware.value_bits": 6, "hardware.gamma_bits": 8, "agent.gamma": 0.5},
    ),
}
_SLOW = "lanes that differ", "forbidden actions", "unequal odds"


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=slow if name in _SLOW else thorough) for name in CASES]
)
def test_it_has_the_models_bits(name, tmp_path):
    rows, settings = CASES[name]
    design = load_table(tmp_path, rows, **{"hardware.population": 3, "train.steps": 100} | settings)
    assert rlfabric.verify(design, steps=100)["mismatches"] == 0


@pytest.mark.xdist_group("population")
def test_it_takes_a_step_in_every_cycle_and_the_host_may_write_between_any_two():
    design = rlfabric.load("FrozenLake-v1", settings={"hardware.population": 8})
    drivers, rng = (
        [Driver(design, each) for each in ("model", "verilator")],
        np.random.default_rng(0),
    )
    for steps in (1, 2, 30, 1, 10_000):
        lane, table = int(rng.integers(8)), rng.integers(1 << 14, size=(16, 4))
        for driver in drivers:
            driver.write("q", table, lane)
            before = driver.cycles()
            driver.run(steps)
    assert 8 * steps <= drivers[1].cycles() - before < 8 * steps + 40
    for lane in range(8):
        assert drivers[0].state_sha256(lane) == drivers[1].state_sha256(lane)


@thorough
@pytest.mark.parametrize(("board", "lanes"), [("ulx3s-85f", 5), ("icebreaker", 1)])
def test_its_netlist_boots_and_has_the_models_bits(board, lanes):
    """Two of the three pairs are twins."""
    settings = {"hardware.population": 2, "study.agent.gamma": [0.9, 0.99, 0.5, 0.7, 0.8][:lanes]}
    design = rlfabric.load("FrozenLake-v1", settings=settings)
    assert rlfabric.verify(design, netlist=True, board=board, steps=200)["mismatches"] == 0


@thorough
def test_a_large_population_is_watched_in_part_and_compared_whole(tmp_path, monkeypatch):
    keys = {"hardware.population": 8, "hardware.lanes": 11, "train.steps": 100}
    design = load_table(tmp_path, corridor(3), **keys)
    assert rlfabric.verify(design, steps=20)["learners_watched"] == 32
    run = PopulationModel._run

    def slips(model, steps, *arguments):
        run(model, steps - (model.state["generator0"] == last).item(), *arguments)

    last = design.config.settings(87)["generator0"]
    monkeypatch.setattr(PopulationModel, "_run", slips)
    with pytest.raises(rlfabric.CheckError, match="'all lanes', lane 87"):
        rlfabric.verify(design, steps=20)


@thorough
def test_an_updates_toggles_do_not_depend_on_how_many_learners_share_the_lane():
    designs = (rlfabric.load("FrozenLake-v1", settings={"hardware.population": n}) for n in (8, 16))
    few, many = (activity_of(design, BOARDS["ulx3s-85f"]) for design in designs)
    assert (
        few.toggles["ff"] == pytest.approx(many.toggles["ff"], rel=0.15) and few.toggles["ff"] > 150
    )
    assert few.updates_per_clock == pytest.approx(1, abs=0.02)
