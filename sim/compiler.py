"""Compiles Verilog to a program or a shared library, with Verilator and the C++ compiler.

The compiler is called directly, because Verilator's makefiles refuse paths with spaces and
rebuild its runtime for every design.
"""

import os
import platform
import shlex
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from rlfabric.hdl.core.verilog import TOP
from rlfabric.sim.verilator import VERILATOR
from rlfabric.utils.cache import cached
from rlfabric.utils.progress import task
from rlfabric.utils.threads import most_threads
from rlfabric.utils.tools import run_tool

_VERILATOR_FLAGS = (
    *("--cc", "--prefix", "Vtop", "--top-module", TOP, "--Mdir", "generated", "-O3"),
    *("--no-timing", "--timescale", "1ns/1ns", "--x-assign", "fast", "--x-initial", "unique"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style"),
)
_CXX_FLAGS = ("-std=c++17", "-fPIC", "-fno-semantic-interposition", "-pthread", "-w")
_SOURCE_BYTES_PER_UNIT = 2 << 20


@dataclass(frozen=True)
class Recipe:
    """Says how to compile a design with a harness. `runtime` names Verilator's own source files."""

    purpose: str
    harness: Sequence[Path]  # C++ files, compiled as one in this order
    runtime: Sequence[str]
    optimise: str
    verilator_flags: Sequence[str] = ()
    defines: Sequence[str] = ()
    link_flags: Sequence[str] = ()
    control: str = ""  # lines of a Verilator control file


def harness_of(name: str) -> tuple[Path, Path]:
    return Path(__file__).with_name("model.cpp"), Path(__file__).with_name(name)


def cxx() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "g++")


@cache
def cxx_version() -> str:
    return run_tool("The C++ compiler", [*cxx(), "--version"]).splitlines()[0]


def compile_design(verilog: str, recipe: Recipe) -> Path:
    """Return the linked file. It is cached by the Verilog, the recipe and the tools' versions."""
    compiler = cxx_version()
    tools = [VERILATOR.found.version, compiler, platform.machine(), *_CXX_FLAGS]
    harness = "".join(path.read_text() for path in recipe.harness)

    def make(folder: Path) -> None:
        with task(f"Compiling the gateware for {recipe.purpose}"):
            _build(verilog, harness, recipe, tools, folder)

    inputs = [verilog, repr(replace(recipe, harness=())), harness, *_VERILATOR_FLAGS, *tools]
    return cached("simulators", inputs, make) / "design"


def _build(verilog: str, harness: str, recipe: Recipe, tools: list[str], folder: Path) -> None:
    (folder / "design.v").write_text(verilog)
    (folder / "design.vlt").write_text(f"`verilator_config\n{recipe.control}\n")
    flags = [*_VERILATOR_FLAGS, *recipe.verilator_flags]
    VERILATOR.found.run([*flags, "design.vlt", "design.v"], folder=folder)

    (folder / "generated" / "harness__Slow.cpp").write_text(harness)
    generated = sorted((folder / "generated").glob("*.cpp"))
    run_once = [path for path in generated if "__Slow" in path.name]
    hot = [path for path in generated if path not in run_once]
    with ThreadPoolExecutor(most_threads()) as pool:
        jobs = [pool.submit(_runtime_object, name, tools) for name in recipe.runtime]
        for name, sources, level in (("hot", hot, recipe.optimise), ("once", run_once, "-O0")):
            for number, text in enumerate(_units(sources)):
                unit = folder / "generated" / f"{name}{number}.cxx"
                unit.write_bytes(text)
                options = [level, *recipe.defines]
                jobs.append(pool.submit(_compile, unit, options, unit.parent))
        objects = [job.result() for job in jobs]
    link = [*cxx(), "-pthread", *map(str, objects), *recipe.link_flags, "-o", "design"]
    run_tool("The linker", link, folder=folder)
    shutil.rmtree(folder / "generated")


def _units(sources: Sequence[Path]) -> list[bytes]:
    """Join sources into a few large ones, since each takes seconds to read Verilator's headers."""
    units = [b""]
    for source in sources:
        if len(units[-1]) > _SOURCE_BYTES_PER_UNIT:
            units.append(b"")
        units[-1] += source.read_bytes() + b"\n"
    return units


def _runtime_object(name: str, tools: list[str]) -> Path:
    source = VERILATOR.found.root / "include" / f"{name}.cpp"

    def make(folder: Path) -> None:
        _compile(source, ["-O1"], folder)

    return cached("runtime", [source.read_bytes(), *tools], make) / f"{name}.o"


def _compile(source: Path, options: list[str], folder: Path) -> Path:
    include = VERILATOR.found.root / "include"
    output = folder / f"{source.stem}.o"
    command = [*cxx(), *_CXX_FLAGS, *options, f"-I{include}", f"-I{include / 'vltstd'}"]
    run_tool("The C++ compiler", [*command, "-c", source, "-o", output], folder=folder)
    return output
