"""`rlfabric build`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from rlfabric.boards.board import Board
from rlfabric.boards.fit import check_config
from rlfabric.boards.flow import Routed, build_bitstream
from rlfabric.commands.arguments import Folder, Result, Settings, count, design_of
from rlfabric.commands.recording import record_of
from rlfabric.commands.stepping import advance
from rlfabric.designs.design import Design
from rlfabric.driver import Driver
from rlfabric.ground.figure import Figure, Provenance
from rlfabric.ground.files import output_folder, slug, write_atomically
from rlfabric.hdl.core import Core
from rlfabric.models.frames import BAUD_RATES
from rlfabric.sim.latency import cycles_between
from rlfabric.sim.verilator import VERILATOR
from rlfabric.spec.board import load_board
from rlfabric.spec.locate import Spec
from rlfabric.survey.database import Database

BoardName = str | Path  # or a board's file
RESULT_FILE = "build.json"
_TIMED_STEPS, _TIMED_CYCLES = 100_000, 2_000_000  # whichever is reached first
_OBSERVATION_TO_ACTION = "transition", "choice"  # the probes
_ALWAYS_REPORTED = (
    *("channels", "samples_per_second", "action_latency_cycles", "action_latency_ns"),
    *("multiplier_utilisation", "seconds_to_solve"),
)


@dataclass(frozen=True)
class Target:
    """What to build for. The build chooses whatever is None."""

    board: Board
    clock_mhz: float | None
    baud: int | None

    @classmethod
    def checked(cls, name: BoardName, clock_mhz: float | None, baud: int | str | None) -> "Target":
        board = load_board(name)
        rate = None if baud is None else count("--baud", baud, limit=max(BAUD_RATES))
        board.check(clock_mhz, rate)
        return cls(board, clock_mhz, rate)


def build(
    spec: Spec | Design,
    *,
    board: BoardName = "icebreaker",
    clock_mhz: float | None = None,
    baud: int | str | None = None,
    settings: Settings = None,
    out: Folder = "build",
) -> Result:
    """Build a bitstream and record it. A design that misses timing or does not fit is an error."""
    folder, target = output_folder(out), Target.checked(board, clock_mhz, baud)
    Database.within(folder).check()
    return build_and_record(design_of(spec, settings), target, folder, quality={})


def build_and_record(
    design: Design, target: Target, folder: Path, *, quality: Mapping[str, Figure]
) -> Result:
    """`quality` is what is known of how well the design learns."""
    board = target.board
    check_config(design.config, board)
    core = design.core(physical=True)
    routed = build_bitstream(core, board, clock_mhz=target.clock_mhz, baud=target.baud)
    figures = _figures(design, routed, core, quality)
    record = record_of(
        design,
        board=board.name,
        device=board.device,
        placer_seed=routed.placer_seed,
        untimed=routed.untimed,
        tools={**routed.tools, "verilator": VERILATOR.found.version},
        figures={**figures, **quality},
    )
    place = folder / design.folder_name / f"{board.name}-{routed.clock_mhz:.6g}mhz"
    bitstream = _save(design, routed, place)
    database = Database.within(folder)
    database.add(record)
    result = {
        "design_id": design.design_id,
        "board": board.name,
        "baud": routed.baud,
        "untimed": routed.untimed,
        "lattice_stand_in": design.simulated_entropy,
        **dict.fromkeys(_ALWAYS_REPORTED),
        "bitstream": str(bitstream),
        **{name: figure.value for name, figure in figures.items()},
        "provenance": {name: str(figure.provenance) for name, figure in figures.items()},
        "tools": record.tools,
        "database": str(database.path),
    }
    write_atomically(place / RESULT_FILE, json.dumps(result, indent=1))
    return result


def _figures(
    design: Design, routed: Routed, core: Core, quality: Mapping[str, Figure]
) -> dict[str, Figure]:
    config, driver, cycles = design.config, Driver(design), [0]
    timed = min(_TIMED_STEPS, _TIMED_CYCLES // core.interval)
    # The first step may have to wait for a lattice to start, so it is not counted.
    for steps in (1, 1, timed):
        next(advance(driver, config, steps, interval=steps))
        cycles.append(driver.cycles() or 0)
    per_clock = timed / (cycles[3] - cycles[2])
    simulated = {"updates_per_clock": per_clock, "latency_cycles": cycles[2] - cycles[1]}
    if set(_OBSERVATION_TO_ACTION) <= config.probes.keys():
        kernel = design.kernel(physical=False)
        simulated["action_latency_cycles"] = cycles_between(kernel, *_OBSERVATION_TO_ACTION)

    lane_rate = routed.clock_mhz * 1e6 * per_clock
    post_route = {
        **routed.resources,
        "clock_mhz": routed.clock_mhz,
        "fmax_mhz": routed.fmax_mhz,
        "updates_per_second": lane_rate * config.lanes,
    }
    if cycles_to_act := simulated.get("action_latency_cycles"):
        post_route["action_latency_ns"] = cycles_to_act * 1e3 / routed.clock_mhz
    if config.multiplications and (multipliers := routed.resources["dsp"]):
        needed = config.multiplications * per_clock * config.lanes
        post_route["multiplier_utilisation"] = needed / multipliers
    # With a stream, the pace is the environment's and not the clock's.
    if "steps_to_solve" in quality and not config.input:
        post_route["seconds_to_solve"] = quality["steps_to_solve"].value / lane_rate
    if config.lattice:
        channels = config.lattice.channels * config.lanes
        post_route |= {
            "channels": channels,
            "samples_per_second": channels * routed.clock_mhz * 1e6,
        }
    return {
        **{name: Figure(value, Provenance.POST_ROUTE) for name, value in post_route.items()},
        **{name: Figure(value, Provenance.SIMULATED) for name, value in simulated.items()},
    }


def _save(design: Design, routed: Routed, folder: Path) -> Path:
    registers = {"design_id": design.design_id, **design.config.registers.describe()}
    write_atomically(folder / "registers.json", json.dumps(registers, indent=1))
    spec = yaml.safe_dump(design.spec, sort_keys=False, default_flow_style=None, allow_unicode=True)
    write_atomically(folder / "spec.yaml", spec)
    if routed.sites:
        placement = {"format_version": 1, "sites": routed.sites}
        write_atomically(folder / "placement.json", json.dumps(placement))
    for log in routed.logs:
        write_atomically(folder / log.name, log.read_bytes())
    name = slug(design.name) + routed.bitstream.suffix
    return write_atomically(folder / name, routed.bitstream.read_bytes())
