"""Fitting a design to a board: its fallbacks, and `hardware.lanes: max`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from rlfabric.boards import fit
from rlfabric.boards.board import Board
from rlfabric.boards.estimate import Estimator
from rlfabric.boards.power.coefficients import Coefficients, load_coefficients
from rlfabric.design import Design
from rlfabric.estimates.demand import Demand
from rlfabric.estimates.supply import best_lanes
from rlfabric.spec.document import Document, to_word
from rlfabric.spec.schema import MAX_LANES
from rlfabric.spec.study import STUDY
from rlfabric.utils.errors import InputError
from rlfabric.utils.progress import notify

LANES = "hardware.lanes"
ROOM = "lanes"  # in a design's estimate: how many the chip has room for
Read = Callable[[Document], Design]


def fitted(read: Read, document: Document, board: Board | None, *, settings: int) -> Design:
    """Read a design to fit `board`, with at least a lane for each of a study's `settings`."""
    given, where = document.get(LANES), document.where("hardware", "lanes")
    if to_word(given) == "max":
        if board is None:
            raise InputError(
                f"{where}: `max` fills a board; name one with --board, or give a number"
            )
        return _filled(read, document, board, settings)
    if given is None and settings > 1:
        document = _with(document, {LANES: settings})
    design = read(document)
    if design.config.datapaths < settings:
        raise InputError(
            f"{where}: {design.config.datapaths} is too few for the study's {settings} settings; "
            f"use {settings} or more, or remove the key"
        )
    return (
        _fall_back(read, document, design, board, design.config.datapaths)[1] if board else design
    )


def with_one_lane_fewer(design: Design, board: Board, *, fits: bool) -> Design | None:
    """Drop a lane from a design that was to fill `board` but is too large. Else return None.

    If it `fits` the chip, it was too much for the supply.
    """
    lanes = design.config.datapaths - 1
    if board.name not in design.estimates or lanes < design.config.fewest_datapaths:
        return None
    return _with_lanes(design, board, lanes, design.estimates[board.name][ROOM] if fits else lanes)


def within_supply(
    design: Design, board: Board, coefficients: Coefficients, clock_mhz: float | None
) -> Design:
    """Cut a design that fills `board` to the lanes that make the most of its supply."""
    if board.name not in design.estimates or board.core_supply_w is None:
        return design
    flip_flops, room = (design.estimates[board.name][key] for key in ("ff", ROOM))
    cells = estimator_of(design, board).most_cells(design.config.datapaths)
    lanes = best_lanes(Demand(design, cells, flip_flops, board, coefficients), clock_mhz)
    if lanes == design.config.datapaths:
        return design
    at = f" at {clock_mhz:g} MHz" if clock_mhz else ""
    notify(
        f"{board.name} has room for {room} lanes, and its core supply of "
        f"{board.core_supply_w:g} W limits them to {lanes}{at}"
    )
    return _with_lanes(design, board, lanes, room)


def _with_lanes(design: Design, board: Board, lanes: int, room: int) -> Design:
    hardware = design.spec["hardware"] | {"lanes": lanes}
    return replace(
        design,
        config=design.config.with_datapaths(lanes),
        spec=design.spec | {"hardware": hardware},
        estimates={board.name: estimator_of(design, board).resources(lanes) | {ROOM: room}},
    )


def _filled(read: Read, document: Document, board: Board, settings: int) -> Design:
    document = _with(document, {LANES: 2})
    document, design = _fall_back(read, document, read(document), board, 1)
    fit.check_config(design.config.with_datapaths(1), board)
    estimator = estimator_of(design, board)
    if (lanes := estimator.most_lanes(MAX_LANES)) < settings:
        raise fit.FitError(
            f"{document.where(STUDY)}: does not fit {board.name}: it has {settings} settings, and "
            f"there is room for {lanes}; use a larger board or fewer values"
        )
    design = read(_with(document, {LANES: lanes}))
    design = replace(design, estimates={board.name: estimator.resources(lanes) | {ROOM: lanes}})
    supplied = within_supply(design, board, load_coefficients(board.chip), None)
    if supplied is design:
        return design
    # Read again, since some defaults follow from the lanes.
    design = read(_with(document, {LANES: supplied.config.datapaths}))
    return replace(design, estimates=supplied.estimates)


def _fall_back(
    read: Read, document: Document, design: Design, board: Board, lanes: int
) -> tuple[Document, Design]:
    """Return the first fallback that may fit with so many lanes, or else the design as it is."""

    def may_fit(tried: Design) -> bool:
        return fit.may_fit(tried.config.with_datapaths(lanes), board)

    if not may_fit(design):
        for changes in design.fallbacks():
            if all(document.get(key) is None for key in changes):
                changed = _with(document, changes)
                if may_fit(tried := read(changed)):
                    chosen = ", ".join(f"{key}: {value}" for key, value in changes.items())
                    notify(f"To fit {board.name}, the design has {chosen}")
                    return changed, tried
    return document, design


def _with(document: Document, changes: Mapping[str, Any]) -> Document:
    return document.changed(changes, origin=document.source)


def estimator_of(design: Design, board: Board) -> Estimator:
    return Estimator(
        design.config, lambda config: replace(design, config=config).core(physical=True), board
    )
