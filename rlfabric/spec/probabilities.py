"""A file of a bandit's probabilities, one a line, however a spreadsheet or a person saved it."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from rlfabric.ground.cells import parse_number
from rlfabric.ground.errors import InputError, quote
from rlfabric.ground.files import read_text
from rlfabric.ground.sheet import read_sheet
from rlfabric.models.bandit.config import MAX_ARMS

MAX_BYTES = 4 << 20
_PADDING = " \t\u200b\ufeff,;|\"'`"  # quotes, and the empty cells of a spreadsheet's row
_COLUMN = "probability"
_HEADER = re.compile(rf"(^|[,;\t|])\W*{_COLUMN}\W*([,;\t|]|$)", re.IGNORECASE)
# What cannot be a title: skipping a mistyped first number would lose an arm unnoticed.
_MEANT_AS_NUMBER = re.compile(
    r"\W*\d\S*( ?%)?$|.*[.,]\d+ ?%?$|\W*[\d.,]+\s+[\d.,]+|#|(nan|inf|n/?a|null|none)$",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"(^|\s)(#(?![A-Z/0]+[!?]|N/A)|//).*")  # but not a spreadsheet's #DIV/0!


def check_probability(number: float) -> float:
    if not 0 <= number <= 1:
        raise ValueError("is outside 0 to 1; write a probability like 0.25 or 25%")
    return number


def check_count(probabilities: list[float]) -> list[float]:
    if not 2 <= len(probabilities) <= MAX_ARMS:
        found = f"has {len(probabilities):,} probabilities"
        raise ValueError(f"{found}; give from 2 to {MAX_ARMS:,}, one for each arm")
    return probabilities


def read_probabilities(path: Path) -> list[float]:
    """One a line, or the `probability` column of a table."""
    lines = unicodedata.normalize("NFKC", read_text(path, max_bytes=MAX_BYTES)).split("\n")
    if any(_HEADER.search(cell) and cell.casefold() != _COLUMN for cell in map(_cell, lines)):
        probabilities = read_sheet(path, [_COLUMN], max_rows=MAX_ARMS).parse(_COLUMN, _probability)
    else:
        probabilities = list(_one_a_line(path, lines))
    try:
        return check_count(probabilities)
    except ValueError as error:
        raise InputError(f"{path}: {error} and one a line") from None


def _one_a_line(path: Path, lines: list[str]) -> Iterator[float]:
    """Skipped: blank lines, comments, and titles or a heading above the first number."""
    headings, begun = {""}, False
    for number, line in enumerate(lines, start=1):
        cell = _cell(line)
        if line.strip() == '""':
            raise InputError(f"{path}, line {number}: is an empty cell; fill it in or remove it")
        if cell in headings or not (begun or _MEANT_AS_NUMBER.match(cell)):
            headings.add(cell)
            continue
        begun = True
        try:
            yield _probability(cell)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {quote(cell)} {error}") from None


def _cell(line: str) -> str:
    # A comma before a digit is a decimal mark, as in ,5.
    return re.sub(rf"^(?:(?!,\d+$)[{_PADDING}])+", "", _COMMENT.sub("", line).rstrip(_PADDING))


def _probability(cell: str) -> float:
    if re.search(r"[;\t|]|,.*[.,]|\..*,|\d\s+\d", cell):
        raise ValueError(
            "has several cells; put one number on a line, or head a column `probability`"
        )
    # No probability has thousands, so any comma is a decimal mark.
    return check_probability(parse_number(cell.replace(",", ".")))
