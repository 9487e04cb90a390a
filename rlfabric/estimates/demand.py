"""What a design asks of the core supply at each clock, and would with fewer lanes or channels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from rlfabric.boards import flow
from rlfabric.boards.board import Board
from rlfabric.boards.power import bounds
from rlfabric.boards.power.coefficients import Coefficients
from rlfabric.boards.power.model import LATTICE, event_loads
from rlfabric.boards.top import sources
from rlfabric.design import Design
from rlfabric.estimates.activity import (
    Activity,
    activity_of,
    check_countable,
    lattice_toggles_per_second,
)
from rlfabric.hdl.entropy.network import SYNCHRONISER_STAGES
from rlfabric.utils.errors import NetlistError, RlfabricError
from rlfabric.utils.progress import notify

# For a size that has not been synthesised or simulated: more cells, and more dynamic power.
_CELL_MARGIN, _POWER_MARGIN = 1.1, 1.02


@dataclass(frozen=True)
class Size:
    lanes: int
    channels: int  # of each lane's lattice
    flip_flops: float
    most_events: Mapping[str, float]  # that its cells could have in a clock cycle
    margin: float = 1  # on its dynamic power
    sdf: Path | None = None  # of its lattice, once that is routed


class Demand:
    """Of `design`, whose `cells` are by Yosys's types. Toggles are counted only if they must be."""

    def __init__(
        self,
        design: Design,
        cells: Mapping[str, int],
        flip_flops: int,
        board: Board,
        coefficients: Coefficients,
    ) -> None:
        self.design, self.board, self._lattice = design, board, design.config.lattice
        self._coefficients = coefficients.of(board.device)
        channels = self._lattice.channels if self._lattice else 0
        self.size = Size(design.config.datapaths, channels, flip_flops, bounds.most_events(cells))

    def watts(self, size: Size, mhz: float) -> float:
        """The bound from its cells if that is within the supply, or if there is no estimate."""
        bound = self._watts(size, mhz, size.most_events, self._most_toggles(size))
        if self.board.supplies(bound):
            return bound
        events = size.most_events
        if self._activity:
            lane = self._activity.with_more_channels(size.channels - self.size.channels).events
            events = {name: count * size.lanes for name, count in lane.items()}
        return self._watts(size, mhz, events, self._toggles(size))

    def lattice_watts(self, size: Size) -> float:
        return self._watts(size, 0, {}, self._toggles(size)) - self._watts(size, 0, {}, 0)

    def with_lanes(self, lanes: int) -> Size:
        """No more than the design has. Its flip-flops lie between one lane's and its own."""
        if lanes == self.size.lanes:
            return self.size
        share = min((lanes - 1) / (self.size.lanes - 1) * _CELL_MARGIN, 1)
        one = self._one_lane
        flip_flops = one.resources["ff"] + share * (self.size.flip_flops - one.resources["ff"])
        most = {name: count * lanes for name, count in bounds.most_events(one.cells).items()}
        return Size(lanes, self.size.channels, flip_flops, most, _POWER_MARGIN)

    def with_channels(self, channels: int) -> Size:
        """No more than the design has. Only the samplers' flip-flops are counted on to go."""
        samplers = (self.size.channels - channels) * self.size.lanes * SYNCHRONISER_STAGES
        flip_flops = self.size.flip_flops - samplers
        return replace(self.size, channels=channels, flip_flops=flip_flops, margin=_POWER_MARGIN)

    def _watts(self, size: Size, mhz: float, events: Mapping[str, float], toggles: float) -> float:
        """`events` are those of a clock cycle, and `toggles` the lattices' in a second."""
        hz = mhz * 1e6 * size.margin
        rates = {name: count * hz for name, count in events.items()} | {LATTICE: toggles}
        loads = event_loads(hz, size.flip_flops, rates)
        return sum(load * self._coefficients[name].value for name, load in loads.items()) / 1e3

    def _most_toggles(self, size: Size) -> float:
        if not self._lattice:
            return 0
        lattice = replace(self._lattice, channels=size.channels)
        nodes = size.lanes * lattice.tiles * lattice.tile.nodes
        return nodes * bounds.most_node_toggles_per_second(self.board)

    def _toggles(self, size: Size) -> float:
        """A route never lowers them, or a build could choose a clock that `--clock` is refused."""
        expected = self._most_toggles(size) * bounds.TOGGLES_PER_LUT_DELAY
        if not (self._lattice and size.sdf):
            return expected
        return max(
            expected, lattice_toggles_per_second(self._lattice, size.sdf, self.board) * size.lanes
        )

    @cached_property
    def _one_lane(self) -> flow.Packed:
        core = self.design.one_lane().core(physical=True)
        return flow.measure(sources(core, self.board), self.board)

    @cached_property
    def _activity(self) -> Activity | None:
        try:
            check_countable(self.design, self.size.flip_flops)
            return activity_of(self.design, self.board)
        except NetlistError:
            raise
        except RlfabricError as error:
            notify(f"The supply must allow for every cell to toggle in every cycle, since {error}")
            return None
