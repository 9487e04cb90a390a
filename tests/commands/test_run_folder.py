"""Repeating a command loses nothing: a saved run is carried on, or kept."""

import csv
from pathlib import Path

import pytest

import rlfabric
from rlfabric import Driver, InputError
from rlfabric.commands import checkpointer, run_folder
from rlfabric.reports.plots import seeds as seed_plots
from rlfabric.reports.tabular import ScoredReport
from rlfabric.storage.checkpoint import read_checkpoint
from rlfabric.utils import threads
from rlfabric.utils.files import write_atomically

pytestmark = pytest.mark.xdist_group("FrozenLake-v1")
STEPS = 20_000


class Meter:
    """Counts the steps that are really taken, and presses Ctrl-C past a `limit`."""

    def __init__(self):
        self.steps, self.limit = 0, None

    def add(self, steps):
        if self.limit is not None and self.steps + steps > self.limit:
            self.limit = None
            raise KeyboardInterrupt
        self.steps += steps


@pytest.fixture
def meter(monkeypatch):
    meter, run = Meter(), Driver.run
    monkeypatch.setattr(Driver, "run", lambda self, steps: (meter.add(steps), run(self, steps)))
    monkeypatch.setattr(checkpointer, "_SAVE_AFTER_S", 0)
    monkeypatch.setattr(checkpointer, "_TRAINING_PER_SAVING", 0)
    return meter


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.setattr(ScoredReport, "save", lambda self, folder: {})  # plots take long
    monkeypatch.setattr(seed_plots, "overlay", lambda path, *drawn: write_atomically(path, ""))

    def call(spec="FrozenLake-v1", **options):
        usual = {"backend": "model", "steps": STEPS, "out": tmp_path / "out"}
        return rlfabric.train(spec, **usual | options)

    return call


def contents(result):
    return {name: Path(path).read_bytes() for name, path in result["files"].items()}


def folder_of(result):
    return Path(result["files"]["results"]).parent


def test_a_finished_run_is_not_taken_again(train, meter):
    assert train() == train()
    assert meter.steps == STEPS


def test_a_shorter_run_goes_beside_a_finished_one(train):
    before = contents(finished := train())
    short = train(stop_at=1000)
    assert (short["steps"], contents(finished)) == (1000, before)
    assert folder_of(train(stop_at=2000)) == folder_of(short) != folder_of(finished)
    assert train() == finished


def test_a_run_that_has_a_named_checkpoint_is_kept_too(train, tmp_path):
    before = contents(finished := train(checkpoint=tmp_path / "long.npz"))
    train(stop_at=1000, checkpoint=tmp_path / "short.npz")
    with pytest.raises(InputError, match=r"past --stop-at 1,000\nIt is kept: .*--overwrite"):
        train(stop_at=1000, checkpoint=tmp_path / "long.npz")
    with pytest.raises(InputError, match=r"another run: train\.seed"):
        train(seed=2, checkpoint=tmp_path / "long.npz")
    assert contents(finished) == before
    train(seed=2, checkpoint=tmp_path / "long.npz", overwrite=True)
    assert read_checkpoint(tmp_path / "long.npz").header.spec["train.seed"] == 2


def test_an_interrupted_run_goes_on(train, meter, tmp_path):
    meter.limit = 10_000
    with pytest.raises(KeyboardInterrupt):
        train()
    again = train()
    assert meter.steps == STEPS
    assert again["state_sha256"] == train(out=tmp_path / "whole")["state_sha256"]


def test_a_named_checkpoint_goes_on_in_another_output_folder(train, meter, tmp_path):
    (named := tmp_path / "run.npz").touch()
    train(stop_at=5000, checkpoint=named)
    train(checkpoint=named, out=tmp_path / "other")
    assert meter.steps == read_checkpoint(named).header.steps == STEPS


def test_overwrite_starts_afresh_and_leaves_no_old_seeds(train, meter):
    finished = train(seeds=2)
    meter.limit = meter.steps
    with pytest.raises(KeyboardInterrupt):
        train(overwrite=True)
    assert train(seeds=2) == finished
    short = train(stop_at=1000, overwrite=True)
    assert (folder_of(short), meter.steps) == (folder_of(finished), 2 * STEPS + 1000)
    assert not list(folder_of(short).rglob("seed*.*"))


def test_another_version_takes_its_own_steps(train, meter, monkeypatch, tmp_path):
    before = contents(first := train(checkpoint=tmp_path / "run.npz"))
    monkeypatch.setattr(run_folder, "_version", lambda: "9.0")
    with pytest.raises(InputError, match="holds this run already"):
        train(checkpoint=tmp_path / "run.npz")
    train()
    assert (meter.steps, contents(first)) == (2 * STEPS, before)


@pytest.mark.slow
@pytest.mark.verilator
def test_another_back_end_takes_its_own_steps(train):
    before = contents(model := train())
    simulated = train(backend="verilator")
    assert simulated["cycles"] >= STEPS and contents(model) == before
    assert (train(), train(backend="verilator")) == (model, simulated)


def test_a_damaged_checkpoint_and_a_folder_in_use_are_left_alone(train):
    first = train()
    design = rlfabric.load("FrozenLake-v1", settings={"train.steps": STEPS})
    with run_folder.run_folder(
        run_folder.RunRequest(design, "model", STEPS), folder_of(first).parent
    ):
        second = train(overwrite=True)
    for result in (first, second):
        Path(result["files"]["checkpoint"]).write_text("cut")
    assert len({*map(folder_of, (first, second, train()))}) == 3


@pytest.mark.slow
def test_more_episodes_score_the_saved_run_again(train, meter):
    planned = {"settings": {"agent.algorithm": "value-iteration"}, "steps": None}
    few, steps = train(**planned, episodes=10), meter.steps
    many = train(**planned, episodes="2,000")
    assert (many["state_sha256"], meter.steps) == (few["state_sha256"], steps)
    low, high = many["mean_return_interval"]
    assert low < 0.74 < high < low + 0.05  # the optimum's chance within the time limit
    with pytest.raises(InputError, match="--episodes must be a whole number from 1 to 100,000"):
        train(episodes=0)


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_file_that_is_no_checkpoint_is_never_replaced(train, tmp_path, overwrite):
    text = "state,action,next_state,probability,reward,terminated\na,go,a,1,1,0\n"
    (table := tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=r"t\.csv: is not a checkpoint, and would be lost"):
        train(table, checkpoint=table, overwrite=overwrite)
    assert table.read_text() == text and not (tmp_path / "out").exists()


def test_interrupted_seeds_go_on(train, meter, tmp_path, monkeypatch, capsys):
    meter.limit = 2 * STEPS + 10_000
    monkeypatch.setenv("RLFABRIC_THREADS", "1")
    monkeypatch.delenv("RLFABRIC_QUIET")
    with pytest.raises(KeyboardInterrupt):
        train(seeds=4)
    assert "To carry on from step 8,192 of seed 3, add --resume" in capsys.readouterr().err
    again = train(seeds=4)
    assert meter.steps == 4 * STEPS
    assert train(seeds=4, resume=again["files"]["checkpoint"]) == again
    assert contents(again)["seeds"] == contents(train(seeds=4, out=tmp_path / "whole"))["seeds"]


def test_seeds_that_train_side_by_side_go_on_too(train, meter, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(threads, "cores", lambda: 2)
    meter.limit = 2 * STEPS
    monkeypatch.delenv("RLFABRIC_QUIET")
    with pytest.raises(KeyboardInterrupt):
        train(seeds=4)
    assert "To carry on from step" in capsys.readouterr().err
    saved = [read_checkpoint(path).header.steps for path in tmp_path.rglob("*.npz")]
    assert len(saved) == 4
    meter.steps = 0
    again = train(seeds=4)
    assert meter.steps == 4 * STEPS - sum(saved)
    monkeypatch.setenv("RLFABRIC_THREADS", "1")
    assert contents(again)["seeds"] == contents(train(seeds=4, out=tmp_path / "whole"))["seeds"]


def test_fewer_seeds_do_not_replace_more(train, meter):
    before = contents(more := train(seeds=3))
    fewer, _ = train(seeds=2), train()
    assert (fewer["seeds"], contents(more), meter.steps) == (more["seeds"][:2], before, 3 * STEPS)
    with Path(fewer["files"]["seeds"]).open() as file:
        assert [row["seed"] for row in csv.DictReader(file)] == ["1", "2"]


@pytest.mark.slow
def test_interrupted_rounds_go_on(train, meter, tmp_path):
    settings = {"hardware.lanes": 1, "agent.preferences": [[1, 0], [0, 1], [1, 1], [1, 3]]}
    run = {"spec": "deep-sea-treasure", "settings": settings}
    meter.limit = 2 * STEPS + 10_000
    with pytest.raises(KeyboardInterrupt):
        train(**run)
    again = train(**run)
    assert meter.steps == 4 * STEPS
    assert again["front"] == train(**run, out=tmp_path / "whole")["front"]


@pytest.mark.slow
def test_an_edited_simulator_is_trained_afresh(train, tmp_path):
    code = (
        "class HostSpec:\n"
        "    def reset(self, seed=None): return [0.5], {{}}\n"
        "    def step(self, action): return [0.5], float(action == {}), True, False, {{}}\n"
    )
    channels = {"level": {"range": [0, 1], "bins": 2}}
    external = {"channels": channels, "actions": 2, "simulator": f"{tmp_path}/plant.py:HostSpec"}
    results = []
    for best in (0, 1):
        (tmp_path / "plant.py").write_text(code.format(best))
        results.append(train({"env": {"external": external}}, steps=400))
    assert [result["policy"][1] for result in results] == [0, 1]
    assert folder_of(results[0]) != folder_of(results[1])
