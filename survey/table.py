"""A table's cells and notes, before they take the form of text, Markdown, LaTeX or CSV."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from rlfabric.ground.figure import Provenance
from rlfabric.ground.files import one_line
from rlfabric.survey.columns import COLUMNS, SETS, Column, column_named
from rlfabric.survey.entry import Row
from rlfabric.survey.query import Names, names_in

UNTIMED, SECOND_HAND = "*", "†"
SECOND_HAND_NOTE = f"{SECOND_HAND} From a repository or a third party, not from a paper."
_NOT_THE_PAPER = "third party", "author repository", "untraced"
MARKS = {
    Provenance.SIMULATED: "s",
    Provenance.POST_SYNTHESIS: "y",
    Provenance.POST_ROUTE: "r",
    Provenance.PRE_LAYOUT: "l",
    Provenance.ESTIMATED: "e",
    Provenance.PUBLISHED: "p",
    Provenance.MEASURED: "m",
    Provenance.REPORTED: "u",
}


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    mark: str = ""  # its provenance, in a column that has several


class Table:
    """`columns` are keys or sets of them. `rows` are already in the order of their `group`."""

    def __init__(
        self, rows: Sequence[Row], columns: Names = "summary", group: str | None = None
    ) -> None:
        self.rows, self.group = rows, column_named(group) if group else None
        self.columns = list(dict.fromkeys(self._chosen(names_in(columns) or ["summary"])))
        self._provenances = {
            column.key: {row["provenance"].get(column.key) for row in rows} - {None}
            for column in self.columns
        }

    def _chosen(self, names: Sequence[str]) -> Iterator[Column]:
        for name in names:
            if name.casefold() not in SETS:
                yield column_named(name)
                continue
            for key in SETS[name.casefold()].split():
                if key == "name" or any(row[key] not in (None, []) for row in self.rows):
                    yield COLUMNS[key]

    @property
    def shown(self) -> list[Column]:
        """A group's own column is left to its title."""
        return [column for column in self.columns if column != self.group] or self.columns

    def sections(self) -> Iterator[tuple[str | None, list[Row]]]:
        if not self.group:
            yield None, list(self.rows)
            return
        for _, members in groupby(self.rows, itemgetter(self.group.key)):
            rows = list(members)
            yield (
                f"{self.group.heading}: {self.cell(rows[0], self.group).text or 'not known'}",
                rows,
            )

    def cell(self, row: Row, column: Column) -> Cell:
        key = column.key
        if (value := row[key]) is None:
            return Cell("")
        if key == "name" and row["basis"] in _NOT_THE_PAPER:
            return Cell(f"{one_line(value)} {SECOND_HAND}")
        if not column.unit:
            return Cell(one_line(" ".join(value) if isinstance(value, list) else str(value)))
        sign = UNTIMED if key == "fmax_mhz" and row["untimed"] else row["bounds"].get(key, "")
        mixed = len(self._provenances.get(key, ())) > 1
        return Cell(sign + rounded(value, column), MARKS[row["provenance"][key]] if mixed else "")

    def legend(self) -> str:
        """Where the figures come from."""
        plain, marked = defaultdict(list), set()
        for column in self.columns:
            if len(found := self._provenances[column.key]) > 1:
                marked |= found
            elif found:
                plain[next(iter(found))].append(column.heading)
        parts = [f"{how.capitalize()}: {', '.join(names)}." for how, names in plain.items()]
        if marked:
            marks = ", ".join(f"{mark} {how}" for how, mark in MARKS.items() if how in marked)
            parts.append(f"Marks: {marks}.")
        if any(Provenance.PRE_LAYOUT in found for found in self._provenances.values()):
            parts.append("Pre-layout figures leave out RAM, wires and the clock tree.")
        untimed = sorted({one_line(kind) for row in self.rows for kind in row["untimed"] or ()})
        if untimed and COLUMNS["fmax_mhz"] in self.columns:
            cells = ", ".join(untimed)
            parts.append(f"An Fmax with {UNTIMED} leaves out cells that are not timed: {cells}.")
        if COLUMNS["name"] in self.columns and any(r["basis"] in _NOT_THE_PAPER for r in self.rows):
            parts.append(SECOND_HAND_NOTE)
        return " ".join(parts)


def rounded(value: float, column: Column) -> str:
    value *= column.scale
    if abs(value) >= 1e9:
        return f"{value:.4g}"
    if column.digits is None:
        return f"{value:.4g}" if abs(value) < 9999 else f"{value:.0f}"
    return f"{value:.{column.digits}f}"
