"""The defaults on problems unlike the benchmarks. Many-seed studies are in `make results`."""

import pytest

import rlfabric
from benchmarks.problems import GENERATED, GYMNASIUM, lock_rows
from rlfabric import Driver
from rlfabric.models.planning import Planner
from tests.problems import load_table


def gap_after_training(design):
    driver = Driver(design, "model")
    driver.run(design.config.steps)
    assert driver.read("saturations") == 0
    planner = Planner(design.problem.mdp, design.config.learner.gamma)
    return planner.gap(driver.read("q").argmax(axis=1))


@pytest.mark.parametrize("name", GYMNASIUM)
def test_the_benchmarks_are_learnt(name):
    assert gap_after_training(rlfabric.load({"env": GYMNASIUM[name]})) <= 0.01


@pytest.mark.parametrize("name", GENERATED)
def test_other_rewards_are_learnt(tmp_path, name):
    assert gap_after_training(load_table(tmp_path, GENERATED[name])) <= 0.01


def test_a_reward_that_fades_over_a_long_way_gets_more_bits(tmp_path):
    assert gap_after_training(load_table(tmp_path, lock_rows(25), agent__gamma=0.6)) == 0


def test_sarsa_is_learnt():
    assert (
        gap_after_training(rlfabric.load("Taxi-v4", settings={"agent.algorithm": "sarsa"})) < 0.01
    )


def test_sarsa_keeps_away_from_the_cliff_and_q_learning_does_not():
    """Example 6.6 of Sutton and Barto: the shortest path, 13 steps, runs along the edge."""
    returns = {}
    for algorithm in ("sarsa", "q-learning"):
        design = rlfabric.load("cliff-sarsa", settings={"agent.algorithm": algorithm})
        driver = Driver(design, "model")
        driver.run(design.config.steps)
        returns[algorithm] = design.problem.play(driver.read("q").argmax(axis=1), 100, 0).mean()
    assert returns["q-learning"] == -13
    assert returns["sarsa"] in (-15, -17)
