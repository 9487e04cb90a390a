"""Each FPGA family's PLL, set to the fastest clock that does not exceed the one asked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Protocol

from amaranth import Instance, Signal
from amaranth.hdl import IOPort


class Pll(Protocol):
    @property
    def mhz(self) -> float: ...

    def instance(self, pin: IOPort, clock: Signal, locked: Signal) -> Instance: ...


@dataclass(frozen=True)
class Ice40Pll:
    """Simple feedback. The limits are those of icepll."""

    input_mhz: float
    divide_input: int
    multiply: int
    output_shift: int

    @classmethod
    def settings(cls, input_mhz: float) -> Iterator["Ice40Pll"]:
        for divide, multiply, shift in product(range(1, 17), range(1, 129), range(1, 7)):
            pll = cls(input_mhz, divide, multiply, shift)
            compared = input_mhz / divide
            if (
                10 <= compared <= 133
                and 533 <= compared * multiply <= 1066
                and 16 <= pll.mhz <= 275
            ):
                yield pll

    @property
    def mhz(self) -> float:
        return self.input_mhz / self.divide_input * self.multiply / (1 << self.output_shift)

    def instance(self, pin: IOPort, clock: Signal, locked: Signal) -> Instance:
        compared = self.input_mhz / self.divide_input
        return Instance(
            "SB_PLL40_PAD",
            p_FEEDBACK_PATH="SIMPLE",
            p_DIVR=self.divide_input - 1,
            p_DIVF=self.multiply - 1,
            p_DIVQ=self.output_shift,
            p_FILTER_RANGE=1 + sum(compared >= edge for edge in (17, 26, 44, 66, 101)),
            i_PACKAGEPIN=pin,
            i_RESETB=1,
            i_BYPASS=0,
            o_PLLOUTGLOBAL=clock,
            o_LOCK=locked,
        )


@dataclass(frozen=True)
class Ecp5Pll:
    """Feedback from the output. The limits are those of ecppll."""

    input_mhz: float
    divide_input: int
    multiply: int

    @classmethod
    def settings(cls, input_mhz: float) -> Iterator["Ecp5Pll"]:
        for divide, multiply in product(range(1, 129), range(1, 81)):
            pll = cls(input_mhz, divide, multiply)
            if 3.125 <= input_mhz / divide <= 400 and 10 <= pll.mhz <= 400:
                yield pll

    @property
    def mhz(self) -> float:
        return self.input_mhz / self.divide_input * self.multiply

    @property
    def divide_output(self) -> int:
        """Keeps the oscillator near the middle of its range, 400 to 800 MHz."""
        return round(600 / self.mhz)

    def instance(self, pin: IOPort, clock: Signal, locked: Signal) -> Instance:
        return Instance(
            "EHXPLLL",
            a_FREQUENCY_PIN_CLKI=f"{self.input_mhz:g}",
            a_FREQUENCY_PIN_CLKOP=f"{self.mhz:g}",
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_CLKI_DIV=self.divide_input,
            p_CLKFB_DIV=self.multiply,
            p_CLKOP_DIV=self.divide_output,
            p_CLKOP_CPHASE=self.divide_output - 1,
            p_CLKOP_ENABLE="ENABLED",
            p_FEEDBK_PATH="CLKOP",
            i_CLKI=pin,
            i_CLKFB=clock,
            i_RST=0,
            i_STDBY=0,
            i_ENCLKOP=0,
            o_CLKOP=clock,
            o_LOCK=locked,
        )
