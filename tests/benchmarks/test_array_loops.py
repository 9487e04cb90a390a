"""The software beside `ppo`, `dqn` and the engine does the same job."""

import numpy as np
import pytest

import rlfabric
from benchmarks import array_loops
from benchmarks.array_loops import NUMPY

LOOPS = [("cartpole-ppo", array_loops.Ppo), ("cartpole-dqn", array_loops.Dqn)]


def test_its_advantages_are_the_references():
    rng = np.random.default_rng(0)
    rewards, ended, zeros = rng.normal(size=(3, 20)), rng.random((3, 20)) < 0.2, np.zeros((3, 20))
    arrays = {"rewards": rewards, "values": zeros, "next_values": zeros, "terminated": ended}
    expected = rlfabric.credit("gae", **arrays, backend="reference")
    assert pytest.approx(expected) == array_loops.gae(NUMPY, rewards.T, 0.99 * 0.95 * ~ended.T).T


@pytest.mark.thorough
@pytest.mark.parametrize(("name", "loop"), LOOPS)
def test_it_learns_to_keep_the_pole_up(name, loop):
    learner = loop(rlfabric.load(name), NUMPY)
    falls = [learner() for _ in range((1 << 17) // learner.steps)]
    assert max(falls[:4]) > 0.01 > 2 * np.mean(falls[-len(falls) // 4 :])


@pytest.mark.thorough
@pytest.mark.xdist_group("rlax")
@pytest.mark.parametrize(("name", "loop"), LOOPS)
def test_jax_takes_the_same_steps(name, loop):
    pytest.importorskip("jax")
    ours, jitted = (loop(rlfabric.load(name), lib) for lib in (NUMPY, array_loops.jax_arrays()))
    assert ours() == pytest.approx(jitted(), rel=0.05)
