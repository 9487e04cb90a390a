"""Annealing, with weights that follow the timing and the demand for vertical wire.

Costs are in units of which a tile of wire has `_PER_TILE`. The constants were chosen on a full
85F of populations, by the routed clock.
"""

from collections.abc import Callable

import numpy as np

from rlfabric.boards.anneal import moves
from rlfabric.boards.anneal.paths import PS_ALONG, Paths
from rlfabric.boards.grid import COLUMNS, PLACES, ROWS, Kind
from rlfabric.models.core.layout import Array

STEPS = 200  # temperatures. The design is timed at each
_SWEEPS = 12  # moves of each cluster at each
_HOTTEST, _COLDEST = 600, 30
_KEPT_STEPS = 20  # the fastest placement of the last few is kept
_PER_TILE, _PER_SQUARE_PIN = 150, 1.5
_TAKEN, _REACH = 0.15, (2, 6)  # the share of moves to take, by the tiles that they may go
# Wires on paths longer than this share of all grow more urgent, and the rest less.
_GOAL, _URGENCY = 0.99, (0.02, 30)
_TOLLS = 1.8, 3  # of a row, in columns. Lanes are tall, so vertical wire runs out first


def anneal(placement: moves.Placement, paths: Paths, show: Callable[[int], None]) -> float:
    """Improve `placement` in place, and return its estimated clock period in ps."""
    cells, sites = placement.cells, placement.sites
    # A net's wires share their tracks, so each of many counts for less.
    shares = paths.fanouts**-0.5
    costs, wire_of = _costs(placement, paths, shares)
    scratch = moves.Scratch(
        np.zeros(moves.MOST_SITES, np.int64),
        marks=np.empty_like(placement.holders),
        shifts=np.zeros(len(sites) + 1, np.int32),
    )
    # A long cluster is picked by every eighth of its cells.
    is_mover = (cells.kind != Kind.FIXED) & ((np.arange(len(sites)) - cells.first) % 8 == 0)
    movers = np.flatnonzero(is_mover)
    urgency, tolls = np.full(len(shares), 0.1), np.full(ROWS, _TOLLS[0])
    reach, best, kept = float(_REACH[1]), np.inf, sites.copy()
    for step, temperature in enumerate(np.geomspace(_HOTTEST, _COLDEST, STEPS)):
        delays, longest = paths.longest(sites // PLACES)
        if step >= STEPS - _KEPT_STEPS and longest.max() < best:
            best, kept = longest.max(), sites.copy()
        goal = np.quantile(longest, _GOAL)
        urgency = np.clip(
            urgency * np.exp(np.clip(3 * (longest / goal - 1), -0.06, 0.5)), *_URGENCY
        )
        costs.per_ps[:] = urgency[wire_of]
        # A path's wires share its slack, so none may take all of it.
        costs.budgets[:] = (delays + 0.65 * (goal - longest))[wire_of]
        demand = _vertical_demand(sites[paths.wires] // PLACES // COLUMNS, shares)
        tolls = np.clip(tolls * (demand / np.quantile(demand[demand > 1], 0.6)) ** 0.1, *_TOLLS)
        costs.tolls[:] = np.cumsum(tolls)
        taken = sum(
            moves.sweep(placement, costs, scratch, movers, temperature, round(reach))
            for _ in range(_SWEEPS)
        )
        reach = float(np.clip(reach * (1 + taken / _SWEEPS / len(movers) - _TAKEN), *_REACH))
        show(step)
    sites[:] = kept
    return float(best)


def _costs(placement: moves.Placement, paths: Paths, shares: Array) -> tuple[moves.Costs, Array]:
    """List each wire between two clusters at both its ends, and return which each entry is."""
    cells, count = placement.cells, len(placement.sites)
    between = np.flatnonzero(np.diff(cells.first[paths.wires]))
    drivers, loads = paths.wires[between].T
    near, far = np.append(drivers, loads), np.append(loads, drivers)
    order = np.argsort(near, kind="stable")
    wire_of, is_logic = np.tile(between, 2)[order], cells.kind == Kind.LOGIC
    pins = (np.bincount(loads, minlength=count) + 0.5) * is_logic * np.sqrt(_PER_SQUARE_PIN)
    costs = moves.Costs(
        starts=np.searchsorted(near[order], np.arange(count + 1)).astype(np.int32),
        others=far[order],
        per_tile=(_PER_TILE * shares[wire_of]).astype(np.float32),
        per_ps=np.zeros(len(wire_of), np.float32),
        budgets=np.zeros(len(wire_of), np.float32),
        tolls=np.zeros(ROWS, np.float32),
        ps_along=PS_ALONG,
        pins=pins,
        crowds=np.bincount(placement.sites // PLACES, pins, len(placement.kinds)),
    )
    return costs, wire_of


def _vertical_demand(rows: Array, shares: Array) -> Array:
    """By row, the tracks that enter it from above, or at least 1. `rows` are each wire's ends."""
    begin, end = (np.bincount(each + 1, shares, ROWS) for each in np.sort(rows).T)
    return np.asarray(np.maximum(np.cumsum(begin - end), 1))
