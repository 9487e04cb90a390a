"""Curves of many lanes, drawn as a median and a band for each setting."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rlfabric.models.core.config import Config
from rlfabric.models.core.layout import Array
from rlfabric.utils.files import shortened

Curve = Mapping[int, float]  # by step

_MOST_LANES_APART = 4
_COLOURS = [f"C{number}" for number in range(6)]
_MOST_BANDS = 4
_LABEL_LENGTH = 40


def are_many(config: Config) -> bool:
    return config.lanes > _MOST_LANES_APART or bool(config.variants)


class Bands:
    """Draws a band for each setting. With too many, those with the highest `scores` are named."""

    def __init__(self, config: Config, scores: Sequence[float]) -> None:
        self._groups = groups = config.groups
        medians = [-np.median([scores[lane] for lane in lanes]) for _, lanes in groups]
        named = sorted(np.argsort(medians, kind="stable")[: len(_COLOURS)].tolist())
        self._colours = dict(zip(named, _COLOURS, strict=False))
        self._noun = "learner" if config.population > 1 else "lane"
        self._banded = len(groups) <= _MOST_BANDS and config.lanes > len(groups)

    def draw(self, axes: Axes, curves: Sequence[Curve], *, dashed: bool = False) -> None:
        """Draw `curves`, of which there is one for each lane."""
        for number, (_, lanes) in enumerate(self._groups):
            steps, (low, median, high) = _quartiles([curves[lane] for lane in lanes])
            style = "--" if dashed else "-" if len(steps) > 1 else "."
            if not (colour := self._colours.get(number)):
                axes.plot(steps, median, style, color="0.8", linewidth=0.7, zorder=1)
                continue
            axes.plot(steps, median, style, color=colour, linewidth=1.3)
            if self._banded and not dashed:
                axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)

    def explain(self, figure: Figure, *, dashed: bool = False) -> None:
        entries = []
        for number, colour in self._colours.items():
            variant, lanes = self._groups[number]
            count = f"{len(lanes)} {self._noun}{'s' * (len(lanes) > 1)}"
            label = shortened(variant.label, _LABEL_LENGTH)
            label = f"{label} ({count})" if label else count
            entries.append(Line2D([], [], color=colour, label=label))
        if others := len(self._groups) - len(self._colours):
            entries.append(
                Line2D([], [], color="0.8", label=f"{others} more, with no higher returns overall")
            )
        if dashed:
            entries.append(Line2D([], [], color="black", linestyle="--", label="floating point"))
        legend = figure.legend(
            handles=entries,
            title="Median and quartiles" if self._banded else "Median",
            loc="outside lower center",
            ncols=2,
            fontsize="small",
            title_fontsize="small",
        )
        for text in legend.get_texts():
            text.set_parse_math(False)


def _quartiles(curves: Sequence[Curve]) -> tuple[list[int], Array]:
    steps = sorted({step for curve in curves for step in curve})
    values = np.array([[curve.get(step, np.nan) for step in steps] for curve in curves])
    quantile = np.nanquantile if np.isnan(values).any() else np.quantile  # which is far quicker
    return steps, np.reshape(quantile(values, [0.25, 0.5, 0.75], axis=0), (3, -1))
