"""Standard cells in place of an FPGA: Liberty files, mapping with Yosys, and OpenSTA."""
