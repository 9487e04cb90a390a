import json

import pytest

import rlfabric
from rlfabric.boards import flow
from rlfabric.boards.catalogue import BOARDS
from rlfabric.boards.learner_area import learner_area

pytestmark = pytest.mark.xdist_group("builds")
BOARD = BOARDS["icebreaker"]


def area(spec, **settings):
    return learner_area(rlfabric.load(spec, settings=settings).core(physical=True), BOARD)


def test_a_design_with_no_learner_has_no_area():
    assert area("generator") == {}


@pytest.mark.slow
def test_the_learner_alone_has_the_cells_that_bear_its_name_in_the_bitstream():
    core = rlfabric.load("frozen-lake").core(physical=True)
    top = json.loads(flow.synthesised_netlist(core, BOARD).read_text())["modules"]["top"]
    kinds = [(name, cell["type"]) for name, cell in top["cells"].items()]
    stored = {c["connections"]["Q"][0] for c in top["cells"].values() if "SB_DFF" in c["type"]}

    def flip_flops(*parts):
        wires = (wire for name, wire in top["netnames"].items() if any(p in name for p in parts))
        return stored & {net for wire in wires for net in wire["bits"]}

    alone, own = area("frozen-lake"), flip_flops(".learner0.", ".sequencer.")
    link = ".bridge.", ".boot.", ".uart.", ".adapter.", ".host."
    others = flip_flops(".environment0.", ".mdp.", *link)
    # Registers that the host can reach bear no part's name, and so lie between the two.
    assert len(own) < alone["ff"] < len(stored - others) < 0.7 * len(stored)
    assert alone["bram"] == sum(".learner0." in n for n, kind in kinds if kind == "SB_RAM40_4K")
    assert 0 < alone["lut"] < 0.6 * sum(kind == "SB_LUT4" for _, kind in kinds)


@pytest.mark.thorough
def test_lanes_share_their_schedule_and_nothing_else():
    one, four = area("frozen-lake"), area("frozen-lake", **{"hardware.lanes": 4})
    assert four["dsp"] == 4 * one["dsp"] > 0
    assert 3.3 * one["lut"] < four["lut"] < 4 * one["lut"]


@pytest.mark.thorough
def test_a_population_s_learners_are_cut_out_of_the_pipeline_that_they_share():
    keys, board = {"hardware.population": 8, "hardware.lanes": 2}, BOARDS["ulx3s-85f"]
    design = rlfabric.load("FrozenLake8x8-v1", settings=keys)
    alone = learner_area(design.core(physical=True), board)
    # Each lane has a multiplier and two RAMs of values. The MDP's tables are left out.
    assert (alone["dsp"], alone["bram"]) == (2, 4)
    assert min(alone["lut"], alone["ff"]) > 0
