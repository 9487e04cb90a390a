// The Gowin cells that Yosys has no model of, in the modes that it emits. A port or a parameter
// that is not declared here stops Verilator.

`define MULTIPLIER(NAME, WIDTH) \
  module NAME ( \
      input [WIDTH-1:0] A, B, SIA, SIB, \
      input ASIGN, BSIGN, ASEL = 0, BSEL = 0, CLK, CE, RESET, \
      output [2*WIDTH-1:0] DOUT \
  ); \
    product #(WIDTH) block (A, B, ASIGN, BSIGN, ASEL || BSEL, DOUT); \
  endmodule
`MULTIPLIER(MULT9X9, 9)
`MULTIPLIER(MULT18X18, 18)
`MULTIPLIER(MULT36X36, 36)

// Each RAM comes with bytes of 8 and of 9 bits, which the length of INIT_RAM tells apart.
module gowin_dual_port #(
    parameter BIT_WIDTH_0 = 1, BIT_WIDTH_1 = 1, WRITE_MODE0 = 0, WRITE_MODE1 = 0,
    parameter READ_MODE0 = 0, READ_MODE1 = 0, BLK_SEL_0 = 0, BLK_SEL_1 = 0, INIT_RAM = 0,
    parameter string RESET_MODE = "SYNC"
) (
    input [35:0] DIA, DIB,
    input [13:0] ADA, ADB,
    input [2:0] BLKSELA, BLKSELB,
    input CLKA, CEA, OCEA, WREA, RESETA, CLKB, CEB, OCEB, WREB, RESETB,
    output [35:0] DOA, DOB
);
  if (READ_MODE0 || READ_MODE1) $error("a block RAM's pipelined READ_MODE is not modelled");
  block_ram #(
      .BYTE($bits(INIT_RAM) / 2048), .INIT(INIT_RAM), .ASYNC(RESET_MODE == "ASYNC"),
      .WIDTH_A(BIT_WIDTH_0), .WIDTH_B(BIT_WIDTH_1), .MODE_A(WRITE_MODE0), .MODE_B(WRITE_MODE1)
  ) block (
      CLKA, CEA && BLKSELA == BLK_SEL_0, WREA, RESETA, ADA, DIA, DOA,
      CLKB, CEB && BLKSELB == BLK_SEL_1, WREB, RESETB, ADB, DIB, DOB
  );
endmodule

module gowin_semi_dual_port #(
    parameter BIT_WIDTH_0 = 1, BIT_WIDTH_1 = 1, READ_MODE = 0,
    parameter BLK_SEL_0 = 0, BLK_SEL_1 = 0, INIT_RAM = 0,
    parameter string RESET_MODE = "SYNC"
) (
    input [35:0] DI,
    input [13:0] ADA, ADB,
    input [2:0] BLKSELA, BLKSELB,
    input CLKA, CEA, RESETA, CLKB, CEB, OCE, RESETB,
    output [35:0] DO
);
  gowin_dual_port #(
      BIT_WIDTH_0, BIT_WIDTH_1, 0, 0, 0, READ_MODE, BLK_SEL_0, BLK_SEL_1, INIT_RAM, RESET_MODE
  ) both (.*, .DIA(DI), .DIB(0), .WREA(1), .WREB(0), .OCEA(0), .OCEB(OCE), .DOA(), .DOB(DO));
endmodule

module gowin_single_port #(
    parameter BIT_WIDTH = 1, WRITE_MODE = 0, READ_MODE = 0, BLK_SEL = 0, INIT_RAM = 0,
    parameter string RESET_MODE = "SYNC"
) (
    input [35:0] DI,
    input [13:0] AD,
    input [2:0] BLKSEL,
    input CLK, CE, OCE, WRE, RESET,
    output [35:0] DO
);
  gowin_dual_port #(
      BIT_WIDTH, 1, WRITE_MODE, 0, READ_MODE, 0, BLK_SEL, 0, INIT_RAM, RESET_MODE
  ) both (
      .DIA(DI), .ADA(AD), .BLKSELA(BLKSEL), .CLKA(CLK), .CEA(CE), .OCEA(OCE), .WREA(WRE),
      .RESETA(RESET), .DOA(DO), .CLKB(0), .CEB(0), .RESETB(0)
  );
endmodule

// The simulation's clock stands for the PLL's output. `pll_ratio` works out how fast that is.
module gowin_pll #(
    parameter IDIV_SEL = 0, FBDIV_SEL = 0, ODIV_SEL = 8,
    parameter string DEVICE = "", FCLKIN = ""
) (
    input CLKIN, CLKFB, RESET, RESET_P,
    input [5:0] FBDSEL, IDSEL, ODSEL,
    input [3:0] PSDA, DUTYDA, FDLY,
    output CLKOUT, LOCK
);
  assign CLKOUT = CLKIN;
  assign LOCK = !RESET && !RESET_P;
endmodule
