"""Whether a design fits, said as early as it can be known."""

from collections.abc import Mapping

from rlfabric.boards.catalogue import Board
from rlfabric.ground.errors import CheckError
from rlfabric.models.config import Config
from rlfabric.models.layout import width_of

_WORDS = {"lut": "logic cells", "bram": "block RAMs", "dsp": "multipliers"}
_ADVICE = "use a larger board, fewer lanes, fewer value bits or a smaller problem"


def check_memory(config: Config, board: Board) -> None:
    """Before synthesis: refuse tables that no mapping could hold."""
    tables = {
        field.name: config.lanes * field.depth * width_of(field.layout)
        for field in config.registers.state
    }
    needed, block = sum(tables.values()), board.family.bram_bits
    if needed > board.bram * block + board.other_memory_bits:
        blocks, largest = -(-needed // block), max(tables, key=lambda name: tables[name])
        raise CheckError(
            f"the design does not fit {board.name}: it needs at least {blocks} block RAMs (bram) "
            f"and there are {board.bram}, so {blocks - board.bram} or more too many. "
            f"The largest table is `{largest}`, with {tables[largest]:,} bits; {_ADVICE}"
        )


def check_cells(utilization: Mapping[str, Mapping[str, int]], board: Board) -> None:
    """Before placement: refuse a netlist that nextpnr has packed into too many cells."""
    names = {cell: f"{_WORDS[key]} ({key})" for key, cell in board.family.cells.items()}
    excesses = [
        f"{count['used']} {names.get(cell, cell)} and there are {count['available']}, "
        f"so {count['used'] - count['available']} too many"
        for cell, count in utilization.items()
        if count["used"] > count["available"]
    ]
    if excesses:
        needs = "; it needs ".join(excesses)
        raise CheckError(f"the design does not fit {board.name}: it needs {needs}; {_ADVICE}")


def too_full(utilization: Mapping[str, Mapping[str, int]], board: Board) -> CheckError:
    """For a design within every count, which the placer still found no room for."""
    count = utilization[board.family.cells["lut"]]
    return CheckError(
        f"the design does not fit {board.name}: it takes {count['used']} of {count['available']} "
        f"{_WORDS['lut']} (lut), which leaves too little room to place them; {_ADVICE}"
    )
