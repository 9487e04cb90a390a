// What the ECP5's and the Gowin's block RAMs and multipliers have in common.

module product #(
    parameter WIDTH = 18
) (
    input [WIDTH-1:0] a, b,
    input a_signed, b_signed, shifted_in,
    output [2*WIDTH-1:0] p
);
  assign p = {{WIDTH{a_signed & a[WIDTH-1]}}, a} * {{WIDTH{b_signed & b[WIDTH-1]}}, b};
  always @* if (shifted_in) $fatal(1, "a multiplier's shift inputs are not modelled");
endmodule

// 512 rows of four bytes. In INIT, each pair of bytes takes PAIR bits.
module block_ram #(
    parameter BYTE = 9, PAIR = 2 * BYTE, INIT = 0, ASYNC = 0, WIDTH_A = 1, WIDTH_B = 1,
    parameter MODE_A = 0, MODE_B = 0  // a write shows: 0 no change, 1 the new data, 2 the old
) (
    input clock_a, enable_a, write_a, reset_a,
    input [13:0] address_a,
    input [35:0] data_a,
    output [35:0] out_a,
    input clock_b, enable_b, write_b, reset_b,
    input [13:0] address_b,
    input [35:0] data_b,
    output [35:0] out_b
);
  reg [35:0] rows[0:511];
  initial
    for (int n = 0; n < 512; n++) rows[n] = {INIT[PAIR*(2*n+1)+:2*BYTE], INIT[PAIR*2*n+:2*BYTE]};

  wire [8:0] row_a = address_a[13:5], row_b = address_b[13:5];
  wire [35:0] mask_a, mask_b, new_a, new_b;
  block_ram_port #(BYTE, WIDTH_A, MODE_A, ASYNC) a (
      clock_a, enable_a, write_a, reset_a, address_a[4:0], data_a,
      rows[row_a], row_a == row_b ? mask_b : 36'b0, mask_a, new_a, out_a
  );
  block_ram_port #(BYTE, WIDTH_B, MODE_B, ASYNC) b (
      clock_b, enable_b, write_b, reset_b, address_b[4:0], data_b,
      rows[row_b], row_a == row_b ? mask_a : 36'b0, mask_b, new_b, out_b
  );
  always @(posedge clock_a) if (|mask_a) rows[row_a] <= new_a;
  always @(posedge clock_b)
    if (|mask_a && |mask_b && row_a == row_b) $fatal(1, "two writes to a row are not modelled");
    else if (|mask_b) rows[row_b] <= new_b;
endmodule

module block_ram_port #(
    parameter BYTE = 9, WIDTH = 1, MODE = 0, ASYNC = 0
) (
    input clock, enable, write, reset,
    input [4:0] address,
    input [35:0] data, row, contested,
    output [35:0] mask, written,
    output reg [35:0] out = 0
);
  if (!(WIDTH inside {1, 2, 4, BYTE, 2 * BYTE, 4 * BYTE})) $error("this RAM width is not modelled");
  if (!(MODE inside {0, 1, 2})) $error("this RAM write mode is not modelled");

  // A port narrower than a byte skips any ninth bit. A wider one has an enable for each byte,
  // in the address bits that it does not need.
  localparam [35:0] ONES = (37'b1 << WIDTH) - 1;
  wire [4:0] aligned = address & -(WIDTH < BYTE ? WIDTH : WIDTH / BYTE * 8);
  wire [5:0] shift = BYTE * aligned[4:3] + aligned[2:0];
  wire [35:0] bytes = {
    {BYTE{address[3]}}, {BYTE{address[2]}}, {BYTE{address[1]}}, {BYTE{address[0]}}
  };
  assign mask = enable && write ? (WIDTH > BYTE ? ONES & bytes : ONES) << shift : 0;
  assign written = row & ~mask | data << shift & mask;

  // Bits that the other port is writing are undefined, so they are read wrongly.
  wire [35:0] seen = (MODE == 1 ? written : row) ^ contested;
  wire at_once = ASYNC && reset;
  always @(posedge clock, posedge at_once)
    if (at_once || reset) out <= 0;
    else if (enable && !(write && MODE == 0)) out <= seen >> shift & ONES;
endmodule
