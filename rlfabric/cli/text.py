"""Helpers for the printed summaries of results."""

from typing import Any

from rlfabric.utils.files import one_line

Result = dict[str, Any]
MOST_ROWS = 24  # of lanes or seeds. Any more are left to the files


def aligned(rows: list[list[str]], indent: str = "") -> list[str]:
    """Lay out a table, with its first column aligned left and the others right."""
    rows = [[one_line(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        indent + "  ".join([title.ljust(first), *map(str.rjust, rest, widths)])
        for title, *rest in rows
    ]


def file_lines(result: Result) -> list[str]:
    """List the files. Of very many, those that are numbered by lane are only counted."""
    files = result["files"]
    listed = [name for name in files if len(files) <= MOST_ROWS or not name[-1].isdigit()]
    rest = len(files) - len(listed)
    return [*(f"  {files[name]}" for name in listed), *[f"  and {rest} more"] * bool(rest)]
