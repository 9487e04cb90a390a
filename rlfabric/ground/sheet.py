"""A delimited text file with named columns, however a spreadsheet or a person saved it."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TypeVar

from rlfabric.ground.cells import decimal_mark, parse_number
from rlfabric.ground.errors import InputError, nearest, quote
from rlfabric.ground.files import read_text

T = TypeVar("T")
MAX_BYTES = 128 << 20
_DELIMITERS = ",;\t|"
_TITLE_LINES = 50
_REMARKS = "#", "```"
_FILLED_LINE = re.compile(r"\n(?=[ \t,;|\"]*[^\s,;|\"])")


@dataclass(frozen=True)
class Sheet:
    path: Path
    delimiter: str
    lines: list[int]  # of each row
    columns: dict[str, list[str]]

    def locate(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def parse(self, column: str, parser: Callable[[str], T]) -> list[T]:
        """Each distinct cell is parsed once, since long tables repeat few values."""
        cells, parsed = self.columns[column], {}
        for cell in dict.fromkeys(cells):
            try:
                parsed[cell] = parser(cell)
            except ValueError as error:
                where = self.locate(cells.index(cell))
                fault = f"{quote(cell)} {error}" if cell else "is empty; fill it in"
                raise InputError(f"{where}: the {column} {fault}") from None
        return [parsed[cell] for cell in cells]

    def numbers(self, *columns: str) -> list[list[float]]:
        """Columns of numbers. Those that show a decimal mark settle it for those like 1,234."""
        cells = {cell for column in columns for cell in self.columns[column]}
        marks = {decimal_mark(cell) for cell in cells} - {None}
        if not marks and self.delimiter == ",":
            marks = {"."}
        mark = marks.pop() if len(marks) == 1 else None
        return [self.parse(column, lambda cell: parse_number(cell, mark)) for column in columns]


def read_sheet(path: Path, columns: Sequence[str], *, max_rows: int) -> Sheet:
    """The named columns, in any order and letter case. Other columns are ignored.

    Skipped: whatever stands above the header, blank rows, `#` comments and repeated headers.
    """
    text = read_text(path, max_bytes=MAX_BYTES)
    delimiter, header_line, header = _find_header(path, text, columns)
    below = text.split("\n", header_line - 1)[-1]
    if len(_FILLED_LINE.findall(below)) > max_rows:  # counted first, since parsing is far slower
        raise InputError(f"{path}: has more than the limit of {max_rows:,} rows; use fewer")
    places = [header.index(column) for column in columns]
    rows, hashed = {}, []
    for line, cells in _rows(path, text, delimiter, skip=header_line):
        filled, too_long = sum(map(bool, cells)), any(cells[len(header) :])
        if not filled or (cells[0].startswith(_REMARKS) and (too_long or filled < len(columns))):
            continue
        if too_long:
            raise InputError(
                f"{path}, line {line}: has {len(cells)} cells and the header has {len(header)}; "
                f"put quotes round any cell that holds {delimiter!r}"
            )
        cells += [""] * (len(header) - len(cells))
        row = [cells[place] for place in places]
        if _key(row[0]) == columns[0] and [_key(cell) for cell in row] == list(columns):
            continue
        rows[line] = row
        if cells[0].startswith("#"):
            hashed.append(line)
    if hashed and len(hashed) < len(rows) and not _has_hashed_names(rows.values(), places):
        for line in hashed:
            del rows[line]
    if not rows:
        raise InputError(f"{path}: has no rows below its header on line {header_line}; add some")
    by_name = {column: [row[at] for row in rows.values()] for at, column in enumerate(columns)}
    return Sheet(path, delimiter, list(rows), by_name)


def _has_hashed_names(rows: Iterable[list[str]], places: Sequence[int]) -> bool:
    """Whether a name such as `#2` stands where no comment can, so that it may open a row too."""
    return any(row[at].startswith("#") for row in rows for at, place in enumerate(places) if place)


@lru_cache  # every row is checked for being a repeated header
def _key(heading: str) -> str:
    """`Next State`, `next-state` and `nextState` are all `next_state`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading.strip().strip('"'))
    return re.sub(r"[\W_]+", "_", words.casefold()).strip("_")


def _rows(path: Path, text: str, delimiter: str, *, skip: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        islice(io.StringIO(text), skip, None), delimiter=delimiter, skipinitialspace=True
    )
    line = skip + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; look for an unclosed quote") from None


def _find_header(path: Path, text: str, columns: Collection[str]) -> tuple[str, int, list[str]]:
    """The delimiter, the line and the keys of the line that names the most columns."""
    candidates = [
        (delimiter, number, [_key(cell) for cell in next(csv.reader([line], delimiter=delimiter))])
        for number, line in enumerate(islice(io.StringIO(text[: 1 << 16]), _TITLE_LINES), start=1)
        for delimiter in _DELIMITERS
    ]
    wanted = f"a table has the columns {', '.join(columns)}"
    best = max(candidates, key=lambda found: len({*found[2]} & {*columns}), default=None)
    if best is None or not {*best[2]} & {*columns}:
        raise InputError(f"{path}: has no header line; {wanted}")
    _, line, header = best
    for column in columns:
        if header.count(column) > 1:
            raise InputError(f"{path}, line {line}: has two `{column}` columns; remove one")
        if column not in header:
            near = nearest(column, [key for key in header if key not in columns])
            fix = f"rename {quote(near)} if that is it" if near else wanted
            raise InputError(f"{path}, line {line}: has no `{column}` column; {fix}")
    return best
