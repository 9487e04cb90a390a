"""A legal placement, and the random moves that keep it legal."""

from typing import NamedTuple

import numpy as np

from rlfabric.boards.anneal.cells import Cells
from rlfabric.boards.grid import COLUMNS, PLACES, ROWS, Kind
from rlfabric.models.core.jit import unchecked
from rlfabric.models.core.layout import Array

EMPTY = -1
MOST_SITES = 96  # that one move exchanges
_ATTEMPTS = 1 << 18  # to find room for a cluster
_PER_SQUARE_PS = 0.005
_LEAP = 12  # tiles
_BLOCK_REACH = 24  # from one row of RAMs or multipliers to the next
_FINE = 1 << 24
_LOGIC = int(Kind.LOGIC)


class Placement(NamedTuple):
    """Where the cells lie, in the form that compiled code takes."""

    cells: Cells
    kinds: Array  # by tile
    holders: Array  # by site: a cell, or EMPTY
    sites: Array  # by cell
    random: Array  # one generator's state


class Costs(NamedTuple):
    """What a placement costs. The wires of cell c are those from `starts[c]` to `starts[c + 1]`."""

    starts: Array
    others: Array  # by wire: the cell at its far end
    per_tile: Array  # by wire: the cost of its length
    per_ps: Array  # and of its delay
    budgets: Array  # by wire: the delay past which it costs the square too
    tolls: Array  # by row: the length that a wire from the top to there counts as
    ps_along: Array  # the delay of crossing so many rows or columns
    pins: Array  # by cell. A tile costs the square of its cells' sum
    crowds: Array  # that sum, by tile


class Scratch(NamedTuple):
    """The sites that a move exchanges, and the last move in which each site took part."""

    sites: Array
    marks: Array
    shifts: Array  # by cell: how far the move would take it, and otherwise 0


@unchecked
def _uniform(placement: Placement, count: int) -> int:
    """From the upper bits of Knuth's linear congruential generator."""
    placement.random[0] = placement.random[0] * 6364136223846793005 + 1442695040888963407
    return int((placement.random[0] >> 33 & (1 << 31) - 1) * count >> 31)


@unchecked
def _near(placement: Placement, site: int, reach: int) -> int:
    """The first site of a random tile within `reach` of that of `site`."""
    row, column = divmod(site // PLACES, COLUMNS)
    row = min(max(row + _uniform(placement, 2 * reach + 1) - reach, 0), ROWS - 2)
    column = min(max(column + _uniform(placement, 2 * reach + 1) - reach, 0), COLUMNS - 1)
    return (row * COLUMNS + column) * PLACES


@unchecked
def _is_legal(placement: Placement, tile: int) -> bool:
    """Whether a tile's flip-flops can share its controls, and the inputs of their LUTs."""
    cells, controls, enable = placement.cells, 0, 0
    for place in range(0, PLACES, 2):
        site = tile * PLACES + place
        lut, flip_flop = placement.holders[site], placement.holders[site + 1]
        enable = enable if place % 4 else 0
        if flip_flop == EMPTY:
            continue
        if controls and controls != cells.tile_controls[flip_flop]:
            return False
        if enable and enable != cells.slice_controls[flip_flop]:
            return False
        controls, enable = cells.tile_controls[flip_flop], cells.slice_controls[flip_flop]
        if lut != EMPTY and (
            cells.bars_flip_flop[lut] or (cells.takes_m[lut] and cells.takes_m[flip_flop])
        ):
            return False
    return True


@unchecked
def drop(placement: Placement, firsts: Array, wanted: Array) -> bool:
    """Put clusters near the sites `wanted`, which are by cell. Returns whether all found room."""
    has_room = True
    for first in firsts:
        has_room = has_room and _drop(placement, first, wanted[first])
    return has_room


@unchecked
def _drop(placement: Placement, first: int, wanted: int) -> bool:
    cells, holders = placement.cells, placement.holders
    members = range(first, first + cells.size[first])
    for attempt in range(_ATTEMPTS):
        origin = _near(placement, wanted, min(attempt // 6, COLUMNS))
        origin += _uniform(placement, PLACES) & -cells.alignment[first]
        fits = True
        for cell in members:
            site = origin + cells.offset[cell]
            fits &= holders[site] == EMPTY and placement.kinds[site // PLACES] == cells.kind[cell]
            placement.sites[cell] = site
        if fits:
            for cell in members:
                holders[placement.sites[cell]] = cell
            for cell in members:
                fits &= _is_legal(placement, placement.sites[cell] // PLACES)
            if fits:
                return True
            for cell in members:
                holders[placement.sites[cell]] = EMPTY
    return False


@unchecked
def _gather(placement: Placement, scratch: Scratch, cell: int, shift: int, mark: int) -> int:
    """List the sites that must change places with those `shift` further on, for `cell` to move.

    They are its cluster's, and those of any cluster that is then in the way. Returns how many,
    or 0 if there is no such move.
    """
    cells, sites, marks = placement.cells, scratch.sites, scratch.marks
    places = (placement.sites[cell] + shift) % PLACES - placement.sites[cell] % PLACES
    # Only with its whole tile can a flip-flop move among those with another reset.
    count, done = PLACES if not places and not _uniform(placement, 4) else 1, 0
    for index in range(count):
        sites[index] = (placement.sites[cell] & -count) + index
        marks[sites[index]] = mark
    while done < count:
        here, there = sites[done], sites[done] + shift
        done += 1
        if there < 0 or placement.kinds[here // PLACES] != placement.kinds[there // PLACES]:
            return 0
        if marks[there] == mark or there % PLACES - here % PLACES != places:
            return 0
        for side in (0, shift):
            held = placement.holders[here + side]
            if held == EMPTY:
                continue
            if places & cells.alignment[held] - 1:
                return 0
            for member in range(cells.first[held], cells.first[held] + cells.size[held]):
                site = placement.sites[member] - side
                if site < 0 or count == len(sites):
                    return 0
                if marks[site] != mark:
                    sites[count], marks[site] = site, mark
                    count += 1
    for index in range(count):
        if marks[sites[index] + shift] == mark:
            return 0
    return count


@unchecked
def _exchange(placement: Placement, costs: Costs, sites: Array, shift: int) -> None:
    holders = placement.holders
    for here in sites:
        holders[here], holders[here + shift] = holders[here + shift], holders[here]
        for old, new in ((here + shift, here), (here, here + shift)):
            if holders[new] != EMPTY:
                placement.sites[holders[new]] = new
                costs.crowds[old // PLACES] -= costs.pins[holders[new]]
                costs.crowds[new // PLACES] += costs.pins[holders[new]]


@unchecked
def _added_cost(
    placement: Placement, costs: Costs, scratch: Scratch, sites: Array, shift: int
) -> float:
    """What the exchange would add. For several tiles, their crowding is only estimated."""
    holders, shifts, total, pins = placement.holders, scratch.shifts, 0.0, 0.0
    for here in sites:
        shifts[holders[here]], shifts[holders[here + shift]] = shift, -shift
    for here in sites:
        for old, new, sign in ((here, here + shift, 1), (here + shift, here, -1)):
            cell = holders[old]
            if cell == EMPTY:
                continue
            pins += sign * costs.pins[cell]
            denser = costs.crowds[new // PLACES] - costs.crowds[old // PLACES]
            total += 2 * costs.pins[cell] * denser
            for wire in range(costs.starts[cell], costs.starts[cell + 1]):
                other = costs.others[wire]
                far = placement.sites[other]
                tiles, ps = _span(costs, old, far)
                new_tiles, new_ps = _span(costs, new, far + shifts[other])
                total += costs.per_tile[wire] * (new_tiles - tiles)
                total += costs.per_ps[wire] * (new_ps - ps)
                late, new_late = (
                    max(ps - costs.budgets[wire], 0),
                    max(new_ps - costs.budgets[wire], 0),
                )
                total += _PER_SQUARE_PS * (new_late * new_late - late * late)
    for here in sites:
        shifts[holders[here]] = shifts[holders[here + shift]] = 0
    return total + 2 * pins * pins / (1 + len(sites) // PLACES)


@unchecked
def _span(costs: Costs, site: int, other: int) -> tuple[float, float]:
    """The length that a wire counts as, and the part of its delay that depends on its length."""
    row, other_row = np.uint8(site // PLACES // COLUMNS), np.uint8(other // PLACES // COLUMNS)
    rows = abs(site // PLACES // COLUMNS - other // PLACES // COLUMNS)
    columns = abs(site // PLACES % COLUMNS - other // PLACES % COLUMNS)
    length = abs(costs.tolls[row] - costs.tolls[other_row]) + columns
    return length, costs.ps_along[np.uint8(rows)] + costs.ps_along[np.uint8(columns)]


@unchecked
def sweep(
    placement: Placement,
    costs: Costs,
    scratch: Scratch,
    movers: Array,
    temperature: float,
    reach: int,
) -> int:
    """Try to move each of `movers` by up to `reach` tiles, and return how many moves were taken."""
    cells, taken = placement.cells, 0
    scratch.marks[:] = EMPTY
    for mark in range(len(movers)):
        cell = movers[mark]
        site = placement.sites[cell]
        # Some go further, to get past carry chains and rows of RAMs.
        centre, far = site, 1 + _uniform(placement, reach if _uniform(placement, 6) else _LEAP)
        wires = costs.starts[cell + 1] - costs.starts[cell]
        if cells.kind[cell] != _LOGIC:
            far = _BLOCK_REACH
        elif wires and not _uniform(placement, 3):
            # A cell that has strayed would take long to find its way back by short steps.
            centre = placement.sites[costs.others[costs.starts[cell] + _uniform(placement, wires)]]
        place = (site + (_uniform(placement, PLACES) & -cells.alignment[cell])) % PLACES
        shift = _near(placement, centre, far) + place - site
        sites = scratch.sites[: _gather(placement, scratch, cell, shift, mark)]
        if not len(sites):
            continue
        added = _added_cost(placement, costs, scratch, sites, shift) / temperature
        if added > 0 and (added > 12 or _uniform(placement, _FINE) > np.exp(-added) * _FINE):
            continue
        _exchange(placement, costs, sites, shift)
        is_legal = True
        for here in sites:
            is_legal = is_legal and _is_legal(placement, here // PLACES)
            is_legal = is_legal and _is_legal(placement, (here + shift) // PLACES)
        if is_legal:
            taken += 1
        else:
            _exchange(placement, costs, sites, shift)
    return taken
