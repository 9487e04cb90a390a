"""A global placement, which decides what part of the chip each part of a design gets.

Wires pull the clusters together like springs. Each cluster is then given a place of its own, which
holds it more firmly in every round. See Kim, Lee and Markov, "SimPL", 2010.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csgraph

from rlfabric.boards.anneal.cells import Cells
from rlfabric.boards.anneal.paths import Paths
from rlfabric.boards.grid import COLUMNS, PLACES, Kind
from rlfabric.models.core.layout import Array

_ROUNDS = 400  # with a third as many, units settle where the chip has no multipliers
_ITERATIONS, _AT_REST = 15, 1e-12  # of the solver, in a round
_HOLDS = 3e-3, 2  # of a cell by its place, in the first round and the last
_FIRM = 1e3  # the hold on a fixed cell
_DENSITY = 0.4  # the share of places in use, if the chip has room
_SHORT = 3  # tiles. A longer wire is a softer spring, so that its cost is nearer to its length
_CRITICAL = 10  # how much stiffer the wires of the slowest paths are
_BLOCK_AREA, _BLOCK_GRIP = 40, 4  # in cells, and in cells for each of its wires
_BLOCKS = Kind.RAM, Kind.MULTIPLIER


def spread(
    cells: Cells, kinds: Array, paths: Paths, fixed: Mapping[int, int], rng: np.random.Generator
) -> Array:
    """Return a site for each cell. Blocks get legal ones, and logic is evenly dense.

    `fixed` has the sites of the cells that cannot move.
    """
    firsts, cluster = np.unique(cells.first, return_inverse=True)
    ends, kind, sizes = cluster[paths.wires].T, cells.kind[firsts], cells.size[firsts]
    tiles = {each: _points(np.flatnonzero(kinds == each)) for each in Kind}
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

    places = rng.uniform(box[0], box[1], (len(firsts), 2))
    places[cluster[[*fixed]]] = _points(np.array([*fixed.values()], int) // PLACES)
    pulled, shares, urgency = places.copy(), paths.fanouts**-0.75, np.ones(len(paths.wires))
    for hold in np.geomspace(*_HOLDS, _ROUNDS):
        lengths = np.abs(pulled[ends[0]] - pulled[ends[1]]).sum(1)
        stiffness = urgency * shares * np.maximum(lengths / _SHORT, 1) ** -0.75
        springs = sparse.coo_matrix((stiffness, tuple(ends)), (len(firsts),) * 2)
        _pull(pulled, springs, places, np.where(moves, hold * grips, _FIRM))
        places[moves] = _evenly(pulled[moves], areas, box)
        for each in _BLOCKS:
            far = ((places[kind == each, None] - tiles[each]) ** 2).sum(2)
            places[kind == each] = tiles[each][linear_sum_assignment(far)[1]]
        _, longest = paths.longest(_tiles(places)[cluster])
        criticality = np.minimum(longest / np.quantile(longest, 0.99), 1.2) ** 6
        urgency += 0.1 * (1 + _CRITICAL * criticality - urgency)
    return np.asarray(_tiles(places)[cluster] * PLACES)


def _pull(points: Array, springs: sparse.coo_matrix, places: Array, holds: Array) -> None:
    """Move the points towards where they would rest, if each were also tied to its place.

    These are conjugate gradients. SciPy's sum by BLAS, whose rounding depends on its threads.
    """
    matrix = (csgraph.laplacian(springs + springs.T) + sparse.diags(holds)).tocsr()
    scale = 1 / matrix.diagonal()
    for axis, wanted in zip(points.T, places.T, strict=True):
        residual, direction, last = holds * wanted - matrix @ axis, np.zeros(len(axis)), np.inf
        for _ in range(_ITERATIONS):
            scaled = scale * residual
            if (size := (scaled * residual).sum()) < _AT_REST:
                break
            direction, last = scaled + size / last * direction, size
            force = matrix @ direction
            step = size / (direction * force).sum()
            axis[:] += step * direction
            residual -= step * force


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


def _points(tiles: Array) -> Array:
    """Each tile's row and column."""
    return np.column_stack(np.divmod(tiles, COLUMNS)).astype(float)


def _tiles(points: Array) -> Array:
    rows, columns = points.round().astype(int).T
    return np.asarray(rows * COLUMNS + columns)
