"""A population's golden model: its tables, its random bits and its rule."""

import numpy as np
import pytest
from scipy import stats

import rlfabric
from rlfabric import Driver, InputError
from rlfabric.models.entropy import lut_generator
from rlfabric.models.lib.alias import as_integers, sample
from tests.problems import corridor, external, load_table
from tests.textbook import four_by_three

pytestmark = pytest.mark.xdist_group("population")
LAKE = "FrozenLake-v1"


def load(spec=LAKE, **settings):
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    return rlfabric.load(spec, settings={"hardware.population": 8} | settings)


def transitions(design, lane, steps):
    return design.model(lane).run(steps, probe=True)["transition"]


def test_the_generator_has_the_full_period():
    tables = lut_generator.byte_tables()
    columns = [lut_generator.advance(tables, 1 << bit, 0) for bit in range(32)]
    matrix = np.array(columns)[:, None] >> np.arange(32) & 1

    def returns_after(steps):
        power, square = np.eye(32, dtype=int), matrix
        for bit in range(32):
            power, square = power @ square % 2 if steps >> bit & 1 else power, square @ square % 2
        return np.array_equal(power, np.eye(32))

    period = 3 * 5 * 17 * 257 * 65537
    assert period == 2**32 - 1 and returns_after(period)
    assert not any(returns_after(period // prime) for prime in (3, 5, 17, 257, 65537))


@pytest.mark.parametrize(
    ("chances", "columns", "has_thresholds"),
    [
        ([1], 1, False),
        (["1/3"] * 3, 4, False),
        ([0.333] * 3, 4, False),
        ([0.25, 0.75], 4, False),
        ([0.8, 0.1, 0.1], 16, False),
        ([0.01, 0.99], 2, True),
        ([0.3333, 0.6667], 2, True),
    ],
)
def test_the_table_is_the_cheaper_one_and_has_the_odds(chances, columns, has_thresholds, tmp_path):
    rows = [(s, 0, to, chance, to, False) for s in range(3) for to, chance in enumerate(chances)]
    design = load_table(tmp_path, rows, hardware__population=2, train__steps=100)
    environment = design.config.environment
    form, table = environment.outcome_format, as_integers(environment.tables["outcomes"])[0, 0]
    assert (form.columns, bool(form.threshold_bits)) == (columns, has_thresholds)
    drawn = [sample(table, form.threshold_bits, draw) & 3 for draw in range(form.draws)]
    wanted = environment.mdp.outcomes["probability"][: len(chances)]
    assert np.bincount(drawn) / form.draws == pytest.approx(
        wanted, abs=2**-16 * has_thresholds + 1e-12
    )


@pytest.mark.parametrize("epsilon", [0.05, 1])
def test_outcomes_have_their_odds_whatever_came_before(epsilon):
    """A weak generator ties an outcome to the last one, or to the choice to explore."""
    design = load(agent__epsilon=epsilon)
    seen, mdp = transitions(design, 0, 1 << 21), design.problem.mdp
    odds = np.zeros((16, 4, 16))
    onward = np.where(mdp.outcomes["terminated"], 0, mdp.outcomes["next_state"])
    np.add.at(
        odds, (mdp.outcomes["state"], mdp.outcomes["action"], onward), mdp.outcomes["probability"]
    )
    counts, learns = np.zeros((16, 4, 16, 4, 16)), seen["learn"][1:] == 1
    before, now = seen[:-1][learns], seen[1:][learns]
    history = before["state"], before["action"], now["state"], now["action"], now["next_state"]
    np.add.at(counts, history, 1)
    expected = counts.sum(axis=-1, keepdims=True) * odds
    assert not counts[expected == 0].any()
    often = (counts.sum(axis=-1, keepdims=True) > 100) & (expected > 0)
    chi_square = ((counts - expected)[often] ** 2 / expected[often]).sum()
    assert stats.chi2.sf(chi_square, often.sum() - often.any(axis=-1).sum()) > 1e-3


def test_learners_draw_independently():
    """No two agree more often than by chance, in the same step or in the next."""
    design, steps = load(hardware__lanes=4, agent__epsilon=1), 1 << 14
    actions = np.array([transitions(design, lane, steps)["action"] for lane in range(32)])
    first, second = np.triu_indices(32, 1)
    for lag in (0, 1):
        agreed = (actions[first, 2:] == actions[second, 2 - lag : steps - lag]).sum(axis=1)
        scores = (agreed - (steps - 2) / 4) / np.sqrt((steps - 2) * 3 / 16)
        assert np.abs(scores).max() < 4.5 and 0.9 < scores.std() < 1.1


def test_a_learner_that_meets_anothers_earlier_state_does_not_repeat_its_draws():
    driver = Driver(load(), "model")
    earlier, words = driver.read("generator0"), []
    for _ in range(80):
        driver.run(1)
        words.append([int(driver.read("generator0", lane)) for lane in (0, 1)])
        if len(words) == 40:
            driver.write("generator0", earlier, lane=1)
    assert np.mean(np.array(words)[:40, 0] == np.array(words)[40:, 1]) < 0.2


def test_a_learner_depends_only_on_its_seed_and_its_setting():
    study = load(hardware__population=3, study__agent__gamma=[0.9, 0.99], hardware__lanes=4)
    alone = load(agent__gamma=0.99, train__seed=11)
    assert [lanes for _, lanes in study.config.groups] == [[0, 1, 2, 6, 7, 8], [3, 4, 5, 9, 10, 11]]
    drivers = [Driver(design, "model") for design in (study, alone)]
    drivers[0].run(5000)
    for steps in (1, 4999):
        drivers[1].run(steps)
    assert drivers[0].state_sha256(10) == drivers[1].state_sha256(0)
    assert len({drivers[0].state_sha256(lane) for lane in range(12)}) == 12


def test_a_write_of_gamma_reaches_the_learners_of_its_lane():
    driver = Driver(load(hardware__population=3, hardware__lanes=3), "model")
    driver.write("gamma", 5, lane=4)
    assert [lane for lane in range(9) if driver.read("gamma", lane) == 5] == [3, 4, 5]


@pytest.mark.parametrize("algorithm", ["q-learning", pytest.param("sarsa", marks=pytest.mark.slow)])
def test_the_rule_is_the_textbooks(algorithm):
    agent = {"algorithm": algorithm, "alpha": 0.25, "epsilon": 0.3, "gamma": 0.875}
    design = load(agent=agent | {"initial_q": 0.5}, hardware__value_bits=32)
    model, decode, q = design.model(0), design.value_format.decode, np.full((16, 4), 0.5)
    trace = model.run(5000, probe=True)
    for each, action in zip(trace["transition"], trace["choice"]["next_action"], strict=True):
        row, entry = q[each["next_state"]], (each["state"], each["action"])
        value = 0 if each["terminated"] else row[action] if algorithm == "sarsa" else row.max()
        q[entry] += each["learn"] * 0.25 * (decode(each["reward"]) + 0.875 * value - q[entry])
    assert decode(model.state["q"]) == pytest.approx(q, abs=1e-6) and q.std() > 0.05


@pytest.mark.slow
def test_an_episode_learns_from_every_step_up_to_its_limit(tmp_path):
    keys = {"env__max_steps": 3, "hardware__population": 2, "train__steps": 100}
    design = load_table(tmp_path, corridor(9), **keys)
    assert transitions(design, 0, 40)["learn"].tolist() == [0, 1, 1, 1] * 10
    assert design.config.updates_per_step == 3 / 4


@pytest.mark.slow
def test_it_solves_a_problem_with_unequal_odds_and_no_discount(tmp_path):
    keys = {"agent__gamma": 1, "hardware__population": 4, "train__steps": 1 << 20}
    design = load_table(tmp_path, four_by_three(), **keys)
    lanes = rlfabric.train(design, backend="model", out=tmp_path)["lanes"]
    assert [(lane["seed"], lane["solved"]) for lane in lanes] == [(n, True) for n in range(1, 5)]


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        (LAKE, {"agent__algorithm": "double-q-learning"}, "only for q-learning and sarsa"),
        ("external", {}, "only for an MDP that is on chip"),
        (LAKE, {"hardware__lag": 3}, "does not go with hardware.lag"),
        (LAKE, {"hardware__interleave": 4}, "does not go with hardware.interleave"),
        (LAKE, {"hardware__merge_every": 50}, "does not go with hardware.merge_every"),
        (LAKE, {"hardware__entropy": "lattice"}, "does not go with hardware.entropy"),
        (LAKE, {"agent__exploring": False}, "does not go with agent.exploring"),
        (LAKE, {"hardware__population": 65}, "64"),
    ],
)
def test_what_it_cannot_do_is_refused(spec, settings, message):
    with pytest.raises(InputError, match=f"hardware.population: .*{message}"):
        load(spec, **settings)


def test_a_population_of_one_is_an_ordinary_lane():
    assert load(hardware__population=1).design_id == rlfabric.load(LAKE).design_id


@pytest.mark.slow
def test_the_learner_that_is_named_is_deployed_but_not_past_its_masks(tmp_path):
    rows = [(0, 1, 1, 1, -1, False), (1, 0, 0, 1, 1, True), (1, 1, 0, 1, -1, False)]
    keys = {"env__missing_actions": "forbidden", "train__steps": 50}
    design, saved = load_table(tmp_path, rows, hardware__population=3, **keys), tmp_path / "run.npz"
    lanes = rlfabric.train(design, backend="model", checkpoint=saved, out=tmp_path)["lanes"]
    one = load_table(tmp_path, rows, train__init=str(saved), train__init_lane=2, **keys)
    q = one.value_format.decode(Driver(rlfabric.load(one.spec), "model").read("q"))
    assert q[1].tolist() == lanes[2]["q"][1] != lanes[0]["q"][1]
    with pytest.raises(InputError, match=r"has no lane 3; .* from 0 to 2"):
        load_table(tmp_path, rows, train__init=str(saved), train__init_lane=3, **keys)
    value = {
        f"hardware__{k}_bits": design.spec["hardware"][f"{k}_bits"] for k in ("value", "fraction")
    }
    with pytest.raises(InputError, match="learnt with forbidden actions"):
        external(2, 2, train__init=str(saved), **value)


def test_the_least_epsilon_still_explores():
    assert load(agent__epsilon=1e-5).config.settings(0)["schedule"]["epsilon"].min() == 1
