"""`train` with several lanes and settings."""

import csv
from pathlib import Path

import numpy as np
import pytest

import rlfabric
from rlfabric.cli import summaries
from rlfabric.commands import training
from rlfabric.commands.spread import quantiles
from tests.problems import write_table

# Action 0 earns 1 and ends. Action 1 earns 2 a step later, which is better above a gamma of 1/2.
ROWS = [(0, 0, 0, 1, 1, True), (0, 1, 1, 1, 0, False), (1, 0, 0, 1, 2, True), (1, 1, 0, 1, 2, True)]


def results(lane):
    return {key: lane[key] for key in ("state_sha256", "gap", "mean_return", "steps_to_solve", "q")}


def curve_of(result, lane):
    with Path(result["files"]["curve"]).open() as file:
        return [row[1:] for row in csv.reader(file) if row[0] == str(lane)]


def test_each_lane_is_scored_at_its_own_gamma_as_it_would_be_alone(tmp_path):
    table, run = write_table(tmp_path, ROWS), {"backend": "model", "steps": 9000, "out": tmp_path}
    study = {"study.agent.gamma": [0.25, 0.75], "hardware.lanes": 5}
    result = rlfabric.train(table, settings=study, **run)
    lanes, spread = result["lanes"], result["spread"]
    assert [(lane["policy"][0], lane["gap"]) for lane in lanes] == [(n % 2, 0) for n in range(5)]

    single = rlfabric.train(table, seed=lanes[3]["seed"], settings=lanes[3]["settings"], **run)
    assert (results(single), curve_of(single, 0)) == (results(lanes[3]), curve_of(result, 3))
    assert single["spread"] is None

    quartiles = {"count": 5, "min": 1, "q1": 1, "median": 1, "q3": 2, "max": 2}
    assert spread["mean_return"] == quartiles | {"median_interval": None}
    assert [(s["settings"], s["lanes"], s["mean_return"]["min"]) for s in spread["by_setting"]] == [
        ({"agent.gamma": 0.25}, [0, 2, 4], 1),
        ({"agent.gamma": 0.75}, [1, 3], 2),
    ]
    assert "\n3,4,0.75,0.0,2.0," in Path(result["files"]["lanes"]).read_text()
    lines = [" ".join(line.split()) for line in summaries.train(result).splitlines()]
    assert "3: seed 4, gamma=0.75 0.00% 2.000 4,096" in lines
    assert any(line.startswith("gamma=0.25 3 of 3 0.00% (0.00% to 0.00%) 1.000") for line in lines)


def test_quantiles_rank_a_lane_that_never_gets_there_last():
    values = np.random.default_rng(1).random(10).tolist()
    _, *found, _ = quantiles(values).values()
    assert found == pytest.approx(np.quantile(values, [0, 0.25, 0.5, 0.75, 1]))
    assert list(quantiles([None, 30, 10, None, 20]).values()) == [3, 10, 20, 30, None, None, None]
    assert quantiles([None, None]) is None


@pytest.mark.thorough
def test_a_reference_has_its_lanes_settings(tmp_path):
    settings = {"agent.algorithm": "actor-critic", "study.agent.gamma": [0.25, 0.75]}
    design = rlfabric.load(write_table(tmp_path, ROWS), settings=settings | {"train.steps": 20_000})
    report = design.compared_report()
    for lane, best_return in enumerate([1, 2]):
        read = design.model(lane).state.__getitem__
        report.observe(lane, 20_000, read, None)
        assert report.finish(lane, read)["reference"]["mean_return"] == best_return


@pytest.mark.thorough
@pytest.mark.verilator
@pytest.mark.xdist_group("machine-repair")
class TestInVerilator:
    """The example has two lanes, and other tests compile it."""

    @pytest.fixture
    def train(self, tmp_path, monkeypatch):
        monkeypatch.setattr(training, "_FEWEST_LANES_WATCHED", 2)
        study = {"study.agent.gamma": [0.5, 0.95], "train.steps": 10_000}
        return lambda **options: rlfabric.train(
            "machine-repair", out=tmp_path, **{"settings": study} | options
        )

    def test_a_resumed_study_equals_single_lanes_on_the_model(self, train):
        stopped = train(stop_at=5000)
        whole = train(resume=stopped["files"]["checkpoint"])
        for number, lane in enumerate(whole["lanes"]):
            own = {"hardware.lanes": 1, "train.steps": 10_000, **lane["settings"]}
            single = train(backend="model", seed=lane["seed"], settings=own)
            assert (results(single), curve_of(single, 0)) == (
                results(lane),
                curve_of(whole, number),
            )

    def test_curves_are_refused_if_the_watched_model_ends_elsewhere(self, train, monkeypatch):
        def astray(design, backend):
            twin = rlfabric.Driver(design, backend)
            twin.write("gamma", 1, lane=1)
            return twin

        monkeypatch.setattr(training, "Driver", astray)
        with pytest.raises(rlfabric.CheckError, match="lane 1 of the gateware differs"):
            train()
