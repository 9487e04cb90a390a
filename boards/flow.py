"""Synthesis, place-and-route and packing. Each step is cached by its inputs and its tools.

A design is always routed for its board's target clock, and then retuned. So neither the clock nor
the baud rate is an input of the slow steps.
"""

import json
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import isclose
from pathlib import Path
from typing import Any

from rlfabric.boards import (
    constants,
    fit,
    placing,
    read_back,
    synthesis,
    timing,
    yowasp,
)
from rlfabric.boards.anneal import place
from rlfabric.boards.board import Board
from rlfabric.boards.grid import Grid
from rlfabric.boards.lattice import channel_sites, check_netlist
from rlfabric.boards.pll import Pll
from rlfabric.boards.retune import LAYOUT, NETLIST, retune
from rlfabric.boards.timing import TimingError
from rlfabric.boards.top import NAME, sources
from rlfabric.hdl.core.core import Core
from rlfabric.models.core.config import Config
from rlfabric.utils.cache import cached
from rlfabric.utils.errors import ToolError
from rlfabric.utils.progress import notify, task

PLACER_SEEDS = 3
LARGE_FLIP_FLOPS = 12_000  # with fewer, routing is quick
_SITES = "sites.json"
NEARLY_FULL = 0.9  # a share of the logic
_MARGIN = 0.92  # placements differ by about this much from seed to seed


@dataclass(frozen=True)
class Routed:
    """A bitstream that meets its clock. The files are in the cache."""

    bitstream: Path
    netlist: Path  # nextpnr's JSON, with this clock and baud rate
    logs: list[Path]
    sdf: Path | None  # the routed delays of a design with a lattice
    sites: list[list[str]] | None  # of a lattice's LUTs, by lane and channel
    clock_mhz: float
    fmax_mhz: float  # the fastest clock that it takes, after the PLL's jitter
    baud: int
    placer_seed: int
    resources: dict[str, int]  # lut, ff, bram and dsp
    capacity: dict[str, int]  # of the chip
    untimed: list[str]  # those of them that `fmax_mhz` does not wholly cover
    tools: dict[str, str]


def build_bitstream(
    core: Core,
    board: Board,
    *,
    clock_mhz: float | None = None,
    baud: int | None = None,
    placer_seed: int | None = None,
) -> Routed:
    """Raises `CheckError` if the design does not fit, or misses the clock that is asked for.

    With no clock given it takes the fastest that closes, and with no baud rate the highest.
    With no placer seed it tries the first few, until one closes.
    """
    board.check(clock_mhz, baud)
    synthesised = _synthesise(sources(core, board), board)
    cells = _read(synthesised / "packed.json")["utilization"]
    fit.check_cells(cells, board)
    needed = board.slowest_mhz if clock_mhz is None else board.pll(clock_mhz).mhz
    limit = timing.cell_limit(synthesised / f"{NAME}.json", cells, board, needed)
    seeds = range(1, PLACER_SEEDS + 1) if placer_seed is None else [placer_seed]
    is_quick = not (core.config.lattice or _is_large(synthesised, board))
    sought = board.family.sought_mhz if clock_mhz is None and is_quick else ()
    aims = [needed, *(mhz for mhz in sought if mhz <= limit)]
    fmax, seed, routed = _close(synthesised, board, core.config, aims, seeds)
    if (fmax := min(fmax, limit)) < needed:
        advice = f"try --clock {int(fmax)}, or see" if int(fmax) >= board.slowest_mhz else "see"
        raise TimingError(
            f"the design misses timing on {board.name}: it reaches {fmax:.1f} MHz and its clock is "
            f"{needed:g} MHz; {advice} {routed / placing.LOG}",
            fmax,
        )

    used = fit.resources(_read(routed / "report.json")["utilization"], board)
    untimed = {kind: mhz for kind, mhz in board.chip.untimed.items() if used[kind]}
    pll = board.pll(clock_mhz) if clock_mhz else board.pll_within(min([fmax, *untimed.values()]))
    for kind, mhz in untimed.items():
        if pll.mhz > mhz:
            notify(f"No delays are known for the {kind} cells, which may fail above {mhz:g} MHz")
    baud = board.baud(pll.mhz, baud)
    packed, lattice = _pack(routed, board, pll, baud), core.config.lattice
    return Routed(
        bitstream=packed / (NAME + board.family.bitstream_suffix),
        netlist=packed / NETLIST,
        logs=[synthesised / "yosys.log", routed / placing.LOG, routed / "report.json"],
        sdf=routed / placing.SDF if lattice else None,
        sites=_read(routed / _SITES) if lattice else None,
        clock_mhz=pll.mhz,
        fmax_mhz=fmax,
        baud=baud,
        placer_seed=seed,
        resources=used | {"ff": _flip_flops(synthesised, board)},
        capacity=fit.capacity(cells, board),
        untimed=list(untimed),
        tools={tool: yowasp.version(tool) for tool in ("yosys", board.family.placer)},
    )


@dataclass(frozen=True)
class Packed:
    resources: dict[str, int]
    capacity: dict[str, int]
    utilization: dict[str, dict[str, int]] = field(default_factory=dict)  # by nextpnr's cells
    cells: dict[str, int] = field(default_factory=dict)  # by Yosys's


def measure(files: dict[str, str], board: Board) -> Packed:
    """What a top's `sources` take before placement, whether they fit or not."""
    synthesised = _synthesise(files, board)
    cells = _read(synthesised / "packed.json")["utilization"]
    used = fit.resources(cells, board) | {"ff": _flip_flops(synthesised, board)}
    return Packed(
        used, fit.capacity(cells, board), cells, _read(synthesised / synthesis.CELL_COUNTS)
    )


def synthesised_netlist(core: Core, board: Board, *, stand_in: bool = False) -> Path:
    """Yosys's JSON of the board top, set for `board.pll()` and `board.baud` of that clock.

    `stand_in` is as for `sources`.
    """
    return _synthesise(sources(core, board, stand_in=stand_in), board) / f"{NAME}.json"


def _close(
    synthesised: Path, board: Board, config: Config, aims: Sequence[float], seeds: Iterable[int]
) -> tuple[float, int, Path]:
    """The best route's Fmax, seed and folder. Seeds are tried while it just misses an aim."""
    tried = []
    for seed in seeds:
        routed = _route(synthesised, board, config, seed)
        achieved = achieved_mhz(_read(routed / "report.json"), board.pll().mhz)
        fmax = timing.path_limit(routed, achieved, board)
        tried.append((fmax, seed, routed))
        near = [mhz for mhz in aims if _MARGIN * mhz <= max(tried)[0] < mhz]
        if not near:
            break
        notify(f"Placer seed {seed} reached {fmax:.1f} MHz, short of {min(near):g} MHz")
    return max(tried)


def achieved_mhz(report: dict[str, Any], clock_mhz: float) -> float:
    """The Fmax of the one clock. nextpnr lets an unconstrained clock pass against 12 MHz."""
    clocks = report["fmax"].values()
    if not clocks or not all(isclose(c["constraint"], clock_mhz, rel_tol=5e-3) for c in clocks):
        raise ToolError(f"nextpnr did not time the design at {clock_mhz:g} MHz: {report['fmax']}")
    return float(min(clock["achieved"] for clock in clocks))


def _synthesise(files: dict[str, str], board: Board) -> Path:
    placer = board.family.placer
    packing = [*_placer_inputs(board), "--pack-only", "--report", "packed.json"]

    def make(folder: Path) -> None:
        yowasp.prepare(placer)
        for name, text in files.items():
            (folder / name).write_text(text)
        with task(f"Synthesising for {board.name}"):
            synthesis.synthesise(NAME, board.chip, folder)
            yowasp.run(placer, packing, folder=folder)

    recipe = synthesis.recipe(NAME, board.chip)
    return cached("synthesis", [*files.values(), *recipe, *packing, yowasp.version(placer)], make)


def _placer_inputs(board: Board) -> list[str]:
    family = board.family
    pins = [part.format(f"{NAME}.{family.constraints}") for part in family.constraints_option]
    clock = [] if family.derives_clock else ["--freq", f"{board.pll().mhz:g}"]
    return [*board.placer_options, "-q", "--json", f"{NAME}.json", *pins, *clock]


def route_options(
    board: Board, config: Config, seed: int, *, nearly_full: bool, large: bool
) -> list[str]:
    """nextpnr's command line."""
    family = board.family
    options = [*_placer_inputs(board), "--seed", str(seed), "-l", placing.LOG]
    # A miss is read from the report, which nextpnr would not write if it stopped at one.
    options += ["--timing-allow-fail", "--report", "report.json", "--write", NETLIST]
    if family.layout_option:
        options += [family.layout_option, LAYOUT]
    if nearly_full:
        # The placer would otherwise search for hours. With more room, this gives up too soon.
        options += ["--placer-heap-cell-placement-timeout", "500"]
    options += family.placer_choice
    if large:
        options += family.large_options
    if config.lattice:
        options += ["--ignore-loops"]
    if config.lattice or board.chip.is_retimed:
        options += ["--sdf", placing.SDF]
    return options


def is_annealed(board: Board, config: Config) -> bool:
    """A lattice's loops have no longest path, so nextpnr places it."""
    return board.family.is_annealed and not config.lattice


def _route(synthesised: Path, board: Board, config: Config, seed: int) -> Path:
    family = board.family
    inputs = f"{NAME}.json", f"{NAME}.{family.constraints}"
    utilization = _read(synthesised / "packed.json")["utilization"]
    if is_annealed(board, config):
        try:
            placed = _place(synthesised, board, seed)
        except ToolError as error:
            if placing.NO_ROOM not in str(error):
                raise
            notify("The placer found no room, so another one tries")  # which packs more tightly
        else:
            return _route_placed(placed, board, seed, local=constants.are_many(utilization))
    cells = utilization[family.cells["lut"]]
    nearly_full = cells["used"] > NEARLY_FULL * cells["available"]
    large = _is_large(synthesised, board)
    options = route_options(board, config, seed, nearly_full=nearly_full, large=large)

    def make(folder: Path) -> None:
        for name in inputs:
            shutil.copy(synthesised / name, folder)
        with task(f"Placing and routing for {board.name}"):
            try:
                placing.place_and_route(options, board, folder)
            except ToolError as error:
                if placing.NO_ROOM in str(error):
                    raise fit.too_full(utilization, board) from None
                raise
        if config.lattice:
            routed = _read(folder / NETLIST)
            check_netlist(routed, config.lattice, family.lut, config.lanes)
            sites = channel_sites(routed, config.lattice, config.lanes)
            (folder / _SITES).write_text(json.dumps(sites))
        for name in inputs:
            (folder / name).unlink()

    return cached("routes", [synthesised.name, *options], make)


def _place(synthesised: Path, board: Board, seed: int) -> Path:
    def make(folder: Path) -> None:
        for suffix in ("json", board.family.constraints):
            shutil.copy(synthesised / f"{NAME}.{suffix}", folder)
        place.place(_placer_inputs(board), board, seed, folder)

    return cached("placements", [synthesised.name, str(seed), *place.sources()], make)


def _route_placed(placed: Path, board: Board, seed: int, *, local: bool) -> Path:
    """With `local`, each constant is made near its loads."""
    options, text = placed_options(board, seed), (placed / f"{NAME}.json").read_bytes()
    if local:
        constants.localise(netlist := json.loads(text), Grid(board.chip.name))
        text = json.dumps(netlist).encode()
        del netlist  # gigabytes, and the router needs as many

    def make(folder: Path) -> None:
        (folder / f"{NAME}.json").write_bytes(text)
        with task(f"Routing for {board.name}"):
            placing.route(options, board, folder)
            read_back.correct_fmax(folder)
        (folder / f"{NAME}.json").unlink()

    return cached("routes", [text, *options], make)


def placed_options(board: Board, seed: int) -> list[str]:
    """nextpnr's command line for a netlist that is placed. Its placer only checks the sites."""
    options = [*board.placer_options, "-q", "--json", f"{NAME}.json", "--no-pack"]
    options += ["--freq", f"{board.pll().mhz:g}", "--seed", str(seed), "-l", placing.LOG]
    options += ["--timing-allow-fail", "--report", "report.json", "--write", NETLIST]
    # The quicker router winds a tenth of such a placement's paths far past their estimates.
    return [*options, "--textcfg", LAYOUT, "--sdf", placing.SDF, "--router", "router1"]


def _is_large(synthesised: Path, board: Board) -> bool:
    return bool(board.family.large_options) and _flip_flops(synthesised, board) >= LARGE_FLIP_FLOPS


def _pack(routed: Path, board: Board, pll: Pll, baud: int) -> Path:
    packer, *options = board.family.packer
    bitstream = NAME + board.family.bitstream_suffix

    def make(folder: Path) -> None:
        with task(f"Packing for {pll.mhz:g} MHz and {baud:,} baud"):
            layout = retune(routed, folder, board, pll, baud).name
            arguments = [option.format(layout=layout, bitstream=bitstream) for option in options]
            yowasp.run(packer, arguments, folder=folder)

    inputs = [routed.name, repr(pll), str(baud), *board.family.packer, yowasp.version(packer)]
    return cached("bitstreams", inputs, make)


def _flip_flops(synthesised: Path, board: Board) -> int:
    cells: dict[str, int] = _read(synthesised / synthesis.CELL_COUNTS)
    return sum(n for cell, n in cells.items() if cell.startswith(board.family.flip_flop_prefix))


def _read(path: Path) -> Any:
    return json.loads(path.read_text())
