// A LUT with the delays of its links and its gate, in picoseconds.
//
// The femtosecond offsets order the events of one instant as the golden model does: gates switch,
// then edges arrive, then gates decide.
`timescale 1ps / 1fs

module timed_lut #(
    parameter [15:0] TABLE = 0,
    parameter LINK0 = 0, LINK1 = 0, LINK2 = 0, RISE = 1, FALL = 1
) (
    input i0, i1, i2, enable,
    output o
);
  reg [2:0] arrived = 0;
  always @(i0) arrived[0] <= #(LINK0 + 0.001) i0;
  always @(i1) arrived[1] <= #(LINK1 + 0.001) i1;
  always @(i2) arrived[2] <= #(LINK2 + 0.001) i2;

  // While disabled, unknown inputs from before the start must not keep the output unknown.
  wire decided;
  assign #0.001 decided = enable ? TABLE[{1'b1, arrived}] : |TABLE[7:0];
  assign #(RISE - 0.002, FALL - 0.002) o = decided;
endmodule
