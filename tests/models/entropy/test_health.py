from itertools import pairwise
from math import comb

import numpy as np
import pytest

import rlfabric
from rlfabric import CheckError, Driver
from rlfabric.models.entropy.config import WINDOW, proportion_cutoff
from rlfabric.models.entropy.stand_in import STRIDE, scramble


def lattice(**keys):
    return rlfabric.load({"lattice": {"channels": 70, **keys}})


def after_a_pass(design):
    driver = Driver(design, "model")
    driver.run(design.config.lattice.samples_per_pass + 1)
    return driver


def captured_bits(driver):
    return np.unpackbits(driver.read("capture").view(np.uint8), bitorder="little")


def test_the_proportion_cutoff_is_the_first_count_as_rare_as_the_false_alarm_rate():
    cutoff = proportion_cutoff(min_entropy=1, false_alarm_bits=20)
    ways = [sum(comb(WINDOW, n) for n in range(at, WINDOW + 1)) for at in (cutoff - 1, cutoff)]
    assert ways[0] > 2 ** (WINDOW - 20) >= ways[1]


def test_the_stand_ins_hash_changes_half_of_the_bits():
    words = [int(scramble(np.uint64(n * STRIDE % 2**64))) for n in range(2000)]
    changes = [(a ^ b).bit_count() for a, b in pairwise(words)]
    assert np.mean(changes) == pytest.approx(32, abs=0.3)


def test_the_output_is_gated_until_every_channel_has_passed():
    design = lattice()
    driver = Driver(design, "model")
    driver.run(design.config.lattice.samples_per_pass)
    assert driver.read("entropy") == 0
    driver.run(1)
    assert driver.read("entropy") != 0
    assert not driver.read("health_failed")


@pytest.mark.parametrize(
    ("key", "channel"), [("stuck_low", 0), ("stuck_high", 37), ("stuck_low", 69)]
)
def test_a_stuck_channel_is_named_and_shuts_the_gate(key, channel):
    driver = after_a_pass(lattice(stand_in={key: channel}))
    assert (driver.read("health_failed"), driver.read("failed_channel")) == (1, channel)
    assert driver.read("entropy") == 0


def test_a_run_fails_at_exactly_the_cutoff():
    driver = Driver(lattice(min_entropy=0.5, stand_in={"stuck_low": 1}), "model")
    driver.run(80)
    assert not driver.read("health_failed")
    driver.run(1)
    assert driver.read("health_failed")


@pytest.mark.parametrize(("bias", "fails"), [(0.05, False), (-0.3, True)])
def test_only_a_large_bias_fails(bias, fails):
    driver = after_a_pass(lattice(stand_in={"bias": bias}))
    assert captured_bits(driver).mean() == pytest.approx(0.5 + bias, abs=0.01)
    assert driver.read("health_failed") == fails


def test_correction_shrinks_a_bias():
    model = lattice(channels=64, correction="xor", stand_in={"bias": 0.125}).model(0)
    shown = model.run(45_000, probe=True)["sample"]
    ones = np.bitwise_count(shown["entropy"][shown["healthy"] == 1]).mean() / 32
    assert ones == pytest.approx(0.5 - 2 * 0.125**2, abs=0.004)


def test_a_trace_is_replayed_in_a_loop(tmp_path):
    bits = np.random.default_rng(0).integers(2, size=(100, 70))
    np.save(tmp_path / "trace.npy", bits)
    design = lattice(stand_in={"replay": str(tmp_path / "trace.npy")})
    assert design.design_id == lattice().design_id
    seen = captured_bits(after_a_pass(design)).reshape(-1, 64)
    assert np.array_equal(seen, bits[np.arange(512) % 100, :64])
    assert (
        rlfabric.train(design, backend="model", out=tmp_path)["lattice_stand_in"]
        == "replayed trace"
    )


@pytest.mark.thorough
def test_a_learner_learns_from_a_lattice(tmp_path):
    settings = {"hardware.entropy": "lattice", "train.steps": 300_000}
    result = rlfabric.train("CliffWalking-v1", settings=settings, backend="model", out=tmp_path)
    assert (result["gap"], result["lattice_stand_in"]) == (0, "seeded stand-in")


@pytest.mark.parametrize(
    "backend", ["model", pytest.param("verilator", marks=pytest.mark.verilator)]
)
def test_a_failed_lattice_blocks_a_learner_until_it_is_put_aside(backend):
    settings = {"hardware.entropy.stand_in.stuck_high": 41}
    driver = Driver(rlfabric.load("frozen-lake", settings=settings), backend)
    with pytest.raises(CheckError, match="channel 41 of its lattice failed"):
        driver.run(1000)
    assert driver.read("steps") == 0
    driver.write("use_lattice", 0)
    driver.run(1000)
    seeded = Driver(rlfabric.load("frozen-lake"), "model")
    seeded.run(1000)
    assert np.array_equal(driver.read("q"), seeded.read("q"))
