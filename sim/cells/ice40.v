// The iCE40 cells that Yosys has no model of. A port or a parameter that is not declared here
// stops Verilator.

// The simulation's clock stands for the PLL's output. `pll_ratio` works out how fast that is.
module ICESTORM_PLL #(
    parameter DIVR = 0, DIVF = 0, DIVQ = 0, FILTER_RANGE = 0, PLLTYPE = 0, FEEDBACK_PATH = 0,
    parameter PLLOUT_SELECT_A = 0, PLLOUT_SELECT_B = 0, SHIFTREG_DIVMODE = 0, TEST_MODE = 0,
    parameter ENABLE_ICEGATE_PORTA = 0, ENABLE_ICEGATE_PORTB = 0,
    parameter DELAY_ADJMODE_FB = 0, DELAY_ADJMODE_REL = 0, FDA_FEEDBACK = 0, FDA_RELATIVE = 0
) (
    input REFERENCECLK, RESETB, BYPASS, EXTFEEDBACK, LATCHINPUTVALUE, SCLK, SDI,
    input [7:0] DYNAMICDELAY,
    output LOCK
);
  if (FEEDBACK_PATH != 1) $error("ICESTORM_PLL: only the SIMPLE FEEDBACK_PATH is modelled");
  if (PLLOUT_SELECT_A || TEST_MODE || ENABLE_ICEGATE_PORTA)
    $error("ICESTORM_PLL: only the plain output is modelled");
  assign LOCK = RESETB && !BYPASS;
endmodule

// The same before packing, as SB_PLL40_PAD or SB_PLL40_CORE.
module sb_pll40 #(
    parameter DIVR = 0, DIVF = 0, DIVQ = 0, FILTER_RANGE = 0,
    parameter string FEEDBACK_PATH = "SIMPLE"
) (
    input PACKAGEPIN, REFERENCECLK, RESETB, BYPASS,
    output PLLOUTGLOBAL, LOCK
);
  if (FEEDBACK_PATH != "SIMPLE") $error("SB_PLL40: only the SIMPLE FEEDBACK_PATH is modelled");
  assign PLLOUTGLOBAL = top.clk;
  assign LOCK = RESETB && !BYPASS;
endmodule
