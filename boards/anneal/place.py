"""From Yosys's netlist to one of nextpnr's in which every cell has its site."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np

from rlfabric.boards import read_back, static_timing, yowasp
from rlfabric.boards.anneal.cells import BESIDE_WRITE_PORT, WRITE_PORT, Netlist, read_cells
from rlfabric.boards.anneal.paths import Paths
from rlfabric.boards.anneal.schedule import STEPS, anneal
from rlfabric.boards.anneal.start import first_placement
from rlfabric.boards.board import Board
from rlfabric.boards.grid import Grid, Kind, site_of
from rlfabric.boards.retune import cells_of
from rlfabric.boards.top import NAME
from rlfabric.utils.progress import task

_PACKED, _SDF = "packed.json", "packed.sdf"


def sources() -> list[str]:
    """The placer's text, which is an input of whatever it makes."""
    modules = sorted(files(__package__).iterdir(), key=lambda module: module.name)
    return [module.read_text() for module in modules if module.name.endswith(".py")]


def place(options: list[str], board: Board, seed: int, folder: Path) -> None:
    """Replace the netlist in `folder` by a placed one. `options` make nextpnr read it."""
    packing = "--pack-only", "--write", _PACKED, "--sdf", _SDF
    yowasp.run(board.family.placer, [*options, *packing], folder=folder)
    netlist = json.loads((folder / _PACKED).read_text())
    with (folder / _SDF).open() as lines:
        delays = static_timing.read_sdf(lines)
    cells = cells_of(netlist)
    for name, bel in placed(cells, delays, Grid(board.chip.name), seed).items():
        cells[name]["attributes"]["BEL"] = bel
    read_back.prepare(netlist)
    (folder / f"{NAME}.json").write_text(json.dumps(netlist))
    for name in (_PACKED, _SDF):
        (folder / name).unlink()


def placed(netlist: Netlist, delays: static_timing.Delays, grid: Grid, seed: int) -> dict[str, str]:
    """Return the site of every cell that has none yet."""
    names, cells = read_cells(netlist)
    numbers = {name: number for number, name in enumerate(names)}
    ports = {
        name.removesuffix(BESIDE_WRITE_PORT) + WRITE_PORT: name
        for name in names
        if name.endswith(BESIDE_WRITE_PORT)
    }
    fixed = {}
    for number in np.flatnonzero(cells.kind == Kind.FIXED).tolist():
        attributes = netlist[names[number]]["attributes"]
        fixed[number] = site_of(attributes.get("BEL") or attributes["NEXTPNR_BEL"])
    numbers |= {port: numbers[beside] for port, beside in ports.items()}
    paths = Paths(delays, {name.replace("\\", ""): each for name, each in numbers.items()})
    with task("Placing", STEPS) as show:
        placement = first_placement(cells, grid.kinds, paths, fixed, seed)
        anneal(placement, paths, show)
    found = zip(names, cells.kind, placement.sites.tolist(), strict=True)
    bels = {name: grid.bel(site) for name, kind, site in found if kind != Kind.FIXED}
    return bels | {port: bels[each].removesuffix("K0") + "RAMW" for port, each in ports.items()}
