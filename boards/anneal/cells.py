"""A packed ECP5 netlist as arrays: what each cell needs of its site, and which move together."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from rlfabric.boards.grid import KINDS, PLACES, Kind
from rlfabric.models.core.layout import Array

Netlist = Mapping[str, Mapping[str, Any]]  # nextpnr's cells, by name
_FF = "TRELLIS_FF"
# Inputs on wires of their own, and how many places after its driver the cell must then lie.
_DEDICATED = {"FCI": 2, "DI": 1, "F1": -2, "FXA": -2, "FXB": 2}
# A LUT RAM's cells fill three slices in this order. Its write port goes with the fifth.
_LUT_RAM = re.compile(r"(.*)\$(?:DPRAM_COMB|(RAMW_BLOCK))(\d)")
WRITE_PORT, BESIDE_WRITE_PORT = "$RAMW_SLICE", "$RAMW_BLOCK0"


class Cells(NamedTuple):
    """Arrays by cell. A cluster's cells have consecutive numbers, and keep their `offset`s."""

    kind: Array
    first: Array  # of its cluster
    size: Array  # of its cluster
    offset: Array  # in places, from the cluster's origin
    alignment: Array  # of that origin
    tile_controls: Array  # a number for a flip-flop's clock and reset, or 0
    slice_controls: Array  # and for its enable
    takes_m: Array  # whether it uses the M input that a LUT and its flip-flop share
    bars_flip_flop: Array  # whether the flip-flop beside it must stay empty


def read_cells(netlist: Netlist) -> tuple[list[str], Cells]:
    """Number the cells. Write ports of LUT RAMs are left out."""
    names, rows, controls = list[str](), list[tuple[int, ...]](), dict[str, int]()

    def number(cell: Mapping[str, Any], *keys: str) -> int:
        if cell["type"] != _FF:
            return 0
        found = [cell["connections"].get(key) or cell["parameters"].get(key) for key in keys]
        return controls.setdefault(repr(found), len(controls) + 1)

    for offsets in _clusters(netlist):
        alignment = max(_alignment(netlist[name]) for name in offsets)
        first = len(names)
        for name, offset in offsets.items():
            cell = netlist[name]
            names.append(name)
            rows.append(
                (
                    *(KINDS.get(cell["type"], Kind.FIXED), first, len(offsets), offset, alignment),
                    number(cell, "CLK", "LSR", "CLKMUX", "LSRMUX"),
                    number(cell, "CE", "CEMUX", "GSR"),
                    bool(cell["connections"].get("M")),
                    cell["parameters"].get("MODE") == "RAMW_BLOCK",
                )
            )
    return names, Cells(*np.array(rows, np.int32).T.copy())


def _alignment(cell: Mapping[str, Any]) -> int:
    """Carry chains and LUT RAMs begin a tile, and wide multiplexers a slice or a pair of them."""
    if cell["parameters"].get("MODE") in ("CCU2", "DPRAM") or KINDS.get(cell["type"]) != Kind.LOGIC:
        return PLACES
    return 8 if cell["connections"].get("FXA") else 4 if cell["connections"].get("F1") else 2


def _clusters(netlist: Netlist) -> Iterator[dict[str, int]]:
    """Yield the offsets of each set of cells that must lie together."""
    ties: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for earlier, later, places in _ties(netlist):
        ties[earlier].append((later, places))
        ties[later].append((earlier, -places))
    seen: set[str] = set()
    for name in sorted(netlist):
        if name in seen or name.endswith(WRITE_PORT):
            continue
        offsets, waiting = {name: int(netlist[name]["type"] == _FF)}, [name]
        for member in waiting:
            for other, places in ties[member]:
                if other not in offsets:
                    offsets[other] = offsets[member] + places
                    waiting.append(other)
        seen.update(offsets)
        origin = min(offsets.values()) & ~1
        yield {member: offset - origin for member, offset in offsets.items()}


def _ties(netlist: Netlist) -> Iterator[tuple[str, str, int]]:
    logic = {name: cell for name, cell in netlist.items() if KINDS.get(cell["type"]) == Kind.LOGIC}
    drivers = {
        net: name
        for name, cell in logic.items()
        for port in ("F", "OFX", "FCO")
        for net in cell["connections"].get(port, ())
    }
    for name, cell in logic.items():
        for port, places in _DEDICATED.items():
            for net in cell["connections"].get(port, ()):
                yield drivers[net], name, places
        if part := _LUT_RAM.fullmatch(name):
            yield f"{part[1]}$DPRAM_COMB0", name, 2 * (4 * bool(part[2]) + int(part[3]))
