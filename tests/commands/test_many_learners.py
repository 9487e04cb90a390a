"""`train --seeds`, studies and `compare` with a population, and its traffic on a serial line."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from matplotlib.figure import Figure

import rlfabric
from benchmarks.readback import ModelLine, train_over
from rlfabric import InputError
from rlfabric.reports.points import curve_points
from rlfabric.stepping import interval_of

pytestmark = pytest.mark.xdist_group("population")
LAKE, STEPS = "FrozenLake-v1", 20_001
SAME = "seed", "state_sha256", "gap", "mean_return", "steps_to_solve"


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    """Rendering them would take most of the time."""
    monkeypatch.setattr(Figure, "savefig", lambda *arguments, **options: None)


def load(lanes, **settings):
    hardware = {"hardware.lanes": lanes, "hardware.population": 8}
    return replace(
        rlfabric.load(LAKE, settings=hardware | {"train.steps": STEPS} | settings), episodes=3
    )


def scores(runs):
    return [[run[key] for key in SAME] for run in runs]


def test_seeds_take_as_few_runs_as_they_can_and_equal_a_larger_population(tmp_path):
    whole = rlfabric.train(load(3), backend="model", out=tmp_path)
    design = load(1)
    for result in (
        rlfabric.train(design, backend="model", seeds=19, out=tmp_path),
        train_over(ModelLine(design), design, tmp_path, seeds=19),
    ):
        assert scores(result["seeds"]) == scores(whole["lanes"][:19])
        further = Path(result["files"]["checkpoint"]).parent.glob("seeds/*.npz")
        assert {path.name for path in further} == {"seed9.npz", "seed17.npz"}


@pytest.mark.slow
def test_a_board_reads_each_table_once_a_point_and_resumes_to_the_models_report(tmp_path):
    design = load(8, **{"study.agent.gamma": [0.9, 0.99], "study.agent.epsilon": [0.1, 0.5]})
    expected, line = rlfabric.train(design, backend="model", out=tmp_path), ModelLine(design)
    assert [len(each["lanes"]) for each in expected["spread"]["by_setting"]] == [16] * 4

    found = train_over(line, design, tmp_path)
    points, table_bytes = 5, 64 * 16 * 4 * 4
    assert line.bytes < 1.6 * points * table_bytes
    assert line.round_trips < line.bytes / 200

    stopped = rlfabric.train(design, backend="model", stop_at=7000, out=tmp_path)
    resumed = train_over(ModelLine(design), design, tmp_path, resume=stopped["files"]["checkpoint"])
    for result in (found, resumed):
        assert scores(result["lanes"]) == scores(expected["lanes"])
        for name in ("curve", "study"):
            assert (
                Path(result["files"][name]).read_text() == Path(expected["files"][name]).read_text()
            )


@pytest.mark.parametrize("steps", [100_001, 4_200_000, 10_000_000, 10**9 + 7])
def test_a_large_population_is_scored_at_four_even_points(steps):
    config, scored = SimpleNamespace(lanes=656, population=8, steps=steps), [0]
    for step in range(interval := interval_of(config), steps, interval):
        scored += [step] * (step - scored[-1] >= steps // curve_points(config))
    assert scored == pytest.approx([0, steps / 4, steps / 2, 3 * steps / 4], rel=1e-4)


@pytest.mark.thorough
def test_compare_gives_a_population_to_the_specs_that_can_have_one(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("RLFABRIC_QUIET", raising=False)
    specs = [
        {"env": {"gymnasium": LAKE}, "agent": {"algorithm": name}, "hardware": {"population": 8}}
        for name in ("sarsa", "double-q-learning", "actor-critic")
    ]
    options = {"seeds": 3, "steps": 2000, "episodes": 2, "build": False, "out": tmp_path}
    designs = rlfabric.compare(specs, **options)["designs"]
    assert [each["population"] for each in designs] == [8, 1, 1]
    assert [[seed["seed"] for seed in each["seeds"]] for each in designs] == [[1, 2, 3]] * 3
    assert "actor-critic cannot have a population" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"hardware\.population: "):
        rlfabric.compare(specs, settings={"hardware.population": 1000}, **options)


@pytest.mark.thorough
@pytest.mark.verilator
def test_the_gateware_gives_the_models_seeds_in_verilator_and_over_a_serial_port(tmp_path):
    design, options = load(2), {"seeds": 20, "out": tmp_path}
    expected = scores(rlfabric.train(design, backend="model", **options)["seeds"])
    assert scores(rlfabric.train(design, backend="verilator", **options)["seeds"]) == expected
    with rlfabric.serve(design) as board:
        found = rlfabric.train(design, backend="board", port=board.port, **options)
    assert scores(found["seeds"]) == expected
