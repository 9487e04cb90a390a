"""Double and hysteretic Q-learning, against values that are known."""

import numpy as np
import pytest

import rlfabric
from benchmarks.families import overestimates
from rlfabric import Driver, InputError
from tests.problems import external

HYSTERETIC = {"agent__algorithm": "hysteretic-q-learning", "agent__gamma": 0.5}


@pytest.mark.xdist_group("double")
def test_double_q_learning_does_not_overestimate_where_q_learning_does():
    plain, double = (
        overestimates(name, 20, (20_000,)) for name in ("q-learning", "double-q-learning")
    )
    assert plain.mean() > 0.2
    assert abs(double.mean()) < 0.05


@pytest.mark.xdist_group("double")
def test_double_q_learning_finds_the_lakes_optimum(tmp_path):
    settings = {"agent.algorithm": "double-q-learning"}
    result = rlfabric.train("FrozenLake-v1", backend="model", settings=settings, out=tmp_path)
    assert result["gap"] <= 0.01
    assert max(result["q"][0]) == pytest.approx(0.542, abs=0.02)


def learnt(design, **columns):
    driver, flags = Driver(design, "model"), {"terminated": 0, "truncated": 0, "learn": 1}
    columns["reward"] = design.value_format.encode(columns["reward"])
    driver.exchange(flags | {"action": 0} | columns)
    return design.value_format.decode(driver.read("q"))[:, 0]


@pytest.mark.xdist_group("hysteretic")
@pytest.mark.parametrize(("down_rate", "expectile"), [(1, 0), (1 / 2, 1 / 3), (1 / 8, 7 / 9)])
def test_hysteresis_learns_an_expectile_of_the_returns(down_rate, expectile):
    design = external(
        1, 1, **HYSTERETIC, agent__down_rate=down_rate, train__steps=50_000, hardware__value_bits=24
    )
    rewards = np.random.default_rng(0).choice([-1, 1], 50_000)
    q = learnt(design, state=0, next_state=0, reward=rewards, terminated=1)
    assert q[0] == pytest.approx(expectile, abs=0.04)


@pytest.mark.xdist_group("hysteretic")
@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ({}, [2.375, 2.75, 3.5, 5]),
        ({"terminated": [0, 1, 0, 0] * 2}, [1.5, 1, 3.5, 5]),
        ({"truncated": [0, 1, 0, 0] * 2}, [3.5, 5, 3.5, 5]),
    ],
)
def test_a_return_runs_to_an_end_or_to_the_last_stored_step(ending, expected):
    keys = {"agent__n_steps": 4, "agent__alpha": 1, "agent__down_rate": 1, "agent__initial_q": 8}
    design = external(8, 1, **HYSTERETIC, **keys)
    q = learnt(design, state=np.arange(8), next_state=np.arange(1, 9) % 8, reward=1, **ending)
    assert q.tolist() == [*expected, 8, 8, 8, 8]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"hardware.memory": "single-port"}, "does not go with double-q-learning"),
        ({"hardware.merge_every": 100, "hardware.lanes": 2}, "does not go with double-q-learning"),
        ({"agent": {"algorithm": "hysteretic-q-learning", "down_rate": 0.3}}, "not a power of two"),
    ],
)
def test_bad_specs(keys, message):
    with pytest.raises(InputError, match=message):
        rlfabric.load("casino", settings=keys)
