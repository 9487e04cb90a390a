"""How fast a design goes: in clock cycles by simulation, and then at a given clock."""

from collections.abc import Mapping

from rlfabric.backends import VerilatorBackend
from rlfabric.design import Design
from rlfabric.driver import Driver
from rlfabric.hdl.core.core import Core
from rlfabric.sim.latency import cycles_between
from rlfabric.stepping import advance

_TIMED_STEPS, _TIMED_CYCLES = 100_000, 2_000_000  # whichever is reached first
_VARIED_STEPS = 4096  # where each takes as long as its data need
_OBSERVATION_TO_ACTION = "transition", "choice"  # the probes


def pace_of(design: Design, interval: int) -> dict[str, float]:
    """One datapath's updates a clock and its latencies in cycles. `interval` is its core's."""
    config, period = design.config, design.config.stepping.period
    varies = bool(design.stated(lambda core: core.longest_step))
    timed = period or min(_VARIED_STEPS if varies else _TIMED_STEPS, _TIMED_CYCLES // interval or 1)
    latency, took = _cycles_of(design, timed, varies=varies)
    if design.stated(lambda core: core.background):
        # A run ends with an update that overlaps nothing, so it is set against a longer one.
        # That one starts afresh, since tiles could take the wait for a slow environment.
        took = _cycles_of(design, 2 * timed, varies=varies)[1] - took
    # An environment's own pace is kept only in a bitstream.
    steps_per_clock = min(timed / took, 1 / interval)
    if config.stepping.varies:  # an empty state would skip all the work
        steps_per_clock = min(steps_per_clock, period / design.stated(lambda c: c.period_cycles))
    pace = {
        "updates_per_clock": steps_per_clock * config.updates_per_step * config.population,
        "latency_cycles": latency,
    }
    # A population's probes show a transition only once its action is chosen.
    if config.population == 1 and set(_OBSERVATION_TO_ACTION) <= config.probes.keys():
        kernel = design.one_lane().kernel(physical=False)
        pace["action_latency_cycles"] = cycles_between(kernel, *_OBSERVATION_TO_ACTION)
    return pace


def _cycles_of(design: Design, steps: int, *, varies: bool) -> tuple[int, int]:
    """The clock cycles of one step in a new simulation, and then of so many more."""
    config, cycles, period = design.config, [], design.config.stepping.period
    # The pace of a population or an engine does not depend on its state, which is slow to write.
    is_fixed = (config.population > 1 or bool(period)) and not varies
    driver = Driver(design, VerilatorBackend(design), reset=not is_fixed)
    if varies and period:
        # A fresh learner's first update comes after more than a period, and would not be timed.
        for name in config.registers.fields:
            if name.endswith("countdown"):
                driver.write(name, 0)
    # The first step may have to wait for a lattice to start, so it is not counted.
    for count in (1, 1, steps):
        next(advance(driver, config, count, interval=count))
        cycles.append(driver.cycles() or 0)
    return cycles[1] - cycles[0], cycles[2] - cycles[1]


def response_of(core: Core) -> dict[str, int | None]:
    keys = "response_cycles", "response_cycles_during_reads"
    figures = dict(zip(keys, core.response or (None, None), strict=True))
    if (response := core.leaders[0].paced_response) and core.background and core.background.paced:
        figures |= {f"paced_{key}": cycles for key, cycles in zip(keys, response, strict=True)}
        figures["least_period_cycles"] = core.background.paced.least_period
        figures["flat_out_learn_every"] = core.background.paced.learn_every
    return figures


def rates_of(pace: Mapping[str, float], clock_mhz: float, lanes: int) -> dict[str, float]:
    rates = {"updates_per_second": clock_mhz * 1e6 * pace["updates_per_clock"] * lanes}
    if cycles := pace.get("action_latency_cycles"):
        rates["action_latency_ns"] = cycles * 1e3 / clock_mhz
    return rates
