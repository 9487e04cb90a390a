"""The comparison table, as rows of data and as text."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from rich.cells import cell_len

from rlfabric.ground.errors import InputError, quote, suggest
from rlfabric.ground.files import csv_text
from rlfabric.survey.record import Record

Row = dict[str, Any]


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    style: str | None = None  # of a number
    scale: float = 1
    optional: bool = False  # it is left out if no row has it


LABELS = (
    Column("name", "Design"),
    Column("algorithm", "Algorithm"),
    Column("board", "Board"),
    Column("lanes", "Lanes", "d"),
    Column("seed", "Seed", "d"),
)
FIGURES = (
    Column("lut", "LUT", ".0f"),
    Column("lut6", "LUT6", ".0f", optional=True),
    Column("ff", "FF", ".0f"),
    Column("bram", "RAM", ".0f"),
    Column("dsp", "DSP", ".0f"),
    Column("fmax_mhz", "Fmax MHz", ".1f"),
    Column("clock_mhz", "Clock MHz", ".4g"),
    Column("updates_per_second", "M updates/s", ".2f", 1e-6),
    Column("latency_cycles", "Latency", ".0f"),
    Column("gap", "Gap %", ".2f", 100),
    Column("mean_return", "Return", ".4g", optional=True),
    Column("action_latency_ns", "Action ns", ".0f", optional=True),
    Column("multiplier_utilisation", "DSP use %", ".0f", 100, optional=True),
    Column("seconds_to_solve", "Solved in ms", ".3g", 1e3, optional=True),
)
_UNTIMED = "*"
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{character: "{" + character + "}" for character in "[]*"},
}


def rows_of(records: Iterable[Record]) -> list[Row]:
    """Builds of one spec with the same board, clock and tools share a row."""
    merged: dict[str, Record] = {}
    for record in records:
        clock = record.figures.get("clock_mhz")
        same = [record.name, record.design_id, record.spec, record.board, record.tools, str(clock)]
        key = json.dumps(same, sort_keys=True)
        earlier = merged[key].figures if key in merged else {}
        merged[key] = replace(record, figures=earlier | record.figures)
    return [
        {
            **{key: value for key, value in asdict(record).items() if key != "figures"},
            **{column.key: None for column in FIGURES},
            **{name: figure.value for name, figure in record.figures.items()},
            "provenance": {name: str(figure.provenance) for name, figure in record.figures.items()},
        }
        for record in merged.values()
    ]


def _columns(rows: Sequence[Row]) -> list[Column]:
    return [
        column
        for column in LABELS + FIGURES
        if not column.optional or any(row[column.key] is not None for row in rows)
    ]


def _cells(rows: Sequence[Row], escape: Callable[[str], str]) -> list[list[str]]:
    def cell(row: Row, column: Column) -> str:
        value = row[column.key]
        if value is None:
            return ""
        if column.style:
            mark = _UNTIMED if column.key == "fmax_mhz" and row["untimed"] else ""
            return escape(mark) + format(value * column.scale, column.style)
        return escape("".join(each if each.isprintable() else " " for each in value))

    headings = [escape(column.heading) for column in _columns(rows)]
    return [headings, *([cell(row, column) for column in _columns(rows)] for row in rows)]


def _legend(rows: Sequence[Row]) -> str:
    """Which columns have which provenance."""
    headings: dict[str, dict[str, None]] = {}
    for column in FIGURES:
        for row in rows:
            if column.key in row["provenance"]:
                headings.setdefault(row["provenance"][column.key], {})[column.heading] = None
    parts = [f"{source.capitalize()}: {', '.join(names)}." for source, names in headings.items()]
    parts.append("Latency is in clock cycles.")
    if kinds := sorted({kind for row in rows for kind in row["untimed"] or ()}):
        cells = ", ".join(kinds)
        parts.append(
            f"An Fmax with {_UNTIMED} leaves out cells that nextpnr does not time: {cells}."
        )
    return " ".join(parts)


def _text(rows: Sequence[Row]) -> str:
    cells = _cells(rows, str)
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])

    def padded(text: str, width: int, column: Column) -> str:
        space = " " * (width - cell_len(text))
        return space + text if column.style else text + space

    lines = ["  ".join(map(padded, line, widths, _columns(rows))).rstrip() for line in cells]
    return "\n".join([*lines, _legend(rows)])


def _markdown(rows: Sequence[Row]) -> str:
    cells = _cells(rows, lambda text: re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text))
    cells.insert(1, ["--:" if column.style else "---" for column in _columns(rows)])
    return "\n".join([*(f"| {' | '.join(line)} |" for line in cells), "", _legend(rows)])


def _latex(rows: Sequence[Row]) -> str:
    def escape(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    heading, *body = (" & ".join(line) + r" \\" for line in _cells(rows, escape))
    alignment = "".join("r" if column.style else "l" for column in _columns(rows))
    legend = rf"\multicolumn{{{len(_columns(rows))}}}{{l}}{{\footnotesize {escape(_legend(rows))}}}"
    begin, end = rf"\begin{{tabular}}{{{alignment}}}", r"\end{tabular}"
    return "\n".join([begin, r"\toprule", heading, r"\midrule", *body, r"\bottomrule", legend, end])


def _csv(rows: Sequence[Row]) -> str:
    """At full precision and in plain units, with each figure's provenance beside it."""
    labels, figures = [*(c.key for c in LABELS), "design_id"], [c.key for c in FIGURES]
    header = [*labels, *(name for key in figures for name in (key, f"{key}_provenance")), "untimed"]
    body = [
        [
            *(row[key] for key in labels),
            *(cell for key in figures for cell in (row[key], row["provenance"].get(key))),
            " ".join(row["untimed"] or ()),
        ]
        for row in rows
    ]
    return csv_text(header, body).rstrip("\n")


FORMATS = {"text": _text, "md": _markdown, "latex": _latex, "csv": _csv}


def render(rows: Sequence[Row], form: str = "text") -> str:
    if form not in FORMATS:
        raise InputError(f"no table format is named {quote(form)}; {suggest(form, FORMATS)}")
    return FORMATS[form](rows)
