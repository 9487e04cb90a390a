import json
from types import SimpleNamespace

import pytest

from rlfabric import ToolError
from rlfabric.boards import flow, placing, synthesis, timing
from rlfabric.boards.catalogue import BOARDS

BOARD = BOARDS["ulx3s-85f"]


@pytest.mark.parametrize(
    ("reached", "tried", "kept"),
    [
        ((160, 170), 1, 1),
        ((145, 160, 170), 2, 2),
        ((145, 148, 141), 3, 2),
        ((120, 160), 1, 1),
        ((145, 170, 180), 3, 3),
        ((170, 180, 190), 2, 2),
    ],
)
def test_a_near_miss_gets_more_seeds_and_the_best_is_kept(
    reached, tried, kept, tmp_path, monkeypatch
):
    def route(synthesised, board, config, seed):
        (folder := tmp_path / str(seed)).mkdir()
        clock = {"constraint": BOARD.pll().mhz, "achieved": reached[seed - 1]}
        (folder / "report.json").write_text(json.dumps({"fmax": {"clk": clock}}))
        return folder

    monkeypatch.setattr(flow, "_route", route)
    monkeypatch.setattr(timing, "path_limit", lambda routed, mhz, board: mhz)
    best = flow._close(None, BOARD, None, [150, 175], [1, 2, 3])
    assert best == (reached[kept - 1], kept, tmp_path / str(kept))
    assert len([*tmp_path.iterdir()]) == tried


def test_nextpnr_places_what_our_placer_has_no_room_for(tmp_path, own_cache, monkeypatch):
    cells = {"TRELLIS_COMB": {"used": 80, "available": 100}}
    (tmp_path / "packed.json").write_text(json.dumps({"utilization": cells}))
    for name in ("top.json", "top.lpf", synthesis.CELL_COUNTS):
        (tmp_path / name).write_text("{}")
    faults = iter(["out of memory", f"the placer found no {placing.NO_ROOM}"])

    def fail(*_):
        raise ToolError(next(faults))

    monkeypatch.setattr(flow.place, "place", fail)
    monkeypatch.setattr(placing, "place_and_route", lambda *given: (given[-1] / "done").touch())
    config = SimpleNamespace(lattice=None)
    with pytest.raises(ToolError, match="out of memory"):
        flow._route(tmp_path, BOARD, config, 1)
    assert (flow._route(tmp_path, BOARD, config, 1) / "done").exists()
