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
REMARKS = "#", "```"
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

    def family(self, name: str) -> list[str]:
        return [key for key in self.columns if _is_of(name, key)]

    def numbers(self, *columns: str) -> list[list[float]]:
        cells = {cell for column in columns for cell in self.columns[column]}
        mark = shared_mark(cells, self.delimiter)
        return [self.parse(column, lambda cell: parse_number(cell, mark)) for column in columns]


def read_sheet(
    path: Path,
    columns: Sequence[str],
    *,
    max_rows: int,
    optional: Sequence[str] = (),
    families: Sequence[str] = (),
) -> Sheet:
    """The named columns, in any order and letter case. Other columns are ignored.

    An `optional` column that is not there is blank. Each of `families` stands for one or more
    columns that have it as their first or last word. Skipped: whatever stands above the header,
    blank rows, `#` comments and repeated headers.
    """
    text = read_text(path, max_bytes=MAX_BYTES)
    columns = [*columns, *_members(text, columns, families)]
    delimiter, header_line, header = _find_header(path, text, columns, optional)
    present = [*columns, *(column for column in optional if column in header)]
    places = [header.index(column) for column in present]
    rows, hashed = {}, []
    for line, cells in rows_below(path, text, delimiter, header_line, max_rows=max_rows):
        filled, too_long = sum(map(bool, cells)), any(cells[len(header) :])
        if cells[0].startswith(REMARKS) and (too_long or filled < len(columns)):
            continue
        cells = fitted(cells, len(header), delimiter, f"{path}, line {line}")
        row = [cells[place] for place in places]
        if _key(row[0]) == columns[0] and [_key(cell) for cell in row] == present:
            continue
        rows[line] = row
        if cells[0].startswith("#"):
            hashed.append(line)
    if hashed and len(hashed) < len(rows) and not _has_hashed_names(rows.values(), places):
        for line in hashed:
            del rows[line]
    if not rows:
        raise InputError(f"{path}: has no rows below its header on line {header_line}; add some")
    by_name = {column: [row[at] for row in rows.values()] for at, column in enumerate(present)}
    return Sheet(
        path, delimiter, list(rows), {name: [""] * len(rows) for name in optional} | by_name
    )


def fitted(cells: list[str], width: int, delimiter: str, where: str) -> list[str]:
    """A row with as many cells as its header."""
    if any(cells[width:]):
        raise InputError(
            f"{where}: has {len(cells)} cells and the header has {width}; "
            f"put quotes round any cell that holds {delimiter!r}"
        )
    return cells[:width] + [""] * (width - len(cells))


def shared_mark(numbers: Iterable[str], delimiter: str) -> str | None:
    """The decimal mark of a file. Numbers that show one settle it for those like 1,234."""
    marks = {decimal_mark(number) for number in numbers} - {None}
    if not marks and delimiter == ",":
        return "."
    return marks.pop() if len(marks) == 1 else None


def _has_hashed_names(rows: Iterable[list[str]], places: Sequence[int]) -> bool:
    """Whether a name such as `#2` stands where no comment can, so that it may open a row too."""
    return any(row[at].startswith("#") for row in rows for at, place in enumerate(places) if place)


@lru_cache  # every row is checked for being a repeated header
def _key(heading: str) -> str:
    """`Next State`, `next-state` and `nextState` are all `next_state`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading.strip().strip('"'))
    return re.sub(r"[\W_]+", "_", words.casefold()).strip("_")


def rows_below(
    path: Path, text: str, delimiter: str, header_line: int, *, max_rows: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with its line."""
    below = text.split("\n", header_line - 1)[-1]
    if len(_FILLED_LINE.findall(below)) > max_rows:  # counted first, since parsing is far slower
        raise InputError(f"{path}: has more than the limit of {max_rows:,} rows; use fewer")
    lines = islice(io.StringIO(text), header_line, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = header_line + 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; look for an unclosed quote") from None


def possible_headers(text: str) -> Iterator[tuple[str, int, list[str]]]:
    """The first lines, split in every way: a delimiter, a line's number and its cells."""
    for number, line in enumerate(islice(io.StringIO(text[: 1 << 16]), _TITLE_LINES), start=1):
        for delimiter in _DELIMITERS:
            yield delimiter, number, next(csv.reader([line], delimiter=delimiter))


def _is_of(family: str, key: str) -> bool:
    words = re.findall(r"[^\W\d_]+", key)
    return family in words[:1] + words[-1:]


def _members(text: str, columns: Collection[str], families: Sequence[str]) -> list[str]:
    """From the line that names the most. A family with none stands for itself, to be missed."""

    def score(keys: list[str]) -> int:
        return sum(key in columns or any(_is_of(each, key) for each in families) for key in keys)

    lines = ([*map(_key, cells)] for _, _, cells in possible_headers(text if families else ""))
    header = max(lines, key=score, default=[])
    return [key for each in families for key in [k for k in header if _is_of(each, k)] or [each]]


def _find_header(
    path: Path, text: str, columns: Collection[str], optional: Collection[str]
) -> tuple[str, int, list[str]]:
    """The delimiter, the line and the keys of the line that names the most columns."""
    candidates = [
        (delimiter, line, [_key(cell) for cell in cells])
        for delimiter, line, cells in possible_headers(text)
    ]
    wanted, known = f"a table has the columns {', '.join(columns)}", {*columns, *optional}
    best = max(candidates, key=lambda found: len({*found[2]} & known), default=None)
    if best is None or not {*best[2]} & known:
        raise InputError(f"{path}: has no header line; {wanted}")
    _, line, header = best
    for column in (*columns, *optional):
        if header.count(column) > 1:
            raise InputError(f"{path}, line {line}: has two `{column}` columns; remove one")
        if column not in header and column in columns:
            near = nearest(column, [key for key in header if key not in known])
            fix = f"rename {quote(near)} if that is it" if near else wanted
            raise InputError(f"{path}, line {line}: has no `{column}` column; {fix}")
    return best
