"""The floating-point references against rlax, and against their defining sums."""

import numpy as np
import pytest

import rlfabric
from tests.models.credit.arrays import trajectories

GAMMA, LAMBDA, SHAPE = 0.97, 0.8, (5, 40)
BOTH = {"credit.gamma": GAMMA, "credit.trace_decay": LAMBDA}


def reference(name, arrays, settings):
    return rlfabric.credit(name, **arrays, backend="reference", settings=settings)


@pytest.fixture(scope="module")
def rlax():
    return pytest.importorskip("rlax")


def for_rlax(arrays):
    """By environment: its rewards, discounts and lambdas, and the rest by name."""
    for row in range(SHAPE[0]):
        own = {name: values[row] for name, values in arrays.items()}
        discounts, lambdas = GAMMA * ~own["terminated"], LAMBDA * ~own["truncated"]
        yield own["rewards"], discounts, lambdas, own


@pytest.mark.xdist_group("rlax")
class TestAgainstRlax:
    def test_gae(self, rlax):
        arrays = trajectories("gae", SHAPE)
        # rlax takes one row of values, so a truncation's true next value goes in with its reward.
        expected = []
        for rewards, discounts, lambdas, own in for_rlax(arrays):
            values = np.append(own["values"], own["next_values"][-1])
            rewards = rewards + discounts * (own["next_values"] - values[1:])
            estimate = rlax.truncated_generalized_advantage_estimation
            expected.append(estimate(rewards, discounts, lambdas, values))
        assert reference("gae", arrays, BOTH) == pytest.approx(np.array(expected), abs=1e-5)

    def test_td_lambda(self, rlax):
        arrays = trajectories("td-lambda", SHAPE)
        expected = [
            rlax.lambda_returns(rewards, discounts, own["next_values"], lambdas)
            for rewards, discounts, lambdas, own in for_rlax(arrays)
        ]
        assert reference("td-lambda", arrays, BOTH) == pytest.approx(np.array(expected), abs=1e-5)

    def test_v_trace(self, rlax):
        arrays, expected = trajectories("v-trace", SHAPE), []
        for rewards, discounts, lambdas, own in for_rlax(arrays):
            values = own["values"], own["next_values"]
            errors = rlax.vtrace(*values, rewards, discounts, own["ratios"], lambdas, 2.0)
            expected.append(errors + own["values"])
        ours = reference("v-trace", arrays, BOTH | {"credit.rho_limit": 2})
        assert ours == pytest.approx(np.array(expected), abs=1e-5)

    def test_retrace(self, rlax):
        arrays = trajectories("retrace", SHAPE)
        expected = [
            rlax.general_off_policy_returns_from_q_and_v(
                own["values"][1:],
                own["next_values"],
                rewards,
                discounts,
                lambdas[:-1] * np.minimum(1, own["ratios"][1:]),
            )
            for rewards, discounts, lambdas, own in for_rlax(arrays)
        ]
        assert reference("retrace", arrays, BOTH) == pytest.approx(np.array(expected), abs=1e-5)


def episodes(arrays):
    """Each one's environment, and its time steps."""
    for row, ended in enumerate(arrays["terminated"] | arrays["truncated"]):
        for times in np.split(np.arange(SHAPE[1]), np.flatnonzero(ended[:-1]) + 1):
            yield row, times


def test_discounted_returns_are_their_sums():
    arrays = trajectories("discounted", SHAPE)
    ours = reference("discounted", arrays, {"credit.gamma": GAMMA})
    for row, times in episodes(arrays):
        tail = 0 if arrays["terminated"][row, times[-1]] else arrays["next_values"][row, times[-1]]
        for skipped, time in enumerate(times):
            later = [*arrays["rewards"][row, times[skipped:]], tail]
            assert ours[row, time] == pytest.approx(GAMMA ** np.arange(len(later)) @ later)


@pytest.mark.parametrize(
    ("name", "settings", "decay"), [("eligibility", BOTH, GAMMA * LAMBDA), ("prefix-sum", {}, 1)]
)
def test_traces_and_prefix_sums_are_their_sums(name, settings, decay):
    arrays = trajectories(name, SHAPE)
    ours = reference(name, arrays, settings)
    for row, times in episodes(arrays):
        for time in times:
            earlier = times[times <= time]
            total = decay ** (time - earlier) @ arrays["terms"][row, earlier]
            assert ours[row, time] == pytest.approx(total)
