"""The integer model against the rule as the manual states it, and against known answers."""

from fractions import Fraction
from math import floor

import numpy as np
import pytest

import rlfabric
from rlfabric.models.bandit.curve import read_curve

RATES = [0.3, 0.55, 0.6, 0.1, 0.5]


def load(rates=RATES, **settings):
    changes = {key.replace("__", "."): value for key, value in settings.items()}
    return rlfabric.load({"env": {"bandit": {"probabilities": rates}}}, settings=changes)


def xorshift(word):
    while True:
        yield word
        word ^= word << 13 & 2**64 - 1
        word ^= word >> 7
        word ^= word << 17 & 2**64 - 1


def stated_rule(rewards, noise, delay):
    """In fractions, with no queues. `rewards` has what each arm would pay at each play."""
    arms = len(RATES)
    wins, plays, biases = [0] * arms, [0] * arms, [0] * arms
    choices, estimates, threshold, sweeps = [], [], 2, 0
    for now, word in zip(range(len(rewards)), noise, strict=False):
        refreshed, then = [now % arms], now - delay - 1
        if then >= 0:
            arm = choices[then]
            if plays[arm] == 4096:
                wins[arm], plays[arm] = wins[arm] // 2, plays[arm] // 2
            wins[arm], plays[arm] = wins[arm] + int(rewards[then, arm]), plays[arm] + 1
            refreshed.append(arm)
            if then % arms == 0:
                sweeps += 1
                threshold = sum(sorted(estimates[then - arms : then])[-2:]) if then else 2
        for arm in refreshed:
            pull = floor(4 * wins[arm] - 2 * threshold * plays[arm])
            biases[arm] = max(min(pull, 63 - 6 * sweeps.bit_length()), -64)
        won, played = wins[now % arms], plays[now % arms]
        estimates.append(Fraction(256 * won // played, 256) if played else 1)
        choices.append(np.argmax([bias + (word >> 4 * at & 15) for at, bias in enumerate(biases)]))
    return choices


@pytest.mark.parametrize("delay", [0, 4, 11])
def test_it_plays_as_the_manual_says(delay):
    model = load(hardware__arms_per_clock=5, hardware__reward_delay=delay).model(0)
    noise, luck = (xorshift(int(model.state[f"{n}_generator"])) for n in ("noise", "environment"))
    draws = np.array([next(luck) % 2**16 for _ in range(8000)])
    expected = stated_rule(draws[:, None] < model.state["rates"], noise, delay)
    assert model.run(8000, probe=True)["choice"]["arm"].tolist() == expected
    assert model.state["counts"]["plays"].sum() < 7000  # so the halving was reached


def test_the_counters_agree_with_the_choices():
    design = load(train__run_length=50, hardware__checkpoints=8)
    model, period = design.model(0), 50 + design.config.rest_steps
    choices = model.run(30 * period, probe=True)["choice"]["arm"].reshape(30, period)[:, :50]
    curve, lost = read_curve(design.config, model.state.get), max(RATES) - np.take(RATES, choices)
    assert curve.plays.tolist() == [7, 14, 21, 28, 35, 42, 49, 50]
    assert curve.correct_rate == pytest.approx((lost == 0).mean(axis=0)[curve.plays - 1])
    assert curve.regret == pytest.approx(lost.cumsum(axis=1).mean(axis=0)[curve.plays - 1], 1e-3)


@pytest.mark.parametrize("delay", [0, 9])
def test_a_run_after_a_rest_equals_a_first_run(delay):
    design = load(train__run_length=333, hardware__reward_delay=delay)
    rested, fresh = design.model(0), design.model(0)
    rested.run(333 + design.config.rest_steps)
    for name in ("noise_generator", "environment_generator"):
        fresh.write(name, rested.state[name])
    first, second = (model.run(333, probe=True) for model in (fresh, rested))
    assert np.array_equal(first["update"], second["update"])
    assert np.array_equal(first["choice"], second["choice"])


def test_pauses_change_nothing():
    whole, pieces = (rlfabric.Driver(load(train__run_length=100), "model") for _ in range(2))
    whole.run(1000)
    for steps in (1, 98, 3, 7, 891):
        pieces.run(steps)
    assert whole.state_sha256() == pieces.state_sha256()


def test_it_does_not_settle_on_the_worse_of_two_close_arms():
    design = load([0.5, 0.6], train__run_length=50_000)
    model = design.model(0)
    model.run(100 * (50_000 + design.config.rest_steps))
    assert read_curve(design.config, model.state.get).regret[-1] < 100  # one such run costs 5,000
