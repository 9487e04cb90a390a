"""Real builds, of the smallest designs that show each point."""

from pathlib import Path

import pytest

import rlfabric
from rlfabric import CheckError
from rlfabric.boards.catalogue import BOARDS
from rlfabric.boards.flow import build_bitstream
from tests.problems import external

pytestmark = pytest.mark.xdist_group("builds")


@pytest.mark.slow
def test_frozen_lake_closes_100_mhz_on_the_ulx3s(tmp_path):
    built = rlfabric.build("frozen-lake", board="ulx3s-85f", clock_mhz=100, out=tmp_path)
    assert built["fmax_mhz"] >= built["clock_mhz"] == 100
    assert built["updates_per_second"] >= 99e6
    assert built["dsp"] == 1
    assert built["action_latency_ns"] == 10 * built["action_latency_cycles"] > 0
    assert b"LFE5U-85F" in Path(built["bitstream"]).read_bytes()[:100]


def test_a_missed_clock_fails_and_leaves_nothing(tmp_path):
    with pytest.raises(CheckError, match=r"misses timing .* its clock is 120 MHz; try --clock"):
        rlfabric.build("generator", clock_mhz=120, out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_fastest_clock_that_closes_is_taken():
    routed = build_bitstream(rlfabric.load("generator").core(), BOARDS["icebreaker"])
    assert 30 < routed.clock_mhz <= routed.fmax_mhz < routed.clock_mhz + 0.75


def test_tables_that_cannot_fit_are_refused_before_synthesis(tmp_path, own_cache):
    with pytest.raises(CheckError, match=r"at least \d+ block RAMs .* are 30, so \d+ or more too"):
        rlfabric.build("Taxi-v4", out=tmp_path)
    assert not own_cache.exists()


@pytest.mark.parametrize(
    ("name", "needed"), [("cartpole-a2c", 32), ("frozen-lake-actor-critic", 11)]
)
def test_too_many_multipliers_are_refused_before_training(tmp_path, own_cache, name, needed):
    with pytest.raises(CheckError, match=f"at least {needed} multipliers .* there are 8"):
        rlfabric.run(name, out=tmp_path)
    assert not own_cache.exists()


def test_a_netlist_that_does_not_fit_is_refused_before_placement(tmp_path):
    with pytest.raises(CheckError, match=r"3\d block RAMs \(bram\) and there are 30, so \d too"):
        rlfabric.build(external(2048, 2), out=tmp_path)
