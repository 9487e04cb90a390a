"""The reference builds, which ship in survey/reference. Arguments choose among the sets."""

import json
import os
import sys
import tempfile
from pathlib import Path

import rlfabric
from rlfabric.survey.database import Database
from rlfabric.survey.record import Record
from rlfabric.survey.shipped import save_reference

LIBERTY = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")  # Debian's qflow-tech-osu018
TABULAR = (
    ("FrozenLake8x8-v1", "icebreaker"),
    ("FrozenLake8x8-v1", "ulx3s-85f"),
    ("Taxi-v4", "ulx3s-85f"),
    ("Taxi-v4", "icebreaker"),
    ("taxi", "ulx3s-85f"),
    ("cliff-sarsa", "icebreaker"),
    ("machine-repair", "ulx3s-85f"),
    ("external", "icebreaker"),
    ("generator", "icebreaker"),
)
ACTOR_CRITICS = (
    ("cartpole-a2c", "ulx3s-85f"),
    ("cartpole-tiles", "icebreaker"),
    ("cartpole-tiles", "ulx3s-85f"),
    ("frozen-lake-actor-critic", "ulx3s-85f"),
)
BANDITS = (
    ("ulx3s-85f", 1024, {"entropy": "lattice"}),
    ("ulx3s-85f", 64, {"entropy": "lattice", "arms_per_clock": 64, "reward_delay": 24}),
    ("icebreaker", 16, {}),
)
DEEP = "cartpole-ppo", "cartpole-dqn"
FAMILIES = "frozen-lake-planning", "casino", "switch-riddle", "hazard-grid", "deep-sea-treasure"
CREDIT_LANES = 24
EXPORTS = "FrozenLake8x8-v1", "Taxi-v4", "bandit", "cartpole-a2c"
ICS = "FrozenLake8x8-v1", "bandit"


def tabular(out: str) -> None:
    for spec, board in TABULAR:
        rlfabric.run(spec, board=board, out=out)


def merged(out: str) -> None:
    rlfabric.run("frozen-lake-merged", board="ulx3s-85f", out=out)


def actor_critics(out: str) -> None:
    for spec, board in ACTOR_CRITICS:
        rlfabric.run(spec, board=board, out=out)


def families(out: str) -> None:
    for spec in FAMILIES:
        rlfabric.run(spec, board="ulx3s-85f", out=out)


def deep(out: str) -> None:
    for spec in DEEP:
        rlfabric.run(spec, board="ulx3s-85f", out=out)


def credit(out: str) -> None:
    lanes = {"hardware.lanes": CREDIT_LANES}
    rlfabric.build("gae-on-chip", board="ulx3s-85f", settings=lanes, power=True, out=out)


def bandits(out: str) -> None:
    for board, arms, hardware in BANDITS:
        spec = {"env": {"bandit": {"arms": arms}}, "hardware": hardware}
        rlfabric.build(spec, board=board, power=True, out=out)
    rlfabric.bandit(arms=1024, runs=2000, plays=20_000, out=out)


def exports(out: str) -> None:
    for spec in EXPORTS:
        rlfabric.export(spec, synthesise=True, out=out)


def ics(out: str) -> None:
    for spec in ICS:
        rlfabric.build(spec, liberty=LIBERTY, power=True, out=out)


def keep(name: str, out: str) -> None:
    """Ship the records of a folder, with their examples' paths made relative."""
    package = json.dumps(f"{Path(rlfabric.__file__).parent}{os.sep}")[:-1]
    texts = [json.dumps(record.to_json()) for record in Database.within(Path(out)).records()]
    save_reference(name, [Record.from_json(json.loads(t.replace(package, '"'))) for t in texts])


def main() -> None:
    makers = tabular, merged, families, actor_critics, deep, credit, bandits, exports, ics
    sets = {each.__name__: each for each in makers}
    for name in sys.argv[1:] or sets:
        with tempfile.TemporaryDirectory() as out:
            sets[name](out)
            keep(name, out)


if __name__ == "__main__":
    main()
