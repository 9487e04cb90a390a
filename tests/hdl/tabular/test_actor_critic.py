"""The actor-critic's gateware, at shapes that its example does not have."""

import pytest

import rlfabric
from benchmarks.problems import random_rows
from rlfabric import Driver
from tests.problems import external, load_table

pytestmark = [pytest.mark.thorough, pytest.mark.verilator]

AGENT = {"algorithm": "actor-critic"}


def test_with_no_lag_on_a_stream():
    hardware = {"logit_bits": 8, "advantage_bits": 6, "value_bits": 33, "rounding": "nearest"}
    design = external(3, 3, agent=AGENT, hardware=hardware)
    assert rlfabric.verify(design, steps=150)["transactions"] >= 600


def test_with_one_action_a_short_lag_and_errors_narrower_than_advantages(tmp_path):
    rows = random_rows(5, 1, 3, reward=lambda rng, _: rng.integers(-3, 4), ending=0.2)
    hardware = {"interleave": 3, "lag": 5, "logit_bits": 32, "advantage_fraction_bits": 2}
    design = load_table(tmp_path, rows, agent=AGENT, hardware=hardware)
    assert rlfabric.verify(design, steps=150)["transactions"] >= 600


def test_one_update_a_clock_when_every_environment_hits_one_state(tmp_path):
    rows = [(0, 0, 0, 1, 0, False), (0, 1, 0, 1, 1, False)]
    design = load_table(
        tmp_path, rows, agent=AGENT | {"gamma": 0.75, "initial_value": 0}, train__steps=50_000
    )
    gateware, model = Driver(design), Driver(design, "model")
    for driver in (gateware, model):
        driver.run(50_000)
    assert gateware.state_sha256() == model.state_sha256()
    assert gateware.cycles() == 50_000 + design.core().latency - 1
    assert design.value_format.decode(gateware.read("values")).item() == pytest.approx(4, abs=0.02)
