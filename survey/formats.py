"""A table as terminal text, Markdown or CSV."""

import re
import textwrap
from collections.abc import Callable
from typing import Any
from urllib.parse import quote as quote_url

from rich.cells import cell_len, set_cell_size

from rlfabric.ground.errors import InputError, quote, suggest
from rlfabric.ground.files import csv_text
from rlfabric.survey.columns import Column
from rlfabric.survey.entry import Row
from rlfabric.survey.latex import as_latex
from rlfabric.survey.table import Cell, Table

_NARROWEST = 12
_MARKDOWN = re.compile(r"([\\`*_\[\]<>|&~$])")


def link_of(row: Row) -> str | None:
    """Where a row was published. Only checked identifiers become links."""
    if row["doi"]:
        return f"https://doi.org/{quote_url(row['doi'])}"
    return f"https://arxiv.org/abs/{quote_url(row['arxiv'])}" if row["arxiv"] else None


def as_text(table: Table, width: int | None = None) -> str:
    """To keep within `width`, the longest columns of text are cut short."""
    columns = table.shown
    sections = [
        (title, [[table.cell(row, column) for column in columns] for row in rows])
        for title, rows in table.sections()
    ]
    stacked = (_stacked(column.heading) for column in columns)
    headings = [[Cell(word) for word in line] for line in zip(*stacked, strict=True)]
    by_column = list(
        zip(*headings, *(line for _, lines in sections for line in lines), strict=True)
    )
    widths = [max(cell_len(cell.text) for cell in cells) for cells in by_column]
    marked = [any(cell.mark for cell in cells) for cells in by_column]
    if width:
        room = width - 2 * (len(columns) - 1 + sum(marked))
        widths = _narrowed(widths, [not column.numeric for column in columns], room)

    def padded(cell: Cell, column: Column, size: int, has_marks: bool) -> str:
        if column.numeric:
            return cell.text.rjust(size) + (f" {cell.mark:1}" if has_marks else "")
        spare = size - cell_len(cell.text)
        return cell.text + " " * spare if spare >= 0 else set_cell_size(cell.text, size - 1) + "…"

    def line_of(cells: list[Cell]) -> str:
        return "  ".join(map(padded, cells, columns, widths, marked)).rstrip()

    text = [*filter(None, map(line_of, headings)), line_of([Cell("-" * size) for size in widths])]
    for title, lines in sections:
        text += [*(["", title] if title else []), *map(line_of, lines)]
    return "\n".join([*text, *textwrap.wrap(table.legend(), width or 100)])


def _stacked(heading: str) -> tuple[str, str]:
    above, _, below = heading.rpartition(" ")
    return above, below


def _narrowed(widths: list[int], is_text: list[bool], room: int) -> list[int]:
    for most in range(max(*widths, _NARROWEST), _NARROWEST - 1, -1):
        cut = [
            min(size, most) if text else size for size, text in zip(widths, is_text, strict=True)
        ]
        if sum(cut) <= room:
            break
    return cut


def as_markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN.sub(r"\\\1", text)

    def written(row: Row, column: Column) -> str:
        cell = table.cell(row, column)
        if column.key == "name" and (link := link_of(row)):
            return f"[{escaped(cell.text)}]({link})"
        return escaped(cell.text) + (f"<sup>{cell.mark}</sup>" if cell.mark else "")

    columns = table.shown
    lines = [[c.heading for c in columns], ["--:" if c.numeric else "---" for c in columns]]
    for title, rows in table.sections():
        if title:
            lines.append([f"**{escaped(title.strip())}**", *[""] * (len(columns) - 1)])
        lines += [[written(row, column) for column in columns] for row in rows]
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"{body}\n\n{escaped(table.legend())}".rstrip()


def as_csv(table: Table) -> str:
    """At full precision and in the keys' units, with each figure's provenance and source."""

    def cells(row: Row, column: Column) -> list[Any]:
        key, value = column.key, row[column.key]
        if not column.unit:
            return [" ".join(value) if isinstance(value, list) else value]
        value = f"{row['bounds'][key]}{value}" if key in row["bounds"] else value
        return [value, row["provenance"].get(key), row["sources"].get(key)]

    header = [
        column.key + suffix
        for column in table.columns
        for suffix in (("", "_provenance", "_source") if column.unit else ("",))
    ]
    body = ([cell for column in table.columns for cell in cells(row, column)] for row in table.rows)
    return csv_text(header, body).rstrip("\n")


FORMATS: dict[str, Callable[[Table], str]] = {
    "text": as_text,
    "md": as_markdown,
    "latex": as_latex,
    "csv": as_csv,
}


def writer_of(form: str) -> Callable[[Table], str]:
    if form not in FORMATS:
        raise InputError(f"no table format is named {quote(form)}; {suggest(form, FORMATS)}")
    return FORMATS[form]
