// A lattice's node as the flip-flop that samples it sees it: a new random bit in every cycle.
module sampled_node (
    output reg level
);
  always @(posedge top.clk) level <= $urandom;
endmodule
