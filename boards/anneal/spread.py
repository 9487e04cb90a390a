"""A global placement, for a design whose blocks have no floorplan.

Wires pull the clusters together like springs. Each cluster is then given a place of its own, which
holds it more firmly in every round. See Kim, Lee and Markov, "SimPL", 2010.
"""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import linear_sum_assignment

from rlfabric.boards.anneal.cells import Cells
from rlfabric.boards.anneal.paths import Paths
from rlfabric.boards.anneal.springs import FIRM, at_rest, points_of, sites_at
from rlfabric.boards.grid import PLACES, Kind
from rlfabric.models.core.layout import Array

_ROUNDS = 400  # with a third as many, units settle where the chip has no multipliers
_HOLDS = 3e-3, 2  # of a cell by its place, in the first round and the last
_DENSITY = 0.4  # the share of places in use, if the chip has room
_SHORT = 3  # tiles. A longer wire is a softer spring, so that its cost is nearer to its length
_CRITICAL = 10  # how much stiffer the wires of the slowest paths are
_BLOCK_AREA, _BLOCK_GRIP = 40, 4  # in cells, and in cells for each of its wires
_BLOCKS = Kind.RAM, Kind.MULTIPLIER


def spread(
    cells: Cells, kinds: Array, paths: Paths, fixed: Mapping[int, int], rng: np.random.Generator
) -> Array:
    """Return a site for each cell. Those of blocks are legal, and logic is evenly dense."""
    firsts, cluster = np.unique(cells.first, return_inverse=True)
    ends, kind, sizes = cluster[paths.wires].T, cells.kind[firsts], cells.size[firsts]
    tiles = {each: points_of(np.flatnonzero(kinds == each) * PLACES) for each in Kind}
    is_logic, moves = kind == Kind.LOGIC, kind != Kind.FIXED
    share = max(
        sizes[is_logic].sum() / (_DENSITY * PLACES * len(tiles[Kind.LOGIC])),
        *(np.count_nonzero(kind == each) / len(tiles[each]) for each in _BLOCKS),
    )
    chip = np.array([tiles[Kind.LOGIC].min(0), tiles[Kind.LOGIC].max(0)])
    box = chip.mean(0) + (chip - chip.mean(0)) * min(share, 1) ** 0.5
    areas = np.where(is_logic, sizes, _BLOCK_AREA)[moves]
    # Blocks have few sites, so logic must come to them.
    wires = np.bincount(ends.ravel(), minlength=len(firsts))
    grips = np.where(is_logic, sizes, _BLOCK_GRIP * wires + 1)

    places = rng.uniform(*box, (len(firsts), 2))
    places[cluster[[*fixed]]] = points_of(np.array([*fixed.values()], int))
    pulled, shares, urgency = places.copy(), paths.fanouts**-0.75, np.ones(len(paths.wires))
    for hold in np.geomspace(*_HOLDS, _ROUNDS):
        lengths = np.abs(pulled[ends[0]] - pulled[ends[1]]).sum(1)
        stiffness = urgency * shares * np.maximum(lengths / _SHORT, 1) ** -0.75
        holds = np.where(moves, hold * grips, FIRM)
        pulled = at_rest(ends, stiffness, places, holds, start=pulled, iterations=15)
        places[moves] = _evenly(pulled[moves], areas, box)
        for each in _BLOCKS:
            far = ((places[kind == each, None] - tiles[each]) ** 2).sum(2)
            places[kind == each] = tiles[each][linear_sum_assignment(far)[1]]
        _, longest = paths.longest(sites_at(places[cluster]) // PLACES)
        criticality = np.minimum(longest / np.quantile(longest, 0.99), 1.2) ** 6
        urgency += 0.1 * (1 + _CRITICAL * criticality - urgency)
    return sites_at(places[cluster])


def _evenly(points: Array, areas: Array, box: Array) -> Array:
    """Fill the box with the points, by halving it and their area, across and down in turn."""
    count = len(points)
    part, (low, high) = np.zeros(count, int), np.repeat(box[:, None], count, 1)
    orders = np.argsort(points, 0).T
    for level in range(count.bit_length() - 2):
        axis = 1 - level % 2
        # NumPy sorts 16-bit keys by radix, which is several times as quick.
        order = orders[axis][np.argsort(part[orders[axis]].astype(np.uint16), kind="stable")]
        totals = np.bincount(part, areas)
        before = np.empty(count)
        before[order] = np.cumsum(areas[order]) - areas[order] / 2
        is_upper = before > (np.cumsum(totals) - totals / 2)[part]
        middle = (low[:, axis] + high[:, axis]) / 2
        low[is_upper, axis], high[~is_upper, axis] = middle[is_upper], middle[~is_upper]
        part = 2 * part + is_upper
    return np.asarray((low + high) / 2)
