"""Tiles in Verilator, with plants that keep time."""

from functools import cache

import numpy as np
import pytest

import rlfabric
from benchmarks.roles import Rig
from rlfabric.backends import VerilatorBackend
from rlfabric.commands.verify_engine import EngineCheck
from rlfabric.estimates.pace import pace_of
from rlfabric.estimates.workload import cycles_per_step
from rlfabric.hdl.roles.costs import chosen_model
from rlfabric.sim.plant import TimedCore
from tests.problems import observing

pytestmark = [pytest.mark.slow, pytest.mark.verilator, pytest.mark.xdist_group("neural")]
VALVES = {"hot": {"range": [0, 1]}, "cold": {"range": [-2, 5]}}


def check_state(rig):
    assert rig.gateware.state_sha256() == rig.model.state_sha256()


@cache
def three_tiles():
    """Five environments divide among neither two learners nor three."""
    agent = {"hidden": 5, "n_steps": 4, "epochs": 8, "batch_size": 10, "staleness": 2}
    spec = {
        "env": {"external": {"observations": 3, "actions": 3, "masks": True}},
        "agent": {"algorithm": "ppo", **agent},
        "hardware": {"interleave": 5, "tiles": 3, "multipliers": 8},
    }
    design = rlfabric.load(spec)
    return design, TimedCore(design.core())


def test_every_plan_gives_the_models_bits_in_the_predicted_cycles():
    rig = Rig(*three_tiles())
    model, period = chosen_model(rig.design.config.agent), rig.design.config.stepping.period
    rig.play(5)
    for cost in (*model.costs, *model.costs[::-2]):
        rig.backend.write("plan", cost.split.learners, 0)
        answered = rig.play(3 * period).answered[period - 1 :: period]
        assert rig.backend.read("learners", 0) == cost.split.learners
        took = (answered[2] - answered[1]) / period
        assert took == pytest.approx(model.cycles_per_step(cost), rel=0.01)
    check_state(rig)
    for stress in rig.design.config.stresses(rig.rng).values():
        for driver in (rig.gateware, rig.model):
            driver.write_states([stress])
        rig.play(2 * period)
        check_state(rig)


def test_the_governor_follows_the_environment():
    rig = Rig(*three_tiles())
    model, period = chosen_model(rig.design.config.agent), rig.design.config.stepping.period
    rig.backend.write("plan", 0, 0)
    followed = []
    for delay in (0, model.costs[1].updating // 4, 0):
        rig.play(3 * period, delays=delay)
        followed.append([int(rig.backend.read(name, 0)) for name in ("learners", "plan_changes")])
        assert followed[-1][0] == model.best(delay).split.learners
    first = followed[0][1]
    assert followed == [[3, first], [2, first + 1], [3, first + 2]]
    check_state(rig)


@pytest.mark.parametrize("on_chip", [True, False])
def test_the_reported_rate_is_the_best_plans_and_a_pause_changes_no_plan(on_chip):
    spec = {
        "env": {"gymnasium": "CartPole-v1", "on_chip": on_chip},
        "agent": {"algorithm": "ppo", "hidden": 4, "n_steps": 8, "batch_size": 16},
        "hardware": {"interleave": 8, "tiles": 2, "multipliers": 4},
    }
    design = rlfabric.load(spec)
    model, period = chosen_model(design.config.agent), design.config.stepping.period
    assert model.best().split.takes_turns
    rate = pace_of(design, design.core().interval)["updates_per_clock"]
    assert 1 / rate == pytest.approx(model.cycles_per_step(model.best()), rel=0.1)
    assert cycles_per_step(design, design.core()) == pytest.approx(1 / rate)  # for its power
    if on_chip:
        backend = VerilatorBackend(design, link := TimedCore(design.core()))
        driver = rlfabric.Driver(design, backend)
        for _ in range(3):
            driver.run(period + 3)
            link.wait(2 * model.best().updating)
        assert backend.read("plan_changes", 0) == 0


def test_one_plant_is_answered_in_time_while_the_host_reads_and_publishes():
    keys = {"agent__algorithm": "ppo", "agent__hidden": 3, "agent__n_steps": 8}
    rig = Rig(
        observing(
            2, VALVES, hardware={"interleave": 1, "multipliers": 4}, **keys, agent__staleness=1
        )
    )
    core, registers = rig.link.core, rig.design.config.registers
    stated, period = core.leaders[0].paced_response, core.background.paced.least_period
    assert (
        stated.undisturbed - 4 <= rig.play(40, period=period).responses.max() <= stated.undisturbed
    )
    assert 0.95 < rig.play(40).responses.max() / core.response.undisturbed <= 1
    check_state(rig)

    addresses = np.resize([registers.base(name) for name in ("steps", "steps", "moments")], 9000)
    reads = np.column_stack([addresses, 0 * addresses, 0 * addresses])
    runs = [rig.play(24, period=2 * period, accesses=reads, gap=gap) for gap in range(0, 400, 13)]
    assert all(len(run.words) > 9 for run in runs)
    assert stated.undisturbed < max(run.responses.max() for run in runs) <= stated.during_reads
    check_state(rig)

    # The plant goes on while a version is written a word at a time, and then takes all of it.
    rig.play(1)
    new = {name: rig.model.read(name) // 2 for name in rig.design.learnt_fields}
    writes = {"frozen": 1, **new, "version": 99}.items()
    addresses, words = map(
        np.concatenate, zip(*(registers.encode(*w) for w in writes), strict=True)
    )
    accesses = np.column_stack([addresses, np.ones_like(words), words])
    rig.model.write("frozen", 1)
    played = rig.play(80, period=period, accesses=accesses, gap=50)
    assert len(played.words) == len(words) and played.responses.max() <= stated.during_reads
    rig.model.write_states([dict(writes)])
    for driver in (rig.gateware, rig.model):
        driver.write("frozen", 0)
    rig.play(8, period=period)
    assert rig.gateware.read("served_version") == 99
    assert (rig.gateware.read("served_actor_weights0") == new["actor_weights0"]).all()
    check_state(rig)


def case(env, agent, hardware, tier="thorough"):
    spec = {"env": env, "agent": {"algorithm": "ppo", "hidden": 5} | agent, "hardware": hardware}
    return pytest.param(spec, marks=getattr(pytest.mark, tier))


@pytest.mark.parametrize(
    "spec",
    [
        case(
            {"gymnasium": "Pendulum-v1", "max_steps": 7},
            {"algorithm": "a2c", "n_steps": 3, "learn_every": 2, "critic_warmup": 30},
            {"interleave": 4, "plan": "2+1", "multipliers": 8},
            "slow",
        ),
        case(
            {"external": {"observations": 2, "actions": 3, "applied_action": True}},
            {"n_steps": 4, "activation": "tanh", "optimiser": "sgd"},
            {"interleave": 3, "plan": "turns", "tiles": 4, "multipliers": 16, "operand_bits": 8},
        ),
        case(
            {"gymnasium": "FrozenLake-v1"},
            {"n_steps": 4},
            {"interleave": 2, "plan": "auto", "multipliers": 2, "value_bits": 16},
        ),
    ],
)
def test_awkward_sizes_verify(spec):
    assert EngineCheck.of(rlfabric.load(spec)).run(90).mismatches == []
