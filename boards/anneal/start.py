"""A first legal placement, in which each cluster lies near its place in a global one."""

from collections.abc import Mapping

import numpy as np

from rlfabric.boards.anneal.cells import Cells
from rlfabric.boards.anneal.moves import EMPTY, Placement, drop
from rlfabric.boards.anneal.paths import Paths
from rlfabric.boards.anneal.spread import spread
from rlfabric.boards.grid import COLUMNS, PLACES, ROWS, Kind
from rlfabric.boards.placing import NO_ROOM
from rlfabric.models.core.layout import Array
from rlfabric.utils.errors import ToolError

_LARGE = 4  # cells. A larger cluster needs most of a tile


def first_placement(
    cells: Cells, kinds: Array, paths: Paths, fixed: Mapping[int, int], seed: int
) -> Placement:
    """`fixed` has the sites of the cells that cannot move."""
    rng = np.random.default_rng(seed)
    wanted = spread(cells, kinds, paths, fixed, rng)
    firsts = rng.permutation(np.unique(cells.first[cells.kind != Kind.FIXED]))
    # Flip-flops whose reset is not the commonest need a tile of their own, and so come early.
    commonest = np.bincount(cells.tile_controls)[1:].argmax() + 1
    rare = np.bincount(cells.first, ~np.isin(cells.tile_controls, [0, int(commonest)]))[firsts]
    sizes = cells.size[firsts]
    order = np.lexsort([-sizes, rare == 0, sizes <= _LARGE])
    holders = np.full(ROWS * COLUMNS * PLACES, EMPTY, np.int32)
    placement = Placement(
        cells, kinds, holders, wanted.astype(np.int32), rng.integers(1 << 62, size=1)
    )
    if not drop(placement, firsts[order], wanted):
        raise ToolError(f"the placer found no {NO_ROOM}")
    return placement
