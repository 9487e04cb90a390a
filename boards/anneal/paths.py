"""The timing paths of a design that is not yet routed. Times are in ps."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count

import numpy as np

from rlfabric.boards.grid import COLUMNS
from rlfabric.boards.static_timing import Delays, Pin
from rlfabric.models.core.jit import compiled
from rlfabric.models.core.layout import Array

_START, _END = 0, 1  # the nodes for the clock's edge and for the next one


# A wire's delay, fitted to routed designs of grade 6: its own, that of its net's other loads, and
# that of crossing so many rows or columns.
_WIRE_PS, _PS_PER_LOAD, _MOST_LOADS = 400, 8, 40
PS_ALONG = np.interp(np.arange(COLUMNS), [0, 1, 2, 6, 126], [0, 170, 260, 560, 8000]).astype("f4")
# Inputs whose wires lie within a slice or a carry chain.
_INSIDE = {"FCI", "DI", "F1", "FXA", "FXB", "WD", "WAD0", "WAD1", "WAD2", "WAD3"}


class Paths:
    """A graph of pins, whose wires take as long as their cells are far apart.

    Args:
        delays: The cells' own delays, and their wires.
        numbers: Each cell's number in the placement.

    Attributes:
        wires: The driving and the driven cell of each wire whose length the placer decides.
        fanouts: The number of loads of each one's net.
    """

    def __init__(self, delays: Delays, numbers: Mapping[str, int]) -> None:
        nodes: dict[Pin, int] = defaultdict(count(2).__next__)
        arcs: list[tuple[int, int, float]] = []
        clocks = set()
        for name, cell in delays.cells.items():
            for (port, clock), ps in cell.setups.items():
                clocks.add((name, clock))
                arcs.append((nodes[name, port], _END, ps))
            for (port, output), ps in cell.paths.items():
                begin = _START if (name, port) in clocks else nodes[name, port]
                arcs.append((begin, nodes[name, output], ps))
        routed, ends = [], []
        for source, sink, _ in delays.wires:
            if sink[1] in _INSIDE:
                arcs.append((nodes[source], nodes[sink], 0))
            elif sink not in clocks:
                routed.append((nodes[source], nodes[sink], 0))
                ends.append((numbers[source[0]], numbers[sink[0]]))
        graph = np.array([*routed, *arcs])
        self._sources, self._sinks = graph[:, :2].T.astype(np.int32)
        self._fixed, self._nodes = graph[:, 2].astype(np.float32), len(nodes) + 2
        self.wires = np.array(ends, np.int32)
        drivers = self._sources[: len(ends)]
        self.fanouts = np.bincount(drivers)[drivers]
        self._fixed[: len(ends)] = _WIRE_PS + _PS_PER_LOAD * np.minimum(self.fanouts, _MOST_LOADS)

        depths, ones = np.zeros(self._nodes, np.float32), np.ones(len(graph), np.float32)
        while _relax(depths, np.arange(len(graph)), self._sources, self._sinks, ones):
            pass
        self._order = np.argsort(depths[self._sources], kind="stable")

    def longest(self, tiles: Array) -> tuple[Array, Array]:
        """Time a placement, given each cell's tile.

        Returns:
            For each of `wires`, the delay that its length causes, and the longest path through it,
            which is 0 if it is not timed.
        """
        rows, columns = np.divmod(tiles[self.wires].T, COLUMNS)
        own = PS_ALONG[np.abs(rows[0] - rows[1])] + PS_ALONG[np.abs(columns[0] - columns[1])]
        wires, delays = slice(len(own)), self._fixed.copy()
        delays[wires] += own
        before, after = np.full((2, self._nodes), -np.inf, np.float32)
        before[_START] = after[_END] = 0
        _relax(before, self._order, self._sources, self._sinks, delays)
        _relax(after, self._order[::-1].copy(), self._sinks, self._sources, delays)
        through = before[self._sources[wires]] + delays[wires] + after[self._sinks[wires]]
        return own, np.maximum(through, 0)


@compiled
def _relax(times: Array, order: Array, sources: Array, sinks: Array, delays: Array) -> bool:
    """Push the latest times along each arc in turn, and say whether any changed."""
    changed = False
    for arc in order:
        time = times[sources[arc]] + delays[arc]
        if time > times[sinks[arc]]:
            times[sinks[arc]], changed = time, True
    return changed
