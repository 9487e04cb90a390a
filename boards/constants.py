"""Constants from LUTs near their loads, for a placed ECP5 that is full of multipliers.

nextpnr makes each constant in one LUT, and every multiplier takes six wires from those. Its router
leaves them to the last, and can then search a full chip for longer than all other wires took.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np

from rlfabric.boards.grid import COLUMNS, PLACES, Grid, Kind, site_of

_SOURCES = "$PACKER_GND", "$PACKER_VCC"
_LOADS = "MULT18X18D", "TRELLIS_COMB"
_REGION = 9  # tiles each way, as from one group of multipliers to the next
_SLICE = 4  # places
_MANY = 0.75  # a share of the multipliers


def are_many(utilization: Mapping[str, Mapping[str, int]]) -> bool:
    """Whether the constants have enough loads to need this, by nextpnr's `utilization`."""
    multipliers = utilization["MULT18X18D"]
    return multipliers["used"] >= _MANY * multipliers["available"]


def localise(netlist: dict[str, Any], grid: Grid) -> None:
    """Give each region's loads a copy of their source, in the nearest empty slice."""
    [module] = netlist["modules"].values()
    cells, names = module["cells"], module["netnames"]
    sources = {cells[name]["connections"]["F"][0]: name for name in _SOURCES if name in cells}
    regions: dict[tuple[int, int, int], list[tuple[complex, list[int]]]] = defaultdict(list)
    for cell in (each for each in cells.values() if each["type"] in _LOADS):
        row, column = divmod(site_of(cell["attributes"]["BEL"]) // PLACES, COLUMNS)
        for port, nets in cell["connections"].items():
            if nets and nets[0] in sources and cell["port_directions"][port] == "input":
                region = nets[0], row // _REGION, column // _REGION
                regions[region].append((complex(column, row), nets))

    taken = {cell["attributes"].get("BEL", "").partition(".")[0] for cell in cells.values()}
    slices = np.flatnonzero(np.repeat(grid.kinds == Kind.LOGIC, PLACES // _SLICE)) * _SLICE
    free = np.array(
        [site for site in slices.tolist() if grid.bel(site).partition(".")[0] not in taken]
    )
    rows, columns = np.divmod(free // PLACES, COLUMNS)
    places = columns + 1j * rows
    used = (bit for each in names.values() for bit in each["bits"] if isinstance(bit, int))
    for net, ((old, *_), loads) in zip(count(max(used) + 1), regions.items(), strict=False):
        nearest = np.abs(places - np.mean([place for place, _ in loads])).argmin()
        places[nearest], source, name = np.inf, cells[sources[old]], f"{sources[old]}{net}"
        cells[name] = source | {
            "attributes": source["attributes"] | {"BEL": grid.bel(int(free[nearest]))},
            "connections": source["connections"] | {"F": [net]},
        }
        names[f"{name}_NET"] = {"hide_name": 1, "bits": [net], "attributes": {}}
        for _, nets in loads:
            nets[0] = net
