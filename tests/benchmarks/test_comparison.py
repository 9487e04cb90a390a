"""Steps are counted and tables are joined as docs/results.md says."""

from dataclasses import replace

import rlfabric
from benchmarks import comparison, solving
from benchmarks.comparison import ChipSteps, Work
from benchmarks.learners import with_run
from rlfabric.models.envs.mdp.planning import Planner
from rlfabric.survey.entry import entry_of
from rlfabric.utils.figure import Figure, Provenance
from tests.survey.records import RECORD


def test_steps_to_the_gap_are_the_median_of_the_seeds():
    design = with_run(rlfabric.load("FrozenLake-v1"), steps=1 << 16)
    planner = Planner(design.problem.mdp, 0.99)
    best = planner.action_values(planner.optimal_values).argmax(axis=1)

    class Punctual:
        """Knows the way once it has taken 4,096 steps for each of its seed."""

        def __init__(self, design):
            self._left = 4096 * design.config.seed

        def run(self, steps):
            self._left -= steps

        def policy(self):
            return best * (self._left <= 0)

    assert solving.steps_to_gap(Punctual, design, seeds=3) == 8192
    assert solving.steps_to_gap(Punctual, with_run(design, steps=8000), seeds=3) is None
    shortest = solving.shortest_run(Punctual, lambda steps: with_run(design, steps=steps), 10**6)
    assert 11 * 4096 <= shortest.config.steps < 11 * 4096 * 2**0.25


def test_a_board_has_its_records_rate_and_the_steps_of_its_own_bits():
    def row(problem, **hardware):
        spec = {"env": {"gymnasium": problem}, "hardware": {"lanes": 4, **hardware}}
        figures = {"updates_per_second": 200e6, "energy_per_update_nj": 25}
        figures = {name: Figure(value, Provenance.POST_ROUTE) for name, value in figures.items()}
        record = replace(RECORD, algorithm="q-learning", spec=spec, lanes=4, figures=figures)
        return entry_of(record, "reference").row() | {"inputs_hash": "1", "platform": "fpga"}

    rows = [
        row("Lake", lag=32),
        row("Lake", population=8),
        row("Lake", merge_every=64),
        row("Taxi"),
    ]
    steps = [ChipSteps(comparison.learning_spec(rows[0]), 1000)]
    work = Work("Q", "q-learning", {"gymnasium": "Lake"}, {"C": 80e6}, 2000, steps)
    assert list(comparison.chip_rows(work, rows)) == [
        ["Q, icebreaker, 4 lanes", "200 M", "2.5", "50 M", "20 µs", "25 µs", "2"],
        ["Q, icebreaker, a population of 32", "200 M", "2.5", "6.25 M", "", "25 µs", "2"],
    ]
