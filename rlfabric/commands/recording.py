"""What every result and record says of where it comes from."""

from collections.abc import Mapping
from importlib import metadata
from typing import Any

from rlfabric.design import Design
from rlfabric.survey.database import Database
from rlfabric.survey.record import Record
from rlfabric.utils.figure import Figure, Provenance


def origin_of(design: Design, *, simulated: bool) -> dict[str, Any]:
    """Say where a run's figures come from. It is `simulated` unless on a physical board."""
    return {
        "provenance": str(Provenance.SIMULATED if simulated else Provenance.MEASURED),
        "lattice_stand_in": design.simulated_entropy if simulated else None,
    }


def record_of(design: Design, **fields: Any) -> Record:
    """Make the database's record of a design. `fields` holds the other fields of `Record`."""
    packages = {package: metadata.version(package) for package in ("amaranth", "rlfabric")}
    return Record(
        name=design.name,
        algorithm=design.algorithm,
        design_id=design.design_id,
        spec=design.spec,
        seed=design.config.seed,
        lanes=design.config.datapaths,
        tools={**fields.pop("tools", {}), **packages},
        labels={"platform": "fpga", **design.classes(), **fields.pop("labels", {})},
        **fields,
    )


def add_record(database: Database, record: Record, figures: Mapping[str, Figure]) -> dict[str, Any]:
    """Add a record to the database, and return what a result says of it and of its `figures`."""
    database.add(record)
    return {
        **{name: figure.value for name, figure in figures.items()},
        "provenance": {name: str(figure.provenance) for name, figure in figures.items()},
        "tools": record.tools,
        "database": str(database.path),
    }
