"""The toggle counter, on a circuit whose toggles are known."""

import pytest

from rlfabric.sim import pins
from rlfabric.sim.toggles import ToggleCounter

BITS, COPIES = 8, 9  # more signals than one word holds
COUNTER = f"""
module top(input clk, rst, rx, output tx, active);
  reg [{BITS - 1}:0] count;
  always @(posedge clk) count <= rst ? 0 : count + 1;
  assign tx = 1, active = 0;
endmodule
"""


@pytest.mark.verilator
def test_a_binary_counter_has_its_known_toggles_and_duties():
    bits = [f"count[{bit}]" for bit in range(BITS)]
    counter = ToggleCounter(COUNTER, [*bits * COPIES, "1'b1", "count[0] & count[1]"], pins.RECIPE)
    design = pins.SimulatedPins(counter.library)
    design.run(77)  # none of this is counted
    for periods in (3, 1):
        cycles = periods << BITS
        with counter.counting():
            design.run(cycles)
            high = counter.read().high
            design.run(1)  # n toggles take n + 1 samples
            counts = counter.read()
        assert counts.cycles == cycles + 1
        by_bit = [cycles >> bit for bit in range(BITS)]
        assert counts.toggles.tolist() == [*by_bit * COPIES, 0, cycles // 2]
        assert high.tolist() == [*[cycles // 2] * BITS * COPIES, cycles, cycles // 4]
