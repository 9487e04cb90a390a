"""`rlfabric survey`."""

from pathlib import Path
from typing import Any

from rlfabric.survey.database import Database
from rlfabric.survey.table import rows_of


def survey_table(*, out: str | Path = "build") -> dict[str, Any]:
    """The builds recorded in `out`, one row each. Repeats of one build share a row."""
    return {"rows": rows_of(Database.within(Path(out).resolve()).records())}
