"""Finding Verilator: the user's own if it is new enough, or else a fetched one."""

import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rlfabric.ground.errors import ToolError
from rlfabric.ground.tools import run_tool
from rlfabric.sim import conda

OLDEST = "5.036"  # what cocotb 2 needs
_REQUIREMENT = f"verilator>={OLDEST},<6"
# conda-forge's Verilator needs a newer C++ library than most systems have.
_PACKAGES = ("verilator", "libstdcxx", "libgcc", "libcxx")


@dataclass(frozen=True)
class Verilator:
    program: Path
    root: Path
    version: str

    def run(self, arguments: list[str], *, folder: Path) -> None:
        # An installed wrapper script finds its own root, and may object to being told it.
        env = {"VERILATOR_ROOT": str(self.root)} if self.program.name == "verilator_bin" else {}
        run_tool("Verilator", [self.program, *arguments], folder=folder, env=env)


def _version(program: Path) -> str:
    found = re.search(r"Verilator (\d+\.\d+)", run_tool("Verilator", [program, "--version"]))
    if not found:
        raise ToolError(f"{program} does not say which Verilator it is")
    return found[1]


def users_own() -> Verilator | str:
    """The Verilator on PATH, or why it cannot be used."""
    found = shutil.which("verilator")
    if not found:
        return "Verilator is not on PATH"
    program = Path(found).absolute()
    try:
        version = _version(program)
        if float(version) < float(OLDEST):
            return f"Verilator {version} at {program} is older than {OLDEST}"
        root = run_tool("Verilator", [program, "--getenv", "VERILATOR_ROOT"]).splitlines()[-1]
    except ToolError:
        return f"The Verilator at {program} does not run"
    return Verilator(program, Path(root), version)


def _in_prefix(prefix: Path) -> Verilator:
    # The wrapper script fails in a path with spaces, and the program itself needs no Perl.
    program = prefix / "bin" / "verilator_bin"
    return Verilator(program, prefix / "share" / "verilator", _version(program))


def already_fetched() -> Verilator | None:
    prefix = conda.fetched(_REQUIREMENT)
    return _in_prefix(prefix) if prefix else None


@cache
def find_verilator() -> Verilator:
    own = users_own()
    if isinstance(own, Verilator):
        return own
    return _in_prefix(conda.fetch(_REQUIREMENT, packages=_PACKAGES, reason=own))
