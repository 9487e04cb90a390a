"""`make tables`: from the shipped data alone, the docs' tables and the files for a paper."""

import shutil
from collections.abc import Callable
from functools import partial

import rlfabric
from benchmarks import comparison, roles, widths
from benchmarks.page import PAGE, markdown, marked, with_table
from rlfabric.survey.formats import as_markdown
from rlfabric.survey.query import selected
from rlfabric.survey.shipped import literature, reference
from rlfabric.survey.supply import stock_first
from rlfabric.survey.table import Table

_LEARNERS = "tabular", "families", "actor_critics"
_AREA = "lut4,ff,bram,dsp,clock_mhz"
_LEARNER = (
    f"name,board,{_AREA},updates_per_second,latency_cycles,action_latency_ns,seconds_to_solve,"
    "total_power_mw,energy_per_update_nj"
)
_LANES = f"name,lanes,{_AREA},updates_per_second,total_power_mw,energy_per_update_nj"
_NEURAL = (
    f"name,device,{_AREA},updates_per_second,macs_per_second,total_power_mw,energy_per_update_nj"
)
_ENGINES = f"name,{_AREA},updates_per_second,macs_per_second"
_MACHINES = f"name,lanes,{_AREA},elements_per_second"
_CREDIT = f"name,lanes,{_AREA},elements_per_second,total_power_mw,energy_per_element_nj"
_LATTICE = "name,channels,lut4,ff,clock_mhz,samples_per_second,total_power_mw"
_IC = (
    "name,device,area_um2,gate_equivalents,ff,memory_bits,fmax_mhz,updates_per_second,"
    "total_power_mw,energy_per_update_nj"
)
_RIVALS = "name,config,device,updates_per_second"


def rows_of(*sets: str) -> list[dict]:
    return [entry.row() for name in sets for entry in reference(name)]


def builds(columns: str, *sets: str, where: str | tuple[str, ...] = ()) -> str:
    """Board by board, and a stock board before one with enough supply."""
    rows = sorted(
        selected(rows_of(*sets), where=where), key=lambda row: row["board"] == "icebreaker"
    )
    return as_markdown(Table(stock_first(rows), columns))


def bandits() -> str:
    rows = [
        [
            marked(row["board"], row),
            f"{row['spec']['env']['bandit']['arms']:,}",
            *(str(row["spec"]["hardware"][key]) for key in ("arms_per_clock", "reward_delay")),
            str(row["channels"] or "none"),
            *(f"{row[key]:,}" for key in ("lut4", "ff", "bram", "dsp")),
            f"{row['clock_mhz']:.1f}",
            f"{row['updates_per_second'] / 1e6:.1f} M",
            f"{row['total_power_mw']:.0f}",
        ]
        for row in selected(rows_of("bandits"), where="board")
    ]
    header = "Board", "Arms", "A clock", "Delay", "Lattice channels", "LUT4", "FF", "RAM", "DSP"
    return markdown([*header, "MHz", "Decisions/s", "Total mW"], rows)


def rivals() -> str:
    where = "family=value-based", "updates_per_second", "basis=abstract"
    rows = selected((each.row() for each in literature()), where=where, sort="-updates_per_second")
    return as_markdown(Table(rows, _RIVALS))


def tools() -> str:
    used = sorted({pair for row in rows_of("*") for pair in row["tools"].items()})
    return "Tools: " + ", ".join(f"{tool} {version}" for tool, version in used) + "."


TABLES: dict[str, Callable[[], str]] = {
    "tools": tools,
    "builds": partial(builds, _LEARNER, *_LEARNERS),
    "published": rivals,
    "lane builds": partial(builds, _LANES, "full_chip", "merged"),
    "neural builds": partial(builds, _NEURAL, "deep"),
    "roles builds": partial(builds, _ENGINES, "roles"),
    "activations build": partial(builds, _ENGINES, "activations"),
    "grpo build": partial(builds, _ENGINES, "grpo"),
    "robot builds": partial(builds, _NEURAL, "robots"),
    "game builds": partial(builds, _ENGINES, "games", where="updates_per_second"),
    "machine builds": partial(builds, _MACHINES, "games", where="elements_per_second"),
    "credit builds": partial(builds, _CREDIT, "credit"),
    "lattice builds": partial(builds, _LATTICE, "lattices"),
    "bandit builds": bandits,
    "ics": partial(builds, _IC, "ics"),
    "widths": widths.table,
    "export": partial(builds, "name,lut6,ff,bram,dsp", "exports"),
    **comparison.TABLES,
    **roles.TABLES,
}


def refreshed(page: str) -> str:
    for name, table in TABLES.items():
        page = with_table(page, name, table())
    return page


def main() -> None:
    PAGE.write_text(refreshed(PAGE.read_text("utf-8")), "utf-8")
    widths.draw()
    shipped = "origin=reference,literature"
    files = rlfabric.survey_table(where=shipped, format="latex")["files"]
    files |= rlfabric.survey_plot(where=shipped)["files"] | rlfabric.survey_site(where=shipped)
    for name in ("families", "power", "map"):
        shutil.copy(files[f"{name}_png"], PAGE.parent / "images" / f"survey-{name}.png")
    print(PAGE, *(path for path in files.values() if isinstance(path, str)), sep="\n")


if __name__ == "__main__":
    main()
