"""What `compare` says of each design, and the table and plot that show it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from rlfabric.commands.arguments import Result
from rlfabric.commands.recording import record_of
from rlfabric.commands.seeds import Seeds
from rlfabric.design import Design
from rlfabric.models.core.layout import Array
from rlfabric.reports.plots.seeds import Layout, overlay, statistic
from rlfabric.reports.seed_statistics import (
    improvement_and_interval,
    iqm_and_interval,
    mean_and_interval,
)
from rlfabric.survey.columns import COLUMNS, Column
from rlfabric.survey.entry import Row, entry_of
from rlfabric.survey.formats import writer_of
from rlfabric.survey.latex.floats import figure_float, table_float
from rlfabric.survey.table import Table
from rlfabric.utils.figure import Figure, Provenance, labelled
from rlfabric.utils.files import write_atomically
from rlfabric.utils.pictures import FORMATS
from rlfabric.utils.style import COLUMN_WIDTH
from rlfabric.utils.units import UNITS

_SCORES, _STEPS = ("gap", "mean_return"), ("steps_to_solve", "steps_to_threshold")
_BUILT = (
    *("lut", "learner_lut4", "ff", "bram", "dsp"),
    *("clock_mhz", "updates_per_second", "energy_per_update_nj"),
)
_TABLES = {"md": "md", "latex": "tex", "csv": "csv"}
_SOLVED = Column("seeds_solved", "Seeds solved", unit=UNITS[""], digits=0)
_LAST = Column("last_return", "Return at curve's end", unit=UNITS[""], significant=3)
_BEATS = Column("beats_first", "P(beats the first)", unit=UNITS[""], digits=2)


@dataclass
class Candidate:
    label: str
    design: Design
    plan: Seeds  # with every seed trained
    built: Result | None = None

    def values(self, name: str) -> Array:
        """Return a figure for each seed. A missing one is infinite, so that it ranks last."""
        return np.array(
            [np.inf if each[name] is None else each[name] for each in self.plan.results]
        )

    def knows(self, name: str) -> bool:
        return bool(np.isfinite(self.values(name)).all())

    @cached_property
    def estimates(self) -> dict[str, Array]:
        """The interquartile mean of each figure, with the ends of its interval."""
        steps = _STEPS[: 1 + (self.plan.threshold is not None)]
        names = *filter(self.knows, _SCORES), *steps
        found = {name: iqm_and_interval(self.values(name)) for name in names}
        return {name: each for name, each in found.items() if np.isfinite(each[0])}

    @property
    def solved(self) -> int | None:
        """How many seeds reached the threshold, or else solved the problem, if that can be told."""
        reached = int(np.isfinite(self.values("steps_to_threshold")).sum())
        judged = any(each["solved"] is not None for each in self.plan.results)
        can_tell = reached or judged or self.knows("gap") or self.plan.threshold is not None
        return reached if can_tell else None

    @property
    def quality(self) -> dict[str, Figure]:
        known = {"seeds": len(self.plan.results), "steps": self.plan.results[0]["steps"]}
        known |= {name: float(each[0]) for name, each in self.estimates.items()}
        return labelled(known, Provenance.SIMULATED)

    @property
    def last_returns(self) -> Array:
        """The last return on each seed's curve. On a finite MDP it is exact, and not sampled."""
        curves = (each["greedy_return"] for each in self.plan.curves)
        return np.array([curve[max(curve)] for curve in curves])

    def row(self) -> Row:
        figures, built = self.quality, self.built
        for name in _BUILT:
            if built and built[name] is not None:
                figures[name] = Figure(built[name], Provenance(built["provenance"][name]))
        where = {key: built[key] for key in ("board", "placer_seed", "untimed", "tools") if built}
        record = record_of(replace(self.design, name=self.label), **where, figures=figures)
        return entry_of(record, "built").row()


class Comparison:
    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self._candidates, first = candidates, candidates[0]
        self._seeds, self._threshold = len(first.plan.results), first.plan.threshold
        self._score = "gap" if all(each.knows("gap") for each in candidates) else "mean_return"
        self._rows = list(map(self._row, candidates))

    def _beats(self, candidate: Candidate, rival: Candidate) -> Array:
        sign = -1 if self._score == "gap" else 1
        scores = (sign * each.values(self._score) for each in (candidate, rival))
        return improvement_and_interval(*scores)

    def _interval(self, estimate: Array) -> list[float | None] | None:
        """Return an estimate's interval, or None for one seed. An infinite end becomes None."""
        ends = [end if np.isfinite(end) else None for end in estimate[1:].tolist()]
        return ends if self._seeds > 1 else None

    def _row(self, candidate: Candidate) -> Row:
        row = candidate.row()
        added = {_LAST.key: iqm_and_interval(candidate.last_returns)}
        if candidate is not self._candidates[0]:
            added[_BEATS.key] = self._beats(candidate, self._candidates[0])
        row |= {_SOLVED.key: candidate.solved, _BEATS.key: None}
        row |= {key: float(each[0]) for key, each in added.items()}
        for key in (*added, *[_SOLVED.key] * (candidate.solved is not None)):
            row["provenance"][key] = row["provenance"]["seeds"]
            row["sources"][key] = row["sources"]["seeds"]
        estimates = candidate.estimates | added
        return row | {"intervals": {key: self._interval(each) for key, each in estimates.items()}}

    @cached_property
    def table(self) -> Table:
        has_threshold, rows = self._threshold is not None, self._rows
        steps = COLUMNS[_STEPS[has_threshold]]
        most = max(row[steps.key] or 0 for row in self._rows)
        prefix, scale = ("M", 1e-6) if most >= 1e6 else ("k", 1e-3)
        heading = f"{prefix} {steps.heading.lower()}"
        better = "gap <" if self._score == "gap" else "return >"
        columns = [
            *(COLUMNS[key] for key in ("name", "algorithm", "seeds")),
            replace(_SOLVED, heading="Seeds at threshold") if has_threshold else _SOLVED,
            *(COLUMNS["gap"], replace(COLUMNS["mean_return"], significant=3)),
            *[_LAST] * any(row[_LAST.key] != row["mean_return"] for row in rows),
            replace(steps, heading=heading, scale=scale, digits=None, significant=3),
            replace(_BEATS, heading=f"P({better} the first's)"),
            *(COLUMNS["lut4" if key == "lut" else key] for key in _BUILT),
        ]
        known = [
            each
            for each in columns
            if any(
                row[_SOLVED.key if each.key == steps.key else each.key] is not None for row in rows
            )
        ]
        return Table(self._rows, known, remark=self._remark(steps.key), sideways=True)

    def _remark(self, steps: str) -> str:
        score = "smaller gap" if self._score == "gap" else "higher return"
        parts = [
            f"{statistic(self._seeds)}{' in brackets' * (self._seeds > 1)}.",
            f"P is the probability that a seed ends with a {score} than one of the first design's, "
            "where a tie counts a half.",
        ]
        if self._threshold is not None:
            parts.append(f"The threshold is a return of {self._threshold:g}.")
        if any(row[steps] is None and row[_SOLVED.key] is not None for row in self._rows):
            parts.append("Steps are blank where over a quarter of the seeds never got there.")
        parts += [
            f"{each.label} is a population of {each.design.config.lanes:,} learners, "
            "and its area and rate are those of them all."
            for each in self._candidates
            if each.built and each.design.config.population > 1
        ]
        return " ".join(parts)

    def save(self, folder: Path, layout: Layout) -> dict[str, Path]:
        curves = {each.label: each.plan.curves for each in self._candidates}
        files = {
            "plot" if form == "png" else form: overlay(
                folder / f"curves.{form}", "", curves, self._threshold, layout
            )
            for form in FORMATS
        }
        how, built = statistic(self._seeds), self._candidates[0].built
        caption = f"Learning curves of the greedy policy. {how}{' shaded' * (self._seeds > 1)}."
        where = f", and builds for {built['board']}" if built else ""
        texts = {
            "plot_float": (
                "curves.tex",
                figure_float(files["pdf"], caption, wide=layout.width > 1.5 * COLUMN_WIDTH),
            ),
            "float": (
                "table-float.tex",
                table_float(self.table, f"Final scores{where}. {how}.", "comparison"),
            ),
            **{
                form: (f"table.{suffix}", writer_of(form)(self.table) + "\n")
                for form, suffix in _TABLES.items()
            },
        }
        return files | {
            k: write_atomically(folder / name, text) for k, (name, text) in texts.items()
        }

    def to_json(self) -> Result:
        return {
            "designs": list(map(self._summary, self._candidates, self._rows)),
            "probability_of_improvement": [
                {"design": each.label, "over": rival.label, "in": self._score}
                | {"probability": float(found[0]), "interval": self._interval(found)}
                for each in self._candidates
                for rival in self._candidates
                if each is not rival
                for found in [self._beats(each, rival)]
            ],
            "table": writer_of("text")(self.table),
        }

    def _summary(self, candidate: Candidate, row: Row) -> Result:
        means: Result = dict.fromkeys(_SCORES)
        for name in filter(candidate.knows, _SCORES):
            mean, *ends = mean_and_interval(candidate.values(name)).tolist()
            means[name] = {"mean": mean, "interval": ends}
        keys = "name", "algorithm", "design_id", *_SCORES, *_STEPS, *_BUILT
        return {
            **{
                key: row[key]
                for key in (*keys, _SOLVED.key, _LAST.key, _BEATS.key, "intervals", "provenance")
            },
            "population": candidate.design.config.population,
            "means": means,
            "seeds": candidate.plan.results,
            "seed_spread": candidate.plan.spread,
            "bitstream": candidate.built and candidate.built["bitstream"],
        }
