"""The timing simulator is a lattice's golden model. It simulates each tile event by event.

A link has a transport delay. A gate has an inertial delay: it drops any pulse that is shorter.
Within one instant, gates switch first and then see all the edges that arrive together.
"""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

import numpy as np

from rlfabric.models.core.jit import compiled_with_arrays
from rlfabric.models.core.layout import Array
from rlfabric.models.entropy.network import FAN_IN, Tile
from rlfabric.utils.threads import most_threads

# These are about an ECP5's delays.
ASSUMED_GATE_PS, ASSUMED_LINK_PS = 220, (150, 900)
_FS_PER_PS = 1000
_SWITCH, _ARRIVE, _DECIDE = range(3)  # the order of events within an instant
_TARGET_BITS = 11
MAX_SAMPLES = 10**6  # at 10 MHz or more, so that every time fits an event
_NEVER_PS = 5e11
_MAX_EDGES = 1 << 20


@dataclass(frozen=True)
class Delays:
    """These are the delays of a lattice's links and gates, in picoseconds.

    Attributes:
        links: The delay of each link, by tile, by the node that it feeds, and by that node's input.
        rise, fall: The delay of each gate for that edge of its output, by tile and node.
    """

    links: Array
    rise: Array
    fall: Array

    @classmethod
    def assumed(cls, tile: Tile, tiles: int, rng: np.random.Generator) -> "Delays":
        """Draw delays like an ECP5's, for when there is no routed design."""
        gates = np.full((tiles, tile.nodes), ASSUMED_GATE_PS)
        return cls(rng.integers(*ASSUMED_LINK_PS, (*gates.shape, FAN_IN)), gates, gates)

    def equalised(self) -> "Delays":
        """Give all links one delay and all gates another, which makes a lattice periodic."""
        parts = self.links, self.rise, self.fall
        return Delays(*(np.full(part.shape, round(part.mean())) for part in parts))

    def varied(self, rng: np.random.Generator, *, mismatch_ps: float, skew_ps: float) -> "Delays":
        """Add a normal error of `mismatch_ps` to each link, and slow rising edges by `skew_ps`."""
        links = np.maximum(self.links + rng.normal(0, mismatch_ps, self.links.shape), 0)
        return Delays(links, self.rise + skew_ps / 2, self.fall - skew_ps / 2)

    def stuck_at(self, levels: Mapping[int, int]) -> "Delays":
        """Make some nodes stay at a level once they reach it. Nodes are numbered across tiles."""
        leaving = self.rise.astype(float), self.fall.astype(float)
        for node, level in levels.items():
            leaving[level].flat[node] = _NEVER_PS
        return Delays(self.links, *leaving)


def sample_lattice(
    tile: Tile,
    delays: Delays,
    times_ps: Array,
    *,
    jitter_ps: float,
    seed: int,
    numbers: Sequence[int] | None = None,
    report: Callable[[int], None] = lambda tiles: None,
) -> Array:
    """Simulate a lattice from its enable, and return the levels by time and node.

    Args:
        tile: The network of every tile.
        delays: The delays of all the tiles.
        times_ps: When to sample, in rising order.
        jitter_ps: The standard deviation of a gate's delay from one edge to the next.
        seed: The seed of the jitter.
        numbers: The tiles to simulate, by default all. A tile's levels do not depend on the choice.
        report: Is called with the number of tiles that have finished.
    """

    def run(number: int) -> Array:
        levels = _run_tile(tile, delays, number, times_ps, jitter_ps, seed, edges=0)[0]
        report(next(finished))
        return levels

    finished = count(1)
    with ThreadPoolExecutor(most_threads()) as pool:
        return np.hstack(list(pool.map(run, numbers or range(len(delays.rise)))))


def edges_of(tile: Tile, delays: Delays, number: int, until_ps: int) -> list[tuple[float, int]]:
    """Return the time in ps and the node of each edge in one tile, simulated with no jitter."""
    edges = _run_tile(tile, delays, number, np.array([until_ps]), 0, 0, edges=_MAX_EDGES)[1]
    return [(time / _FS_PER_PS, node) for time, node in edges.tolist()]


def _run_tile(
    tile: Tile,
    delays: Delays,
    number: int,
    times_ps: Array,
    jitter_ps: float,
    seed: int,
    edges: int,
) -> tuple[Array, Array]:
    def fs(picoseconds: Array) -> Array:
        return np.asarray(np.rint(picoseconds * _FS_PER_PS), np.int64)

    inputs = np.array(tile.inputs)
    readers = np.argsort(inputs, axis=None, kind="stable").reshape(inputs.shape)
    links = fs(delays.links[number]).ravel()[readers]
    gates = fs(np.stack([delays.fall[number], delays.rise[number]], axis=1))
    inverted = np.isin(np.arange(tile.nodes), list(tile.inverted)).astype(np.uint8)
    rng, jitter = np.random.default_rng([seed, number]), float(jitter_ps * _FS_PER_PS)
    return _simulate(readers // FAN_IN, links, gates, inverted, fs(times_ps), jitter, rng, edges)


@compiled_with_arrays
def _simulate(
    readers: Array,
    links: Array,
    gates: Array,
    inverted: Array,
    times: Array,
    jitter: float,
    rng: np.random.Generator,
    most_edges: int,
) -> tuple[Array, Array]:
    """Run one tile's event queue, in femtoseconds, and return its samples and its first edges.

    An event packs its time, kind and node into one integer, which keeps the heap fast.
    """
    nodes = len(readers)
    level, wanted = np.zeros(nodes, np.uint8), inverted.copy()
    due = np.full(nodes, -1)  # when each gate will switch, if it is about to
    samples, edges = np.zeros((len(times), nodes), np.uint8), np.zeros((most_edges, 2), np.int64)
    events = [_event(0, _DECIDE, node) for node in range(nodes)]
    edge_count = 0
    for index, until in enumerate(times):
        while len(events) and events[0] >> _TARGET_BITS + 2 <= until:
            event = heappop(events)
            time, kind = event >> _TARGET_BITS + 2, event >> _TARGET_BITS & 3
            node = event & (1 << _TARGET_BITS) - 1
            if kind == _SWITCH and due[node] == time:
                level[node] ^= 1
                due[node] = -1
                for link in range(FAN_IN):
                    heappush(events, _event(time + links[node, link], _ARRIVE, readers[node, link]))
                if edge_count < most_edges:
                    edges[edge_count] = time, node
                    edge_count += 1
            elif kind == _ARRIVE:
                wanted[node] ^= 1
            # Edges that reach a node together are next to each other in the heap.
            if kind != _SWITCH and not (len(events) and events[0] == event):
                if wanted[node] == level[node]:
                    due[node] = -1
                elif due[node] < 0:
                    noise = round(jitter * rng.standard_normal()) if jitter else 0
                    due[node] = time + max(gates[node, wanted[node]] + noise, 1)
                    heappush(events, _event(due[node], _SWITCH, node))
        samples[index] = level
    return samples, edges[:edge_count]


@compiled_with_arrays
def _event(time: int, kind: int, node: int) -> int:
    return (time << 2 | kind) << _TARGET_BITS | node
