"""The whole job for the reference designs."""

import tempfile

import rlfabric
from benchmarks.page import publish
from rlfabric.survey.table import render

BUILDS = (
    ("FrozenLake8x8-v1", "icebreaker"),
    ("FrozenLake8x8-v1", "ulx3s-85f"),
    ("Taxi-v4", "ulx3s-85f"),
    ("taxi", "ulx3s-85f"),
    ("cliff-sarsa", "icebreaker"),
    ("machine-repair", "ulx3s-85f"),
    ("external", "icebreaker"),
    ("generator", "icebreaker"),
)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tools = {}
        for spec, board in BUILDS:
            tools |= rlfabric.run(spec, board=board, out=folder)["build"]["tools"]
        table = render(rlfabric.survey_table(out=folder)["rows"], "md")
    versions = ", ".join(f"{tool} {version}" for tool, version in sorted(tools.items()))
    publish("builds", f"{table}\n\nTools: {versions}.")


if __name__ == "__main__":
    main()
