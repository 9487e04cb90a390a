"""How the bandit machine did in `train`, from its own counters."""

from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from rlfabric.design import Reader, Report
from rlfabric.models.core.layout import Array
from rlfabric.models.loops.bandit_config import BernoulliConfig
from rlfabric.models.loops.bandit_curve import Curve, read_curve
from rlfabric.reports.bandit_verdict import length_advice, machine_advice, verdict
from rlfabric.utils.files import write_csv


class ExternalReport(Report):
    """The report of a bandit whose rates are unknown, so that nothing can be scored."""

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        pass

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        most_played = int(read("counts")["plays"].argmax())
        return {"most_played_arm": most_played, "solved": None, "random_return": None, "advice": []}


class BernoulliReport(Report):
    """The report of a Bernoulli bandit: of its one endless run, or the mean of repeated ones."""

    def __init__(self, config: BernoulliConfig, name: str) -> None:
        self._config, self._name = config, name
        self._curves: dict[str, Curve] = {}

    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        pass

    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        self._curves[f"lane {lane}"] = curve = read_curve(self._config, read)
        config, runs = self._config.of_lane(lane), int(read("runs"))
        figures: dict[str, Any] = {"runs": runs, "plays_to_95": curve.plays_to_95 if runs else None}
        if runs:
            figures["regret"] = curve.regret[-1]
        else:
            steps, regret = int(read("steps")), np.ldexp(int(read("regret")), -config.rate_bits)
            share = int(read("correct")) / steps
            figures |= {"regret": float(regret), "correct_share": share}
            if steps not in curve.plays:  # it stopped between checkpoints
                curve = Curve(*map(np.append, astuple(curve), (steps, share, regret)))

        figures |= verdict(config.probabilities, curve) | {"advice": []}
        if not figures["solved"]:
            setting = "train.run_length" if runs else "--steps"
            longer = length_advice(config.probabilities, int(curve.plays[-1]), setting)
            figures["advice"] = [*machine_advice(config), longer]
        return figures

    def _plotted(self) -> dict[str, Curve]:
        """Return the curves to plot. Many lanes are shown as the mean of each setting."""
        from rlfabric.reports.plots.lanes import are_many

        if not are_many(self._config):
            return self._curves
        curves, means = list(self._curves.values()), {}
        for variant, lanes in self._config.groups:
            pairs = [(curves[lane].correct_rate, curves[lane].regret) for lane in lanes]
            label = variant.label or f"mean of {len(lanes)} lanes"
            means[label] = Curve(curves[lanes[0]].plays, *np.mean(pairs, axis=0))
        return means

    def save(self, folder: Path) -> dict[str, Path]:
        from rlfabric.reports.plots.bandit import plot_curves

        rows = (
            (lane, *point)
            for lane, curve in enumerate(self._curves.values())
            for point in curve.points()
        )
        return {
            "curve_plot": plot_curves(
                folder / "curve.png", f"{self._name}, tug-of-war", self._plotted()
            ),
            "curve": write_csv(folder / "curve.csv", ("lane", *Curve.COLUMNS), rows),
        }
