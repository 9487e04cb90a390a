"""Counting a netlist's toggles while it takes a stretch from the middle of its training run.

The model takes the steps before that stretch, and the netlist is given the model's state. Nothing
is counted while that is loaded, and the streams go as fast as the design allows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlfabric.backends import VerilatorBackend
from rlfabric.design import Design
from rlfabric.driver import Driver
from rlfabric.estimates.pace import pace_of
from rlfabric.hdl.core.core import Core
from rlfabric.models.core.layout import Array, pack, words_of
from rlfabric.models.entropy.config import TILE_START_CYCLES
from rlfabric.sim.compiled import CompiledCore
from rlfabric.sim.netlist import CORE_RECIPE
from rlfabric.sim.toggles import Counts, ToggleCounter
from rlfabric.stepping import advance, hosts_of
from rlfabric.utils.errors import NetlistError
from rlfabric.utils.progress import task
from rlfabric.windows import Recorder, Window

_LEAST_CYCLES, _LEAST_STEPS, _MOST_CYCLES = 8192, 1024, 1 << 23  # of the stretch
_MOST_PERIODIC_CYCLES = 1 << 17  # unless one period takes more
_LONGEST_PERIOD, _PART_CYCLES = 1 << 19, 1 << 18  # of a longer period, only a part is counted
_MOST_CYCLES_BEFORE, _MOST_HOSTED_STEPS_BEFORE = 1 << 24, 1 << 15
_POLLED_CYCLES = 1024  # between looks at a design whose steps take as long as their data need
_MOST_ENTRIES_COMPARED = 1024  # of a table. The rest of the state depends on the larger ones


@dataclass(frozen=True)
class Stretch:
    counts: Counts
    updates: int
    first_step: int
    inputs: str  # where each step's input came from

    @property
    def workload(self) -> dict[str, int | str]:
        """As a result reports it."""
        return {
            "inputs": self.inputs,
            "first_step": self.first_step,
            "updates": self.updates,
            "cycles": self.counts.cycles,
        }


def count_stretch(design: Design, core: Core, verilog: str, signals: Sequence[str]) -> Stretch:
    """`verilog` is a netlist of the `Fixture` of `core`, which is physical and has one datapath.

    Raises `NetlistError` unless it takes the steps in that time, and ends as the model does.
    """
    config = design.config
    steps = max(_LEAST_STEPS, _LEAST_CYCLES // core.interval)
    steps = min(steps, _MOST_CYCLES // core.interval)
    hosted = bool(design.host(0))
    most = _MOST_HOSTED_STEPS_BEFORE if hosted else _MOST_CYCLES_BEFORE // core.interval
    first = min(config.steps // 2, most)
    periods = 0
    if period := config.stepping.period:
        # Whole periods, each with its update phase well inside.
        if core.period_cycles > _LONGEST_PERIOD:
            return _count_part(design, core, ToggleCounter(verilog, signals, CORE_RECIPE), first)
        periods = min(-(-steps // period), -(-_MOST_PERIODIC_CYCLES // core.period_cycles))
        steps, first = periods * period, first - first % period + period // 2
    window = _rehearse(design, first, steps)
    counter = ToggleCounter(verilog, signals, CORE_RECIPE)
    with task("Counting the netlist's toggles"):
        link = CompiledCore(core, counter.library)
        gateware, words = _load(design, link, window, run=steps)
        with counter.counting():
            if config.has_streams:
                link.exchange(0, words, words_of(config.output or {}))
            stepping = steps * core.interval + periods * (core.pause - core.interval)
            link.wait(core.latency + (0 if config.has_streams else stepping))
            while (core.longest_step or core.background) and gateware.read("busy", 0):
                link.wait(_POLLED_CYCLES)
            counts = counter.read()
        _check(design, gateware, window)
    updates = round(steps * config.updates_per_step * config.lanes)
    return Stretch(counts, updates, first, _inputs(design))


def cycles_per_step(design: Design, core: Core) -> float:
    """With its share of the updates, at the pace by which the toggles are later scaled."""
    if core.background:  # whose stated period is that of its slowest plan
        return design.config.updates_per_step / pace_of(design, core.interval)["updates_per_clock"]
    return core.period_cycles / design.config.stepping.period


def _count_part(design: Design, core: Core, counter: ToggleCounter, first: int) -> Stretch:
    """Count the start of an update that would take minutes. Its end is not compared."""
    config, period = design.config, design.config.stepping.period
    pace = cycles_per_step(design, core)
    first += period - first % period + config.stepping.due
    updates = max(round(_PART_CYCLES / pace), 1)
    # A stream would wait for the whole of a long update, so it gives only the step that starts it.
    window = _rehearse(design, first, 1 if core.max_stall > _PART_CYCLES else updates)
    with task("Counting the netlist's toggles"):
        link = CompiledCore(core, counter.library)
        _, words = _load(design, link, window, run=period)
        with counter.counting():
            if config.has_streams:
                link.exchange(0, words, words_of(config.output or {}))
            link.wait(max(round(updates * pace) - counter.read().cycles, 0))
            return Stretch(counter.read(), updates, first, _inputs(design))


def _inputs(design: Design) -> str:
    if design.host(0):
        return "host environment"
    return "seeded random" if design.config.input else "none"


def _load(
    design: Design, link: CompiledCore, window: Window, *, run: int
) -> tuple[VerilatorBackend, Array]:
    """Start the netlist from the window's first state. Returns it, and the words of its inputs."""
    config, gateware, held = (
        design.config,
        VerilatorBackend(design, link),
        design.config.preloaded(),
    )
    for lane, recording in window.lanes.items():
        for name, value in config.own(lane, recording.before).items():
            if name not in held or not np.array_equal(value, held[name]):
                gateware.write(name, value, lane)
    if config.lattice:
        link.wait((config.lattice.tiles + 3) * TILE_START_CYCLES)
    words = np.zeros((len(window.steps), 0), np.uint32)
    if config.input and (given := window.inputs(0)) is not None:
        words = pack(config.input, given)
    gateware.write("run", run, 0)
    return gateware, words


def _rehearse(design: Design, first: int, steps: int) -> Window:
    config, windows, hosts = design.config, list[Window](), hosts_of(design)
    model = Driver(design, Recorder(design, [range(first, first + steps)], windows.append))
    with task("Training the model up to the steps that are counted"):
        for _ in advance(model, config, first, hosts=hosts):
            pass
    if hosts:
        hosts[0](model.exchange, steps)
    elif config.input:
        model.exchange(config.stimulus(steps, np.random.default_rng([config.seed, first])))
    else:
        next(advance(model, config, steps, interval=steps))
    return windows[0]


def _check(design: Design, gateware: VerilatorBackend, window: Window) -> None:
    config, steps = design.config, len(window.steps)
    # To read `steps` stops the lane, so this is the count as the stretch ended.
    if (taken := int(gateware.read("steps", 0)) - window.steps.start) != steps:
        raise NetlistError(f"the netlist took {taken:,} steps in the time for {steps:,}")
    if config.lattice:
        return  # its bits are not those of the model's stand-in
    fields = [
        field
        for field in config.registers.state
        if field.depth <= _MOST_ENTRIES_COMPARED and field.name not in config.preloaded()
    ]
    for mismatch in window.differences(gateware, fields):
        raise NetlistError(f"the netlist differs from its model: {mismatch.detail}")
