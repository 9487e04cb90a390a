"""The final scores of a study's settings: a heat map over its keys, or intervals along one."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import ceil, prod
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, SymLogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter

from rlfabric.models.core.layout import Array
from rlfabric.reports.verdict import SOLVED_GAP
from rlfabric.spec.values import shown
from rlfabric.utils.files import one_line
from rlfabric.utils.pictures import save_figure

Spread = Mapping[str, Any]  # as `train` reports it

_TITLES = {
    "gap": "gap from the optimum",
    "expected_return": "expected return",
    "mean_return": "return",
    "regret": "regret",
}
_MARK, _PLAIN = "#d55e00", "#0072b2"
_LABEL_LENGTH, _NOTE_LENGTH, _MOST_ROWS = 12, 300, 48
_LEAST_GAP = SOLVED_GAP / 10  # below which the scale is linear
_CELL_HEIGHT, _ROW_HEIGHT, _LINE_HEIGHT, _CHARACTER_WIDTH = 0.58, 0.24, 0.15, 0.07  # in inches


@dataclass(frozen=True)
class _Key:
    """A key of the study, with a short label for each of its values, which are given as text."""

    key: str
    labels: dict[str, str]
    notes: list[str]  # what each label such as #1 stands for

    @classmethod
    def of(cls, key: str, settings: Sequence[Spread]) -> "_Key":
        values = {shown(each["settings"][key]): each["settings"][key] for each in settings}
        labels, notes = {}, list[str]()
        for text, value in values.items():
            labels[text] = label = _label(value)
            if len(label) > _LABEL_LENGTH:
                labels[text] = f"#{len(notes) + 1}"
                notes.append(f"{_name(key)} {labels[text]}: {label}"[:_NOTE_LENGTH])
        return cls(key, labels, notes)


def plot_study(path: Path, title: str, spread: Spread) -> Path:
    settings, name = spread["by_setting"], spread["ranked_by"]
    keys = [_Key.of(key, settings) for key in settings[0]["settings"]]
    keys = [key for key in keys if len(key.labels) > 1]
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    if len(keys) > 1:
        width, height = _draw_map(axes, settings, name, keys)
    else:
        width, height = _draw_intervals(axes, settings, name, keys[0])
    notes = [_caption(settings, name), *(note for key in keys for note in key.notes)]
    lines = [line for note in notes for line in textwrap.wrap(note, int(width / _CHARACTER_WIDTH))]
    figure.supxlabel("\n".join(lines), x=0.015, ha="left", size=8, parse_math=False)
    figure.set_size_inches(width, height + _LINE_HEIGHT * len(lines))
    return save_figure(figure, title, path)


def _caption(settings: Sequence[Spread], name: str) -> str:
    fewest, most = (end(len(each["lanes"]) for each in settings) for end in (min, max))
    seeds = f"{fewest}" if fewest == most else f"{fewest} or {most}"
    title = _TITLES[name]
    parts = [f"The median {title} of {seeds} seeds" if most > 1 else f"The {title} of one seed"]
    parts += ["its 95 % interval"] * any(_interval(each, name) for each in settings)
    parts += ["how many are solved"] * (most > 1 and any(each["solved"] for each in settings))
    caption = f"{', '.join(parts[:-1])} and {parts[-1]}." if parts[1:] else f"{parts[0]}."
    if any(each["solved"] and each["gap"] for each in settings) and name != "gap":
        caption += " Solved means at the setting's own gamma."
    if not all(each["may_be_best"] for each in settings):
        return caption
    return f"{caption} These seeds tell no setting from the best."


def _draw_map(
    axes: Axes, settings: Sequence[Spread], name: str, keys: Sequence[_Key]
) -> tuple[float, float]:
    """Draw a cell for each setting, and return the inches that the figure needs."""
    down, across = _sides(keys)
    rows, columns = (list(product(*(key.labels for key in side))) for side in (down, across))
    medians, cells = np.full((len(rows), len(columns)), np.nan), {}
    for each in settings:
        row, column = (tuple(shown(each["settings"][k.key]) for k in s) for s in (down, across))
        cells[place := (rows.index(row), columns.index(column))] = each
        medians[place] = _median(each, name)
    colours = colormaps["Blues" if name.endswith("return") else "Blues_r"].with_extremes(bad="0.85")
    image = axes.imshow(medians, colours, _norm(medians, name), aspect="auto")
    form, longest, marked = partial(_text, name), _LABEL_LENGTH + 2, _marks_rivals(settings)
    for (y, x), each in cells.items():
        red, green, blue, _ = colours(image.norm(medians[y, x]))
        ink = "white" if red + green + blue < 1.65 else "black"
        style: dict[str, Any] = {"ha": "center", "color": ink, "in_layout": False}
        ends = _interval(each, name)
        below = [" to ".join(map(form, ends))] if ends else []
        below += [_solved(each)] if each["solved"] else []
        longest = max([longest, *map(len, below)])
        middle = y - 0.12 * len(below)
        axes.text(x, middle, form(medians[y, x]), va="center", size=9, weight="bold", **style)
        axes.text(x, middle + 0.16, "\n".join(below), va="top", size=7, **style)
        if each["rank"] == 1 or (marked and each["may_be_best"]):
            axes.add_patch(_frame(x, y, is_best=each["rank"] == 1))
    for axis, side, places, joint in (
        (axes.yaxis, down, rows, ", "),
        (axes.xaxis, across, columns, "\n"),
    ):
        labels = [joint.join(k.labels[v] for k, v in zip(side, p, strict=True)) for p in places]
        axis.set_ticks(range(len(places)), labels, size=9, parse_math=False)
        axis.set_label_text(", ".join(_name(key.key) for key in side))
        # A line parts the blocks in which only the side's last key changes.
        for edge in range(block := len(side[-1].labels), len(places), block):
            (axes.axhline if side is down else axes.axvline)(edge - 0.5, color="black", lw=1.2)
    bar = axes.figure.colorbar(image, ax=axes, fraction=0.04, pad=0.02, aspect=30)
    bar.formatter = FuncFormatter(lambda value, _: form(value))
    bar.set_label(f"{_TITLES[name].capitalize()} (simulated)")
    _explain(axes, [_frame(0, 0, is_best=True), _frame(0, 0, is_best=False)][: 1 + marked])
    margin = 1.8 + 1.2 * _CHARACTER_WIDTH * max(len(y.get_text()) for y in axes.get_yticklabels())
    width = margin + len(columns) * (0.2 + 0.8 * _CHARACTER_WIDTH * longest)
    return max(width, 6), max(1.3 + 0.17 * len(across) + _CELL_HEIGHT * len(rows), 3.8)


def _draw_intervals(
    axes: Axes, settings: Sequence[Spread], name: str, key: _Key
) -> tuple[float, float]:
    """Draw a row for each value of the one key, and return the inches that the figure needs."""
    marked, every = _marks_rivals(settings), ceil(len(settings) / _MOST_ROWS)
    for y, each in enumerate(settings):
        is_best = each["rank"] == 1
        colour = _MARK if is_best or (marked and each["may_be_best"]) else _PLAIN
        axes.plot(_interval(each, name), [y] * len(_interval(each, name)), color=colour, lw=1)
        marker, size = ("*", 14) if is_best else ("o", 5 if every == 1 else 2)
        axes.plot(_median(each, name), y, marker, color=colour, ms=size)
    ticks = range(0, len(settings), every)
    axes.set_yticks(ticks, list(key.labels.values())[::every], size=9, parse_math=False)
    axes.set(ylim=(len(settings) - 1 + every / 2, -every / 2), ylabel=_name(key.key))
    if any(each["solved"] for each in settings):
        counts = [_solved(each) if each["solved"] else "" for each in settings[::every]]
        axes.secondary_yaxis("right").set_ticks(ticks, counts, size=8)
    if name == "gap":
        axes.set_xscale("symlog", linthresh=_LEAST_GAP, linscale=0.5)
        axes.set_xlim(-_LEAST_GAP / 5, max(2 * axes.dataLim.x1, 2 * SOLVED_GAP))
        axes.axvline(SOLVED_GAP, color="grey", linestyle=":", linewidth=1)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: _text(name, value)))
    axes.set_xlabel(f"{_TITLES[name].capitalize()} (simulated)")
    axes.grid(alpha=0.3)
    marks = [Line2D([], [], color=_MARK, ls="", marker=m, ms=s) for m, s in (("*", 12), ("o", 5))]
    _explain(axes, marks[: 1 + marked])
    return 7, 2 + _ROW_HEIGHT * len(ticks)


def _sides(keys: Sequence[_Key]) -> tuple[list[_Key], list[_Key]]:
    """Share the keys between the rows and the columns, to make the map about square."""
    sides = list[_Key](), list[_Key]()
    for key in sorted(keys, key=lambda key: -len(key.labels)):
        min(sides, key=lambda side: prod(len(each.labels) for each in side)).insert(0, key)
    return sides


def _norm(medians: Array, name: str) -> Normalize:
    """Scale the colours. A few settings that fail must not leave the rest all of one shade."""
    known = medians[np.isfinite(medians)]
    if name == "gap" or not known.size:
        least, most = known.min(initial=SOLVED_GAP), known.max(initial=2 * SOLVED_GAP)
        return SymLogNorm(_LEAST_GAP, 0.5, vmin=least, vmax=most)
    shares = (0.1, 1) if name.endswith("return") else (0, 0.9)
    return Normalize(*np.quantile(known, shares, method="nearest"))


def _frame(x: int, y: int, *, is_best: bool) -> Rectangle:
    width, colour = (3.5, _MARK) if is_best else (1.3, "#ffb000")
    return Rectangle((x - 0.46, y - 0.44), 0.92, 0.88, fill=False, zorder=3, lw=width, color=colour)


def _explain(axes: Axes, marks: Sequence[Artist]) -> None:
    labels = ["best", "cannot be told from the best"][: len(marks)]
    where: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2}
    axes.legend(marks, labels, frameon=False, fontsize=9, borderaxespad=0.1, **where)


def _marks_rivals(settings: Sequence[Spread]) -> bool:
    """Whether some settings cannot be told from the best. To mark them all would say nothing."""
    marks = {each["may_be_best"] for each in settings if each["rank"] > 1}
    return marks == {True, False}


def _median(setting: Spread, name: str) -> float:
    return _number((setting[name] or {}).get("median"))


def _interval(setting: Spread, name: str) -> list[float]:
    return list(map(_number, (setting[name] or {}).get("median_interval") or ()))


def _number(value: float | None) -> float:
    return np.nan if value is None else value


def _solved(setting: Spread) -> str:
    if len(setting["lanes"]) == 1:
        return "solved" if setting["solved"]["count"] else "not solved"
    return f"{setting['solved']['count']} of {len(setting['lanes'])} solved"


def _text(name: str, value: float) -> str:
    if np.isnan(value):
        return "none"
    if name == "gap":
        return f"{value:.2%}" if value < 0.1 else f"{value:.0%}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def _label(value: Any) -> str:
    if isinstance(value, Mapping) and value.keys() == {"start", "end"}:
        return f"{shown(value['start'])}→{shown(value['end'])}"
    return "default" if value is None else one_line(shown(value))


def _name(key: str) -> str:
    return key.rpartition(".")[2]
