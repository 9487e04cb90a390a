from types import SimpleNamespace

import numpy as np
import pytest
from amaranth import Cat, Fragment, Module
from amaranth.sim import Simulator

import rlfabric
from rlfabric import CheckError
from rlfabric.hdl.entropy import network
from rlfabric.models.entropy.config import TILE_START_CYCLES, LatticeConfig
from rlfabric.models.entropy.network import Tile, Topology, make_tile
from rlfabric.models.entropy.timing import Delays
from rlfabric.sim.edges import verify_edges


@pytest.mark.icarus
@pytest.mark.parametrize("topology", Topology)
@pytest.mark.parametrize("coarseness", [1, 100])
def test_the_lattice_matches_its_timing_simulator_edge_for_edge(topology, coarseness):
    """Coarse delays make edges coincide, which tests the order of events within an instant."""
    tile, rng = make_tile(topology, 48, xnor_nodes=3), np.random.default_rng(0)
    links, rise, fall = (rng.integers(200, 700, (1, 48, *more)) for more in ([3], [], []))
    delays = Delays(*(part // coarseness * coarseness for part in (links, rise // 2, fall // 2)))
    assert verify_edges(tile, delays, until_ps=100_000) > 1000


@pytest.mark.icarus
def test_a_wrong_truth_table_is_caught(monkeypatch):
    tile, truth_table = make_tile(Topology.TORUS, 16, xnor_nodes=1), Tile.truth_table
    monkeypatch.setattr(Tile, "truth_table", lambda t, n: truth_table(t, n) ^ (n == 5) << 15)
    with pytest.raises(CheckError, match="differs from its timing simulator at edge"):
        verify_edges(tile, Delays.assumed(tile, 1, np.random.default_rng(0)))


def test_the_generator_refuses_a_tile_that_can_stop():
    with pytest.raises(ValueError, match="would stop"):
        network.Network(make_tile(Topology.RING, 16, xnor_nodes=0), tiles=1)


@pytest.fixture
def nodes_follow_their_enables(monkeypatch):
    def follow_the_enables(self, platform):
        m = Module()
        m.d.comb += [node.eq(self.enable[n // 16]) for n, node in enumerate(self.nodes)]
        return m

    monkeypatch.setattr(network.Network, "elaborate", follow_the_enables)


@pytest.mark.usefixtures("nodes_follow_their_enables")
def test_it_powers_up_stopped_and_starts_tile_by_tile():
    lattice, seen = network.Lattice(LatticeConfig(channels=48, tile_nodes=16)), []

    async def testbench(ctx):
        await ctx.tick().repeat(100)
        for enable in (0, 1, 1, 1, 1, 0):
            ctx.set(lattice.enable, enable)
            await ctx.tick().repeat(TILE_START_CYCLES if enable else 20)
            seen.append((ctx.get(lattice.words[0]).bit_count(), ctx.get(lattice.started)))

    simulator = Simulator(lattice)
    simulator.add_clock(1e-8)
    simulator.add_testbench(testbench)
    simulator.run()
    assert seen == [(0, 0), (16, 0), (32, 0), (48, 0), (48, 1), (0, 0)]


@pytest.mark.usefixtures("nodes_follow_their_enables")
def test_a_restart_frees_the_windows_tiles_at_one_sample_whenever_it_comes(monkeypatch):
    monkeypatch.setattr(network, "TILE_START_CYCLES", 16)
    design = rlfabric.load({"lattice": {"channels": 80, "tile_nodes": 16}})
    kernel, bursts = design.kernel(physical=True), []
    host = {block.field.name: block.host for block in kernel.stored}
    lattice = kernel._lattice.words

    async def testbench(ctx):
        async def write_one(name):
            ctx.set(Cat(host[name].shift, host[name].shift_in), 3)
            await ctx.tick()
            ctx.set(host[name].shift, 0)

        await write_one("lattice_enable")
        await ctx.tick().repeat(120)
        for phase in range(8):
            await write_one("lattice_restart")
            await ctx.tick().repeat(24 + phase)
            assert (ctx.get(lattice[0]), ctx.get(lattice[1])) == (0, 0xFFFF)
            bursts.append([])
            for cycle in range(30):
                ctx.set(kernel.step.valid, cycle < 10)
                if ctx.get(kernel.probes.sample.valid):
                    bursts[-1].append(ctx.get(kernel.probes.sample.payload.raw) & 1)
                await ctx.tick()

    simulator = Simulator(Fragment.get(kernel, SimpleNamespace(lut=None)))
    simulator.add_clock(1e-8)
    simulator.add_testbench(testbench)
    simulator.run()
    assert bursts == [[0] * 5 + [1] * 5] * 8


@pytest.mark.verilator
@pytest.mark.parametrize(
    "keys",
    [
        {"channels": 3, "topology": "ring", "capture_depth": 2},
        {"channels": 1100, "correction": "xor", "stand_in": {"bias": 0.02, "stuck_high": 1099}},
        {"channels": 70, "capture_channels": 256, "stand_in": {"replay": "trace.npy"}},
    ],
)
@pytest.mark.thorough
def test_awkward_lattices_match_their_models(keys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("trace.npy", np.random.default_rng(0).integers(2, size=(37, 70)))
    result = rlfabric.verify({"lattice": keys}, steps=1200)
    assert result["transactions"] >= 6000
    assert result["lattice_edges"] > 100


@pytest.mark.verilator
@pytest.mark.thorough
def test_a_learner_on_a_corrected_lattice_matches_its_model():
    result = rlfabric.verify("external", steps=300, settings={"hardware.entropy.correction": "xor"})
    assert result["transactions"] >= 900
