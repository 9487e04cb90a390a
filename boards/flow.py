"""Synthesis, place-and-route and packing. Each step is cached by its inputs and its tools."""

import json
import shutil
from dataclasses import dataclass
from math import isclose
from pathlib import Path
from typing import Any

from rlfabric.boards import fit, yowasp
from rlfabric.boards.catalogue import Board
from rlfabric.boards.lattice import check_netlist
from rlfabric.boards.pll import Pll
from rlfabric.boards.top import NAME, sources
from rlfabric.ground.cache import cached
from rlfabric.ground.errors import CheckError, ToolError
from rlfabric.ground.progress import notify, task
from rlfabric.hdl.core import Core
from rlfabric.models.config import Config

PLACER_SEEDS = 3
LARGE_FLIP_FLOPS = 12_000  # of a lattice. Elsewhere the default placer gives a faster clock
SDF = "delays.sdf"
_NEARLY_FULL = 0.9
_RETRY_MARGINS = 0.97, 0.9
_MARGIN = 0.92  # placements differ by about this much from seed to seed


class TimingError(CheckError):
    def __init__(self, message: str, fmax_mhz: float) -> None:
        super().__init__(message, {"fmax_mhz": fmax_mhz})
        self.fmax_mhz = fmax_mhz


@dataclass(frozen=True)
class Routed:
    """A bitstream that meets its clock. The files are in the cache."""

    bitstream: Path
    logs: list[Path]
    sdf: Path | None  # the routed delays of a design with a lattice
    clock_mhz: float
    fmax_mhz: float
    placer_seed: int
    resources: dict[str, int]  # lut, ff, bram and dsp
    tools: dict[str, str]


def build_bitstream(core: Core, board: Board, *, clock_mhz: float | None = None) -> Routed:
    """Raises `CheckError` if the design does not fit, or misses the clock that is asked for.

    With no clock given, one that misses the board's default is built again for a slower one.
    """
    pll = board.pll(clock_mhz)
    for margin in _RETRY_MARGINS if clock_mhz is None else ():
        try:
            return _build(core, board, pll)
        except TimingError as miss:
            missed, pll = pll, board.pll(max(margin * miss.fmax_mhz, board.slowest_mhz))
            notify(f"It misses {missed.mhz:g} MHz, so it is built for {pll.mhz:g} MHz")
    return _build(core, board, pll)


def _build(core: Core, board: Board, pll: Pll) -> Routed:
    family = board.family
    synthesised = _synthesise(sources(core, board, pll), board)
    fit.check_cells(_read(synthesised / "packed.json")["utilization"], board)

    best = 0.0
    for seed in range(1, PLACER_SEEDS + 1):
        routed = _route(synthesised, board, core.config, seed)
        report = _read(routed / "report.json")
        fmax = achieved_mhz(report, pll.mhz)
        best = max(best, fmax)
        if fmax >= pll.mhz:
            used = {key: report["utilization"][cell]["used"] for key, cell in family.cells.items()}
            return Routed(
                bitstream=_pack(routed, board),
                logs=[synthesised / "yosys.log", routed / "nextpnr.log", routed / "report.json"],
                sdf=routed / SDF if core.config.lattice else None,
                clock_mhz=pll.mhz,
                fmax_mhz=fmax,
                placer_seed=seed,
                resources=used | {"ff": _flip_flops(synthesised, board)},
                tools={tool: yowasp.version(tool) for tool in ("yosys", family.placer)},
            )
        notify(f"Placer seed {seed} reached {fmax:.1f} MHz, short of {pll.mhz:g} MHz")
        if best < _MARGIN * pll.mhz:
            break
    raise TimingError(
        f"the design misses timing on {board.name}: it reaches {best:.1f} MHz and its clock is "
        f"{pll.mhz:g} MHz; try --clock {int(_MARGIN * best)}, or see {routed / 'nextpnr.log'}",
        best,
    )


def achieved_mhz(report: dict[str, Any], clock_mhz: float) -> float:
    """The Fmax of the one clock. nextpnr lets an unconstrained clock pass against 12 MHz."""
    clocks = report["fmax"].values()
    if not clocks or not all(isclose(c["constraint"], clock_mhz, rel_tol=5e-3) for c in clocks):
        raise ToolError(f"nextpnr did not time the design at {clock_mhz:g} MHz: {report['fmax']}")
    return float(min(clock["achieved"] for clock in clocks))


def _synthesise(files: dict[str, str], board: Board) -> Path:
    placer = board.family.placer
    script = [
        # With this warning Yosys has dropped a multiplier, and would still exit with 0.
        'logger -werror "Driver-driver conflict"',
        f"read_rtlil {NAME}.il",
        f"{board.family.synthesis} -top {NAME}",
        "tee -q -o cells.json stat -json",
        f"write_json {NAME}.json",
    ]
    files = files | {f"{NAME}.ys": "\n".join(script) + "\n"}
    packing = [*_placer_inputs(board), "--pack-only", "--report", "packed.json"]

    def make(folder: Path) -> None:
        yowasp.prepare("yosys")
        yowasp.prepare(placer)
        for name, text in files.items():
            (folder / name).write_text(text)
        with task(f"Synthesising for {board.name}"):
            yowasp.run("yosys", ["-q", "-l", "yosys.log", f"{NAME}.ys"], folder=folder)
            yowasp.run(placer, packing, folder=folder)

    versions = [yowasp.version("yosys"), yowasp.version(placer)]
    return cached("synthesis", [*files.values(), *packing, *versions], make)


def _placer_inputs(board: Board) -> list[str]:
    suffix = board.family.constraints
    return [
        *board.placer_options,
        "-q",
        "--json",
        f"{NAME}.json",
        f"--{suffix}",
        f"{NAME}.{suffix}",
    ]


def _route(synthesised: Path, board: Board, config: Config, seed: int) -> Path:
    inputs = f"{NAME}.json", f"{NAME}.{board.family.constraints}"
    options = [*_placer_inputs(board), "--seed", str(seed), "-l", "nextpnr.log"]
    # A miss is read from the report, which nextpnr would not write if it stopped at one.
    options += ["--timing-allow-fail", "--report", "report.json"]
    options += [board.family.layout_option, "layout.txt"]
    utilization = _read(synthesised / "packed.json")["utilization"]
    cells = utilization[board.family.cells["lut"]]
    if cells["used"] > _NEARLY_FULL * cells["available"]:
        # The placer would otherwise search for hours. With more room, this gives up too soon.
        options += ["--placer-heap-cell-placement-timeout", "500"]
    if config.lattice and _flip_flops(synthesised, board) >= LARGE_FLIP_FLOPS:
        options += board.family.large_options
    if config.lattice:
        options += ["--ignore-loops", "--write", "routed.json", "--sdf", SDF]

    def make(folder: Path) -> None:
        for name in inputs:
            shutil.copy(synthesised / name, folder)
        with task(f"Placing and routing for {board.name}"):
            try:
                yowasp.run(board.family.placer, options, folder=folder)
            except ToolError as error:
                if "legal placement" in str(error):
                    raise fit.too_full(utilization, board) from None
                raise
        if config.lattice:
            netlist = folder / "routed.json"
            check_netlist(_read(netlist), config.lattice, board.family.lut, config.lanes)
            netlist.unlink()
        for name in inputs:
            (folder / name).unlink()

    return cached("routes", [synthesised.name, *options], make)


def _pack(routed: Path, board: Board) -> Path:
    packer, *options = board.family.packer
    name = NAME + board.family.bitstream_suffix

    def make(folder: Path) -> None:
        layout = Path(shutil.copy(routed / "layout.txt", folder))
        yowasp.run(packer, [*options, layout.name, name], folder=folder)
        layout.unlink()

    return cached("bitstreams", [routed.name, *board.family.packer], make) / name


def _flip_flops(synthesised: Path, board: Board) -> int:
    cells: dict[str, int] = _read(synthesised / "cells.json")["design"]["num_cells_by_type"]
    return sum(n for cell, n in cells.items() if cell.startswith(board.family.flip_flop_prefix))


def _read(path: Path) -> Any:
    return json.loads(path.read_text())
