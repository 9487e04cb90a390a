"""Shapes that the examples do not have. `tests/sim` verifies the examples."""

import pytest

import rlfabric


def load(arms, **hardware):
    return rlfabric.load({"env": {"bandit": {"arms": arms}}, "hardware": hardware})


@pytest.mark.verilator
@pytest.mark.thorough
def test_a_decision_every_clock_with_a_lattice():
    design = load(19, arms_per_clock=19, reward_delay=23, checkpoints=5, entropy="lattice")
    assert design.core().interval == 1
    assert rlfabric.verify(design, steps=300)["mismatches"] == 0


@pytest.mark.parametrize(
    ("arms", "per_clock", "delay", "cycles"),
    [(1024, 128, 4, 9), (64, 8, 4, 9), (64, 64, 4, 5), (64, 64, 24, 1)],
)
def test_the_manuals_speeds(arms, per_clock, delay, cycles):
    assert load(arms, arms_per_clock=per_clock, reward_delay=delay).core().interval == cycles


def test_arms_of_one_clock_share_no_lattice_channel():
    config = load(1024, entropy="lattice").config
    assert config.lattice.channels == 4 * config.agent.arms_per_clock == 512


def test_rates_and_noise_are_no_part_of_the_gateware():
    other = {"env": {"bandit": {"probabilities": [0, 1, 0.5]}}, "agent": {"noise_amplitude": 3}}
    assert rlfabric.load(other).design_id == load(3).design_id != load(4).design_id
