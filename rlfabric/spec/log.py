"""A plant's steps from a CSV log. docs/external.md defines its columns."""

from pathlib import Path

import numpy as np

from rlfabric.ground.cells import parse_truth
from rlfabric.ground.errors import InputError
from rlfabric.ground.sheet import Sheet, read_sheet
from rlfabric.models.external import ENDINGS
from rlfabric.models.layout import Array
from rlfabric.spec.plant import Plant
from rlfabric.spec.schema import to_integer

MAX_ROWS = 1 << 21


def read_log(path: Path, plant: Plant) -> Array:
    """A step with `learn` at 0 comes wherever a row does not follow on from the one above."""
    following = [f"next_{name}" for name in plant.names]
    masks = ["allowed", "next_allowed"] if plant.masked else []
    sheet = read_sheet(
        path,
        [*plant.names, "action", "reward"],
        optional=[*following, *ENDINGS, *masks],
        max_rows=MAX_ROWS,
    )
    given = [name for name in following if any(sheet.columns[name])]
    if given and given != following:
        missing = next(name for name in following if name not in given)
        raise InputError(f"{path}: has `{given[0]}` but no `{missing}`; give all of them, or none")

    *seen, reward = sheet.numbers(*plant.names, *given, "reward")
    size = len(plant.names)
    opening, closing = (np.zeros(len(sheet.lines), plant.step) for _ in range(2))
    opening["observation"] = np.transpose(seen[:size])
    opening["allowed"] = _masks(sheet, "allowed") if masks else 0
    _check(sheet, plant, opening)
    closing["action"], closing["reward"] = sheet.parse("action", _index), reward
    closing["learn"] = True
    for name in ENDINGS:
        closing[name] = sheet.parse(name, lambda cell: bool(cell) and parse_truth(cell))
    closing["truncated"] &= ~closing["terminated"]
    for rows in (opening, closing):
        rows["previous"], rows["was_allowed"] = opening["observation"], opening["allowed"]

    ended = closing["terminated"] | closing["truncated"]
    known, below = np.ones(len(ended), bool), np.roll(opening, -1)
    closing["observation"] = np.transpose(seen[size:]) if given else below["observation"]
    joined = ~ended & (closing["observation"] == below["observation"]).all(axis=1)
    joined[-1] = False
    closing["allowed"] = np.where(joined, below["allowed"], 0)
    if masks and any(sheet.columns["next_allowed"]):
        closing["allowed"] = _masks(sheet, "next_allowed")
    if not given:
        known = joined | closing["terminated"]
    _check(sheet, plant, closing)
    if not known.any():
        raise InputError(f"{path}: has no whole transition; add rows, or `next_` columns")
    kept = np.column_stack([~np.roll(joined, 1), known])
    return np.asarray(np.column_stack([opening, closing])[kept])


def _index(cell: str) -> int:
    if not 0 <= (index := to_integer(cell)) < 1 << 32:
        raise ValueError("is out of range")
    return index


def _masks(sheet: Sheet, column: str) -> list[int]:
    def mask(cell: str) -> int:
        if cell.casefold().startswith(("0b", "0x")):
            try:
                cell = str(int(cell, 0))
            except ValueError:
                raise ValueError("is not a mask, such as 5 or 0b101") from None
        return _index(cell or "0")

    return sheet.parse(column, mask)


def _check(sheet: Sheet, plant: Plant, steps: Array) -> None:
    if found := plant.fault(steps):
        raise InputError(f"{sheet.locate(found[0])}: {found[1]}")
