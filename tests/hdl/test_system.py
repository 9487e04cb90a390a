import json

import pytest

import rlfabric
from benchmarks.problems import random_rows
from rlfabric.hdl.system import System
from rlfabric.hdl.verilog import to_verilog
from rlfabric.sim.cocotb_runner import build_bench, run_cocotb
from tests.problems import write_table


@pytest.mark.verilator
@pytest.mark.parametrize("on_chip", [True, False])
def test_a_bitstreams_logic_through_its_pins(on_chip, tmp_path, bench_env):
    rows = random_rows(3, 2, 2, reward=lambda rng, _: rng.integers(3), ending=0.2)
    env = {"table": str(write_table(tmp_path, rows)), "start": [0, 2]}
    spec = {
        "env": env if on_chip else {"external": {"states": 3, "actions": 3}},
        "hardware": {"interleave": 16} if on_chip else {},
        "train": {"steps": 20_000},
    }
    system = System(rlfabric.load(spec).core(physical=True), divisor=8, blink_bits=6)
    program, env = build_bench(to_verilog(system)), bench_env | {"SPEC": json.dumps(spec)}
    assert run_cocotb(program, "tests.hdl.system_bench", folder=tmp_path, env=env) == 3
