"""Where cells would come to rest if their wires were springs. A point is a row and a column."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import cg

from rlfabric.boards.grid import COLUMNS, PLACES
from rlfabric.models.core.layout import Array

FIRM = 1e3  # the hold on a point that must not move


def at_rest(
    ends: Array, stiffness: Array, places: Array, holds: Array, *, start: Array, iterations: int
) -> Array:
    """Solve for the points by conjugate gradients.

    Args:
        ends: The points at one end of each spring, and then those at the other.
        stiffness: By spring.
        places: Where each point is held.
        holds: How stiffly.
        start: The first guess.
        iterations: The most to take.
    """
    springs = sparse.coo_matrix((stiffness, tuple(ends)), (len(places),) * 2)
    matrix = (csgraph.laplacian(springs + springs.T) + sparse.diags(holds)).tocsr()
    options = {"rtol": 1e-7, "maxiter": iterations, "M": sparse.diags(1 / matrix.diagonal())}
    axes = (cg(matrix, holds * places[:, n], start[:, n], **options)[0] for n in range(2))
    return np.column_stack([*axes])


def points_of(sites: Array) -> Array:
    return np.column_stack(np.divmod(sites // PLACES, COLUMNS)).astype(float)


def sites_at(points: Array) -> Array:
    """The first site of each point's tile."""
    rows, columns = points.round().T
    return np.asarray((rows * COLUMNS + columns).astype(int) * PLACES)
