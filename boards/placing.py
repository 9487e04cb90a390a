"""Running nextpnr to the end, though its static placer and its router may never finish.

That placer spreads cells until few overlap, and has no limit on its iterations. The RAMs of one
large memory share their wires, and can stay on top of each other for ever.
"""

import json
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rlfabric.boards import yowasp
from rlfabric.boards.board import Board
from rlfabric.boards.grid import Grid
from rlfabric.boards.top import NAME
from rlfabric.utils.errors import ToolError
from rlfabric.utils.progress import notify

LOG, SDF = "nextpnr.log", "delays.sdf"
NO_ROOM = "legal placement"  # in the error of a placer that has given up
PATIENCE = 500  # iterations with no gain. A whole placement takes about as many
_JAMMED_WIRES, _JAMMED_ROUNDS = 1000, 5  # with so many, a route that will end gains in each round
_JAMMED_LINES = 50  # of router1, which logs one for every thousand arcs


class StalledError(ToolError):
    pass


def place_and_route(options: Sequence[str], board: Board, folder: Path) -> None:
    """The netlist is in `folder`, and `options` must write `LOG` there."""
    netlist, log = folder / f"{NAME}.json", folder / LOG

    def watch() -> None:
        text = _logged(folder)
        if has_stalled(text):
            raise StalledError(
                "nextpnr's placer cannot spread the cells; try another --placer-seed"
            )
        _check_router(text)

    try:
        yowasp.run(board.family.placer, options, folder=folder, watch=watch)
    except StalledError:
        notify("The placer has stalled, and starts again with the largest memory fixed")
        log.unlink()
        design = json.loads(netlist.read_text())
        cells = design["modules"][NAME]["cells"]
        sites = [bel for bel in Grid(board.chip.name).blocks.values() if "EBR" in bel]
        for name, site in largest_memory(cells, sites).items():
            cells[name]["attributes"]["BEL"] = site
        netlist.write_text(json.dumps(design))
        yowasp.run(board.family.placer, options, folder=folder, watch=watch)
    except ToolError as error:
        if NO_ROOM not in str(error) or not board.family.crowded_options:
            raise
        notify("The placer found no room, so another one tries")
        log.unlink()
        _place_crowded([*options, *board.family.crowded_options], board, folder)


def route(options: Sequence[str], board: Board, folder: Path) -> None:
    """The same for a netlist that is placed."""

    def watch() -> None:
        _check_router(_logged(folder))

    yowasp.run(board.family.placer, options, folder=folder, watch=watch)


def largest_memory(cells: Mapping[str, Any], sites: Sequence[str]) -> dict[str, str]:
    """The free sites nearest the chip's middle, for the memory with the most RAMs not yet fixed."""
    memories: dict[str, list[str]] = {}
    for name, cell in cells.items():
        if cell["type"] == "DP16KD" and "BEL" not in cell["attributes"]:
            memories.setdefault(re.sub(r"(\.\d+)+$", "", name), []).append(name)
    places = {site: complex(*map(int, re.findall(r"[XY](\d+)", site))) for site in sites}
    middle = sum(places.values()) / len(places)
    taken = {cell["attributes"].get("BEL") for cell in cells.values()}
    free = sorted((s for s in sites if s not in taken), key=lambda s: abs(places[s] - middle))
    largest: list[str] = max(memories.values(), key=len, default=[])
    return dict(zip(largest, free, strict=False))


def _logged(folder: Path) -> str:
    log = folder / LOG
    return log.read_text("utf-8", "replace") if log.exists() else ""


def _check_router(log: str) -> None:
    if is_jammed(log):
        raise ToolError(
            "the design is too congested for nextpnr to route; "
            "lower hardware.multipliers or hardware.lanes"
        )


def _place_crowded(options: Sequence[str], board: Board, folder: Path) -> None:
    """Where there is no room, the static placer legalises for ever, and logs nothing meanwhile.

    Legalising is otherwise brief, so it gets twice as long as everything before it.
    """
    start, spread = time.monotonic(), 0.0

    def watch() -> None:
        nonlocal spread
        text = _logged(folder)
        spent = time.monotonic() - start
        if not (spread and re.search(r"Strict legalising .*\n$", text[-100:])):
            spread = spent
        if spent > 3 * spread or has_stalled(text):
            raise ToolError(f"nextpnr found no {NO_ROOM}")

    yowasp.run(board.family.placer, options, folder=folder, watch=watch)


def has_stalled(log: str) -> bool:
    """Each iteration logs the overlap of every kind of cell, and the worst holds the placer up."""
    lines = re.findall(r"overlap: (.*%)\n", log)
    worst = [max(map(float, re.findall(r"([\d.]+)%", line)), default=0) for line in lines]
    return len(worst) > PATIENCE and min(worst[-PATIENCE:]) >= min(worst[:-PATIENCE])


def is_jammed(log: str) -> bool:
    """router1 logs how many arcs are left, and router2 how many wires several nets want."""
    arcs = [int(count) for count in re.findall(r"\| +(\d+)\| +[\d.]+ +[\d.]+\|\n", log)]
    if len(arcs) > _JAMMED_LINES:
        return min(arcs[-_JAMMED_LINES:]) >= min(arcs[:-_JAMMED_LINES])
    wires = [int(count) for count in re.findall(r" overused=(\d+) ", log)]
    return len(wires) > _JAMMED_ROUNDS and wires[-1] >= max(
        wires[-1 - _JAMMED_ROUNDS], _JAMMED_WIRES
    )
