import re
import sys
from pathlib import Path

import pytest

from rlfabric import InputError, ToolError
from rlfabric.boards.catalogue import BOARDS
from rlfabric.boards.flow import achieved_mhz
from rlfabric.ground.tools import run_tool


def vendor_tool(name, *arguments):
    return run_tool(name, [Path(sys.executable).with_name(f"yowasp-{name}"), *map(str, arguments)])


@pytest.mark.parametrize("mhz", [16.5, 24, 36, 48, 100.5])
def test_the_ice40_pll_is_set_as_icepll_sets_it(mhz):
    pll, report = BOARDS["icebreaker"].pll(mhz), vendor_tool("icepll", "-i", 12, "-o", mhz)
    dividers = [int(re.search(rf"DIV{name}: +(\d+)", report)[1]) for name in "RFQ"]
    assert [pll.divide_input - 1, pll.multiply - 1, pll.output_shift] == dividers
    assert pll.mhz == mhz


@pytest.mark.parametrize("mhz", [50, 100, 110, 150, 200])
def test_the_ecp5_pll_is_set_as_ecppll_sets_it(mhz):
    pll, report = BOARDS["ulx3s-85f"].pll(mhz), vendor_tool("ecppll", "-i", 25, "-o", mhz)
    names = "Refclk divisor", "Feedback divisor", "clkout0 divisor"
    dividers = [int(re.search(rf"{name}: (\d+)", report)[1]) for name in names]
    assert [pll.divide_input, pll.multiply, pll.divide_output] == dividers


def test_the_ecp5_oscillator_stays_in_range_and_no_clock_is_above_the_one_asked_for():
    for mhz in range(11, 401):
        pll = BOARDS["ulx3s-85f"].pll(mhz)
        assert 0.85 * mhz < pll.mhz <= mhz + 1e-6
        assert 400 <= pll.mhz * pll.divide_output <= 800


@pytest.mark.parametrize("mhz", [0, 5, 1000, float("nan")])
def test_a_clock_that_the_pll_cannot_make_is_refused(mhz):
    with pytest.raises(InputError, match="--clock from"):
        BOARDS["icebreaker"].pll(mhz)


@pytest.mark.parametrize("clocks", [{}, {"clk": {"achieved": 80, "constraint": 12}}])
def test_an_unconstrained_clock_does_not_pass(clocks):
    with pytest.raises(ToolError, match="did not time the design at 36 MHz"):
        achieved_mhz({"fmax": clocks}, 36)
