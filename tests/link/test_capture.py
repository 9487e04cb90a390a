"""`capture` against a virtual board whose lattice replays a known trace."""

import json
from pathlib import Path

import numpy as np
import pytest

import rlfabric
from rlfabric import InputError
from rlfabric.cli import run_command

pytestmark = [pytest.mark.verilator, pytest.mark.xdist_group("capture")]

TRACE = np.random.default_rng(0).integers(2, size=(997, 200), dtype=np.uint8)


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lattice")
    np.save(folder / "trace.npy", TRACE)
    keys = {"channels": 200, "tile_nodes": 50, "capture_channels": 128, "capture_depth": 16}
    lattice = {**keys, "stand_in": {"replay": "trace.npy"}}
    (folder / "spec.yaml").write_text(json.dumps({"lattice": lattice}))
    return folder / "spec.yaml"


@pytest.fixture(scope="module")
def port(spec):
    with rlfabric.serve(spec) as board:
        yield board.port


@pytest.fixture
def capture(spec, port, tmp_path):
    def capture(**options):
        result = rlfabric.capture(spec, port=port, out=tmp_path, **options)
        with np.load(result["files"]["bits"]) as arrays:
            return dict(arrays)

    return capture


@pytest.mark.parametrize(
    ("first", "channels", "decimate", "depth"),
    [(0, 128, 1, 16), (128, 72, 3, 16), (64, 64, 1, 32), (70, 5, 1, 128), (199, 1, 2, 2048)],
)
def test_bursts_are_simultaneous_and_have_no_gap(capture, first, channels, decimate, depth):
    found = capture(first=first, channels=channels, decimate=decimate, bursts=2)
    assert found["burst_starts"].tolist() == [0, depth]
    assert found["channels"].tolist() == list(range(first, first + channels))
    starts = []
    for burst in np.split(found["bits"], 2):
        rows = (np.arange(len(TRACE))[:, None] + decimate * np.arange(depth)) % len(TRACE)
        [start] = np.flatnonzero((TRACE[:, found["channels"]][rows] == burst).all(axis=(1, 2)))
        starts.append(start)
    assert starts[0] != starts[1]


def test_a_restart_begins_each_burst_from_the_same_state(capture):
    found = capture(channels=8, samples=13, bursts=3, restart=True)
    assert np.array_equal(found["bits"], np.tile(TRACE[:13, :8], (3, 1)))


def test_the_clock_and_the_placement_are_those_of_the_build(capture, spec, tmp_path):
    (built := tmp_path / "lattice" / "board").mkdir(parents=True)
    about = {"design_id": rlfabric.load(spec).design_id, "clock_mhz": 48.75}
    (built / "build.json").write_text(json.dumps(about))
    (built / "placement.json").write_text(json.dumps({"sites": [[f"X{n}" for n in range(200)]]}))
    found = capture(
        first=(last := rlfabric.load(spec).config.source.tile.nodes - 1),
        channels=2,
        samples=4,
        bursts=1,
    )
    assert (found["clock_mhz"], found["placement"].tolist()) == (
        48.75,
        [f"X{last}", f"X{last + 1}"],
    )
    assert (found["tiles"].tolist(), found["nodes"].tolist()) == ([0, 1], [last, 0])

    (built / "build.json").write_text(json.dumps(about | {"design_id": "0"}))
    with pytest.raises(InputError, match="of design"):
        capture(bitstream=built / "lattice.bin")


def test_entropy_reads_a_capture_and_the_lattice_is_left_stopped(spec, port, tmp_path, capsys):
    options = ["--port", port, "--channels", "8", "--bursts", "3", "--out", str(tmp_path)]
    assert run_command(["capture", str(spec), *options, "--clock", "50"]) == 0
    path = Path(capsys.readouterr().out.splitlines()[-1].strip())
    found = rlfabric.entropy(path, out=tmp_path)
    assert (found["passed"], found["samples"], found["clock_mhz"]) == (True, 768, 50)
    assert found["provenance"] == "simulated"
    with rlfabric.Driver(rlfabric.load(spec), "board", port=port, reset=False) as driver:
        assert driver.read("lattice_enable") == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channels": 129}, "128 can be captured .* raise lattice.capture_channels"),
        ({"first": 120, "channels": 16}, "8 can be captured"),
        ({"first": 200}, "--first .* to 199"),
        ({"channels": 32, "samples": 65}, "--samples .* to 64"),
        ({"decimate": 0}, "--decimate"),
    ],
)
def test_what_cannot_be_captured_is_refused(capture, options, message):
    with pytest.raises(InputError, match=message):
        capture(**options)
