"""Keeping a design within its board's core supply, by its clock, its lanes or its channels."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import TypeVar

from rlfabric.boards.board import Board
from rlfabric.estimates.demand import Demand, Size
from rlfabric.hdl.host.uart import TICKS_PER_BIT
from rlfabric.utils.errors import CheckError

# Of the placer's target: the clock that a large design is taken to reach, until it is routed.
# Lanes chosen for too low a clock lose little, and those chosen for too high a one lose much.
_USUAL_SHARE = 2 / 3
Number = TypeVar("Number", int, float)


class SupplyError(CheckError):
    """The design needs more power than its board's core supply gives."""


def fastest_mhz(demand: Demand, size: Size, limit: float) -> float | None:
    """The fastest of the PLL's clocks up to `limit` that is within the supply, if any is."""
    clocks = sorted({pll.mhz for pll in demand.board.pll_settings if pll.mhz <= limit})
    return _last(clocks, lambda mhz: _allows(demand, size, mhz))


def best_lanes(demand: Demand, clock_mhz: float | None) -> int:
    """Up to the design's own, the lanes that give the most updates a second."""
    board, most = demand.board, demand.size.lanes
    limit = clock_mhz or _usual_mhz(board)
    # Power goes with lanes times clock, so more lanes at a lower clock lose nothing. But a lattice
    # takes its power at any clock.
    needed = limit if clock_mhz or demand.size.channels else board.slowest_mhz
    if _allows(demand, demand.size, needed):
        return most

    def rate(lanes: int) -> float:
        mhz = fastest_mhz(demand, demand.with_lanes(lanes), limit) or 0
        return lanes * mhz if mhz >= (clock_mhz or 0) else 0

    return max(range(min(demand.design.config.fewest_datapaths, most), most + 1), key=rate)


def check_supply(demand: Demand, size: Size, asked: float | None, baud: int | None) -> None:
    """Refuse a size at the clock that is `asked` for, or else at any clock that can give `baud`."""
    board = demand.board
    least = min(
        pll.mhz for pll in board.pll_settings if pll.mhz * 1e6 >= (baud or 0) * TICKS_PER_BIT
    )
    mhz = board.pll(asked).mhz if asked else least
    if _allows(demand, size, mhz):
        return
    watts = demand.watts(size, mhz)
    would_do: dict[str, float] = {}
    if (clock := fastest_mhz(demand, size, mhz)) and clock >= least:
        would_do["clock_mhz"] = clock
    # With no clock asked for, name a size that keeps its speed, if there is one.
    for at in [mhz] if asked else [max(_usual_mhz(board), mhz), mhz]:
        if smaller := _smaller(demand, at):
            would_do |= smaller
            break
    options = [
        f"--clock {value:g}" if key == "clock_mhz" else f"--set {key}={value}"
        for key, value in would_do.items()
    ]
    stronger = "a stronger supply, given as `core_supply_w` in a board file"
    lattice = f", of which {demand.lattice_watts(size):.3g} W is its lattice's at any clock"
    raise SupplyError(
        f"the design needs {watts:.3g} W (estimated) {'at' if asked else 'even at'} {mhz:g} MHz"
        f"{lattice if size.channels else ''}, and the core supply of {board.name} gives "
        f"{board.core_supply_w:g} W; use "
        + ", or ".join([*(options or ["a smaller design"]), stronger]),
        {"core_power_w": watts, "core_supply_w": board.core_supply_w, "would_do": would_do},
    )


def _smaller(demand: Demand, mhz: float) -> dict[str, float]:
    """The most lanes and the most channels that would each do, by spec key."""
    design, size = demand.design, demand.size
    lanes = range(design.config.fewest_datapaths, size.lanes)
    found = {"hardware.lanes": _last(lanes, lambda n: _allows(demand, demand.with_lanes(n), mhz))}
    if (lattice := design.config.lattice) and design.with_channels(size.channels):
        tile = min(lattice.tile_nodes, size.channels)
        counts = [*range(2, tile), *range(tile, size.channels, tile)]
        found["lattice.channels"] = _last(
            counts, lambda n: _allows(demand, demand.with_channels(n), mhz)
        )
    return {key: count for key, count in found.items() if count}


def _allows(demand: Demand, size: Size, mhz: float) -> bool:
    return demand.board.core_supply_w is None or demand.board.supplies(demand.watts(size, mhz))


def _usual_mhz(board: Board) -> float:
    return board.pll(_USUAL_SHARE * board.chip.target_mhz).mhz


def _last(values: Sequence[Number], allowed: Callable[[Number], bool]) -> Number | None:
    count = bisect_left(values, True, key=lambda value: not allowed(value))
    return values[count - 1] if count else None
