"""The curves of many seeds, as a mean with a confidence band for each design."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from rlfabric.designs.design import Curves
from rlfabric.designs.plots import scale_gaps
from rlfabric.ground.pictures import save_figure
from rlfabric.models.layout import Array

CONFIDENCE = 0.95
_RESAMPLES = 2000


def mean_and_interval(values: Array) -> Array:
    """Over the first axis: the mean, and the ends of its percentile bootstrap interval."""
    size, rng = len(values), np.random.default_rng(0)
    means = rng.multinomial(size, np.full(size, 1 / size), _RESAMPLES) @ values / size
    tail = (1 - CONFIDENCE) / 2
    return np.array([values.mean(axis=0), *np.quantile(means, [tail, 1 - tail], axis=0)])


def overlay(
    path: Path, title: str, designs: Mapping[str, Sequence[Curves]], threshold: float | None
) -> Path:
    """`designs` has the curves of each seed, by label."""
    has_gaps = all(curves.get("gap") for seeds in designs.values() for curves in seeds)
    figure = Figure(figsize=(7, 6.5 if has_gaps else 4.8), layout="constrained")
    panels = figure.subplots(1 + has_gaps, sharex=True, squeeze=False)[:, 0]
    for axes, name in zip(panels[::-1], ("greedy_return", "gap"), strict=False):
        for seeds in designs.values():
            _draw(axes, [curves[name] for curves in seeds])
        axes.grid(alpha=0.3)
    returns, labels = panels[-1], [f"{label} (n = {len(each)})" for label, each in designs.items()]
    if has_gaps:
        scale_gaps(panels[0])
    if threshold is not None:
        returns.axhline(threshold, color="grey", linestyle=":", linewidth=1)
    returns.set(xlabel="Steps (simulated)", ylabel="Greedy policy's return")
    returns.set_xlim(left=0)
    returns.xaxis.set_major_formatter(EngFormatter())
    legend = figure.legend(
        returns.lines[: len(labels)],
        labels,
        title=f"Mean over seeds, with a {100 * CONFIDENCE:g} % bootstrap interval",
        loc="outside lower center",
        ncols=2,
        fontsize="small",
        title_fontsize="small",
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return save_figure(figure, title, path)


def _draw(axes: Axes, curves: Sequence[Mapping[int, float]]) -> None:
    steps = sorted(set.intersection(*map(set, curves)))
    mean, low, high = mean_and_interval(np.array([[each[at] for at in steps] for each in curves]))
    [line] = axes.plot(steps, mean, "-" if len(steps) > 1 else ".", linewidth=1.3)
    axes.fill_between(steps, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
