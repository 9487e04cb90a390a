"""What toggles in a built design, and how often."""

import json
from dataclasses import asdict, dataclass, replace
from itertools import accumulate, chain
from pathlib import Path

import numpy as np

from rlfabric.boards.board import Board
from rlfabric.boards.lattice import routed_delays
from rlfabric.boards.power.cells import accesses_by_kind, outputs_by_kind
from rlfabric.boards.power.netlists import read_netlist, synthesised_core
from rlfabric.design import Design
from rlfabric.estimates.pace import pace_of
from rlfabric.estimates.workload import count_stretch
from rlfabric.hdl.entropy.network import SYNCHRONISER_STAGES
from rlfabric.models.entropy.config import LatticeConfig
from rlfabric.models.entropy.examination import MISMATCH_PS
from rlfabric.models.entropy.timing import edges_of
from rlfabric.utils.cache import cached
from rlfabric.utils.errors import CheckError
from rlfabric.utils.progress import task

MAX_FLIP_FLOPS = 30_000  # Verilator had not compiled a netlist with 50,000 in five minutes
MAX_CHANNELS = 1024  # of a lattice alone that is simulated whole
_METHOD = "2"  # raise it whenever the counts change, since they are cached
_SETTLING_PS, _UNTIL_PS = 100_000, 300_000


@dataclass(frozen=True)
class Activity:
    """The counts are by kind of cell, and for one update."""

    toggles: dict[str, float]
    accesses: dict[str, float]
    workload: dict[str, int | str]
    updates_per_clock: float  # of one datapath. Those that pause for each other take no more

    @property
    def events(self) -> dict[str, float]:
        """Of one lane in a clock cycle, by coefficient."""
        toggles = {f"{kind}_toggle_pj": count for kind, count in self.toggles.items()}
        accesses = {f"{kind}_access_pj": count for kind, count in self.accesses.items()}
        return {name: n * self.updates_per_clock for name, n in (toggles | accesses).items()}

    def with_more_channels(self, channels: int) -> "Activity":
        """A lattice's tests and capture see one word at a time, so a channel adds its samplers."""
        samplers = channels * SYNCHRONISER_STAGES / 2  # each holds a random bit
        return replace(self, toggles=self.toggles | {"ff": self.toggles["ff"] + samplers})


def _sample(design: Design) -> Design:
    """What is simulated in its place: one lane, and only part of a large lattice."""
    lane = design.one_lane()
    return (_channels(lane) > MAX_CHANNELS and lane.with_channels(MAX_CHANNELS)) or lane


def check_countable(design: Design, flip_flops: float) -> None:
    """`flip_flops` are those of the whole design."""
    whole = _channels(_sample(design)) == _channels(design)
    if whole and (each := flip_flops // design.config.datapaths) > MAX_FLIP_FLOPS:
        raise CheckError(
            f"a lane has {each:,.0f} flip-flops, and toggles are counted in up to "
            f"{MAX_FLIP_FLOPS:,}"
        )


def activity_of(design: Design, board: Board) -> Activity:
    sample = _sample(design)
    return _counted(sample, board).with_more_channels(_channels(design) - _channels(sample))


def _channels(design: Design) -> int:
    return design.config.lattice.channels if design.config.lattice else 0


def _counted(design: Design, board: Board) -> Activity:
    core = design.core(physical=True)
    path = synthesised_core(core, board)

    def make(folder: Path) -> None:
        netlist = read_netlist(path, board)
        cells = netlist.cells.values()
        outputs, ports = outputs_by_kind(cells), accesses_by_kind(cells)
        groups = [*outputs.values(), *ports.values()]
        stretch = count_stretch(design, core, netlist.verilog_with_own_ports, list(chain(*groups)))
        counts, ends = stretch.counts, list(accumulate(map(len, groups)))
        toggles, high = (
            [int(part.sum()) / stretch.updates for part in np.split(each, ends[:-1])]
            for each in (counts.toggles, counts.high)
        )
        activity = Activity(
            toggles=dict(zip(outputs, toggles, strict=False)),
            accesses=dict(zip(ports, high[len(outputs) :], strict=True)),
            workload=stretch.workload,
            updates_per_clock=pace_of(design, core.interval)["updates_per_clock"],
        )
        (folder / "activity.json").write_text(json.dumps(asdict(activity)))

    inputs = [_METHOD, path.parent.name, design.config.start_sha256, design.folder_name]
    return Activity(**json.loads((cached("activity", inputs, make) / "activity.json").read_text()))


def lattice_toggles_per_second(lattice: LatticeConfig, sdf: Path, board: Board) -> float:
    """Of all the nodes of one lane's lattice, from its timing simulator with the routed delays."""

    def make(folder: Path) -> None:
        delays = routed_delays(sdf, lattice, board.family.lut)
        delays = delays.varied(np.random.default_rng(0), mismatch_ps=MISMATCH_PS, skew_ps=0)
        edges = 0
        with task("Counting the lattice's toggles", lattice.tiles) as show:
            for number in range(lattice.tiles):
                found = edges_of(lattice.tile, delays, number, _UNTIL_PS)
                edges += sum(time > _SETTLING_PS for time, _ in found)
                show(number)
        (folder / "rate.json").write_text(json.dumps(edges * 1e12 / (_UNTIL_PS - _SETTLING_PS)))

    folder = cached("activity", [_METHOD, "routed lattice", sdf.parent.name], make)
    return float(json.loads((folder / "rate.json").read_text()))
