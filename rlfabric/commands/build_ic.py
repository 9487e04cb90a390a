"""`rlfabric build --liberty`."""

import json
from pathlib import Path

from rlfabric.boards import yowasp
from rlfabric.boards.ic.liberty import read_liberty
from rlfabric.boards.ic.mapping import map_to_cells
from rlfabric.commands.arguments import Result
from rlfabric.commands.recording import record_of
from rlfabric.designs.design import Design
from rlfabric.ground.cache import digest
from rlfabric.ground.errors import InputError
from rlfabric.ground.figure import Figure, Provenance
from rlfabric.ground.files import slug, user_path, write_atomically
from rlfabric.hdl.standalone import Standalone
from rlfabric.survey.database import Database

_ALWAYS_REPORTED = (
    *("bitstream", "baud", "lattice_stand_in", "lut", "bram", "dsp", "channels"),
    *("samples_per_second", "multiplier_utilisation", "seconds_to_solve", "gate_equivalents"),
    *("clock_mhz", "fmax_mhz", "updates_per_second", "updates_per_clock", "latency_cycles"),
    *("action_latency_cycles", "action_latency_ns", "dynamic_power_mw", "static_power_mw"),
    *("total_power_mw", "energy_per_update_nj", "dynamic_energy_per_update_nj"),
)


def build_ic(
    design: Design, liberty: Path, *, clock_mhz: float | None, power: bool, folder: Path
) -> Result:
    """Map a design to a library's cells, and record it."""
    if design.config.lattice:
        raise InputError(
            "a lattice cannot be mapped to standard cells: its nodes are one vendor's LUTs in "
            "loops; build it for a board, or give a learner a seeded generator with "
            "--set hardware.entropy=seeded"
        )
    database = Database.within(folder)
    database.check()
    library = read_liberty(user_path(liberty))
    netlist, reports = map_to_cells(Standalone(design.core(), boot=False), library)
    values = {
        "area_um2": netlist.area,
        "ff": len(netlist.flip_flops),
        "memory_bits": sum(macro.depth * macro.width for macro in netlist.macros),
    }
    if library.nand:
        values["gate_equivalents"] = netlist.area / library.nand.area
    figures = {name: Figure(value, Provenance.PRE_LAYOUT) for name, value in values.items()}
    identity = digest([library.text])[:8]
    record = record_of(
        design,
        board=library.name,
        device=library.name,
        placer_seed=0,  # nothing is placed
        untimed=["RAM"] if netlist.macros else [],
        labels={"platform": "ic"},
        tools={"yosys": yowasp.version("yosys"), "liberty": identity},
        figures=figures,
    )
    place = folder / design.folder_name / f"{slug(library.name)}-{identity}"
    for report in reports:
        write_atomically(place / report.name, report.read_bytes())
    result = {
        "design_id": design.design_id,
        "board": library.name,
        "untimed": record.untimed,
        **dict.fromkeys(_ALWAYS_REPORTED),
        "netlist": str(write_atomically(place / "netlist.v", netlist.verilog)),
        **values,
        "provenance": {name: str(figure.provenance) for name, figure in figures.items()},
        "tools": record.tools,
        "database": str(database.path),
    }
    database.add(record)
    write_atomically(place / "build.json", json.dumps(result, indent=1))
    return result
