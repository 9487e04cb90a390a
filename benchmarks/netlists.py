"""The netlists of real builds, simulated against the model."""

import rlfabric
from benchmarks.page import markdown, publish

NETLISTS = (
    ("FrozenLake8x8-v1", "icebreaker"),
    ("FrozenLake8x8-v1", "ulx3s-85f"),
    ("FrozenLake8x8-v1", "tang-nano-9k"),
)
HEADER = "Design", "Board", "Stage", "Cells", "Steps", "Clock cycles", "Mismatches"


def row(spec: str, board: str) -> list[str]:
    result = rlfabric.verify(spec, netlist=True, board=board)
    counts = sum(result["cells"].values()), result["transactions"], result["cycles"]
    return [spec, board, result["stage"], *(f"{n:,}" for n in (*counts, result["mismatches"]))]


def main() -> None:
    publish("netlists", markdown(HEADER, [row(*netlist) for netlist in NETLISTS]))


if __name__ == "__main__":
    main()
