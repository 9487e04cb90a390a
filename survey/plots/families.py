"""A line for each design, under its family: every figure that it has, and no name over another."""

from collections.abc import Sequence
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rlfabric.survey.entry import Row
from rlfabric.survey.plots import look
from rlfabric.survey.query import selected
from rlfabric.survey.supply import stock_first
from rlfabric.survey.table import Table
from rlfabric.utils.style import PAGE_WIDTH

_MEASURES = {"luts": "LUTs", "mhz": "Clock, MHz", "milliwatts": "Power, mW"}
_LINE_INCHES = 0.125


def family_plot(rows: Sequence[Row], rate: str) -> tuple[Figure, str] | None:
    """With the notes on its marks, or None if no row has a figure to draw."""
    measures = {rate: look.THROUGHPUTS[rate]} | _MEASURES
    rows = [row for row in rows if any(row[key] for key in measures)]
    if not (rows := stock_first(selected(rows, group="family", sort=f"-{rate},luts"))):
        return None
    measures = {key: label for key, label in measures.items() if any(row[key] for row in rows)}
    titles, labels, places = iter(look.titles_of(rows, ", ")), list[str](), list[int]()
    for family, members in groupby(rows, lambda row: row["family"]):
        labels.append(family or "family not known")
        for _ in members:
            places.append(len(labels))
            labels.append(next(titles))

    figure = Figure(figsize=(PAGE_WIDTH, 0.75 + _LINE_INCHES * len(labels)))
    grid = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    grid[0].set_yticks(range(len(labels)), labels, fontsize=6.5, parse_math=False)
    grid[0].set_ylim(len(labels) - 0.4, -0.5)
    headings = sorted(set(range(len(labels))) - set(places))
    for place in headings:
        grid[0].get_yticklabels()[place].set(fontweight="bold")
    table = Table(rows, ["name", *measures])
    for axes, (key, label) in zip(grid, measures.items(), strict=True):
        for place in headings:
            axes.axhspan(place - 0.4, place + 0.4, color="#eeeeee", linewidth=0, zorder=1.6)
        _draw(axes, table, key, places)
        axes.set_xlabel(label)
    figure.legend(handles=look.origin_keys(rows), loc="outside upper right", ncols=4)
    return figure, table.legend()


def _draw(axes: Axes, table: Table, key: str, places: Sequence[int]) -> None:
    [column] = [each for each in table.columns if each.key == key]
    known = [(row, place) for row, place in zip(table.rows, places, strict=True) if row[key]]
    for row, place in known:
        marker = look.marker_of(row["origin"], look.colour_of(row))
        axes.scatter([row[key]], [place], 20, zorder=3, **marker)
        if mark := table.cell(row, column).mark:
            beside = {"xytext": (4, 0), "textcoords": "offset points", "va": "center"}
            axes.annotate(mark, (row[key], place), fontsize=6, **beside)  # type: ignore[arg-type]
    low, high = (extreme(row[key] for row, _ in known) for extreme in (min, max))
    margin = max((high / low) ** 0.1, 1.5)
    axes.set(xscale="log", xlim=(low / margin, high * margin**2))
    look.tick_logarithms(axes.xaxis, high / low * margin**3, most=5)
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labelsize=6)
