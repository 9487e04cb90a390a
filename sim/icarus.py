"""Icarus Verilog, which simulates delays: the user's own if it is new enough, or a fetched one."""

import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cocotb_tools.config

from rlfabric.ground.errors import ToolError
from rlfabric.ground.tools import run_tool
from rlfabric.hdl.verilog import TOP
from rlfabric.sim import conda

OLDEST = 11
_REQUIREMENT = "iverilog>=12"
_PACKAGES = "iverilog", "libstdcxx", "libgcc", "libcxx", "libzlib", "bzip2", "readline", "ncurses"


@dataclass(frozen=True)
class Icarus:
    program: Path
    version: str
    library: Path | None = None  # of a fetched one, which has moved since it was installed

    def build_bench(self, verilog: str, folder: Path) -> list[str]:
        """Compile in `folder`, and return the command that runs it there under cocotb."""
        (folder / "design.v").write_text(verilog)
        located = []
        if self.library:
            # iverilog hands its paths to a shell unquoted, so it is given only plain ones.
            (folder / "ivl").symlink_to(self.library)
            located = ["-B", "./ivl"]
        # Under -g2012, Amaranth's combinational blocks would stay at X.
        options = [*located, "-g2005", "-s", TOP, "-o", "design.vvp", "design.v"]
        temporary = dict.fromkeys(("TMP", "TMPDIR", "TEMP"), ".")
        run_tool("Icarus Verilog", [self.program, *options], folder=folder, env=temporary)
        vpi = cocotb_tools.config.lib_name_path("vpi", "icarus")
        return [str(self.program.with_name("vvp")), "-m", str(vpi), "design.vvp"]


def _version(program: Path) -> str:
    found = re.search(r"version (\d+\.\d+)", run_tool("Icarus", [program.with_name("vvp"), "-V"]))
    if not found:
        raise ToolError(f"{program} does not say which Icarus Verilog it is")
    return found[1]


def users_own() -> Icarus | str:
    """The Icarus on PATH, or why it cannot be used."""
    found = shutil.which("iverilog")
    if not found:
        return "Icarus Verilog is not on PATH"
    program = Path(found).resolve()
    try:
        version = _version(program)
    except ToolError:
        return f"The Icarus Verilog at {program} does not run"
    if float(version) < OLDEST:
        return f"Icarus Verilog {version} at {program} is older than {OLDEST}"
    return Icarus(program, version)


def _in_prefix(prefix: Path) -> Icarus:
    program = prefix / "bin" / "iverilog"
    return Icarus(program, _version(program), prefix / "lib" / "ivl")


def already_fetched() -> Icarus | None:
    prefix = conda.fetched(_REQUIREMENT)
    return _in_prefix(prefix) if prefix else None


@cache
def find_icarus() -> Icarus:
    own = users_own()
    if isinstance(own, Icarus):
        return own
    return _in_prefix(conda.fetch(_REQUIREMENT, packages=_PACKAGES, reason=own))
