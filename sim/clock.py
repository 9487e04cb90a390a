"""Gives a design a clock of its own, so that Verilator takes many cycles in one evaluation.

A clock that comes from outside needs two evaluations a cycle, and even one with nothing to do
costs a fifth as much as a tabular lane's logic.
"""

import re
from dataclasses import replace
from pathlib import Path

from rlfabric.hdl.core.verilog import TOP
from rlfabric.sim.compiler import Recipe, compile_design

_COUNT_BITS = 8
_MOST_CYCLES = (1 << _COUNT_BITS) - 1  # in one evaluation
_PORT = re.compile(rf"(?s)(\bmodule {TOP}\([^;]*?)\bclk\b(.*?)input clk;\s*wire clk;")
# The clock pulses until it has taken the cycles that are due. It rests between two pulses.
_CLOCK = f"""
  input [{_COUNT_BITS - 1}:0] cycles_due;
  reg [{_COUNT_BITS - 1}:0] cycles_taken = 0;
  reg clock_rests = 0;
  wire clk = cycles_taken != cycles_due && !clock_rests;
  always @(posedge clk, posedge clock_rests)
    if (clock_rests) clock_rests <= 0;
    else begin
      cycles_taken <= cycles_taken + 1'b1;
      clock_rests <= cycles_taken + 1'b1 != cycles_due;
    end
"""


def compile_with_clock(verilog: str, recipe: Recipe) -> Path:
    """Compile what `to_verilog` wrote, with the port `cycles_due` in place of `clk`."""
    verilog, found = _PORT.subn(rf"\1cycles_due\2{_CLOCK}", verilog, count=1)
    assert found
    recipe = replace(
        recipe,
        verilator_flags=(*recipe.verilator_flags, "--converge-limit", str(4 * _MOST_CYCLES)),
        defines=(*recipe.defines, f"-DMOST_CYCLES={_MOST_CYCLES}"),
    )
    return compile_design(verilog, recipe)
