import json
import sys

import pytest

from rlfabric import ToolError
from rlfabric.boards import placing, yowasp
from rlfabric.boards.catalogue import BOARDS
from rlfabric.utils import tools

BOARD = BOARDS["ulx3s-85f"]
REPLAY = [f"system.core.lane0.kernel.replay.memory.0.{n}" for n in range(12)]
OTHERS = [f"system.core.lane0.kernel.environment.U${n}.0.0" for n in range(20)]
# It logs a stall and never ends, unless the netlist holds its first argument.
PLACER = """
import pathlib, sys, time
if sys.argv[1] not in pathlib.Path("top.json").read_text():
    pathlib.Path("nextpnr.log").write_text("Info: overlap: COMB=1.0%, RAM=35.7%\\n" * 600)
    time.sleep(600)
time.sleep(0.1)
"""


def log_of(overlaps):
    return "".join(f"Info: overlap: COMB=1.0%, RAM={each:.1f}%, MUL=0.0%\n" for each in overlaps)


def rams():
    return {name: {"type": "DP16KD", "attributes": {}} for name in REPLAY + OTHERS}


@pytest.mark.parametrize(
    ("overlaps", "stalled"),
    [
        ([], False),
        ([90, *[35.7] * 500], False),
        ([90, *[35.7] * 501], True),
        ([90, *[35.7, 39.3] * 300], True),
        ([99 - step / 50 for step in range(4000)], False),
    ],
)
def test_a_stall_is_a_long_time_with_no_gain(overlaps, stalled):
    assert placing.has_stalled(log_of(overlaps) + "Info: overlap: COMB=1.0%") == stalled


def test_the_largest_memory_gets_free_sites_in_the_middle():
    sites = [f"X{x}/Y{y}/EBR0" for y in (0, 20, 40) for x in range(0, 42, 2)]
    cells = rams()
    cells[OTHERS[0]]["attributes"]["BEL"] = "X20/Y20/EBR0"
    fixed = placing.largest_memory(cells, sites)
    assert [*fixed] == REPLAY
    assert {*fixed.values()} == {f"X{x}/Y20/EBR0" for x in range(8, 34, 2) if x != 20}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(yowasp, "_command", lambda _: [sys.executable, "-c", PLACER])
    monkeypatch.setattr(tools, "_WATCH_SECONDS", 0.01)
    (tmp_path / "top.json").write_text(json.dumps({"modules": {"top": {"cells": rams()}}}))
    return tmp_path


def test_a_stalled_placer_starts_again_with_the_memory_fixed(folder):
    placing.place_and_route(["BEL"], BOARD, folder)
    cells = json.loads((folder / "top.json").read_text())["modules"]["top"]["cells"]
    assert [name for name, cell in cells.items() if cell["attributes"]] == REPLAY


def test_a_second_stall_ends_the_build(folder):
    with pytest.raises(ToolError, match="try another --placer-seed"):
        placing.place_and_route(["never"], BOARD, folder)


# The default placer finds no room. The static one spreads, and legalises for its first argument.
CROWDED = """
import pathlib, sys, time
log = pathlib.Path("nextpnr.log")
log.write_text("")
if "static" not in sys.argv:
    sys.exit("ERROR: Unable to find legal placement for cell")
time.sleep(0.3)
log.write_text("Info: Strict legalising 4251 cells...\\n")
time.sleep(float(sys.argv[1]))
log.write_text("placed")
"""


@pytest.mark.slow
def test_a_crowded_ice40_gets_the_static_placer_for_a_time(folder, monkeypatch):
    monkeypatch.setattr(yowasp, "_command", lambda _: [sys.executable, "-c", CROWDED])
    placing.place_and_route(["0"], BOARDS["icebreaker"], folder)
    assert (folder / placing.LOG).read_text() == "placed"
    for board, seconds in ((BOARDS["icebreaker"], "600"), (BOARD, "0")):
        with pytest.raises(ToolError, match=placing.NO_ROOM):
            placing.place_and_route([seconds], board, folder)


@pytest.mark.parametrize(
    ("overused", "jammed"),
    [
        ([57895, 36058, 29221, 28691, 28661, 29768, 30849, 30500], True),
        ([26418, 5583, 2841, 2815, 2875, 2900, 2860, 2850], True),
        ([57895, 44286, 36058, 31707, 29221, 28691, 28661], False),
        ([83637, 49254, 27360, 14556, 8174, 17, 18, 15, 19, 16, 17], False),
        ([], False),
    ],
)
def test_a_router_that_frees_no_wires_is_jammed(overused, jammed):
    lines = (f"Info:     iter=1 wires=644971 overused={n} overuse=74016\n" for n in overused)
    assert placing.is_jammed("".join(lines)) == jammed


@pytest.mark.parametrize(
    ("left", "jammed"),
    [
        (range(145_166, 0, -700), False),
        ([9000, *[4100, 4300] * 25], False),
        ([9000, *[4100, 4300] * 26], True),
        ([9000, *[4100, 4300] * 26, 4099], False),
    ],
)
def test_so_is_one_whose_arcs_left_stop_falling(left, jammed):
    lines = (f"Info:  26000 |  13851  12148 |  406  594 | {n:9}|  1.28  33.16|\n" for n in left)
    assert placing.is_jammed("".join(lines)) == jammed
