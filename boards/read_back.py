"""What nextpnr-ecp5 forgets of a packed netlist that it reads back, and how that is made good."""

import json
from pathlib import Path
from typing import Any

from rlfabric.boards import static_timing
from rlfabric.boards.placing import SDF

_BLOCKS = "DP16KD", "MULT18X18D", "EHXPLLL"
_SECOND_HALF = "$CCU2_COMB1"


def prepare(netlist: dict[str, Any]) -> None:
    """Keep the blocks' open pins, which it must tie, and let the command line have its way."""
    [module] = netlist["modules"].values()
    for cell in module["cells"].values():
        for nets in cell["connections"].values() if cell["type"] in _BLOCKS else ():
            nets += [] if nets else ["x"]
    for setting in ("placer", "router", "seed", "target_freq"):
        module["settings"].pop(setting, None)


def correct_fmax(folder: Path) -> None:
    """Mend the report of a route, from its SDF.

    nextpnr charges a slice's carry to its first half. Read back, every half is a first one, and so
    is charged. Its own figure is kept in the report as `read_back`.
    """
    with (folder / SDF).open() as lines:
        delays = static_timing.read_sdf(lines)
    twice = static_timing.least_period(delays)
    for name, cell in delays.cells.items():
        if name.endswith(_SECOND_HALF) and ("FCI", "FCO") in cell.paths:
            cell.paths["FCI", "FCO"] = 0
    once = static_timing.least_period(delays)
    report = json.loads((path := folder / "report.json").read_text())
    for clock in report["fmax"].values():
        # Whatever nextpnr counts and our timing does not is still charged.
        period = once + max(1e6 / clock["achieved"] - twice, 0)
        clock |= {"read_back": clock["achieved"], "achieved": 1e6 / period}
    path.write_text(json.dumps(report))
