"""What every record says of its design and its tools."""

from collections.abc import Mapping
from importlib import metadata
from typing import Any

from rlfabric.designs.design import Design
from rlfabric.survey.record import Record


def record_of(design: Design, *, tools: Mapping[str, str], **built: Any) -> Record:
    """`built` is the rest of a `Record`."""
    packages = {package: metadata.version(package) for package in ("amaranth", "rlfabric")}
    return Record(
        name=design.name,
        algorithm=design.algorithm,
        design_id=design.design_id,
        spec=design.spec,
        seed=design.config.seed,
        lanes=design.config.lanes,
        tools={**tools, **packages},
        **built,
    )
