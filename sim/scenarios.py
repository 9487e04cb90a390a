"""The runs that `verify` makes: for each, a scene for the bench and the model's expectations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from rlfabric.hdl.core.core import Core
from rlfabric.models.core.config import Config, State
from rlfabric.models.core.layout import Array, to_integers
from rlfabric.models.core.model import Lanes, Trace
from rlfabric.sim.script import Access, Finish, Scene, Wait

# The chances of an idle input and of a stalled output, taken in turn.
_STALLS = ((0.0, 0.0), (0.5, 0.0), (0.0, 0.9), (0.4, 0.4))
_TABLE_SAMPLE = 4096  # words of each preloaded table that are read back


@dataclass(frozen=True)
class Scenario:
    name: str
    scene: Scene
    traces: list[Trace]  # for each lane
    states: list[dict[str, Array]]  # for each lane. Empty if a reset cuts the run short


def scenarios(core: Core, make_lanes: Callable[[], Lanes], steps: int) -> Iterator[Scenario]:
    """Yield a run of the design as specified and one under each stress, with resets between."""
    rng = np.random.default_rng(core.config.seed)
    stresses = core.config.stresses(rng)
    plans = [
        ("as specified", {}, steps),
        *((name, changes, steps) for name, changes in stresses.items()),
        ("cut short by a reset", next(iter(stresses.values()), {}), None),
        ("as specified, after a reset in mid-run", {}, steps),
    ]
    loaded: list[State] = [{} for _ in range(core.config.lanes)]
    for number, (name, changes, count) in enumerate(plans):
        models = make_lanes()
        setup = list(_setup(core.config, models, changes, loaded))
        stalls = _STALLS[number % len(_STALLS)]
        yield _scenario(name, core, models, setup, count, stalls, rng)


def _setup(config: Config, models: Lanes, changes: State, loaded: list[State]) -> Iterator[Access]:
    """Write the initial state, and skip preloaded tables that are still loaded."""
    for lane in range(config.lanes):
        for name, value in config.own(lane, config.initial_state(lane) | changes).items():
            models.write(name, value, lane)
            if loaded[lane].get(name) is not value:
                yield _write(config, name, value, lane)
            if name in config.preloaded():
                loaded[lane][name] = value


def _write(config: Config, name: str, value: object, lane: int) -> Access:
    addresses, words = config.registers.encode(name, value, lane)
    return Access(addresses.tolist(), words.tolist())


def _scenario(
    name: str,
    core: Core,
    models: Lanes,
    setup: list[Access],
    steps: int | None,
    stalls: tuple[float, float],
    rng: np.random.Generator,
) -> Scenario:
    config, lanes = core.config, range(core.config.lanes)
    cycles_to_reset = 8 * core.latency + 50
    count = steps or 10 * cycles_to_reset * len(config.leaders)
    inputs = [config.stimulus(count, rng) if config.input else None for _ in lanes]
    traces = [
        trace
        for leader in config.leaders
        for trace in models.run(leader, count, inputs[leader], probe=True)
    ]
    actions: list[Access | Wait | Finish] = []
    if steps is None:
        actions += [_write(config, "run", count, lane) for lane in config.leaders]
        actions.append(Wait(cycles_to_reset))
    else:
        actions += _run_in_pieces(core, steps, rng)
    states = models.states if steps else []
    scene = Scene(
        setup=setup,
        inputs=[
            to_integers(config.input, each) for each in inputs if config.input and each is not None
        ],
        idle_chance=stalls[0],
        stall_chance=stalls[1],
        actions=actions,
        readback=[
            Access(config.registers.addresses(field, lane).tolist())
            for lane, state in enumerate(states)
            for field in compared_fields(config)
            if field in state
        ],
    )
    return Scenario(name, scene, traces, states)


def compared_fields(config: Config) -> list[str]:
    """List the fields to read back. Large preloaded tables are skipped, as every step uses them."""
    return [
        field.name
        for field in config.registers.state
        if field.name not in config.preloaded() or field.depth * field.words <= _TABLE_SAMPLE
    ]


def _run_in_pieces(
    core: Core, steps: int, rng: np.random.Generator
) -> list[Access | Wait | Finish]:
    """Split a run into uneven pieces, and read tables meanwhile, which pauses the pipeline."""
    config, lanes = core.config, range(core.config.lanes)
    cuts = np.unique(np.clip([0, 1, 3, *rng.integers(steps, size=2), steps], 0, steps))
    actions: list[Access | Wait | Finish] = []
    for piece in np.diff(cuts).tolist():
        actions += [_write(config, "run", piece, lane) for lane in config.leaders]
        for _ in range(min(piece // 200, 8)):
            field = config.registers.state[rng.integers(len(config.registers.state))]
            addresses = config.registers.addresses(field.name, int(rng.integers(len(lanes))))
            actions += [Wait(int(rng.integers(1, 100))), Access(addresses[:2].tolist())]
        stepping = piece * (core.interval + 20 + core.longest_pause)
        actions.append(Finish(patience=stepping + 2 * core.latency + core.max_stall + 1000))
    return actions
