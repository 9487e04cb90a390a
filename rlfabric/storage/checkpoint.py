"""A run stopped between two steps, as an `.npz`. docs/guide/checkpoints.md defines the format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, NonNegativeInt, ValidationError

from rlfabric.models.core.layout import Array
from rlfabric.storage.stored import Keys, brought_up_to_date
from rlfabric.utils.arrays import read_arrays, write_arrays
from rlfabric.utils.errors import InputError, too_new

FORMAT, FORMAT_VERSION = "rlfabric checkpoint", 1
MAX_BYTES = 1 << 31
STATE = "state/"  # comes before a field's name, among a lane's arrays
_HEADING = {"format", "format_version", "header"}


class Header(BaseModel):
    design_id: str
    start_sha256: str  # of the state that the run began with, and so of all its settings
    spec: Annotated[Keys, AfterValidator(brought_up_to_date)]
    steps: NonNegativeInt
    cycles: list[NonNegativeInt | None]  # for each lane
    inputs_sha256: list[str]  # of all that each lane's host environments have sent
    history: Any  # the report's
    # Older files lack the rest.
    names: dict[str, list[str]] | None = None
    made_by: list[str] = ["unknown"]  # each back end and version that took some of the steps
    is_over: bool = False  # more steps would change nothing
    forbids_actions: bool = False  # so some of its values mean nothing

    def has_reached(self, last: int) -> bool:
        return self.is_over or self.steps >= last


@dataclass(frozen=True)
class Checkpoint:
    """A saved run: its header, and each lane's arrays by name."""

    header: Header
    lanes: list[dict[str, Array]]


def state_of(lane: dict[str, Array]) -> dict[str, Array]:
    """Pick the state fields from a lane's arrays, by their own names."""
    return {name.removeprefix(STATE): each for name, each in lane.items() if name.startswith(STATE)}


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> Path:
    arrays = {
        f"lane{number}/{name}": array
        for number, lane in enumerate(checkpoint.lanes)
        for name, array in lane.items()
    }
    header = json.dumps(checkpoint.header.model_dump())
    return write_arrays(
        path, {"format": FORMAT, "format_version": FORMAT_VERSION, "header": header, **arrays}
    )


def read_checkpoint(path: Path) -> Checkpoint:
    arrays = read_arrays(path, max_bytes=MAX_BYTES)
    header = _header(path, arrays)
    lanes: dict[str, dict[str, Array]] = {f"lane{n}": {} for n in range(len(header.cycles))}
    for name, array in arrays.items():
        lane, _, own = name.partition("/")
        if lane in lanes:
            lanes[lane][own] = array
    return Checkpoint(header, list(lanes.values()))


def read_header(path: Path) -> Header:
    """Read only the header, which is quick however many lanes there are."""
    return _header(path, read_arrays(path, max_bytes=MAX_BYTES, only=_HEADING))


def _header(path: Path, arrays: Mapping[str, Array]) -> Header:
    if str(arrays.get("format")) != FORMAT or not arrays.keys() >= _HEADING:
        raise InputError(f"{path}: is not a checkpoint; `train` saves one as checkpoint.npz")
    if (version := arrays["format_version"].tolist()) != FORMAT_VERSION:
        raise too_new(path, version, FORMAT_VERSION)
    try:
        return Header.model_validate_json(str(arrays["header"]))
    except ValidationError:
        raise InputError(f"{path}: is damaged: its header cannot be read") from None
