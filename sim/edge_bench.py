"""The cocotb bench for one tile of a lattice. It enables the tile and records every edge."""

import json
import os
from pathlib import Path
from typing import Any

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import Timer

EDGES_FILE = "edges.json"
_RESET_PS = 100_000


@cocotb.test()
async def record_edges(dut: Any) -> None:
    edges: list[tuple[float, int]] = []

    async def watch() -> None:
        before = 0
        while True:
            await dut.levels.value_change
            now, levels = get_sim_time("fs") / 1000 - _RESET_PS, int(dut.levels.value)
            changed, before = levels ^ before, levels
            while changed:
                edges.append((now, changed.bit_length() - 1))
                changed ^= 1 << edges[-1][1]

    dut.enable.value = 0
    await Timer(_RESET_PS * 1000 + 1, "fs")
    assert dut.levels.value == 0, "a tile must be at rest until it is enabled"
    cocotb.start_soon(watch())
    dut.enable.value = 1
    await Timer(int(os.environ["UNTIL_PS"]), "ps")
    Path(EDGES_FILE).write_text(json.dumps(edges))
