from collections import Counter

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rlfabric
from rlfabric import Driver
from tests.problems import load_table


def played(design, steps):
    return design.model(0).run(steps, probe=True)["transition"]


def test_outcomes_have_gymnasiums_frequencies():
    design = rlfabric.load("CliffWalkingSlippery-v1", settings={"agent.epsilon": 1})
    table = gymnasium.make("CliffWalkingSlippery-v1").unwrapped.P
    seen = played(design, 400_000)
    rewards = design.value_format.decode(seen["reward"])
    onward = np.where(seen["terminated"], -1, seen["next_state"])
    counts = Counter(zip(seen["state"], seen["action"], onward, rewards, strict=True))
    visits, expected = Counter(zip(seen["state"], seen["action"], strict=True)), Counter()
    for (state, action), count in visits.items():
        for chance, next_state, reward, terminated in table[state][action]:
            expected[state, action, -1 if terminated else next_state, reward] += chance * count
    assert counts.keys() <= expected.keys()
    test = stats.chisquare([counts[k] for k in expected], list(expected.values()), len(visits) - 1)
    assert test.pvalue > 1e-3


def test_episodes_start_as_specified(tmp_path):
    rows = [(state, 0, 0, 1, 1, True) for state in "abcd0"]
    design = load_table(tmp_path, rows, env__start={"a": 0.1, "c": 0.6, "d": 0.3})
    firsts = played(design, 100_032)["state"][32:]
    assert np.bincount(firsts) / len(firsts) == pytest.approx([0.1, 0, 0.6, 0.3], abs=0.005)


def test_the_time_limit_truncates_and_shows_the_true_next_state(tmp_path):
    rows = [(state, 0, min(state + 1, 5), 1, 1, False) for state in range(6)]
    seen = played(load_table(tmp_path, rows, env__max_steps=3, hardware__interleave=1), 6)
    assert seen["state"].tolist() == [0, 1, 2] * 2
    assert seen["next_state"].tolist() == [1, 2, 3] * 2
    assert seen["truncated"].tolist() == [0, 0, 1] * 2
    assert not seen["terminated"].any()


@pytest.mark.parametrize("alpha", [1, 1 / 2, 1 / 16])
def test_one_state_reaches_its_values_with_no_overshoot(tmp_path, alpha):
    rows = [(0, 0, 0, 1, 1, False), (0, 1, 0, 1, -1, False)]
    design = load_table(tmp_path, rows, agent={"alpha": alpha, "gamma": 0.75, "initial_q": 0})
    model = design.model(0)
    written = design.value_format.decode(model.run(20_000, probe=True)["update"]["value"])
    assert written.max() <= 4
    assert design.value_format.decode(model.state["q"]).tolist() == [[4, 2]]


@pytest.fixture(scope="module")
def lake():
    settings = {"train.steps": 2000, "hardware.interleave": 5, "hardware.lag": 7}
    return rlfabric.load("FrozenLake-v1", settings=settings)


@given(st.lists(st.integers(0, 900), max_size=5))
def test_pauses_change_nothing(lake, pieces):
    paused, unbroken = Driver(lake, "model"), Driver(lake, "model")
    for piece in pieces:
        paused.run(piece)
    unbroken.run(sum(pieces))
    assert paused.state_sha256() == unbroken.state_sha256()
