"""A file of a bandit's probabilities, one a line, however a spreadsheet or a person saved it."""

import re
from pathlib import Path

from rlfabric.ground.errors import InputError, quote
from rlfabric.ground.files import read_text
from rlfabric.models.bandit.config import MAX_ARMS
from rlfabric.spec.cells import parse_number

MAX_BYTES = 4 << 20
_PADDING = " \t\u00a0\u200b\ufeff,;|\"'"  # quotes, and the empty cells of a spreadsheet's row
_BEGINS_AS_NUMBER = re.compile(r"[-+\u2212(]?[.,]?\d|(nan|inf|n/?a|null|none)$", re.IGNORECASE)
_COMMENT = re.compile(r"(^|\s)(#(?![A-Z/0]+[!?]|N/A)|//).*")  # but not a spreadsheet's #DIV/0!


def check_probability(number: float) -> float:
    if not 0 <= number <= 1:
        raise ValueError("is outside 0 to 1; write a probability like 0.25 or 25%")
    return number


def check_count(probabilities: list[float]) -> list[float]:
    if not 2 <= len(probabilities) <= MAX_ARMS:
        raise ValueError(
            f"has {len(probabilities):,} probabilities; give from 2 to {MAX_ARMS:,}, one for each arm"
        )
    return probabilities


def read_probabilities(path: Path) -> list[float]:
    """Skipped: blank lines, `#` comments, and titles or a heading above the first number."""
    probabilities: list[float] = []
    headings = set()
    for number, line in enumerate(read_text(path, max_bytes=MAX_BYTES).split("\n"), start=1):
        cell = _cell(line)
        if not cell or cell in headings:
            continue
        if not probabilities and not _BEGINS_AS_NUMBER.match(cell):
            headings.add(cell)
            continue
        try:
            probabilities.append(check_probability(_number(cell)))
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {quote(cell)} {error}") from None
    try:
        return check_count(probabilities)
    except ValueError as error:
        raise InputError(f"{path}: {error} and one a line") from None


def _cell(line: str) -> str:
    # A comma before a digit is a decimal mark, as in ,5.
    return re.sub(rf"^(?:(?!,\d+$)[{_PADDING}])+", "", _COMMENT.sub("", line).rstrip(_PADDING))


def _number(cell: str) -> float:
    if re.search(r"[;\t|]|\d\"?[, ]+\"?\d*[.,]\d|\.\d+,", cell):
        raise ValueError("has several cells; keep only the probability, one a line")
    # No probability has thousands, so any comma is a decimal mark.
    return parse_number(cell.replace(",", "."))
