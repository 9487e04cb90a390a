"""A global placement of lanes whose RAMs have a floorplan.

Each row of RAMs gets a band of rows for its lanes. Lanes that mingle take far more vertical wire.
"""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import linear_sum_assignment

from rlfabric.boards.anneal.cells import Cells
from rlfabric.boards.anneal.paths import Paths
from rlfabric.boards.anneal.springs import FIRM, at_rest, points_of, sites_at
from rlfabric.boards.grid import COLUMNS, PLACES, ROWS, Kind
from rlfabric.models.core.layout import Array

_ROW = COLUMNS * PLACES


def in_bands(
    cells: Cells, kinds: Array, paths: Paths, anchors: Mapping[int, int], rng: np.random.Generator
) -> Array:
    """Return a site for each cell. `anchors` are those of the fixed cells and the planned RAMs."""
    by_rams = _pulled(cells, paths, anchors)
    wanted = _pulled(cells, paths, {**anchors, **_multipliers(cells, kinds, by_rams)})
    logic = np.flatnonzero(cells.kind == Kind.LOGIC)
    heights = (4 * (by_rams // _ROW) + wanted // _ROW)[cells.first[logic]]
    ranked = logic[np.argsort(heights + rng.random(len(logic)))]
    rows = np.unique(np.flatnonzero(kinds == Kind.LOGIC) // COLUMNS)
    wanted[ranked] %= _ROW
    wanted[ranked] += rows[np.arange(len(logic)) * len(rows) // len(logic)] * _ROW
    return wanted


def _pulled(cells: Cells, paths: Paths, anchors: Mapping[int, int]) -> Array:
    """By cell, the site that its cluster is pulled to."""
    count, held = len(cells.first), list(anchors)
    holds, places = np.full(count, 1e-6), np.full((count, 2), ROWS / 3)
    holds[held], places[held] = FIRM, points_of(np.array([*anchors.values()]))
    ends = cells.first[paths.wires].T
    sites = sites_at(at_rest(ends, 1 / paths.fanouts, places, holds, start=places, iterations=1000))
    sites[held] = [*anchors.values()]
    return sites


def _multipliers(cells: Cells, kinds: Array, wanted: Array) -> dict[int, int]:
    """Give the multipliers sites near their lanes. Ties go to the upper row."""
    needed = np.flatnonzero(cells.kind == Kind.MULTIPLIER)
    tiles = np.flatnonzero(kinds == Kind.MULTIPLIER)
    rows, columns = np.divmod(wanted[needed, None] // PLACES, COLUMNS)
    far = (rows - 2 - tiles // COLUMNS) ** 2 + 2 * (columns - tiles % COLUMNS) ** 2
    chosen = tiles[linear_sum_assignment(far)[1]] * PLACES
    return dict(zip(needed.tolist(), chosen.tolist(), strict=True))
