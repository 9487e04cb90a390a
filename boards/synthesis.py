"""From RTLIL to a netlist of a device's cells."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from rlfabric.boards import tighten, twins, yowasp
from rlfabric.boards.devices import CUT_SUFFIX, CUT_WIRES, Device
from rlfabric.boards.tighten.graph import Graph, Net
from rlfabric.hdl.lib import relay
from rlfabric.utils.errors import ToolError

CELL_COUNTS = "cells.json"
# With this warning Yosys has dropped a multiplier, and would still exit with 0.
REFUSE_CONFLICTS = 'logger -werror "Driver-driver conflict"'


def recipe(top: str, device: Device) -> list[str]:
    """All that decides the netlist, but for the design."""
    return [
        yosys_script(top, device),
        yowasp.version("yosys"),
        *tighten.sources(device.family.name),
    ]


def synthesise(top: str, device: Device, folder: Path) -> None:
    """From the folder's `top`.il, make `top`.json, yosys.log and the counts of cells by type."""
    yowasp.prepare("yosys")
    script = yosys_script(top, device)
    try:
        _run_yosys(script, top, folder)
    except ToolError as error:
        if "ERROR: Assert" not in str(error):
            raise
        # With some orders of the cells, Yosys fails an assertion as it takes ABC's LUTs back.
        _run_yosys(script.replace(CUT_WIRES, f"{CUT_WIRES}; sort"), top, folder)
    netlist = folder / f"{top}.json"
    design = json.loads(netlist.read_text())
    module = design["modules"][top]
    twins.expose_cuts(module)
    mend_cuts(module)
    if undriven := _undriven(module):
        raise ToolError(f"in Yosys's netlist, nothing drives {', '.join(undriven[:3])}")
    for tightened in device.family.passes:
        tightened(Graph(module))
    netlist.write_text(json.dumps(design))
    counts = Counter(cell["type"] for cell in module["cells"].values())
    (folder / CELL_COUNTS).write_text(json.dumps(counts))


def _run_yosys(script: str, top: str, folder: Path) -> None:
    (folder / f"{top}.ys").write_text(script)
    log = folder / "yosys.log"
    try:
        yowasp.run("yosys", ["-q", "-l", log.name, f"{top}.ys"], folder=folder)
    except ToolError as error:
        # After ABC has run, YoWASP prints nothing more, and only the log has the cause.
        lines = log.read_text(errors="replace").splitlines() if log.exists() else []
        causes = [line for line in lines if line.startswith("ERROR") and line not in str(error)]
        raise ToolError("\n".join([str(error), *causes])) from None


def _undriven(module: dict[str, Any]) -> list[str]:
    """The names of nets that are read and not driven, which nextpnr would accept."""
    read: set[Net] = set()
    driven: set[Net] = set()
    for port in module["ports"].values():
        (read if port["direction"] == "output" else driven).update(port["bits"])
    for cell in module["cells"].values():
        for name, nets in cell["connections"].items():
            (read if cell["port_directions"][name] == "input" else driven).update(nets)
    floating = {net for net in read - driven if isinstance(net, int)}
    return [name for name, wire in module["netnames"].items() if floating & set(wire["bits"])]


def mend_cuts(module: dict[str, Any]) -> None:
    """Join the two ports that `CUT_WIRES` made of each wire."""
    ports = module["ports"]
    sources: dict[Net, Net] = {}
    for name in [name for name in ports if name + CUT_SUFFIX in ports]:
        sources |= zip(ports.pop(name + CUT_SUFFIX)["bits"], ports.pop(name)["bits"], strict=True)

    def source(net: Net) -> Net:
        return source(sources[net]) if sources.get(net, net) != net else net

    connections = (
        nets for cell in module["cells"].values() for nets in cell["connections"].values()
    )
    named = (each["bits"] for each in (*module["netnames"].values(), *ports.values()))
    for nets in (*connections, *named):
        nets[:] = map(source, nets)
    Graph(module).sweep()


def yosys_script(top: str, device: Device) -> str:
    commands = [
        REFUSE_CONFLICTS,
        f"read_rtlil {top}.il",
        f"setattr -mod -set keep_hierarchy 1 *.{relay.NAME}*",
        f"{device.synthesis} -top {top}",
        "setattr -mod -unset keep_hierarchy",
        "flatten -noscopeinfo",
        "opt_clean",
        f"write_json {top}.json",
    ]
    return "\n".join(commands) + "\n"
