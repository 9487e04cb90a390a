"""The seam between a design and the commands. They know nothing of it but what is here."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlfabric.ground.cache import digest
from rlfabric.ground.files import slug
from rlfabric.hdl.core import Core
from rlfabric.hdl.kernel import Kernel
from rlfabric.models.config import Config
from rlfabric.models.layout import Array
from rlfabric.models.model import Model

Reader = Callable[[str], Array]  # a lane's state, by name


class Report(ABC):
    """Watches one run, and says at the end how it went."""

    @abstractmethod
    def observe(self, lane: int, steps: int, read: Reader, outputs: Array | None) -> None:
        """Called at intervals, with the steps so far and the outputs since the last call."""

    @abstractmethod
    def finish(self, lane: int, read: Reader) -> dict[str, Any]:
        """The lane's results, as JSON."""

    def save(self, folder: Path) -> dict[str, Path]:
        """Write plots and tables, and return them by name."""
        return {}


@dataclass(frozen=True, kw_only=True, eq=False)
class Design(ABC):
    """A spec made concrete. `spec` has every default filled in, and loads as the same design."""

    name: str
    algorithm: str
    spec: dict[str, Any]
    config: Config

    @abstractmethod
    def model(self, lane: int) -> Model: ...

    @abstractmethod
    def kernel(self, *, physical: bool) -> Kernel:
        """One lane's datapath. For a bitstream it is `physical`: its tables are preloaded."""

    @abstractmethod
    def report(self) -> Report: ...

    def core(self, *, physical: bool = False) -> Core:
        return Core(self.config, lambda: self.kernel(physical=physical))

    @property
    def design_id(self) -> str:
        return self.config.design_id

    @property
    def simulated_entropy(self) -> str | None:
        """What stands in for the lattice in simulation, if there is a lattice."""
        return self.config.lattice.stand_in.name if self.config.lattice else None

    @property
    def folder_name(self) -> str:
        """Differs for every spec, so that one run never overwrites the files of another."""
        identity = digest([json.dumps(self.spec, sort_keys=True), self.design_id])
        return f"{slug(self.name)}-{identity[:8]}"
