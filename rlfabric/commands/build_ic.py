"""`rlfabric build --liberty`."""

import json
from pathlib import Path

from rlfabric.boards import yowasp
from rlfabric.boards.ic import opensta
from rlfabric.boards.ic.liberty import read_liberty
from rlfabric.boards.ic.mapping import map_to_cells
from rlfabric.boards.ic.netlist import CellNetlist
from rlfabric.commands.arguments import Result, within
from rlfabric.commands.ic_power import cell_power
from rlfabric.commands.recording import add_record, record_of
from rlfabric.design import Design
from rlfabric.estimates.pace import pace_of, rates_of
from rlfabric.estimates.power import POWER_FIGURES
from rlfabric.sim.verilator import VERILATOR
from rlfabric.survey.database import Database
from rlfabric.utils.cache import digest
from rlfabric.utils.errors import CheckError, InputError, ToolError
from rlfabric.utils.figure import Provenance, labelled
from rlfabric.utils.files import slug, write_atomically

_CLOCKS_MHZ = 0.001, 100_000
_ALWAYS_REPORTED = (
    *("bitstream", "baud", "placer_seed", "lattice_stand_in", "lut", "bram", "dsp", "channels"),
    *("samples_per_second", "multiplier_utilisation", "seconds_to_solve", "gate_equivalents"),
    *("clock_mhz", "fmax_mhz", "updates_per_second", "updates_per_clock", "latency_cycles"),
    *("action_latency_cycles", "action_latency_ns", "cell_toggles_per_update", *POWER_FIGURES),
    *("power", "timing_error", "power_error"),
)


def build_ic(
    design: Design, liberty: Path, *, clock_mhz: float | None, power: bool, folder: Path
) -> Result:
    """Map a design to a library's cells and record it, with timing and power if OpenSTA is there.

    If OpenSTA is there and gives no power, the rest is kept, and with `power` that is an error.
    """
    if design.config.lattice:
        raise InputError(
            "a lattice cannot be mapped to standard cells: its nodes are one vendor's LUTs in "
            "loops; build it for a board, or give a learner a seeded generator with "
            "--set hardware.entropy=seeded"
        )
    clock_mhz = None if clock_mhz is None else within("--clock", clock_mhz, *_CLOCKS_MHZ)
    (database := Database.within(folder)).check()
    library, core = read_liberty(liberty), design.core(physical=True)
    netlist, reports = map_to_cells(core, library)
    tools = {"yosys": yowasp.version("yosys"), "liberty": digest([library.text])[:8]}
    place = folder / design.folder_name / f"{slug(library.name)}-{tools['liberty']}"
    if clock_mhz is not None:
        place = place.with_name(f"{place.name}-{clock_mhz:.6g}mhz")

    # How many of the figures are found depends on the tools and the library.
    values, simulated, notes = _size(netlist), dict[str, float](), Result()
    try:
        tools["opensta"] = opensta.version()
        analysis = opensta.analyse(netlist)
        clock_mhz = _checked_clock(analysis, clock_mhz)
        reports.append(analysis.report)
        values |= {"fmax_mhz": analysis.fmax_mhz, "clock_mhz": clock_mhz}
        tools["verilator"] = VERILATOR.found.version
        simulated |= pace_of(design, core.interval)
        values |= rates_of(simulated, clock_mhz, design.config.datapaths)
        rate = values["updates_per_second"]
        powers, notes["power"] = cell_power(
            design, netlist, analysis.cells, clock_mhz=clock_mhz, updates_per_second=rate
        )
        simulated["cell_toggles_per_update"] = powers.pop("cell_toggles_per_update")
        values |= powers
    except ToolError as error:
        timed = "updates_per_second" in values
        notes = {"timing_error": None if timed else str(error), "power_error": str(error)}

    figures = labelled(values, Provenance.PRE_LAYOUT) | labelled(simulated, Provenance.SIMULATED)
    record = record_of(
        design,
        board=library.name,
        device=library.name,
        untimed=["RAM"] if netlist.macros else [],
        labels={"platform": "ic"},
        tools=tools,
        figures=figures,
    )
    for report in reports:
        write_atomically(place / report.name, report.read_bytes())
    result = {
        "design_id": design.design_id,
        "board": library.name,
        "untimed": record.untimed,
        **dict.fromkeys(_ALWAYS_REPORTED),
        "netlist": str(write_atomically(place / "netlist.v", netlist.verilog)),
        **notes,
        **_contents(netlist),
        **add_record(database, record, figures),
    }
    write_atomically(place / "build.json", json.dumps(result, indent=1))
    if power and result["power_error"] not in (None, opensta.MISSING):
        kept = f"{result['netlist']} is mapped and recorded, but its power could not be found"
        raise CheckError(f"{kept}: {result['power_error']}", result)
    return result


def _size(netlist: CellNetlist) -> dict[str, float]:
    nand = netlist.library.nand
    return {
        "area_um2": netlist.area,
        **({"gate_equivalents": netlist.area / nand.area} if nand else {}),
        "ff": len(netlist.flip_flops),
        "memory_bits": sum(macro.depth * macro.width for macro in netlist.macros),
    }


def _checked_clock(analysis: opensta.Analysis, clock_mhz: float | None) -> float:
    fmax_mhz = analysis.fmax_mhz
    if (clock_mhz := clock_mhz or fmax_mhz) > fmax_mhz:
        raise CheckError(
            f"the cells miss timing at {clock_mhz:g} MHz: their Fmax is {fmax_mhz:.1f} MHz "
            f"(pre-layout); lower --clock or drop it. The paths are in {analysis.report}",
            {"fmax_mhz": fmax_mhz},
        )
    return clock_mhz


def _contents(netlist: CellNetlist) -> Result:
    nand = netlist.library.nand
    return {
        "nand": nand and nand.name,
        "cells": netlist.cell_counts,
        "memories": [
            {"name": macro.name, "holds": macro.holds, "depth": macro.depth, "width": macro.width}
            for macro in netlist.macros
        ],
        "excludes": ["RAM macros"] * bool(netlist.macros) + ["wires", "clock tree"],
    }
