import numpy as np
import pytest

from rlfabric.models.entropy.network import Topology, make_tile
from rlfabric.models.entropy.timing import Delays, edges_of, sample_lattice

RING = make_tile(Topology.RING, 17, xnor_nodes=1)


def uniform(link, gate):
    gates = np.full((1, RING.nodes), gate)
    return Delays(np.full((1, RING.nodes, 3), link), gates, gates)


def test_with_equal_delays_a_ring_is_the_cellular_automaton_rule_150():
    state, expected = np.zeros(RING.nodes, np.uint8), []
    for _ in range(40):
        state = np.roll(state, 1) ^ state ^ np.roll(state, -1) ^ (np.arange(RING.nodes) == 0)
        expected.append(state)
    times = 500 + 1000 * np.arange(40)
    assert np.array_equal(
        sample_lattice(RING, uniform(800, 200), times, jitter_ps=0, seed=0), expected
    )


@pytest.mark.parametrize(("lateness", "passes"), [(150, False), (250, True)])
def test_a_gate_drops_a_pulse_shorter_than_its_delay(lateness, passes):
    """Node 0 rises at 200 ps and is switched back by its own link. Node 1 hears only node 0."""
    delays = uniform(10_000, 200)
    delays.links[0, 0, 1], delays.links[0, 1, 0] = lateness - 100, 50
    fast_fall = Delays(
        delays.links, delays.rise, np.where(np.arange(RING.nodes) == 0, 100, 200)[None]
    )
    edges = edges_of(RING, fast_fall, 0, 520)
    assert edges[:2] == [(200, 0), (200 + lateness, 0)]
    assert ((450, 1) in edges) == passes


def test_only_jitter_makes_two_runs_differ():
    delays, times = Delays.assumed(RING, 2, np.random.default_rng(0)), 1e5 + 1e4 * np.arange(50)

    def differing(jitter_ps):
        runs = [sample_lattice(RING, delays, times, jitter_ps=jitter_ps, seed=s) for s in (1, 2)]
        return np.mean(runs[0] != runs[1])

    assert differing(0) == 0
    assert differing(3) == pytest.approx(0.5, abs=0.06)
