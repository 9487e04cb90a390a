"""The ECP5's placer, on made-up cells and on a real design."""

import json
import re
from collections import Counter

import numpy as np
import pytest

import rlfabric
from rlfabric.boards import flow, read_back, static_timing
from rlfabric.boards.anneal import schedule
from rlfabric.boards.anneal.cells import read_cells
from rlfabric.boards.anneal.paths import Paths
from rlfabric.boards.anneal.place import placed
from rlfabric.boards.anneal.spread import spread
from rlfabric.boards.catalogue import BOARDS
from rlfabric.boards.grid import COLUMNS, PLACES, Grid, Kind
from rlfabric.boards.placing import SDF
from rlfabric.boards.retune import LAYOUT


class Made:
    """Lanes that each go from a RAM through a carry chain and flip-flops, back to the RAM."""

    def __init__(self, lanes):
        self.cells, self.delays = {}, static_timing.read_sdf([])
        for lane in range(lanes):
            self.add(ram := f"ram{lane}", "DP16KD")
            self.delays.cells[ram].paths["CLK", "O"] = 1000
            self.delays.cells[ram].setups["I", "CLK"] = 200
            for bit in range(12):
                lut, held, later = (f"{kind}{lane}_{bit}" for kind in ("sum", "held", "later"))
                carry = {"FCI": [f"carry{lane}_{bit - 1}"]} if bit else {}
                self.add(lut, "TRELLIS_COMB", "CCU2", F=[lut], FCO=[f"carry{lane}_{bit}"], **carry)
                self.add(held, "TRELLIS_FF", DI=[lut])
                self.add(later, "TRELLIS_FF", M=[held], LSR=[lane % 2 + 1], CE=[bit % 3 + 1])
                self.delays.cells[lut].paths["A", "F"] = 400
                for name, port in ((held, "DI"), (later, "M")):
                    self.delays.cells[name].setups[port, "CLK"] = 0
                    self.delays.cells[name].paths["CLK", "Q"] = 500
                ends = (ram, "O"), (lut, "A"), (lut, "F"), (held, "DI")
                ends += (held, "Q"), (later, "M"), (later, "Q"), (ram, "I")
                self.delays.wires += [(*ends[n : n + 2], 0) for n in range(0, 8, 2)]

    def add(self, name, kind, mode=None, **connections):
        self.cells[name] = {"type": kind, "parameters": {"MODE": mode}, "connections": connections}


def test_clusters_keep_their_shape_controls_are_not_mixed_and_lanes_gather(monkeypatch):
    monkeypatch.setattr(schedule, "_SWEEPS", 4)
    made = Made(6)
    bels = placed(made.cells, made.delays, Grid("LFE5U-25F"), seed=1)
    assert len(set(bels.values())) == len(made.cells)
    at = {name: np.array(re.findall(r"\d+", bel)[:2], int) for name, bel in bels.items()}
    for lane, bit in np.ndindex(6, 12):
        (column, row), name = at[f"sum{lane}_0"], f"{lane}_{bit}"
        wanted = f"X{column + bit // 8}/Y{row}/SLICE{'ABCD'[bit // 2 % 4]}.K{bit % 2}"
        assert (bels[f"sum{name}"], bels[f"held{name}"]) == (wanted, wanted.replace("K", "FF"))
        assert np.abs(at[f"later{name}"] - at[f"ram{lane}"]).sum() < 8
    for port, group in (("LSR", r"/SLICE.*"), ("CE", r"\.FF.")):
        seen = {
            (re.sub(group, "", bels[name]), str(cell["connections"].get(port)))
            for name, cell in made.cells.items()
            if cell["type"] == "TRELLIS_FF"
        }
        assert len(seen) == len({place for place, _ in seen})


def test_a_chip_full_of_rams_is_spread_with_each_lane_at_its_own():
    grid, made = Grid("LFE5U-25F"), Made(56)
    names, cells = read_cells(made.cells)
    paths = Paths(made.delays, {name: number for number, name in enumerate(names)})
    sites = spread(cells, grid.kinds, paths, {}, np.random.default_rng(1))
    rams = sorted(site for site, bel in grid.blocks.items() if "EBR" in bel)
    assert sorted(sites[cells.kind == Kind.RAM]) == rams
    rows, columns = np.divmod(sites[paths.wires] // PLACES, COLUMNS)
    # Two sites that are drawn at random lie about 40 tiles apart.
    assert np.mean(np.abs(np.diff(rows)) + np.abs(np.diff(columns))) < 15


def test_a_carry_that_was_charged_twice_is_charged_once(tmp_path):
    wires = ("pll/O", "a/CLK", 0), ("a/Q", "x/FCI", 900), ("x/FCO", "y$CCU2_COMB1/FCI", 0)
    wires += (("y$CCU2_COMB1/FCO", "a/M", 400),)
    lines = [f"(INTERCONNECT {source} {sink} (0:0:{ps}))" for source, sink, ps in wires]
    lines += ["(INSTANCE a)", "(IOPATH CLK Q (0:0:500))"]
    lines += ["(SETUPHOLD (posedge M) (posedge CLK) (0:0:0) (0:0:0))"]
    for name in ("x", "y$CCU2_COMB1"):
        lines += [f"(INSTANCE {name})", "(IOPATH FCI FCO (0:0:100))"]
    (tmp_path / SDF).write_text("\n".join(lines))
    (report := tmp_path / "report.json").write_text(json.dumps({"fmax": {"c": {"achieved": 400}}}))
    read_back.correct_fmax(tmp_path)
    # Of nextpnr's 2,500 ps, 500 are not in the file, and stay.
    assert json.loads(report.read_text())["fmax"]["c"] == {"achieved": 1e6 / 2400, "read_back": 400}


def block_settings(layout):
    """What is set outside the logic tiles, less what depends on a block's site."""
    tiles = [each for each in layout.split("\n.") if ":PLC2" not in each.partition("\n")[0]]
    lines = (line for tile in tiles for line in tile.splitlines()[1:] if line[:4] != "arc:")
    return Counter(re.sub(r"(EBR|MULT18_|CIB\.J)\w+", r"\1", line) for line in lines if line)


@pytest.mark.thorough
@pytest.mark.parametrize("hardware", [{}, {"population": 8, "lanes": 3}])
def test_a_real_design_is_as_fast_as_nextpnrs_and_has_its_settings(hardware, monkeypatch):
    design = rlfabric.load({"env": {"gymnasium": "Taxi-v4"}, "hardware": hardware})

    def built():
        core = design.core(physical=True)
        return flow.build_bitstream(core, BOARDS["ulx3s-85f"], placer_seed=1)

    annealed = built()
    monkeypatch.setattr(flow, "is_annealed", lambda *_: False)
    usual = built()
    assert annealed.fmax_mhz > 0.9 * usual.fmax_mhz
    ours, theirs = ((each.logs[-1].parent / LAYOUT).read_text() for each in (annealed, usual))
    assert ours != theirs and block_settings(ours) == block_settings(theirs)


@pytest.mark.thorough
def test_the_planners_example_builds_though_it_stalls_nextpnrs_placer(tmp_path):
    built = rlfabric.build("frozen-lake-planning", board="ulx3s-85f", clock_mhz=100, out=tmp_path)
    assert built["fmax_mhz"] > 100
