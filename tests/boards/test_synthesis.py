import json
import re
from dataclasses import replace

import pytest
from amaranth import Cat, Module, Signal
from amaranth.back import rtlil

import rlfabric
from rlfabric.boards import synthesis
from rlfabric.boards.catalogue import BOARDS
from rlfabric.boards.tighten.graph import Graph
from rlfabric.boards.top import sources
from rlfabric.hdl.lib.fabric import kept
from rlfabric.utils.errors import ToolError

ECP5 = BOARDS["ulx3s-85f"].chip


def synthesised(folder, chip=ECP5):
    """A flip-flop's output is on its own wire, and on one that is cut."""
    m, given = Module(), Signal(3)
    held, result = Signal(name="held"), Signal(name="result")
    m.d.sync += held.eq(given[0])
    m.d.comb += result.eq(kept(m, Cat(held, given[1] ^ given[2])).all())
    (folder / "top.il").write_text(rtlil.convert(m, ports=[given, result]))
    synthesis.synthesise("top", chip, folder)
    return json.loads((folder / "top.json").read_text())["modules"]["top"]


def test_a_net_on_a_cut_wire_and_on_another_keeps_its_driver(tmp_path):
    module = synthesised(tmp_path)
    graph = Graph(module)
    [flip_flop] = graph.named("TRELLIS_FF")
    last = graph.driver(module["ports"]["result"]["bits"][0])
    assert last in dict(graph.loads(graph.net(flip_flop, "Q")))


def test_a_netlist_that_has_lost_a_driver_is_refused(tmp_path):
    unbuffered = replace(ECP5, synthesis=ECP5.synthesis.replace("insbuf a:cut;", ""))
    with pytest.raises(ToolError, match=r"nothing drives .*kept"):
        synthesised(tmp_path, unbuffered)


def test_a_failed_assertion_in_yosys_gets_a_second_try_in_another_order(tmp_path, monkeypatch):
    run = synthesis._run_yosys

    def fussy(script, top, folder):
        if "; sort;" not in script:
            raise ToolError("yosys failed:\nERROR: Assert `GetSize(conn.first) == ...' failed")
        run(script, top, folder)

    monkeypatch.setattr(synthesis, "_run_yosys", fussy)
    assert len([*Graph(synthesised(tmp_path)).named("TRELLIS_FF")]) == 1


@pytest.mark.parametrize(("lanes", "modules"), [(4, 1), pytest.param(5, 2, marks=pytest.mark.slow)])
def test_pairs_that_are_alike_become_one_module(lanes, modules):
    settings = {"hardware.population": 2, "hardware.lanes": lanes}
    core = rlfabric.load("FrozenLake-v1", settings=settings).core(physical=True)
    text = sources(core, BOARDS["ulx3s-85f"])["top.il"]
    assert len(re.findall(r"^module .*\.pair\d+$", text, re.MULTILINE)) == modules
    assert len(re.findall(r"^  cell \S*\.pair\d+ ", text, re.MULTILINE)) == -(-lanes // 2)
