"""A ULX3S-85F filled with populations: what they take, beside the estimate and beside one lane."""

import tempfile
from pathlib import Path

import rlfabric
from benchmarks.page import markdown, publish

SPEC, BOARD, SETTINGS = "FrozenLake8x8-v1", "ulx3s-85f", {"hardware.population": 8}
RESOURCES = {"lut": "LUT4", "ff": "FF", "bram": "RAM", "dsp": "DSP"}
HEADER = "Resource", "Estimated", "Routed", "Estimate's error", "Of the chip", "Each added lane"


def row(kind: str, full: dict, one: dict) -> list[str]:
    estimate, used = full["estimate"][kind], full[kind]
    return [
        RESOURCES[kind] + (", which runs out first" if kind == full["limited_by"] else ""),
        f"{estimate:,}",
        f"{used:,}",
        f"{estimate / used - 1:+.1%}",
        f"{full['utilisation'][kind]:.0%}",
        f"{(used - one[kind]) / (full['lanes'] - 1):,.3g}",
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        filling = SETTINGS | {"hardware.lanes": "max"}
        full = rlfabric.build(SPEC, board=BOARD, settings=filling, out=folder)
        one = rlfabric.build(SPEC, board=BOARD, settings=SETTINGS, out=Path(folder, "one"))
    publish("full chip", markdown(HEADER, [row(kind, full, one) for kind in RESOURCES]))


if __name__ == "__main__":
    main()
