"""Pictures of bandit experiments."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator, PercentFormatter

from rlfabric.models.loops.bandit_curve import TARGET_RATE, Curve, PowerLaw
from rlfabric.utils.pictures import save_figure

_MOST_LABELS = 24


def plot_curves(path: Path, title: str, curves: Mapping[str, Curve]) -> Path:
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    for number, (label, curve) in enumerate(curves.items()):
        style = {"color": f"C{number % 10}", "linestyle": ("-", "--", ":")[number // 10 % 3]}
        above.plot(curve.plays, curve.correct_rate, linewidth=1, **style)
        below.plot(curve.plays, curve.regret, label=label, **style)
    above.axhline(TARGET_RATE, color="grey", linestyle=":", linewidth=1)
    above.set(ylabel="Correct decision rate", ylim=(-0.02, 1.02))
    above.yaxis.set_major_formatter(PercentFormatter(1))
    shown = np.concatenate([curve.plays for curve in curves.values()])
    below.set_xlim(*((shown.min(), shown.max() + 1) if len(shown) else (1, 10)))
    below.set(xlabel="Plays (simulated)", ylabel="Mean regret", xscale="log")
    below.xaxis.set_major_formatter(EngFormatter())
    if len(curves) <= _MOST_LABELS:
        figure.legend(loc="outside right center", fontsize="small")
    for axes in (above, below):
        axes.grid(alpha=0.3)
    return save_figure(figure, title, path)


def plot_scaling(
    path: Path, title: str, points: Mapping[str, Mapping[int, int]], fits: Mapping[str, PowerLaw]
) -> Path:
    """Plot `points`, which has each rule's plays to 95 % by the number of arms."""
    figure = Figure(figsize=(7, 5), layout="constrained")
    axes = figure.subplots()
    for number, (rule, plays) in enumerate(points.items()):
        arms, label = np.array(list(plays)), rule
        if fit := fits.get(rule):
            axes.plot(arms, fit.coefficient * arms**fit.exponent, color=f"C{number}", linewidth=1)
            label += f": {fit.coefficient:.3g} $N^{{{fit.exponent:.2f}}}$"
        axes.plot(arms, list(plays.values()), "o", color=f"C{number}", label=label)
    sizes = sorted({arms for plays in points.values() for arms in plays})
    axes.set(xscale="log", yscale="log", xlabel="Arms, N", ylabel="Plays to 95 % (simulated)")
    axes.set_xticks(sizes, map(str, sizes))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(alpha=0.3)
    axes.legend()
    return save_figure(figure, title, path)
